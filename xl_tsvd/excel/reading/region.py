"""Detects the table that contains a cell. Unlike Excel's current region, it can span empty rows and columns."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import xlwings as xw

from xl_tsvd.data.grid import Grid
from xl_tsvd.datatypes import Area, Mask
from xl_tsvd.excel import native
from xl_tsvd.excel.areas import (
    count_cells,
    extract_areas,
    get_area,
    get_difference,
    get_filled_mask,
    get_intersection,
    get_range,
    iter_runs,
    split_into_chunks,
)
from xl_tsvd.excel.reading.values import get_used_area, read_values
from xl_tsvd.i18n import Message

MAX_GAP_SIZE = 2  # consecutive empty rows or columns inside one table

Span = tuple[int, int]

_TABLE_CONTINUES = Message(
    "The table continues after empty rows or columns, so {} was read. To analyse only a part, select that range."
)


def read_table_at_cell(sheet: xw.Sheet, cell: Area) -> Grid:
    cells = get_range(sheet, cell)
    if table := cells.table:
        return read_values(sheet, get_area(table.range))
    used_area = get_used_area(sheet)
    if native.is_protected(sheet):  # protection disables CurrentRegion
        sheet_grid = read_values(sheet, used_area)
        region = _compute_current_region(sheet_grid, cell)
    else:
        region = get_intersection(get_area(cells.current_region), used_area)
        if count_cells(region) > 1 and not _has_nearby_cells(sheet, region, used_area):
            return read_values(sheet, region)
        sheet_grid = read_values(sheet, used_area)
    if count_cells(region) <= 1 or np.isnan((region_grid := extract_areas(sheet_grid, [region])).numbers).all():
        return sheet_grid  # an empty cell, a title or documents: read the whole sheet, like the command line

    def has_formulas(area: Area) -> bool:
        return any(native.can_contain_formulas(get_range(sheet, chunk)) for chunk in split_into_chunks(area))

    area = _extend_across_gaps(sheet_grid, region, has_formulas)
    if area == region:
        return region_grid
    return replace(extract_areas(sheet_grid, [area]), notes=[_TABLE_CONTINUES.format(area)])


def _has_nearby_cells(sheet: xw.Sheet, region: Area, used_area: Area) -> bool:
    margin = MAX_GAP_SIZE + 1
    neighborhood = Area(region.top - margin, region.left - margin, region.bottom + margin, region.right + margin)
    return any(
        get_filled_mask(read_values(sheet, strip)).any()
        for strip in get_difference(get_intersection(neighborhood, used_area), region)
    )


def _compute_current_region(grid: Grid, cell: Area) -> Area:
    """Expand `cell` until its border is empty, like Excel's CurrentRegion."""
    mask, area = get_filled_mask(grid), _shift_area(cell, -grid.top, -grid.left)
    while True:
        top, left = max(area.top - 1, 0), max(area.left - 1, 0)
        neighborhood = mask[top : max(area.bottom + 1, 0), left : max(area.right + 1, 0)]
        if not neighborhood.any():
            return Area(0, 0, 0, 0)
        rows = _find_adjacent_spans(mask[:, left : area.right + 1].any(axis=1), area.top, area.bottom)
        columns = _find_adjacent_spans(mask[top : area.bottom + 1].any(axis=0), area.left, area.right)
        if (expanded := Area(rows[0][0], columns[0][0], rows[-1][1], columns[-1][1])) == area:
            return _shift_area(area, grid.top, grid.left)
        area = expanded


def _extend_across_gaps(grid: Grid, region: Area, has_formulas: Callable[[Area], bool]) -> Area:
    """Add adjacent row blocks that have no header, and adjacent column blocks that have no labels or formulas."""
    is_filled, is_numeric = get_filled_mask(grid), ~np.isnan(grid.numbers)
    top, left, bottom, right = _shift_area(region, -grid.top, -grid.left)
    numeric_columns = left + np.flatnonzero(2 * is_numeric[top:bottom, left:right].sum(axis=0) >= bottom - top)

    def is_row_continuation(span: Span) -> bool:
        values = grid.numbers[span[0], numeric_columns][is_filled[span[0], numeric_columns]]
        is_year = (values % 1 == 0) & (values >= 1900) & (values <= 2100)
        return bool(len(values) and np.isfinite(values).all() and not is_year.all())

    top, bottom = _merge_spans(_find_spans(is_filled[:, left:right].any(axis=1)), (top, bottom), is_row_continuation)
    filled_rows = is_filled[top:bottom, left:right].any(axis=1)
    body_rows = top + np.flatnonzero(is_numeric[top:bottom, left:right].any(axis=1))[1:]

    def is_column_continuation(span: Span) -> bool:
        block = slice(*span)
        area = _shift_area(Area(top, span[0], bottom, span[1]), grid.top, grid.left)
        return bool((is_filled[body_rows, block] == is_numeric[body_rows, block]).all()) and not has_formulas(area)

    def is_aligned(span: Span) -> bool:
        rows = is_filled[max(top - 1, 0) : bottom + 1, slice(*span)].any(axis=1)
        return bool(rows.sum() == filled_rows.sum() and is_filled[body_rows, slice(*span)].any(axis=1).all())

    left, right = _merge_spans(
        _find_spans(is_filled[top:bottom].any(axis=0)), (left, right), is_column_continuation, is_aligned
    )
    return _shift_area(Area(top, left, bottom, right), grid.top, grid.left)


def _merge_spans(
    spans: list[Span],
    initial: Span,
    is_continuation: Callable[[Span], bool],
    is_aligned: Callable[[Span], bool] = lambda _: True,
) -> Span:
    """Extend `initial` over neighboring `spans` while each gap is at most MAX_GAP_SIZE and the predicates hold."""
    overlapping = [index for index, span in enumerate(spans) if span[0] < initial[1] and initial[0] < span[1]]
    first, last = overlapping[0], overlapping[-1]

    def can_merge(index: int, candidate_index: int) -> bool:
        return (
            spans[index + 1][0] - spans[index][1] <= MAX_GAP_SIZE
            and is_aligned(spans[candidate_index])
            and is_continuation(spans[index + 1])
        )

    while first > 0 and can_merge(first - 1, first - 1):
        first -= 1
    while last + 1 < len(spans) and can_merge(last, last + 1):
        last += 1
    return min(spans[first][0], initial[0]), max(spans[last][1], initial[1])


def _find_spans(mask: Mask | np.bool_) -> list[Span]:
    return [(start, stop) for start, stop, is_set in iter_runs(np.ravel(mask).tolist()) if is_set]


def _find_adjacent_spans(mask: Mask | np.bool_, start: int, stop: int) -> list[Span]:
    return [span for span in _find_spans(mask) if span[0] <= stop and start <= span[1]]


def _shift_area(area: Area, row_offset: int, column_offset: int) -> Area:
    return Area(area.top + row_offset, area.left + column_offset, area.bottom + row_offset, area.right + column_offset)
