"""Transpose a grid for samples_in=columns, so that the rest of the reader always has one sample per row."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xl_tsvd.data.grid import Grid, NonNumericCells
from xl_tsvd.datatypes import Area, Cell, Mask


def transpose_grid(grid: Grid, is_skipped: Mask | None) -> Grid:
    """Swap rows and columns. The rows in `is_skipped` become empty columns, and `grid.names` the first column."""
    if grid.names is not None and not grid.names and not grid.non_numeric:
        return replace(grid, numbers=grid.numbers.T, is_transposed=True)
    height, width = grid.numbers.shape
    is_skipped = np.zeros(height, bool) if is_skipped is None else is_skipped
    offset = int(bool(grid.names))
    numbers = np.full((width, offset + height), np.nan, order="F")
    numbers[:, offset:] = grid.numbers.T
    numbers[:, offset + np.flatnonzero(is_skipped)] = np.nan
    cells_by_row: dict[int, dict[int, Cell]] = defaultdict(dict)
    if grid.names:
        cells_by_row[0] = dict(enumerate(grid.names))
    for column, (rows, cells) in sorted(grid.non_numeric.items()):
        for row, cell in zip(rows.tolist(), cells, strict=True):
            if not is_skipped[row]:
                cells_by_row[offset + row][column] = cell
    return Grid(
        numbers,
        {row: NonNumericCells(np.array([*cells]), [*cells.values()]) for row, cells in cells_by_row.items()},
        grid.sheet,
        top=grid.left,
        left=grid.top,
        merged_areas=list(map(transpose_area, grid.merged_areas)),
        separator=grid.separator,
        get_source_text=grid.get_source_text and _SourceRows(grid.get_source_text, width).read_row,
        notes=grid.notes,
        is_transposed=True,
    )


def transpose_area(area: Area) -> Area:
    return Area(area.left, area.top, area.right, area.bottom)


@dataclass(frozen=True, eq=False)
class _SourceRows:
    """The unparsed fields of a text file, by row."""

    read_column: Callable[[int], Sequence[str]]
    column_count: int

    def read_row(self, index: int) -> list[str]:
        return [column[index] for column in self._columns]

    @cached_property
    def _columns(self) -> list[Sequence[str]]:
        return list(map(self.read_column, range(self.column_count)))
