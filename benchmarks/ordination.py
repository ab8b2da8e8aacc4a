"""PCoA with PERMANOVA, and PLS-DA with its validation, in Python.

The baselines are scikit-bio, and scikit-learn's PLSRegression with the same numbers of folds and permutations and the
scaling fitted once per fold. Their imports are not timed.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from skbio import DistanceMatrix
from skbio.stats.distance import permanova
from skbio.stats.ordination import pcoa
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

import xl_tsvd
from benchmarks.harness import Comparison, measure_functions
from benchmarks.inputs import SEED
from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.methods.pcoa import permanova as own_permanova
from xl_tsvd.methods.plsda.validation import FOLD_COUNT, PERMUTATION_COUNT

PCOA_SHAPES = [(30, 40, 3), (300, 200, 4), (2_000, 200, 4)]  # samples, features, groups
PLSDA_SHAPES = [(40, 200, 2), (100, 5_000, 3), (5_000, 100, 3)]


def run_benchmark(quick: bool) -> Iterator[Comparison]:
    for shape in PCOA_SHAPES[:2] if quick else PCOA_SHAPES:
        yield _compare_pcoa(*shape)
    for shape in PLSDA_SHAPES[:1] if quick else PLSDA_SHAPES:
        yield _compare_plsda(*shape)


def _generate_counts(row_count: int, column_count: int, group_count: int) -> tuple[Floats, Indices, pd.DataFrame]:
    rng, codes = np.random.default_rng(SEED), np.arange(row_count) % group_count
    values = rng.poisson(rng.uniform(2, 6, (group_count, column_count))[codes]).astype(float)
    return values, codes, pd.DataFrame(values).add_prefix("x").assign(kind=[f"group {code}" for code in codes])


def _compare_pcoa(row_count: int, column_count: int, group_count: int) -> Comparison:
    values, codes, frame = _generate_counts(row_count, column_count, group_count)

    def fit_model() -> float:
        return float(xl_tsvd.fit(frame, method="pcoa", group_col="kind").table("Permanova")["F"][0])

    def fit_baseline() -> float:
        distances = DistanceMatrix(pdist(values, "braycurtis"))
        pcoa(distances, dimensions=row_count, warn_neg_eigval=False)
        return float(permanova(distances, codes, permutations=own_permanova.PERMUTATION_COUNT)["test statistic"])

    cost, baseline_cost = measure_functions(fit_model, fit_baseline, memory=False)
    note = f"F {fit_model():.6f}; baseline {fit_baseline():.6f}"
    return Comparison(f"pcoa, {row_count:,} × {column_count:,}", cost, "scikit-bio", baseline_cost, note)


def _compare_plsda(row_count: int, column_count: int, class_count: int) -> Comparison:
    values, codes, frame = _generate_counts(row_count, column_count, class_count)
    q2 = {}

    def fit_model() -> None:
        table = xl_tsvd.fit(frame, method="plsda", group_col="kind", lang="en").table("ExplainedVariance")
        q2["model"] = table["Cumulative Q²"].iloc[-1]

    def fit_baseline() -> None:
        rng, indicators = np.random.default_rng(SEED), np.eye(class_count)[codes]
        PLSRegression(2, scale=False).fit(StandardScaler().fit_transform(values), indicators)
        responses = [indicators, *(rng.permutation(indicators) for _ in range(PERMUTATION_COUNT))]
        press = np.zeros(len(responses))
        for training_rows, test_rows in KFold(FOLD_COUNT, shuffle=True, random_state=SEED).split(values):
            scaled = StandardScaler().fit(values[training_rows]).transform(values)
            training, test = scaled[training_rows], scaled[test_rows]
            for index, response in enumerate(responses):
                predictions = PLSRegression(2, scale=False).fit(training, response[training_rows]).predict(test)
                press[index] += np.square(response[test_rows] - predictions).sum()
        q2["baseline"] = 1 - press[0] / (row_count * indicators.var(axis=0).sum())

    cost, baseline_cost = measure_functions(fit_model, fit_baseline, memory=False)
    note = "Q² {model:.3f}; baseline {baseline:.3f}, on other folds".format(**q2)
    return Comparison(f"plsda, {row_count:,} × {column_count:,}", cost, "scikit-learn", baseline_cost, note)
