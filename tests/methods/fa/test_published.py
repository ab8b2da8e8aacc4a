"""Agreement with R 4.2, psych and GPArotation."""

import numpy as np
import pytest

from tests.methods.fa.helpers import fit_fa, load_bfi, load_holzinger, read_indexed_table
from tests.methods.pca.helpers import fit_pca, read_labeled_values, select_columns

ROWS = [0, 4, 8]  # x1, x5 and x9


def sort_magnitudes(values):
    """Remove the dependence on the order and the signs of the factors."""
    return np.sort(np.abs(values), axis=-1)


@pytest.mark.parametrize("extraction", ["paf", "minres"])
def test_bfi_least_squares(extraction):
    # fa(bfi, 5, fm = "pa", rotate = "none", min.err = 1e-13)
    result = fit_fa(load_bfi(), 5, extraction=extraction)
    communalities = result.table("Loadings")["Communality"][:5].tolist()
    assert communalities == pytest.approx([0.2039054, 0.4628035, 0.5396918, 0.3019046, 0.4700202], abs=1e-6)
    variances = result.table("ExplainedVariance")["Extracted variance"][:5].tolist()
    assert variances == pytest.approx([4.599606, 2.268086, 1.548737, 1.218379, 0.9556706], abs=1e-6)


def test_bfi_maximum_likelihood():
    # factanal(bfi, 5), whose default optimizer stops at about 1e-5
    result = fit_fa(load_bfi(), 5, extraction="ml")
    uniquenesses = result.table("Loadings")["Uniqueness"][:5].tolist()
    assert uniquenesses == pytest.approx([0.8296354, 0.5762494, 0.4662338, 0.6911034, 0.511896], abs=2e-5)
    metrics = read_labeled_values(result, "Metrics")
    assert [metrics["Model fit: χ²"], metrics["Model fit: df"]] == pytest.approx([1490.587, 185], abs=1e-3)


def test_bfi_oblimin():
    # oblimin(principal_axis_loadings, normalize = TRUE)
    result = fit_fa(load_bfi(), 5, rotation="oblimin")
    pattern = read_indexed_table(result, "Loadings").filter(regex="loading$").loc[["A2", "C4", "E2", "N1", "O3"]]
    assert pattern.abs().max(axis=1).tolist() == pytest.approx([0.6106, 0.6413, 0.6739, 0.8059, 0.5797], abs=1e-4)
    correlations = read_indexed_table(result, "FactorCorrelations").to_numpy()[np.triu_indices(5, 1)]
    assert sort_magnitudes(correlations)[-2:] == pytest.approx([0.2478, 0.2560], abs=1e-4)


@pytest.mark.parametrize("fit_model", [fit_fa, fit_pca])
def test_bfi_alpha(fit_model):
    # alpha(bfi[, 16:20]); alpha(bfi[, 1:5], keys = c(-1, 1, 1, 1, 1))
    table = fit_model(load_bfi().loc[:, "N1":"N5"]).table("Reliability")
    scale, items = (rows := table[table["Subscale"] == "All items"]).iloc[0], rows.iloc[1:]
    assert scale["Cronbach's α"] == pytest.approx(0.8169469, abs=1e-7)
    expected_correlations = [0.6778437, 0.654833, 0.6781411, 0.5485366, 0.4874632]
    assert items["Corrected item-total correlation"].tolist() == pytest.approx(expected_correlations, abs=1e-6)
    expected_alphas = [0.7598167, 0.7673732, 0.759466, 0.7982138, 0.8167652]
    assert items["α if deleted"].tolist() == pytest.approx(expected_alphas, abs=1e-6)


def test_bfi_items_are_grouped_and_reversed():
    table = fit_fa(load_bfi(), 5, rotation="oblimin").table("Reliability")
    rows = table[table["Subscale"] == table.loc[table["Item"] == "A2", "Subscale"].iloc[-1]]
    assert rows["Item"].iloc[1:].tolist() == ["A1", "A2", "A3", "A4", "A5"]
    assert rows.loc[rows["Reverse-scored"] == "Yes", "Item"].tolist() == ["A1"]
    assert rows["Cronbach's α"].iloc[0] == pytest.approx(0.7158485, abs=1e-7)


