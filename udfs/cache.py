"""An LRU cache of fitted models, shared by formulas with the same cells and settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from xl_tsvd import service
from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.parameters import LANG
from xl_tsvd.data.grid import Grid
from xl_tsvd.errors import use_language
from xl_tsvd.service import Analysis

from .arguments import to_table_grid

MAX_CACHED_FITS = 32
MAX_CACHED_CELLS = 10_000_000  # in total; the most recent fit is kept regardless of its size


class _CacheEntry(NamedTuple):
    grid: Grid
    key: tuple[int, dict[str, object]]  # a checksum of the numbers, and the non-default settings
    analysis: Analysis


_entries: list[_CacheEntry] = []  # most recently used first


@contextmanager
def use_fitted_model(data: Any, settings: Settings) -> Iterator[Analysis]:
    """Yield the model for `data`. Errors raised in this context use the language in `settings`."""
    with use_language(settings[LANG]):
        yield _get_or_fit_model(to_table_grid("data", data), settings)


def _get_or_fit_model(grid: Grid, settings: Settings) -> Analysis:
    changes = {parameter.key: value for parameter, value in settings.values.items() if settings.is_changed(parameter)}
    key = int(grid.numbers.view(np.uint64).sum()), changes
    matches = (entry for entry in _entries if entry.key == key and _are_grids_equal(entry.grid, grid))
    latest = next(matches, None) or _CacheEntry(grid, key, service.fit_model(service.load_table(grid), settings))
    _entries[:] = [latest, *(entry for entry in _entries if entry is not latest)][:MAX_CACHED_FITS]
    while len(_entries) > 1 and sum(map(_estimate_cell_count, _entries)) > MAX_CACHED_CELLS:
        _entries.pop()
    return latest.analysis


def _estimate_cell_count(entry: _CacheEntry) -> int:
    """Documents expand into a term matrix, and a nonlinear method may store all pairwise distances."""
    values = entry.analysis.dataset.values
    return max(entry.grid.numbers.size, values.size if entry.analysis.model.linear else values.shape[0] ** 2)


def _are_grids_equal(first: Grid, second: Grid) -> bool:
    """The checksum ignores row order, so compare the cells. Compare the location too: Metrics reports it."""
    return (
        (first.sheet, first.top, first.left, first.non_numeric.keys())
        == (second.sheet, second.top, second.left, second.non_numeric.keys())
        and np.array_equal(first.numbers.view(np.uint64), second.numbers.view(np.uint64))
        and all(
            np.array_equal(rows, second.non_numeric[column].rows)
            and list(cells) == list(second.non_numeric[column].cells)
            for column, (rows, cells) in first.non_numeric.items()
        )
    )
