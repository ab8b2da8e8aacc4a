"""PCA in Python, with loadings, contributions and cos².

Each side returns DataFrames of the scores and of these statistics for features and samples. The baseline is prince
with default parameters; its randomized solver is approximate, and the note gives its error.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import prince

import xl_tsvd
from benchmarks.harness import Comparison, measure_functions
from benchmarks.inputs import generate_matrix

SHAPES = [(41, 10), (150, 4), (2_000, 20), (50_000, 50), (200, 10_000), (20_000, 500), (1_000_000, 20)]
COMPONENT_COUNT = 3


def run_benchmark(quick: bool) -> Iterator[Comparison]:
    for row_count, column_count in SHAPES[:5] if quick else SHAPES:
        frame = pd.DataFrame(
            generate_matrix(row_count, column_count), columns=[f"x{i + 1}" for i in range(column_count)]
        )
        exact, approximate = (
            np.abs(function(frame)[0].iloc[:, -COMPONENT_COUNT:].to_numpy())
            for function in (_compute_tables, _compute_prince_tables)
        )
        note = f"scores differ by up to {np.abs(exact - approximate).max():.0e}"
        cost, baseline_cost = measure_functions(partial(_compute_tables, frame), partial(_compute_prince_tables, frame))
        yield Comparison(f"{row_count:,} × {column_count:,}, k={COMPONENT_COUNT}", cost, "prince", baseline_cost, note)


def _compute_tables(frame: pd.DataFrame) -> list[pd.DataFrame]:
    result = xl_tsvd.fit(frame, method="pca", n_components=COMPONENT_COUNT)
    return [result.table(name) for name in ("Embedding", "Loadings", "Contributions")]


def _compute_prince_tables(frame: pd.DataFrame) -> list[pd.DataFrame]:
    model = prince.PCA(n_components=COMPONENT_COUNT, random_state=42).fit(frame)
    return [
        model.row_coordinates(frame),
        model.column_correlations,
        model.column_contributions_,
        model.column_cosine_similarities_,
        model.row_contributions_,
        model.row_cosine_similarities(frame),
    ]
