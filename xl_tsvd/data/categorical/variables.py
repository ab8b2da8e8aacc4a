"""Read one column of a table as numbers or as categories."""

import math
import re

import numpy as np

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.parameters import CATEGORICAL
from xl_tsvd.data.dataset import Variable
from xl_tsvd.data.table.cell_index import to_slice
from xl_tsvd.data.table.columns import read_numbers, read_text, reject_error_cells
from xl_tsvd.data.table.evidence import ExclusionReason
from xl_tsvd.data.table.number_parsing import CellType, format_cell
from xl_tsvd.data.table.selection import find_columns
from xl_tsvd.data.table.structure import TableStructure
from xl_tsvd.datatypes import Cell, Formula, Indices, Mask

# Fewer markers than for numbers: None, Unknown and a dash are usual answers.
_MISSING_NAMES = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null"})
_NUMBER = re.compile(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)")


def find_categorical_columns(
    structure: TableStructure, reasons: dict[int, ExclusionReason], settings: Settings
) -> set[int]:
    """Return the text columns and those that `categorical` lists; if it lists none, also the detected class codes."""
    listed = find_columns(structure, settings[CATEGORICAL], CATEGORICAL.key)
    detected = {ExclusionReason.TEXT, ExclusionReason.LOGICAL, *([] if listed else [ExclusionReason.CLASS])}
    return {*listed, *(column for column, reason in reasons.items() if reason in detected)}


def read_variable(
    structure: TableStructure, column: int, is_categorical: bool, missing_codes: tuple[float, ...] | None = None
) -> Variable:
    heading, missing_codes = structure.get_heading(column), missing_codes or ()
    if not is_categorical:
        numbers = read_numbers(structure, [column], na_is_missing=True)[:, 0]
        return Variable(column, heading, np.where(np.isin(numbers, missing_codes), np.nan, numbers))
    cells, codes = _encode_cells(structure, column)
    if any(isinstance(cell, Formula) for cell in cells):
        list(read_text(structure, column))  # raises InputError for the formula with no saved value
    missing_names = _MISSING_NAMES.union(map(format_cell, missing_codes))
    names = [format_cell(cell).strip() for cell in cells]
    levels = _sort_levels({name for name in names if name.lower() not in missing_names})
    reject_error_cells(structure, column, [level for level in levels if level.startswith("#")])
    code_by_level = {level: code for code, level in enumerate(levels)}
    return Variable(column, heading, np.array([code_by_level.get(name, np.nan) for name in names])[codes], levels)


def mask_marker_levels(structure: TableStructure) -> Mask:
    """Return a mask of the grid cells such as `None`, which are missing among numbers but valid among categories."""
    is_marker: Mask = structure.cells.types == CellType.MISSING
    for column, (rows, cells) in structure.grid.non_numeric.items():
        indices = np.flatnonzero(is_marker[rows, column])
        is_marker[rows[indices], column] = [
            format_cell(cells[i]).strip().lower() not in _MISSING_NAMES for i in indices.tolist()
        ]
    return is_marker


def _sort_levels(levels: set[str]) -> list[str]:
    """Sort with embedded numbers compared by value, so that the order does not depend on the order of rows."""

    def build_key(level: str) -> tuple[list[str | float], str]:
        return [float(part) if index % 2 else part for index, part in enumerate(_NUMBER.split(level.lower()))], level

    return sorted(levels, key=build_key)


def _encode_cells(structure: TableStructure, column: int) -> tuple[list[Cell], Indices]:
    """Return the distinct cells of the sample rows, and the index of each row's cell."""
    rows = structure.rows
    indices, non_numeric = structure.cells.get_non_numeric(column, rows)
    cells: list[Cell] = []
    codes = np.empty(len(rows), np.intp)
    if len(indices) < len(rows):
        numbers, codes = np.unique(structure.grid.numbers[to_slice(rows), column] + 0.0, return_inverse=True)
        cells = [None if math.isnan(number) else number for number in numbers.tolist()]
    code_by_cell = {cell: code for code, cell in enumerate(dict.fromkeys(non_numeric), len(cells))}
    codes[indices] = np.fromiter(map(code_by_cell.__getitem__, non_numeric), np.intp, len(indices))
    cells += code_by_cell
    for area in structure.grid.merged_areas:
        start, stop = rows.searchsorted([area.top, area.bottom]).tolist()
        if area.left == column and area.top >= 0 and start < stop:
            codes[start:stop] = len(cells)
            cells.append(structure.cells.get_cell(area.top, column))
    return cells, codes
