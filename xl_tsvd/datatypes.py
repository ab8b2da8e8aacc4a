"""Array, cell and range types. Row and column indices are zero-based, except in A1 addresses."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats: TypeAlias = NDArray[np.float64]
    Indices: TypeAlias = NDArray[np.intp]
    Mask: TypeAlias = NDArray[np.bool_]
else:  # `xl-tsvd --help` must not import NumPy
    Floats = Indices = Mask = Any

Matrix: TypeAlias = Any  # Floats or SciPy's csr_array; SciPy is slow to import and untyped

MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384


@dataclass(frozen=True)
class CellError:
    """An Excel error value such as `#N/A`."""

    code: str


@dataclass(frozen=True)
class Formula:
    """A formula without the leading `=`. In input, it represents a formula with no cached value."""

    text: str


Cell = float | bool | str | datetime | date | time | timedelta | CellError | Formula | None


def is_sparse(matrix: object) -> bool:
    return hasattr(matrix, "tocsr")


def to_dense(matrix: Matrix) -> Floats:
    return matrix.toarray() if is_sparse(matrix) else matrix


def format_column(column: int) -> str:
    quotient, remainder = divmod(column, 26)
    return (format_column(quotient - 1) if quotient else "") + chr(ord("A") + remainder)


def parse_column(letters: str) -> int:
    return (
        sum((ord(letter) - ord("A") + 1) * 26**position for position, letter in enumerate(reversed(letters.upper())))
        - 1
    )


def format_address(row: int, column: int) -> str:
    return f"{format_column(column)}{row + 1}"


class Area(NamedTuple):
    """A rectangular cell range. `bottom` and `right` are exclusive."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def parse(cls, text: str) -> "Area":
        """Parse `A1:E151`, `$B$2`, `A:E` or `2:9`."""
        corner = r"\$?([A-Z]{1,3})?\$?([1-9][0-9]{0,6})?"
        match = re.fullmatch(rf"{corner}(?:\s*[:：]\s*{corner})?", text.strip().upper())
        if match:
            columns = [parse_column(letters) for letters in match.group(1, 3) if letters]
            rows = [int(digits) - 1 for digits in match.group(2, 4) if digits]
            if (len(rows), len(columns)) in {(1, 1), (2, 2), (0, 2), (2, 0)}:
                rows, columns = rows or [0, MAX_SHEET_ROWS - 1], columns or [0, MAX_SHEET_COLUMNS - 1]
                return cls(min(rows), min(columns), max(rows) + 1, max(columns) + 1)
        message = Message("'{}' is not a range such as A1:E151.")
        raise InputError(message.format(text), code="invalid_range")

    def __str__(self) -> str:
        return f"{format_address(self.top, self.left)}:{format_address(self.bottom - 1, self.right - 1)}"

    def format_absolute(self) -> str:
        return re.sub(r"([A-Z]+)([0-9]+)", r"$\1$\2", str(self))

    def contains_cell(self, row: int, column: int) -> bool:
        return self.top <= row < self.bottom and self.left <= column < self.right

    def overlaps(self, other: "Area") -> bool:
        rows_overlap = max(self.top, other.top) < min(self.bottom, other.bottom)
        return rows_overlap and max(self.left, other.left) < min(self.right, other.right)


@dataclass(frozen=True)
class Source:
    """The location of a table. `sheet` is empty for Python data and CSV files."""

    sheet: str
    area: Area

    def __str__(self) -> str:
        return f"{self.sheet}!{self.area}" if self.sheet else str(self.area)
