"""Converts arguments from VBA or Python to grids, and results to values that Excel accepts."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from xl_tsvd.config.limits import check_area_size
from xl_tsvd.data.grid import Grid, NonNumericCells
from xl_tsvd.datatypes import Area, Cell, CellError
from xl_tsvd.errors import InputError
from xl_tsvd.excel import boundary
from xl_tsvd.excel.addin.installation import PACKED_RANGE_MARKER
from xl_tsvd.i18n import Message

Rows = list[list[Cell]]

FAILURE_CELL = CellError("#VALUE!")
_XL_ERR_VALUE = 2015
_NUMBER_TYPES = {float}
_VB_EMPTY, _VB_DOUBLE = 0, 5  # VBA VarType values
_MAX_TEXT_LENGTH = 255  # UTF-16 code units; one longer string turns the whole result into #VALUE!

_MULTIPLE_AREAS = Message(
    "A formula requires one contiguous range. Select the whole table, and name the columns with features=."
)
_UNCALCULATED = Message("The range contains formulas that Excel has not calculated yet. Press F9.")


def argument_to_grid(argument: Any) -> Grid:
    """Convert a packed range, rows of cells, or a single value."""
    match argument:
        case (str(marker), tuple(location), contents) if marker == PACKED_RANGE_MARKER:
            return _unpack_range(contents, *location)
    return boundary.convert_block_to_grid(argument)


def _unpack_range(
    contents: Any, sheet: str, row: int, column: int, height: int, width: int, area_count: int, whole_columns: bool
) -> Grid:
    if area_count > 1:
        raise InputError(_MULTIPLE_AREAS, code="invalid_range")
    check_area_size(Area(row - 1, column - 1, row - 1 + height, column - 1 + width))
    if contents is None:
        raise InputError(_UNCALCULATED, code="uncalculated_formula")
    type_bytes, doubles, other_values, formats = contents
    var_types = np.frombuffer(type_bytes, np.uint8).reshape(width, height)
    numbers = np.where(
        var_types == _VB_DOUBLE, np.fromiter(doubles, float, var_types.size).reshape(width, height), np.nan
    )
    if whole_columns:  # the used range may extend below the table, for example because of the formula's result
        height = int(np.flatnonzero(var_types.any(axis=0)).max(initial=0)) + 1
    is_non_numeric = (var_types != _VB_DOUBLE) & (var_types != _VB_EMPTY)
    non_numeric, start = {}, 0
    for index in np.flatnonzero(is_non_numeric.any(axis=1)).tolist():
        rows = np.flatnonzero(is_non_numeric[index])
        values, start = other_values[start : start + len(rows)], start + len(rows)
        if kept := [position for position, value in enumerate(values) if value != ""]:
            cells = [boundary.convert_to_cell(value) for value in values if value != ""]
            non_numeric[index] = NonNumericCells(rows[kept], cells)
    grid = Grid(numbers.T[:height], non_numeric, sheet, row - 1, column - 1)
    return boundary.apply_number_formats(grid, {index: code for index, code in enumerate(formats) if code})


def encode_result(rows: Rows) -> list[list[Any]]:
    """Text above _MAX_TEXT_LENGTH continues in extra cells if it is in the last column, and is truncated otherwise."""
    *columns, last_column = zip(*rows, strict=True)
    if (
        str in map(type, last_column)
        and max(len(cell) for cell in last_column if type(cell) is str) > _MAX_TEXT_LENGTH // 2
    ):
        columns += zip_longest(
            *(_split_text(cell, _MAX_TEXT_LENGTH) if type(cell) is str else [cell] for cell in last_column)
        )
    else:
        columns.append(last_column)
    variants = (cells if _NUMBER_TYPES.issuperset(map(type, cells)) else map(_encode_cell, cells) for cells in columns)
    encoded = list(map(list, zip(*variants, strict=True)))
    if rows[0][0] == FAILURE_CELL:
        encoded[0][0] = _XL_ERR_VALUE  # Bridge.bas converts it to an error value
    return encoded


def _encode_cell(cell: Any) -> Any:
    if type(cell) is float:
        return cell
    if isinstance(cell, str):
        if len(cell) <= _MAX_TEXT_LENGTH // 2 or _count_utf16_units(cell) <= _MAX_TEXT_LENGTH:
            return cell
        return next(_split_text(cell, _MAX_TEXT_LENGTH - 1)) + "…"
    if cell is None:
        return ""  # Excel would show an empty Variant as 0
    if isinstance(cell, CellError):
        return cell.code
    cell = boundary.convert_to_cell(cell)
    return cell if isinstance(cell, float | bool) else str(cell)


def _count_utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _split_text(text: str, max_length: int) -> Iterator[str]:
    """Split `text` losslessly into chunks of at most `max_length` UTF-16 code units, after a space if possible."""
    while _count_utf16_units(text) > max_length:
        chunk = text[:max_length]
        while _count_utf16_units(chunk) > max_length:
            chunk = chunk[:-1]
        chunk = chunk[: chunk.rfind(" ", max_length // 2) + 1] or chunk
        yield chunk
        text = text[len(chunk) :]
    yield text