def test_holzinger_maximum_likelihood():
    # factanal(d, 3, rotation = "none", scores = "regression", control = list(opt = list(factr = 1)))
    result = fit_fa(load_holzinger(), 3, extraction="ml")
    uniquenesses = result.table("Loadings")["Uniqueness"][ROWS].tolist()
    assert uniquenesses == pytest.approx([0.512528062, 0.242877299, 0.543246719], abs=1e-7)
    assert np.abs(result.embedding[0]) == pytest.approx([0.154538955, 0.378483430, 0.605445993], abs=1e-6)
    metrics = read_labeled_values(result, "Metrics")
    # TLI: fa(d, 3, fm = "ml")$TLI. RMSEA: sqrt((22.37693055 / 12 - 1) / 300)
    actual = [metrics[f"Model fit: {name}"] for name in ("χ²", "df", "p", "TLI", "RMSEA")]
    assert actual == pytest.approx([22.37693055, 12, 0.03350616, 0.96388505, 0.05368874], abs=1e-7)
    assert result.table("Adequacy")["Value"][:3].tolist() == pytest.approx([0.752, 904.097, 36], abs=1e-3)


def test_holzinger_oblimin():
    # o <- oblimin(principal_axis_loadings, normalize = TRUE, eps = 1e-8); s <- o$loadings %*% o$Phi
    result = fit_fa(load_holzinger(), 3, rotation="oblimin")
    pattern = [[0.1870448, 0.0708324, 0.5832023], [0.8865620, 0.0035707, -0.0646146], [0.028942, 0.4846455, 0.3615332]]
    actual = select_columns(result, "Loadings", "loading")[ROWS]
    assert sort_magnitudes(actual) == pytest.approx(sort_magnitudes(pattern), abs=1e-6)
    structure = select_columns(result, "Loadings", "structure")[8]
    assert np.sort(structure) == pytest.approx([0.2522333, 0.4832304, 0.5745528], abs=1e-6)
    # (scale(d) %*% solve(cor(d), s))[1, ]
    assert np.sort(result.embedding[0]) == pytest.approx([-0.6393867, -0.1015561, -0.0658449], abs=1e-6)


@pytest.mark.parametrize(
    ("fit_model", "rotation", "expected"),
    [  # quartimax or oblimin(loadings, normalize = TRUE, eps = 1e-8), row x9
        (fit_pca, "quartimax", [0.1330990, 0.4433551, 0.6300521]),
        (fit_pca, "oblimin", [0.0336684, 0.3819099, 0.6092921]),
        (fit_fa, "quartimax", [0.1304883, 0.4287162, 0.5095426]),
    ],
)
def test_holzinger_rotations(fit_model, rotation, expected):
    loadings = select_columns(fit_model(load_holzinger(), n_components=3, rotation=rotation), "Loadings", "loading")
    assert sort_magnitudes(loadings[8]) == pytest.approx(expected, abs=1e-6)


def test_holzinger_reliability():
    # alpha(d[, 4:6]); l <- fa(d[, 4:6], fm = "pa", min.err = 1e-13)$loadings; sum(l)^2 / (sum(l)^2 + sum(1 - l^2))
    result = fit_fa(load_holzinger(), 3, rotation="oblimin")
    rows = read_indexed_table(result, "Reliability").loc["F1"]
    scale, loadings = rows.iloc[0], result.components[0, 3:6]
    assert [scale["Cronbach's α"], scale["McDonald's ω"]] == pytest.approx([0.882706913, 0.884961533], abs=1e-8)
    assert rows["α if deleted"].iloc[1:].tolist() == pytest.approx([0.830693242, 0.825730290, 0.843459158], abs=1e-8)
    assert scale["AVE"] == pytest.approx(np.mean(loadings**2))
    assert scale["CR"] == pytest.approx(loadings.sum() ** 2 / (loadings.sum() ** 2 + 3 - loadings @ loadings))


@pytest.mark.parametrize("rule", ["kaiser", "parallel"])
def test_holzinger_has_three_factors(rule):
    assert fit_fa(load_holzinger(), rule).embedding.shape == (301, 3)
