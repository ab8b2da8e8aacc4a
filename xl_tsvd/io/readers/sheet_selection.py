"""Selects the data sheet and the Parameters sheets of a workbook."""

import re
from collections.abc import Collection
from typing import NoReturn

import numpy as np

from xl_tsvd.config.options import Options
from xl_tsvd.datatypes import Area, Mask
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import EMPTY_MESSAGE, Message, format_list
from xl_tsvd.io.readers.batches import CellBatch, WorkbookReader, is_inside_area
from xl_tsvd.worksheets.parameters import find_parameters_sheets, read_parameter_rows
from xl_tsvd.worksheets.records import find_last_run, list_result_sheets

_PARAMETERS_AREA = Area(0, 0, 500, 26)
_FIRST_RESULT_SHEETS = "Embedding", "NewRows", "Comparison", "Recommendations", "ExplainedVariance"
_NUMBER_AS_TEXT = re.compile(r"(?!0\d+$)\W{0,3}\d[\d.,\s]*\W{0,2}")  # except codes such as 01


def read_stored_options(reader: WorkbookReader) -> dict[str, Options]:
    """Return the options of each valid Parameters sheet, by sheet name."""
    names = find_parameters_sheets([sheet.name for sheet in reader.sheets if sheet.has_cells], reader.names)
    options_by_sheet = {name: read_parameter_rows(reader.read_grid(name, _PARAMETERS_AREA).to_rows()) for name in names}
    return {name: options for name, options in options_by_sheet.items() if options is not None}


def find_named_sheet(reader: WorkbookReader, name: str) -> str:
    """Return the exact name of the sheet `name`. Matching is case-insensitive, as in Excel."""
    matches = [sheet for sheet in reader.sheets if sheet.name.strip().casefold() == name.strip().casefold()]
    sheet = min(matches, key=lambda sheet: sheet.name != name, default=None)
    if sheet and sheet.has_cells:
        return sheet.name
    if sheet:
        message = Message("'{}' is a chart or dialog sheet, without cells. Choose from: {}.")
    else:
        message = Message("The sheet '{}' does not exist. Choose from: {}.")
    raise InputError(
        message.format(name, format_list([sheet.name for sheet in reader.sheets if sheet.has_cells], 30)),
        code="unknown_sheet",
        parameter="sheet",
    )


def choose_data_sheet(reader: WorkbookReader, parameters_sheets: Collection[str]) -> tuple[str, list[Message]]:
    """Return the last run's source sheet, or else the detected data sheet, and a note if there was a choice."""
    result_sheets = list_result_sheets(reader.names) or (_infer_result_sheets(reader) if parameters_sheets else ())
    generated = {*parameters_sheets, *result_sheets}
    candidates = [sheet for sheet in reader.sheets if sheet.has_cells and sheet.name not in generated]
    visible = [sheet.name for sheet in candidates if sheet.visible]
    run = find_last_run(reader.names)
    if run and run.source.sheet in (sheet.name for sheet in candidates):
        name, reason = run.source.sheet, Message(", as in this workbook's last run")
    elif len(candidates) == len(visible) == 1:
        name, reason = visible[0], EMPTY_MESSAGE
    else:
        hidden_sheets = [sheet.name for sheet in candidates if not sheet.visible]
        name, reason = _detect_data_sheet(reader, visible) or _raise_no_data(hidden_sheets), EMPTY_MESSAGE
    if visible == [name] and reader.sheets[0].name == name:
        return name, []
    note = Message("Read the sheet '{}'{}. Use --sheet to select another.")
    return name, [note.format(name, reason)]


def _infer_result_sheets(reader: WorkbookReader) -> set[str]:
    """Infer result sheets from the sheet order: exports and the xls, xlsb and ods readers have no sheet records."""
    names = [sheet.name for sheet in reader.sheets]
    first = next((index for index, name in enumerate(names) if name in _FIRST_RESULT_SHEETS), len(names))
    return set(names[first:]) - {"RawData"} if {"Metrics", "RawData"} & set(names[first:]) else set()


def _detect_data_sheet(reader: WorkbookReader, names: list[str]) -> str | None:
    """Return the first of `names` with a numeric table, or else the one with the most cells."""
    scores = {}
    for name in names:
        if batch := reader.read_first_batch(name):
            outside_pivots = np.ones(len(batch.rows), bool)
            for area in reader.list_pivot_areas(name):  # Excel inserts pivot sheets before their data
                outside_pivots &= ~is_inside_area(batch.rows, batch.columns, area)
            row_counts = np.bincount(batch.rows[outside_pivots & _mask_measurements(batch)])
            if np.count_nonzero(row_counts >= 2) >= 3:
                return name
            if np.count_nonzero(row_counts) >= 20 and not _has_row_keys(batch):
                return name
            scores[name] = int(outside_pivots.sum() + 2 * row_counts.sum())
    return max(scores, key=scores.__getitem__, default=None)


def _mask_measurements(batch: CellBatch) -> Mask:
    """Mark numeric cells, except serial numbers 1, 2, 3, ... in the first numeric column."""
    is_numeric = ~np.isnan(batch.numbers)
    is_numeric[~is_numeric] = [isinstance(cell, str) and bool(_NUMBER_AS_TEXT.fullmatch(cell)) for cell in batch.others]
    first_column = np.flatnonzero(is_numeric & (batch.columns == batch.columns[is_numeric].min(initial=2**31 - 1)))
    if len(first_column) > 1 and np.array_equal(batch.numbers[first_column], np.arange(len(first_column)) + 1):
        is_numeric[first_column] = False
    return is_numeric


def _has_row_keys(batch: CellBatch) -> bool:
    """Whether the only numbers are distinct integers in the first column, as in a code list."""
    is_measurement = _mask_measurements(batch)
    numbers = batch.numbers[is_measurement & ~np.isnan(batch.numbers)]
    is_first_column = (batch.columns[is_measurement] == batch.columns.min()).all()
    return bool(is_first_column and (numbers % 1 == 0).all() and len(np.unique(numbers)) == len(numbers))


def _raise_no_data(hidden_sheets: list[str]) -> NoReturn:
    if hidden_sheets:
        message = Message("No visible sheet contains data. To read a hidden sheet, specify it with --sheet: {}.")
        raise InputError(message.format(format_list(hidden_sheets, 30)), code="empty_data", parameter="sheet")
    raise InputError(Message("No sheet of this workbook contains data to analyse."), code="empty_data")
