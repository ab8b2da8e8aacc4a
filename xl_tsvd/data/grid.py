"""The host-independent representation of a range of input cells."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import NamedTuple

import numpy as np

from xl_tsvd.datatypes import Area, Cell, Floats, Indices, Mask, format_address
from xl_tsvd.i18n import Message


class NonNumericCells(NamedTuple):
    """The cells of one column that are neither numbers nor blank, in row order."""

    rows: Indices
    cells: Sequence[Cell]


@dataclass(frozen=True, eq=False)
class Grid:
    """Numeric cells are stored in one array, so that a numeric table needs no Python object per cell."""

    numbers: Floats  # NaN where a cell holds no number
    non_numeric: dict[int, NonNumericCells] = field(default_factory=dict)  # by column
    sheet: str = ""
    top: int = 0  # the sheet row index of numbers[0, 0]
    left: int = 0
    names: Sequence[str] | None = None  # column names supplied separately from the cells, as by a DataFrame
    index_column_count: int = 0  # the number of leading columns that come from a DataFrame's index
    hidden_rows: Mask | None = None  # rows hidden by a filter
    merged_areas: Sequence[Area] = ()  # relative to numbers[0, 0]
    separator: str = ""  # a text file's delimiter, used to infer the decimal mark
    get_source_text: Callable[[int], Sequence[str]] | None = None  # a text file's unparsed column, by index
    notes: Sequence[Message] = ()  # the host's assumptions
    hidden_columns: frozenset[int] = frozenset()  # column indices into `numbers`
    is_transposed: bool = False  # samples_in=columns: rows and `top` refer to the sheet's columns
    field_count: int | None = None  # of a text file's data rows, if its header has more fields

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[Cell]], sheet: str = "", top: int = 0, left: int = 0) -> "Grid":
        table = list(rows)
        width = max(map(len, table), default=0)
        columns = zip(
            *(row if len(row) == width else [*row, *[None] * (width - len(row))] for row in table), strict=True
        )
        numbers = np.empty((len(table), width), order="F")
        non_numeric = {}
        for index, column in enumerate(columns):
            other_rows = [row for row, cell in enumerate(column) if type(cell) is not float and not _is_number(cell)]
            values = list(column)
            for row in other_rows:
                values[row] = None
            numbers[:, index] = values
            if other_rows := [row for row in other_rows if column[row] is not None and column[row] != ""]:
                non_numeric[index] = NonNumericCells(np.array(other_rows), [column[row] for row in other_rows])
        return cls(numbers, non_numeric, sheet, top, left)

    def get_column(self, index: int) -> list[Cell]:
        numbers = self.numbers[:, index]
        cells = numbers.astype(object)
        cells[np.isnan(numbers)] = None
        if non_numeric := self.non_numeric.get(index):
            cells[non_numeric.rows] = non_numeric.cells
        return cells.tolist()

    def to_rows(self) -> list[tuple[Cell, ...]]:
        """Convert every cell to a Python object. Use it only on small grids."""
        return list(zip(*map(self.get_column, range(self.numbers.shape[1])), strict=True))

    def format_address(self, row: int, column: int) -> str:
        if self.is_transposed:
            return format_address(self.left + column, self.top + row)
        return format_address(self.top + row, self.left + column)


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real) and not isinstance(cell, bool)
