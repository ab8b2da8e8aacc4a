"""Reads a symmetric matrix, with an optional header row and label column."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from xl_tsvd.data.grid import Grid
from xl_tsvd.datatypes import Area, Cell, Floats, Mask
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message

MAX_MATRIX_SIZE = 3000

_DECIMAL_COMMA = re.compile(r"[-+]?(?:0?,[0-9]+|[0-9]+,(?![0-9]{3}$)[0-9]+)")  # 1,234 is ambiguous
_HEADER_HINT = Message(" If the first row contains the names, set header=1.")


@dataclass(frozen=True, eq=False)
class SymmetricMatrix:
    values: Floats
    names: list[str]
    is_given: Mask  # False in a blank triangle
    body: Area  # the grid cells of `values`
    used: Area  # `body` with its header and labels

    @property
    def is_triangle(self) -> bool:
        return not self.is_given.all()


def read_symmetric(grid: Grid, header: int | None) -> tuple[Floats, list[str]]:
    """Return the matrix and its column names."""
    matrix = locate_symmetric(grid, header)
    return matrix.values, matrix.names


def locate_symmetric(grid: Grid, header: int | None, default_diagonal: float = np.nan) -> SymmetricMatrix:
    """One triangle may be blank, as in Analysis ToolPak output. `default_diagonal` replaces a blank diagonal."""
    numbers, filled = _parse_numbers(grid)
    if not np.isfinite(numbers).any():
        raise InputError(Message("The matrix contains no numbers."), code="empty_data")
    used = _find_used_area(numbers, filled)
    if grid.names:
        used, header = used._replace(top=0, bottom=len(numbers), right=len(grid.names)), 0
    body = _find_body(numbers, filled, used, header)
    body = body._replace(left=max(body.left, grid.index_column_count))
    _check_shape(grid, used, body)
    cells = slice(body.top, body.bottom), slice(body.left, body.right)
    matrix, filled = numbers[cells], filled[cells]
    if not filled.diagonal().any():
        np.fill_diagonal(matrix, default_diagonal)
    lower = np.tri(len(matrix), dtype=bool)
    is_given = next(part for part in (lower, lower.T, lower | lower.T) if not filled[~part].any())
    _check_numbers(grid, body, is_given & ~np.isfinite(matrix))
    matrix = np.where(is_given, matrix, matrix.T)
    _check_symmetry(grid, body, matrix)
    return SymmetricMatrix(matrix / 2 + matrix.T / 2, _read_names(grid, used, body), is_given, body, used)


def _parse_numbers(grid: Grid) -> tuple[Floats, Mask]:
    """Return the numbers, including text such as `.45**` or `0,45`, and the mask of non-blank cells."""
    numbers, filled = grid.numbers.copy(), ~np.isnan(grid.numbers)
    for column, non_numeric in grid.non_numeric.items():
        for row, cell in zip(non_numeric.rows.tolist(), non_numeric.cells, strict=True):
            text = unicodedata.normalize("NFKC", str(cell)).replace("−", "-").strip().rstrip("*† ")
            filled[row, column] = bool(text.strip("-–—"))
            with suppress(ValueError):
                numbers[row, column] = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    return numbers, filled


def _find_used_area(numbers: Floats, filled: Mask) -> Area:
    """Return the non-blank cells without titles and footnotes, which are rows with only one text."""
    rows, columns = np.flatnonzero(filled.any(axis=1)), np.flatnonzero(filled.any(axis=0))
    left, right = int(columns[0]), int(columns[-1]) + 1
    is_remark = (filled[rows].sum(axis=1) == 1) & filled[rows, left] & ~np.isfinite(numbers[rows, left])
    table_rows = rows[~is_remark] if right - left > 1 else rows
    top, bottom = int(table_rows[0]), int(table_rows[-1]) + 1
    # The last row of an upper triangle without its diagonal has only a label.
    return Area(top, left, bottom + (bottom - top < right - left and bottom in rows), right)


def _find_body(numbers: Floats, filled: Mask, used: Area, header: int | None) -> Area:
    """Return `used` without the header and labels. Numeric names other than 1, 2, 3 require `header`."""
    top, left, bottom, right = used
    is_text = filled & ~np.isfinite(numbers)
    if header is None:
        is_numbered = np.array_equal(numbers[top, left + 1 : right], np.arange(1, right - left))
        is_numbered &= bottom - top == right - left > 1 and bool(is_text[top + 1 : bottom, left].all())
        header = int(is_numbered or is_text[top, min(left + 1, right - 1) : right].all())
    top = min(top + header, bottom - 1)
    repeats_header = header and np.array_equal(numbers[top:bottom, left], numbers[top - 1, left + 1 : right])
    has_labels = right - left > 1 and (is_text[top:bottom, left].all() or repeats_header)
    return Area(top, left + bool(has_labels), bottom, right)


def _check_shape(grid: Grid, used: Area, body: Area) -> None:
    height, width = body.bottom - body.top, body.right - body.left
    if height != width:
        message = Message("The matrix must be square, but {}:{} has {:,} rows and {:,} columns.{}")
        corners = grid.format_address(body.top, body.left), grid.format_address(body.bottom - 1, body.right - 1)
        hint = _HEADER_HINT if height == width + 1 and body.top == used.top else ""
        raise InputError(
            message.format(*corners, height, width, hint),
            code="matrix_not_square",
            parameter="header" if hint else None,
        )
    if height > MAX_MATRIX_SIZE:
        message = Message("The matrix has {:,} rows, and the limit is {:,}.")
        raise InputError(message.format(height, MAX_MATRIX_SIZE), code="limit_exceeded")


def _check_numbers(grid: Grid, body: Area, invalid_mask: Mask) -> None:
    if invalid_mask.any():
        row, column = divmod(int(invalid_mask.argmax()), len(invalid_mask))
        cell = grid.format_address(body.top + row, body.left + column)
        message = Message("Cell {} of the matrix must contain a number.{}")
        hint = _HEADER_HINT if row == column == 0 else ""
        raise InputError(
            message.format(cell, hint), code="non_numeric_value", parameter="header" if hint else None, cell=cell
        )


def _check_symmetry(grid: Grid, body: Area, matrix: Floats) -> None:
    # The tolerance is relative to each pair, because covariances can differ by orders of magnitude.
    halves, roots = matrix / 2, np.sqrt(np.abs(matrix.diagonal()))
    unequal = np.abs(halves - halves.T) > 1e-10 * np.maximum(np.abs(matrix), np.outer(roots, roots))
    if unequal.any():
        i, j = divmod(int(unequal.argmax()), len(matrix))
        cell, mirror_cell = (
            grid.format_address(body.top + i, body.left + j),
            grid.format_address(body.top + j, body.left + i),
        )
        message = Message("The matrix is not symmetric: {} is {:.12g}, but {} is {:.12g}.")
        raise InputError(
            message.format(cell, matrix[i, j], mirror_cell, matrix[j, i]), code="matrix_not_symmetric", cell=cell
        )


def _read_names(grid: Grid, used: Area, body: Area) -> list[str]:
    cells: list[Cell] = [None] * (body.right - body.left)
    if grid.names:
        cells = list(grid.names[body.left : body.right])
    elif body.top > used.top:
        cells = [grid.get_column(column)[body.top - 1] for column in range(body.left, body.right)]
    if body.left > used.left and not any(isinstance(cell, str) for cell in cells):
        cells = grid.get_column(used.left)[body.top : body.bottom]
    names = [f"{cell:.15g}" if isinstance(cell, float) else str(cell or "").strip() for cell in cells]
    return [name or f"X{number}" for number, name in enumerate(names, 1)]
