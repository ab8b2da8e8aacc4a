"""Scaling with the row count.

Each linear method with its default tables, against the same method on a tenth of the rows.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Comparison, measure_functions
from benchmarks.inputs import SEED
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.grid import Grid
from xl_tsvd.service import jobs

FEATURE_COUNT = 30


def run_benchmark(quick: bool) -> Iterator[Comparison]:
    row_count = 10_000 if quick else 100_000
    grids = [_generate_grid(row_count), _generate_grid(10 * row_count)]
    for method in ("tsvd", "pca", "lda", "ica", "cur"):
        settings = resolve_settings({"method": method, "group_col": "class"})
        small, large = measure_functions(*(partial(jobs.run_analysis, grid, settings) for grid in grids))
        time_ratio, memory_ratio = large.seconds / small.seconds, (large.megabytes or 0) / (small.megabytes or 1)
        yield Comparison(
            f"{method}, {10 * row_count:,} × {FEATURE_COUNT}",
            large,
            note=f"{time_ratio:.1f}× the time, {memory_ratio:.1f}× the memory",
        )


def _generate_grid(row_count: int) -> Grid:
    rng = np.random.default_rng(SEED)
    mixing, centers = rng.standard_normal((2, FEATURE_COUNT)) * 3, rng.standard_normal((3, FEATURE_COUNT))
    classes = rng.integers(3, size=row_count)
    values = (
        rng.laplace(size=(row_count, 2)) @ mixing + centers[classes] + rng.standard_normal((row_count, FEATURE_COUNT))
    )
    return Grid(np.column_stack([values, classes]), names=[*(f"f{column}" for column in range(FEATURE_COUNT)), "class"])
