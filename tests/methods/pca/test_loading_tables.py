"""SortedLoadings, Correlations and Residuals."""

import numpy as np
import pytest
from scipy import stats

from tests.methods.pca.helpers import fit_pca, generate_data, run_report, select_columns
from xl_tsvd import InputError
from xl_tsvd.report.table import P_VALUE, StyledCell


def test_sorted_loadings_are_grouped_and_small_ones_are_blank():
    data = generate_data(p=12)
    result = fit_pca(data, k=3, rotation="varimax")
    loadings = dict(zip(data, select_columns(result, "Loadings", " loading"), strict=True))
    expected_order = sorted(data, key=lambda name: (abs(loadings[name]).argmax(), -abs(loadings[name]).max()))
    expected = np.array(
        [[value if abs(value) >= 0.4 else np.nan for value in loadings[name]] for name in expected_order]
    )
    table = result.table("SortedLoadings")
    assert list(table["Feature"]) == expected_order != list(data)
    assert np.isnan(expected).any()
    np.testing.assert_allclose(table[["RC1", "RC2", "RC3"]].to_numpy(float), expected)


@pytest.mark.parametrize("normalize", ["zscore", "none"])
@pytest.mark.parametrize("sort_loadings", ["no", False])
def test_unsorted_loadings_are_correlations_with_scores(normalize, sort_loadings):
    data = generate_data()
    result = fit_pca(data, normalize=normalize, sort_loadings=sort_loadings, min_loading=0)
    expected = np.corrcoef(data.T, result.embedding.T)[:7, 7:]
    np.testing.assert_allclose(result.table("SortedLoadings").iloc[:, 1:].to_numpy(float), expected)


def test_sorted_loadings_are_written_only_on_request():
    assert {"SortedLoadings", "Correlations", "Residuals"}.isdisjoint(run_report(generate_data()).tables)
    assert "SortedLoadings" in run_report(generate_data(), min_loading=0.5).tables


@pytest.mark.parametrize(("key", "value"), [("min_loading", 1.5), ("min_loading", "nan"), ("sort_loadings", "maybe")])
def test_invalid_display_parameter_is_rejected(key, value):
    with pytest.raises(InputError) as error:
        fit_pca(generate_data(), **{key: value})
    assert (error.value.code, error.value.parameter) == ("invalid_value", key)


@pytest.mark.parametrize("normalize", ["zscore", "none"])
def test_correlations_match_scipy(normalize):
    data = generate_data(30, 4)
    table = fit_pca(data, normalize=normalize).table("Correlations").set_index("Feature")
    for row in data:
        for column in data.columns.drop(row):
            expected = stats.pearsonr(data[row], data[column])
            assert table.loc[row, column] == pytest.approx(expected.statistic)
            assert table.loc[row, f"p ({column})"] == pytest.approx(expected.pvalue, rel=1e-9, abs=0)


def test_constant_feature_has_blank_correlations():
    data = generate_data(30, 3).assign(constant=1.0)
    table = fit_pca(data, layout="ratings").table("Correlations").set_index("Feature")
    assert table.loc["constant"].isna().all() and table.loc["x1", "x1"] == pytest.approx(1)


@pytest.mark.parametrize("rotation", ["none", "promax"])
def test_residuals_are_the_discarded_part_of_the_correlation_matrix(rotation):
    data = generate_data()
    eigenvalues, eigenvectors = np.linalg.eigh(data.corr())
    expected = eigenvectors[:, :-2] * eigenvalues[:-2] @ eigenvectors[:, :-2].T
    table = fit_pca(data, k=2, rotation=rotation).table("Residuals")
    np.testing.assert_allclose(table.iloc[:, 1:].to_numpy(float), expected, atol=1e-12)


@pytest.mark.parametrize("table_name", ["Correlations", "Residuals"])
def test_feature_count_is_limited(table_name):
    with pytest.raises(InputError) as error:
        fit_pca(np.random.default_rng(0).normal(size=(4, 2001))).table(table_name)
    assert error.value.code == "limit_exceeded"


def test_bartlett_cell_keeps_the_exact_p_value():
    cells = run_report(generate_data()).tables["Adequacy"].blocks[1].values
    (p_value,) = [cell.value for cell in cells if isinstance(cell, StyledCell) and cell.style == P_VALUE]
    assert 0 < p_value < 1e-20
