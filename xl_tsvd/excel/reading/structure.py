"""Reads a table's metadata: filtered rows, hidden columns, merged cells and number formats."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from math import ceil

import numpy as np
import xlwings as xw

from xl_tsvd.data.grid import Grid
from xl_tsvd.datatypes import Area, Indices, Mask
from xl_tsvd.errors import InputError
from xl_tsvd.excel import native
from xl_tsvd.excel.areas import count_cells, get_area, get_extent, get_filled_mask, get_range
from xl_tsvd.excel.reading.values import flatten_block
from xl_tsvd.i18n import Message
from xl_tsvd.worksheets.records import format_reference

_MAX_EVALUATED_ROWS = 50_000  # Evaluate is unreliable for arrays of more than 65,536 elements
_MAX_HEADER_ROWS = 12  # the rows that can hold merged titles and headers
_MAX_MERGE_PROBES = 16  # the Mac can report a partly merged range as unmerged
_INTEGER_SAMPLE_ROWS = 100
_MAX_UNGROUPED_COLUMNS = 8  # up to this count, each column's width is read separately
_WIDTH_TOLERANCE = 0.1  # in points

_FILTER_UNREADABLE = Message(
    "Excel did not report which rows the filter hides. Unprotect the sheet, or copy the rows to a new sheet."
)


def find_filtered_rows(sheet: xw.Sheet, grid: Grid) -> Mask | None:
    """SUBTOTAL skips filtered cells, and one call evaluates it for many rows."""
    if not (native.has_filter(sheet) or len(sheet.tables)):
        return None
    app, name, area = sheet.book.app, native.get_formula_sheet_name(sheet), get_extent(grid)
    unfiltered_count = _count_unfiltered_cells(sheet, area)
    if unfiltered_count is not None and unfiltered_count == native.evaluate_number(
        app, f"COUNTA({format_reference(name, str(area))})"
    ):
        return None
    is_visible = None
    with suppress(Exception):
        counts = np.array(list(_iter_unfiltered_counts(app, name, area)), float)
        if counts.shape == (len(grid.numbers),) and counts.sum() == unfiltered_count:
            is_visible = counts > 0
    hidden = ~(_find_visible_rows(sheet, area) if is_visible is None else is_visible) & get_filled_mask(grid).any(
        axis=1
    )
    if unfiltered_count is None and hidden.any():  # without SUBTOTAL, manually hidden rows look like filtered ones
        raise InputError(_FILTER_UNREADABLE, code="excel_error")
    return hidden if hidden.any() else None


def find_hidden_columns(sheet: xw.Sheet, grid: Grid) -> frozenset[int]:
    """Check only the possible label columns: those with text or dates below a heading, and integer IDs."""
    is_candidate = (np.nan_to_num(grid.numbers[:_INTEGER_SAMPLE_ROWS]) % 1 == 0).all(axis=0)
    is_candidate[[column for column, non_numeric in grid.non_numeric.items() if len(non_numeric.rows) > 1]] = True

    def get_cells(first: int, last: int) -> xw.Range:
        return get_range(sheet, Area(grid.top, grid.left + first, grid.top + 1, grid.left + last + 1))

    def select_hidden(columns: list[int]) -> list[int]:
        if len(columns) <= _MAX_UNGROUPED_COLUMNS:
            return [column for column in columns if get_cells(column, column).width == 0]
        first, last = columns[0], columns[-1]
        cells, width = get_cells(first, last), get_cells(first, first).width
        # For mixed widths, `column_width` can be the first width instead of None, so the total is compared too.
        if cells.column_width is not None and abs(cells.width - (last - first + 1) * width) < _WIDTH_TOLERANCE:
            return [] if width else columns
        middle = len(columns) // 2
        return select_hidden(columns[:middle]) + select_hidden(columns[middle:])

    return frozenset(select_hidden(np.flatnonzero(is_candidate).tolist()))


def find_merged_areas(sheet: xw.Sheet, grid: Grid) -> list[Area]:
    """Bisect the possible anchors of merged areas: filled cells with a blank cell to the right or below."""
    is_filled = get_filled_mask(grid)
    is_anchor = np.zeros_like(is_filled)
    is_anchor[:, :-1] = ~is_filled[:, 1:]
    is_anchor[:-1] |= ~is_filled[1:]
    origin = np.array([grid.top, grid.left])

    @cache
    def get_merge_area(row: int, column: int) -> Area:
        return get_area(get_range(sheet, Area(row, column, row + 1, column + 1)).merge_area)

    def can_be_merged(anchors: Indices) -> bool:
        cells = get_range(sheet, Area(*anchors.min(axis=0).tolist(), *(anchors.max(axis=0) + 1).tolist()))
        if cells.merge_cells is not False:  # a partly merged range is neither true nor false
            return True
        probes = anchors[:: ceil(len(anchors) / _MAX_MERGE_PROBES)].tolist() if native.ON_MAC else []
        return any(count_cells(get_merge_area(*probe)) > 1 for probe in probes)

    def iter_merge_areas(anchors: Indices) -> Iterator[Area]:
        if len(anchors) == 1:
            yield get_merge_area(*anchors[0].tolist())
        elif can_be_merged(anchors):
            for half in np.array_split(anchors, 2):
                yield from iter_merge_areas(half)

    anchors = np.argwhere(is_anchor & is_filled)
    is_header = anchors[:, 0] < _MAX_HEADER_ROWS
    areas = [
        area
        for group in (anchors[is_header], anchors[~is_header])
        if len(group)
        for area in iter_merge_areas(group + origin)
    ]
    return [Area(*(np.array(area) - np.tile(origin, 2)).tolist()) for area in areas if count_cells(area) > 1]


def read_number_formats(sheet: xw.Sheet, grid: Grid) -> dict[int, str]:
    """Read the formats of the columns that can hold times or IDs from one row, bisecting where they are mixed."""
    is_numeric = ~np.isnan(grid.numbers)
    candidates = np.flatnonzero(is_numeric.any(axis=0) & ~(grid.numbers < 0).any(axis=0)).tolist()
    if not candidates:
        return {}
    counts = is_numeric.sum(axis=1)
    densest_rows = np.flatnonzero(counts == counts.max())
    row = grid.top + int(densest_rows[len(densest_rows) // 2])

    def read_formats(columns: list[int]) -> dict[int, str]:
        code = get_range(sheet, Area(row, grid.left + columns[0], row + 1, grid.left + columns[-1] + 1)).number_format
        if code is None and (half := len(columns) // 2):
            return read_formats(columns[:half]) | read_formats(columns[half:])
        return dict.fromkeys(columns, code or "")

    return read_formats(candidates)


def _count_unfiltered_cells(sheet: xw.Sheet, area: Area) -> float | None:
    cells = format_reference(native.get_formula_sheet_name(sheet), str(area))
    return native.evaluate_number(sheet.book.app, f"SUBTOTAL(3,{cells})")


def _iter_unfiltered_counts(app: xw.App, sheet_name: str, area: Area) -> Iterator[float]:
    first_row, height = format_reference(sheet_name, str(area._replace(bottom=area.top + 1))), area.bottom - area.top
    for start in range(0, height, _MAX_EVALUATED_ROWS):
        row_numbers = f"ROW({start + 1}:{min(start + _MAX_EVALUATED_ROWS, height)})"
        yield from flatten_block(
            native.evaluate_formula(app, f"IF({row_numbers},SUBTOTAL(3,OFFSET({first_row},{row_numbers}-1,0)))")
        )


def _find_visible_rows(sheet: xw.Sheet, area: Area) -> Mask:
    """The fallback, with one call per visible row block. The Mac can return only the first few blocks."""
    visible, remaining = np.zeros(area.bottom - area.top, bool), area
    if native.is_protected(sheet):
        raise InputError(_FILTER_UNREADABLE, code="excel_error")
    while count_cells(remaining) and (
        parts := list(map(get_area, native.find_special_cells(get_range(sheet, remaining), "visible")))
    ):
        for part in parts:
            visible[part.top - area.top : part.bottom - area.top] = True
        if not native.ON_MAC:
            return visible  # a second query can match nothing, an error that xlwings recognizes only in English
        remaining = remaining._replace(top=max(part.bottom for part in parts))
    if count_cells(remaining) and _count_unfiltered_cells(sheet, remaining) != 0:  # special_cells failed
        raise InputError(_FILTER_UNREADABLE, code="excel_error")
    return visible
