"""Conversion of COM and AppleScript values to cells and grids."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np

from xl_tsvd.data.grid import Grid, NonNumericCells
from xl_tsvd.datatypes import Cell, CellError

OMITTED_ARGUMENT = -2147352572  # DISP_E_PARAMNOTFOUND: an omitted optional argument

# COM passes an error value as an integer: this base plus VBA's error number.
_ERROR_BASE = -2146828288
ERROR_NUMBERS = {
    "#NULL!": _ERROR_BASE + 2000,
    "#DIV/0!": _ERROR_BASE + 2007,
    "#VALUE!": _ERROR_BASE + 2015,
    "#REF!": _ERROR_BASE + 2023,
    "#NAME?": _ERROR_BASE + 2029,
    "#NUM!": _ERROR_BASE + 2036,
    "#N/A": _ERROR_BASE + 2042,
    "#GETTING_DATA": _ERROR_BASE + 2043,
    "#SPILL!": _ERROR_BASE + 2045,
    "#CONNECT!": _ERROR_BASE + 2046,
    "#BLOCKED!": _ERROR_BASE + 2047,
    "#UNKNOWN!": _ERROR_BASE + 2048,
    "#FIELD!": _ERROR_BASE + 2049,
    "#CALC!": _ERROR_BASE + 2050,
    "#BUSY!": _ERROR_BASE + 2051,
}
_ERROR_CODES = {number: code for code, number in ERROR_NUMBERS.items()}
_COM_EPOCH = datetime(1899, 12, 30).date()  # the date part of a time-only value
# Number formats can be localized, and a localized "General" can resemble a date format.
_TIME_OR_ID_FORMAT = re.compile(r':|\[[hms]|"[时時分]"|^0{2,}$', re.IGNORECASE)


def convert_to_cell(value: Any) -> Cell:
    if isinstance(value, str):
        return value or None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int) and value == OMITTED_ARGUMENT:
        return None
    if isinstance(value, int) and _ERROR_BASE + 2000 <= value < _ERROR_BASE + 2100:
        return CellError(_ERROR_CODES.get(value, "#UNKNOWN!"))
    if isinstance(value, datetime):  # COM's datetime subclass has a spurious time zone
        return value.time() if value.date() == _COM_EPOCH else datetime.combine(value.date(), value.time())
    return float(value) if isinstance(value, Number) else value  # type: ignore[arg-type]


def convert_block_to_grid(block: Any, sheet: str = "", top: int = 0, left: int = 0) -> Grid:
    """Convert a scalar, a row or a sequence of rows. Only non-float values are converted individually.

    A Decimal is a currency cell that `Value` rounded to four decimals: the caller must substitute its `Value2`.
    """
    rows = _convert_to_rows(block)
    shape = len(rows), max(map(len, rows), default=0)
    if min(map(len, rows), default=0) < shape[1]:
        rows = [[*row, *[None] * (shape[1] - len(row))] for row in rows]
    values = np.fromiter(chain.from_iterable(rows), object, shape[0] * shape[1])
    is_non_float = np.not_equal(np.fromiter(map(type, values), object, len(values)), np.array(float)).reshape(shape)
    values = values.reshape(shape)
    non_numeric = {}
    for column in np.flatnonzero(is_non_float.any(axis=0)).tolist():
        row_indices = np.flatnonzero(is_non_float[:, column])
        cells = list(map(convert_to_cell, values[row_indices, column]))
        values[row_indices, column] = [cell if type(cell) is float else np.nan for cell in cells]
        if indices := [index for index, cell in enumerate(cells) if cell is not None and type(cell) is not float]:
            non_numeric[column] = NonNumericCells(row_indices[indices], [cells[index] for index in indices])
    return Grid(values.astype(float), non_numeric, sheet, top, left)


def apply_number_formats(
    grid: Grid, format_codes: dict[int, str], is_date1904: Callable[[], bool] = lambda: False
) -> Grid:
    """Convert times, durations and zero-padded IDs, which arrive as numbers, by each column's `format_codes`."""
    if not (
        relevant_codes := {column: code for column, code in format_codes.items() if _TIME_OR_ID_FORMAT.search(code)}
    ):
        return grid
    from xl_tsvd.io.readers.xlsx.formats import get_format_converter

    numbers, non_numeric, date1904 = grid.numbers.copy(), dict(grid.non_numeric), is_date1904()
    for column, code in relevant_codes.items():
        if convert := get_format_converter(code, date1904):
            rows = np.flatnonzero(~np.isnan(numbers[:, column]))
            converted = zip(rows.tolist(), convert(numbers[rows, column]), strict=True)
            cells = dict(zip(*non_numeric.get(column, ((), ())), strict=True)) | {
                row: cell for row, cell in converted if cell is not None
            }
            if row_indices := sorted(cells):
                numbers[row_indices, column] = np.nan
                non_numeric[column] = NonNumericCells(np.array(row_indices), [cells[row] for row in row_indices])
    return replace(grid, numbers=numbers, non_numeric=non_numeric)


def _convert_to_rows(block: Any) -> Sequence[Sequence[Any]]:
    if isinstance(block, np.ndarray):
        block = block.tolist()
    if not isinstance(block, list | tuple):
        return [[block]]
    return block if not block or isinstance(block[0], list | tuple) else [block]
