"""LDA and ICA in Python, from a table to its scores.

The baseline is scikit-learn: for lda the faster of its `svd` and `eigen` solvers, and for ica the faster of its
two whitening solvers, at our tolerance (its default is far looser). Its import is not timed.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.decomposition import FastICA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import xl_tsvd
from benchmarks.harness import Comparison, Cost, measure_functions
from benchmarks.inputs import SEED, generate_matrix
from xl_tsvd.datatypes import Floats
from xl_tsvd.methods.ica.solver import TOLERANCE

SHAPES = [(150, 4, 3), (2_000, 20, 5), (50_000, 3, 3), (50_000, 50, 10), (20_000, 500, 10), (1_000_000, 20, 5)]


def run_benchmark(quick: bool) -> Iterator[Comparison]:
    for compare_method in (_compare_lda, _compare_ica):
        for shape in SHAPES[:4] if quick else SHAPES:
            yield compare_method(*shape)


def _compare_lda(row_count: int, column_count: int, class_count: int) -> Comparison:
    rng = np.random.default_rng(SEED)
    codes = rng.integers(class_count, size=row_count)
    features = pd.DataFrame(
        generate_matrix(row_count, column_count) + 10 * rng.standard_normal((class_count, column_count))[codes]
    ).add_prefix("x")
    frame = features.assign(kind=[f"class {code}" for code in codes])

    def fit_model() -> Floats:
        return xl_tsvd.fit(frame, method="lda", group_col="kind").embedding

    def fit_baseline(solver: str) -> Floats:
        return LinearDiscriminantAnalysis(solver, n_components=2).fit_transform(features, frame["kind"])

    cost, *baseline_costs = measure_functions(fit_model, partial(fit_baseline, "svd"), partial(fit_baseline, "eigen"))
    note = f"scores correlate {_compute_min_correlation(fit_model(), fit_baseline('svd')):.6f}"
    return Comparison(
        f"lda, {row_count:,} × {column_count}, {class_count} classes",
        cost,
        "scikit-learn",
        _select_fastest(baseline_costs),
        note,
    )


def _compare_ica(row_count: int, column_count: int, k: int) -> Comparison:
    rng = np.random.default_rng(SEED)
    sources = np.column_stack(
        [rng.laplace(size=row_count) if i % 2 else rng.uniform(-2, 2, row_count) for i in range(k)]
    )
    values = sources @ rng.standard_normal((k, column_count)) + rng.standard_normal((row_count, column_count)) / 100

    def fit_model() -> Floats:
        return xl_tsvd.fit(values, method="ica", n_components=k).embedding

    def fit_baseline(solver: str) -> Floats:
        tol = 1 - np.cos(TOLERANCE)  # the same angle as ours
        return FastICA(k, whiten_solver=solver, tol=tol, random_state=42).fit_transform(values)

    cost, *baseline_costs = measure_functions(fit_model, partial(fit_baseline, "svd"), partial(fit_baseline, "eigh"))
    correlations = [_compute_min_correlation(sources, scores) for scores in (fit_model(), fit_baseline("svd"))]
    note = "source correlation {:.4f}; baseline {:.4f}".format(*correlations)
    return Comparison(
        f"ica, {row_count:,} × {column_count}, k={k}", cost, "scikit-learn", _select_fastest(baseline_costs), note
    )


def _select_fastest(costs: list[Cost]) -> Cost:
    return min(costs, key=lambda cost: cost.seconds)


def _compute_min_correlation(first: Floats, second: Floats) -> float:
    k = first.shape[1]
    return float(np.abs(np.corrcoef(first.T, second.T)[:k, k:]).max(axis=1).min())
