"""ranking=weights, entropy and topsis, compared with direct implementations of their definitions."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from tests.methods.pca.helpers import fit_pca, generate_data, read_labeled_values, run_report, select_columns

KINDS = ["weights", "entropy", "topsis"]


def rescale_features(data, reversed_features=()):
    scaled = (data - data.min()) / (data.max() - data.min())
    return scaled.assign(**{name: 1 - scaled[name] for name in reversed_features}).to_numpy()


def compute_entropy_weights(values):
    entropies = [
        -sum(p * math.log(p) for p in column / column.sum() if p > 0) / math.log(len(column)) for column in values.T
    ]
    divergences = 1 - np.array(entropies)
    return divergences / divergences.sum()


def assert_ranking(result, expected_weights, expected_scores):
    ranking = result.table("Ranking")
    assert result.table("Weights")["Weight"].to_numpy() == pytest.approx(expected_weights, abs=1e-12)
    assert ranking["Composite score"].to_numpy() == pytest.approx(expected_scores, abs=1e-12)
    assert list(ranking["Rank"]) == list(stats.rankdata(-expected_scores, method="min"))


def test_pca_weights_match_eigenvectors():
    data = generate_data()
    eigenvalues, eigenvectors = np.linalg.eigh(data.corr())
    weights = np.abs(eigenvectors[:, -3:]) @ eigenvalues[-3:]
    weights /= weights.sum()
    result = fit_pca(data, k=3, ranking="weights", reverse="x2")
    assert_ranking(result, weights, rescale_features(data, ["x2"]) @ weights)


@pytest.mark.parametrize("rotation", ["varimax", "promax"])
def test_pca_weights_use_unit_length_rotated_loadings(rotation):
    data = generate_data()
    result = fit_pca(data, k=3, ranking="weights", rotation=rotation)
    loadings = select_columns(result, "Loadings", " loading")
    weights = np.abs(loadings / np.sqrt((loadings**2).sum(axis=0))) @ result.explained_variance_ratio
    weights /= weights.sum()
    assert_ranking(result, weights, rescale_features(data) @ weights)


@pytest.mark.parametrize("normalize", ["zscore", "minmax", "none"])
def test_entropy_ranking_matches_definition(normalize):
    data = generate_data()
    values = rescale_features(data, ["x1", "x5"])
    weights = compute_entropy_weights(values)
    assert_ranking(fit_pca(data, ranking="entropy", reverse="x1, x5", normalize=normalize), weights, values @ weights)


def test_topsis_ranking_matches_definition():
    data = generate_data()
    values = rescale_features(data, ["x4"])
    weights = compute_entropy_weights(values)
    to_best = np.array([math.dist(row * weights, weights) for row in values])
    to_worst = np.array([math.hypot(*row * weights) for row in values])
    result = fit_pca(data, ranking="topsis", reverse="x4")
    assert_ranking(result, weights, to_worst / (to_best + to_worst))
    assert select_columns(result, "Ranking", r"\)") == pytest.approx(np.column_stack([to_best, to_worst]))


@pytest.mark.parametrize("kind", KINDS)
def test_constant_feature_has_zero_weight(kind):
    data = generate_data()
    expected = fit_pca(data, ranking=kind)
    result = fit_pca(data.assign(constant=0.1), ranking=kind, layout="ratings", normalize="zscore", reverse="constant")
    expected_scores = expected.table("Ranking")["Composite score"].to_numpy()
    assert_ranking(result, [*expected.table("Weights")["Weight"], 0], expected_scores)


@settings(max_examples=40)
@given(
    arrays(float, (6, 4), elements=st.integers(-9, 9)),
    st.integers(0, 3),
    st.sampled_from([1e-3, 1, 1e3]),
    st.sampled_from(KINDS),
    st.booleans(),
)
def test_improving_a_feature_never_lowers_the_rank(values, feature_index, improvement, kind, is_reversed):
    data = pd.DataFrame(np.vstack([values[0], values, [10, -10, 10, -10]]), columns=list("abcd"))  # no constant column
    data.iloc[0, feature_index] += -improvement if is_reversed else improvement
    reverse = data.columns[feature_index] if is_reversed else ""
    result = fit_pca(data, ranking=kind, reverse=reverse, features=list(data), summary_rows="include")
    ranks, weights = result.table("Ranking")["Rank"], result.table("Weights")["Weight"]
    assert ranks[0] <= ranks[1]
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)


def test_component_weights_are_variance_shares():
    result = fit_pca(generate_data(), k=3, extra_sheets="Weights")
    ratios = result.explained_variance_ratio
    assert result.table("Weights")["Weight"].to_numpy() == pytest.approx(ratios / ratios.sum())


@pytest.mark.parametrize("kind", ["components", *KINDS])
def test_ranking_rows_move_with_their_samples(kind):
    data = generate_data(12).assign(name=list("abcdefghijkl"))
    expected = fit_pca(data, ranking=kind).table("Ranking")
    actual = fit_pca(data[::-1], ranking=kind).table("Ranking")[::-1].reset_index(drop=True)
    pd.testing.assert_frame_equal(actual, expected)


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("kind", KINDS)
def test_summary_reports_largest_weight_and_highest_score(kind, lang):
    result = pickle.loads(pickle.dumps(fit_pca(generate_data(), ranking=kind, lang=lang)))
    methods, results = list(read_labeled_values(result, "Summary").values())[:2]
    assert ("TOPSIS" in methods) == (kind == "topsis") and ("ln p" in methods) == (kind != "weights")
    assert f"{result.table('Weights').iloc[:, 1].max():.2%}" in results
    assert f"{result.table('Ranking').iloc[:, 1].max():.3f}" in results


def test_bar_chart_shows_highest_scores_in_rank_order():
    report = run_report(generate_data(), ranking="topsis")
    (plot,) = [chart.plot for chart in report.charts if chart.name == "ranking"]
    expected_rows = sorted(report.tables["Ranking"].to_rows(), key=lambda row: -row[1])[:40]
    assert list(zip(plot.names, plot.values, strict=True)) == [(row[0], row[1]) for row in expected_rows]
