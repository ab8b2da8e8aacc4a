"""Reads the input table of a ribbon action: the selection, or the source range of a previous run."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import xlwings as xw

from xl_tsvd.data.grid import Grid
from xl_tsvd.datatypes import MAX_SHEET_ROWS, Area
from xl_tsvd.errors import InputError
from xl_tsvd.excel import native
from xl_tsvd.excel.areas import count_cells, extract_areas, get_area, get_bounding_area, get_intersection, get_range
from xl_tsvd.excel.boundary import apply_number_formats
from xl_tsvd.excel.host import select_error_cell
from xl_tsvd.excel.reading.region import read_table_at_cell
from xl_tsvd.excel.reading.structure import (
    find_filtered_rows,
    find_hidden_columns,
    find_merged_areas,
    read_number_formats,
)
from xl_tsvd.excel.reading.values import get_used_area, read_values
from xl_tsvd.excel.workbook import LiveWorkbook
from xl_tsvd.i18n import Message
from xl_tsvd.worksheets.ownership import WritePlan
from xl_tsvd.worksheets.records import (
    RunRecord,
    find_last_run,
    format_reference,
    list_result_sheets,
    parse_reference,
    parse_run_records,
)

_AREA_NAME_PREFIX = "_tsvdpart1_"  # of the hidden names of a multi-area selection; 1 is the format version

_NO_SELECTION = Message(
    "Select a cell in your table, or the range to analyse, and click the button again. For an example, click "
    "Sample data."
)
_SOURCE_DELETED = Message(
    "The source sheet of these results was deleted. Select a cell in your table and click the button again."
)
_ROWS_BELOW_SOURCE = Message(
    "There are numbers directly below {}, the range of the previous run. To include them, run from a cell in the table."
)


class SelectedTable(NamedTuple):
    sheet: xw.Sheet
    grid: Grid
    areas: Sequence[Area] = ()  # the areas of a multi-area selection

    def add_notes(self, notes: Sequence[Message]) -> "SelectedTable":
        return self._replace(grid=replace(self.grid, notes=[*self.grid.notes, *notes]))


def read_input_table(workbook: LiveWorkbook) -> SelectedTable:
    """Read the selection, or the previous run's source if a generated sheet is active or no range is selected."""
    active_name, is_generated = workbook.active_sheet_name, is_generated_sheet_active(workbook)
    if not is_generated and (table := read_selection(workbook)):
        return table
    if active_name in list_result_sheets(workbook.defined_names):
        if not (run := find_last_run(workbook.defined_names, active_name)):
            raise InputError(_SOURCE_DELETED, code="unknown_sheet")
    elif not (run := find_last_run(workbook.defined_names)) or not (is_generated or run.source.sheet == active_name):
        raise InputError(_NO_SELECTION, code="invalid_selection")
    table, area = read_run_source(workbook, run), run.source.area
    if area.bottom < MAX_SHEET_ROWS:
        next_row = read_values(table.sheet, area._replace(top=area.bottom, bottom=area.bottom + 1))
        if np.isfinite(next_row.numbers).any():
            return table.add_notes([_ROWS_BELOW_SOURCE.format(area)])
    return table


def is_generated_sheet_active(workbook: LiveWorkbook) -> bool:
    parameters = workbook.parameters_sheet
    return workbook.active_sheet_name in {
        *list_result_sheets(workbook.defined_names),
        parameters and parameters.grid.sheet,
    }


def read_selection(workbook: LiveWorkbook) -> SelectedTable | None:
    """A single cell expands to its table; entire rows and columns are clipped to the used range."""
    areas = list(map(Area.parse, native.get_selection_addresses(workbook.book.app)))
    if not areas:
        return None
    sheet = workbook.book.sheets.active
    with select_error_cell(sheet):
        if len(areas) == 1 and (count_cells(areas[0]) == 1 or _is_merged_cell(sheet, areas[0])):
            return _add_metadata(sheet, read_table_at_cell(sheet, areas[0]))
        used_area = get_used_area(sheet)
        parts = [part for area in areas if count_cells(part := get_intersection(area, used_area))]
        return read_areas(sheet, parts) if parts else None


def read_run_source(workbook: LiveWorkbook, run: RunRecord) -> SelectedTable:
    sheet, area = workbook.book.sheets[run.source.sheet], run.source.area
    prefix = _get_name_prefix(run)
    addresses = [
        parse_reference(refers_to)[1] for name, refers_to in workbook.defined_names.items() if name.startswith(prefix)
    ]
    parts = [
        Area.parse(address) for address in addresses if re.fullmatch(r"[$:A-Z\d]+", address)
    ]  # a deleted area is #REF!
    with select_error_cell(sheet):
        return read_areas(sheet, parts or [area])


def record_selection(plan: WritePlan, table: SelectedTable, workbook: LiveWorkbook) -> WritePlan:
    """Add the areas of a multi-area selection to `plan`, since a run record stores only their bounding area."""
    retained_runs = [
        run for name, run in parse_run_records(workbook.defined_names).items() if name not in plan.names_to_delete
    ]
    retained_prefixes = tuple(map(_get_name_prefix, retained_runs))
    stale_names = [
        name
        for name in workbook.defined_names
        if name.startswith(_AREA_NAME_PREFIX) and not name.startswith(retained_prefixes)
    ]
    prefix = _get_name_prefix(*parse_run_records(plan.names_to_define).values())
    area_names = {
        f"{prefix}{index}": format_reference(table.grid.sheet, part.format_absolute())
        for index, part in enumerate(table.areas)
    }
    return plan._replace(
        names_to_delete=plan.names_to_delete + stale_names, names_to_define=plan.names_to_define | area_names
    )


def _get_name_prefix(run: RunRecord) -> str:
    return f"{_AREA_NAME_PREFIX}{run.key}_{run.number}_"


def _is_merged_cell(sheet: xw.Sheet, area: Area) -> bool:
    corner = area._replace(bottom=area.top + 1, right=area.left + 1)
    return get_area(get_range(sheet, corner).merge_area) == area


def read_areas(sheet: xw.Sheet, parts: Sequence[Area]) -> SelectedTable:
    if len(parts) == 1:
        return _add_metadata(sheet, read_values(sheet, parts[0]))
    return _add_metadata(sheet, extract_areas(read_values(sheet, get_bounding_area(parts)), parts))._replace(
        areas=parts
    )


def _add_metadata(sheet: xw.Sheet, grid: Grid) -> SelectedTable:
    grid = apply_number_formats(grid, read_number_formats(sheet, grid), lambda: native.is_date1904(sheet.book))
    grid = replace(
        grid,
        hidden_rows=find_filtered_rows(sheet, grid),
        hidden_columns=find_hidden_columns(sheet, grid),
        merged_areas=find_merged_areas(sheet, grid),
    )
    return SelectedTable(sheet, grid)
