"""Parse the numbers in a table's columns, inferring the decimal mark of those stored as text."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from xl_tsvd.config.parameters import DECIMAL
from xl_tsvd.data.table.cell_index import SAMPLE_SIZE, CellIndex, sample_rows, to_slice
from xl_tsvd.data.table.number_parsing import normalize_cell_text, parse_number_candidates
from xl_tsvd.datatypes import Cell, Floats, Indices
from xl_tsvd.errors import Choice
from xl_tsvd.i18n import Message

POINT, COMMA = 0, 1  # indices into the result of parse_number_candidates
DECIMAL_CHOICES = (
    Choice(Message("Decimal point: 1,234.5"), {DECIMAL.key: "point"}),
    Choice(Message("Decimal comma: 1.234,5"), {DECIMAL.key: "comma"}),
)
_DECIMAL_COMMA_LINES = re.compile(r"(?:-?[0-9]{1,15}(?:,[0-9]{1,20})?\n)*+")


class NumberParser:
    def __init__(self, cell_index: CellIndex, rows: Indices, decimal: str = "auto") -> None:
        self._declared_mark = {"point": POINT, "comma": COMMA}.get(decimal)
        self._cell_index, self._grid, self._rows = cell_index, cell_index.grid, rows
        self._parsed_columns: dict[int, Floats] = {}

    def parse_column(self, column: int) -> Floats:
        """Return the values by grid row, with NaN for non-numeric cells and for ambiguous ones such as 1,234."""
        if column not in self._parsed_columns:
            self._parsed_columns[column] = self._parse_uncached(column)
        return self._parsed_columns[column]

    def parse_block(self, rows: Indices, columns: Sequence[int]) -> Floats:
        block, row_index = np.empty((len(rows), len(columns)), order="F"), to_slice(rows)
        for index, column in enumerate(columns):
            block[:, index] = self.parse_column(column)[row_index]
        return block

    @cached_property
    def point_may_be_separator(self) -> bool:
        """Whether the point in a text file's 1.234, which was read as a fraction, may be a thousands separator."""
        if self._declared_mark is not None:
            return self._declared_mark == COMMA and self._grid.get_source_text is not None
        if not self._grid.get_source_text or self._has_decimal_points:
            return False
        if COMMA in self._text_decimal_marks:
            return True
        numbers = self._grid.numbers[self._rows]
        fractional_columns = np.flatnonzero((numbers > np.floor(numbers)).any(axis=0)).tolist()
        if not fractional_columns or (self._grid.separator != ";" and not self._has_three_digit_integers):
            return False
        return not any(
            POINT in _find_decimal_marks(_parse_candidates(self._get_source_texts(column)))
            for column in fractional_columns
        )

    def _parse_uncached(self, column: int) -> Floats:
        indices, cells = self._cell_index.get_non_numeric(column, self._rows)
        if self.point_may_be_separator:
            indices, cells = np.arange(len(self._rows)), self._get_source_texts(column)
        if not len(indices):
            return self._grid.numbers[:, column]
        values, rows = self._grid.numbers[:, column].copy(), self._rows[indices]
        if notation := self._cell_index.notations.get(column):
            cells = list(map(notation.convert_cell, cells))
        candidates = _parse_candidates(cells)
        is_ambiguous = np.abs(candidates[POINT] - candidates[COMMA]) > 0
        values[rows] = np.where(is_ambiguous, np.nan, np.fmax(*candidates))
        ambiguous = candidates[:, is_ambiguous]
        if ambiguous.size and (mark := self._infer_decimal_mark(candidates, ambiguous, values[self._rows])) is not None:
            values[rows[is_ambiguous]] = ambiguous[mark]
        return values

    def _infer_decimal_mark(self, candidates: Floats, ambiguous: Floats, values: Floats) -> int | None:
        """Decide by the column's text, else the table's text, the magnitude of `values`, or the field separator."""
        if self._declared_mark is not None:
            return self._declared_mark
        has_points = self._grid.get_source_text and self._has_decimal_points
        table_marks = self._text_decimal_marks | ({POINT} if has_points else set())
        magnitudes = np.abs(values[np.isfinite(values) & (values != 0)])
        exponents = np.median(np.log10(np.abs(ambiguous)), axis=1)
        log_distances = np.abs(exponents - np.median(np.log10(magnitudes))) if len(magnitudes) else ()
        magnitude_marks = {mark for mark, distance in enumerate(log_distances) if distance < 1.2}
        separator_marks = {",": {POINT}, ";": set() if self.point_may_be_separator and not table_marks else {COMMA}}
        file_marks = separator_marks.get(self._grid.separator, set())
        if self.point_may_be_separator and self._has_three_digit_integers:
            file_marks = {COMMA}
        evidence = _find_decimal_marks(candidates), table_marks, magnitude_marks, file_marks
        return next((min(marks) for marks in evidence if len(marks) == 1), None)

    def _get_source_texts(self, column: int) -> list[str]:
        assert self._grid.get_source_text
        return list(map(self._grid.get_source_text(column).__getitem__, self._rows.tolist()))

    @cached_property
    def _has_three_digit_integers(self) -> bool:
        """Whether a column mixes numbers such as 923 and 2.049, which suggests that the second is 2049."""
        if self._grid.separator == ",":
            return False
        magnitudes = np.abs(self._grid.numbers[sample_rows(self._rows)])
        has_integers = ((magnitudes >= 100) & (magnitudes < 1000) & (magnitudes % 1 == 0)).any(axis=0)
        return bool((has_integers & (magnitudes % 1 > 0).any(axis=0)).any())

    @cached_property
    def _has_decimal_points(self) -> bool:
        """Whether a number such as 0.5 or 1.2345 proves that the decimal mark is a point."""
        magnitudes = np.abs(self._grid.numbers[sample_rows(self._rows)])
        magnitudes = magnitudes[(magnitudes > np.floor(magnitudes))]
        return bool(((magnitudes < 1) | (magnitudes > 1000) | (magnitudes.round(3) != magnitudes)).any())

    @cached_property
    def _text_decimal_marks(self) -> set[int]:
        marks: set[int] = set()
        for column in self._grid.non_numeric:
            cells = self._cell_index.get_non_numeric(column, self._rows).cells
            candidates = _parse_candidates(cells[:: max(1, len(cells) // SAMPLE_SIZE)])
            if 2 * np.isfinite(candidates).any(axis=0).sum() > candidates.shape[1]:
                marks |= _find_decimal_marks(candidates)
        return marks


def _find_decimal_marks(candidates: Floats) -> set[int]:
    """Return the decimal marks of the cells that have only one valid interpretation."""
    is_valid = np.isfinite(candidates)
    return {mark for mark in (POINT, COMMA) if (is_valid[mark] & ~is_valid[1 - mark]).any()}


def _parse_candidates(cells: Sequence[Cell]) -> Floats:
    """Return a 2 × len(cells) array of the values with a decimal point and with a decimal comma."""
    is_long_text = len(cells) > SAMPLE_SIZE and set(map(type, cells)) == {str}
    if is_long_text and (parsed := _parse_decimal_commas(cells)) is not None:
        return parsed
    candidates_by_cell = {cell: _parse_cell(cell) for cell in set(cells)}
    return np.array(list(map(candidates_by_cell.__getitem__, cells)), float).reshape(-1, 2).T


def _parse_decimal_commas(cells: Sequence[Cell]) -> Floats | None:
    """Parse a long column in bulk if it unambiguously has decimal commas; otherwise return None."""
    texts: Iterable[str] = cells  # type: ignore[assignment]
    lines = "\n".join(texts) + "\n"
    is_simple = _DECIMAL_COMMA_LINES.fullmatch(lines) and lines.count("\n") == len(cells)
    if not is_simple or _find_decimal_marks(_parse_candidates(cells[:SAMPLE_SIZE])) != {COMMA}:
        return None
    return np.array([np.full(len(cells), np.nan), np.array(lines.replace(",", ".").split(), float)])


def _parse_cell(cell: Cell) -> tuple[float, float]:
    if isinstance(cell, bool | float):
        return cell, cell
    if not isinstance(cell, str):
        return np.nan, np.nan
    return {"true": (1.0, 1.0), "false": (0.0, 0.0)}.get(normalize_cell_text(cell)) or parse_number_candidates(cell)
