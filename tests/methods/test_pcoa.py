import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import xl_tsvd
from tests.needs import require_corpus
from xl_tsvd.methods.pcoa.permanova import compute_permanova

MTCARS_FEATURES = ["mpg", "disp", "hp", "drat", "wt", "qsec"]


def fit_pcoa(data, **parameters):
    return xl_tsvd.fit(data, method="pcoa", lang="en", **parameters)


def generate_counts(row_count=24):
    counts = np.random.default_rng(0).poisson(1.5, (row_count, 9)).astype(float)
    return pd.DataFrame(counts, columns=list("abcdefghi")).assign(kind=np.resize(["x", "y", "z"], row_count))


def test_dune_matches_vegan():
    result = fit_pcoa(require_corpus() / "data/dune.csv", group_col="Management")
    variance, test = result.table("ExplainedVariance"), result.table("Permanova")
    np.testing.assert_allclose(variance["Eigenvalue"][:2], [1.716266, 1.022398], rtol=1e-6)
    np.testing.assert_allclose(abs(result.embedding[0]), [0.3547318, 0.2566724], rtol=1e-6)
    np.testing.assert_allclose(test.loc[0, ["F", "R²"]].tolist(), [2.767243, 0.3416107], rtol=1e-6)
    assert test["df"].tolist() == [3, 16, 19]
    assert test["p"][0] < 0.01  # adonis2(vegdist(dune) ~ Management, permutations=9999): 0.0022
    assert any("Negative eigenvalues" in note for note in result.notes)


def test_jaccard_matches_vegan():
    # cmdscale(vegdist(dune, "jaccard", binary=TRUE), eig=TRUE)
    result = fit_pcoa(require_corpus() / "data/dune.csv", group_col="Management", distance="jaccard")
    np.testing.assert_allclose(result.table("ExplainedVariance")["Eigenvalue"][:2], [1.665826832, 0.933429283])
    np.testing.assert_allclose(abs(result.embedding[0]), [0.2880738195, 0.1922282908])


# d <- vegdist(mtcars[MTCARS_FEATURES], distance); cmdscale(d, eig=TRUE); adonis2(d ~ factor(mtcars$cyl))
@pytest.mark.parametrize(
    ("distance", "eigenvalue", "lowest_eigenvalue", "goodness_of_fit", "first_row", "f_statistic"),
    [
        ("bray", 1.392689673, -0.02887793981, 0.9184063475, [0.09695029425, 0.06673839677], 70.63976011),
        ("manhattan", 1086126.832, -31611.39605, 0.9553283922, [106.2706269, 4.118296642], 66.15132349),
        ("euclidean", 577766.1059, 0, 0.9994570446, [79.60801124, 2.187936314], 61.19660697),
    ],
)
def test_mtcars_matches_r(distance, eigenvalue, lowest_eigenvalue, goodness_of_fit, first_row, f_statistic):
    data = pd.read_csv(require_corpus() / "data/mtcars.csv")[[*MTCARS_FEATURES, "cyl"]]
    result = fit_pcoa(data, group_col="cyl", distance=distance)
    eigenvalues = result.table("ExplainedVariance")["Eigenvalue"]
    np.testing.assert_allclose([eigenvalues[0], min(eigenvalues.min(), 0)], [eigenvalue, lowest_eigenvalue])
    np.testing.assert_allclose(result.explained_variance_ratio.sum(), goodness_of_fit)
    np.testing.assert_allclose(abs(result.embedding[0]), first_row)
    np.testing.assert_allclose(result.table("Permanova")["F"][0], f_statistic)


@pytest.mark.parametrize("distance", ["bray", "jaccard", "euclidean", "manhattan"])
@pytest.mark.parametrize("row_count", [24, 200])
def test_results_are_independent_of_row_order(distance, row_count):
    data = generate_counts(row_count)
    shuffled = data.sample(frac=1, random_state=1)
    first, second = (
        fit_pcoa(rows.reset_index(drop=True), group_col="kind", distance=distance) for rows in (data, shuffled)
    )
    np.testing.assert_allclose(second.embedding, first.embedding[shuffled.index], atol=1e-8)
    pd.testing.assert_frame_equal(first.table("Permanova"), second.table("Permanova"), rtol=1e-10)
    np.testing.assert_allclose(first.transform(data[:5]), first.embedding[:5], atol=1e-10)


def test_new_rows_match_pca_for_euclidean_distance():
    data = generate_counts(30).drop(columns="kind")
    result, pca = fit_pcoa(data[:20], distance="euclidean"), xl_tsvd.fit(data[:20], method="pca", normalize="none")
    np.testing.assert_allclose(abs(result.transform(data[20:])), abs(pca.transform(data[20:])), atol=1e-10)


def test_p_value_matches_complete_enumeration():
    values = np.array([0.0, 1, 3, 7, 2, 6, 8, 9])
    sums = np.array([sum(subset) for subset in itertools.combinations(values, 4)])
    expected = np.mean(abs(sums - 18) >= abs(values[:4].sum() - 18))
    test = compute_permanova(squareform(pdist(values[:, None])) ** 2, np.repeat([0, 1], 4), 0)
    assert test.p_value == pytest.approx(expected, abs=0.04)


def test_unequal_groups_match_analysis_of_variance():
    from scipy.stats import f_oneway

    codes, values = np.repeat(np.arange(6), [60, 30, 1, 2, 4, 5]), np.random.default_rng(0).normal(size=102)
    expected = f_oneway(*(values[codes == code] for code in range(6)))
    test = compute_permanova(squareform(pdist(values[:, None])) ** 2, codes, 0)
    assert test.f_statistic == pytest.approx(expected.statistic)
    assert test.p_value == pytest.approx(expected.pvalue, abs=0.06)


def test_ungrouped_samples_are_excluded_from_permanova():
    data = generate_counts()
    data.loc[20:, "kind"] = None
    tables = [fit_pcoa(rows, group_col="kind").table("Permanova") for rows in (data, data[:20])]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize(
    ("data", "parameters", "code"),
    [
        ([[1, 2], [3, -1], [2, 5]], {}, "negative_value"),
        ([[1, 2], [3, 1], [2, 5]], {"normalize": "zscore"}, "negative_value"),
        ([[1, 2], [0, 0], [2, 5]], {}, "empty_row"),
        ([[1, 2], [3, 1], [2, 5]], {"distance": "jaccard"}, "no_variance"),
        ([[1, 2], [3, 1], [2, 5]], {"k": 3}, "too_many_components"),
        (np.random.default_rng(0).random((5001, 2)), {}, "limit_exceeded"),
    ],
)
def test_unsuitable_input_is_rejected(data, parameters, code):
    with pytest.raises(xl_tsvd.InputError) as raised:
        fit_pcoa(np.array(data, dtype=float), **parameters)
    assert raised.value.code == code
