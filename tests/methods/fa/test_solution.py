import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xl_tsvd
from tests.methods.fa.helpers import fit_fa, generate_exact_sample, read_indexed_table
from tests.methods.pca.helpers import fit_pca, generate_data, has_note, read_labeled_values, select_columns
from xl_tsvd.linalg import factors

EXTRACTIONS = ["paf", "ml", "minres"]
PATTERN = np.repeat(np.eye(2), [4, 3], axis=0) * np.array([0.9, 0.8, 0.7, -0.6, 0.8, 0.6, 0.5])[:, None]
FACTOR_CORRELATIONS = np.array([[1, 0.4], [0.4, 1]])


@pytest.fixture(scope="module")
def data():
    correlations = PATTERN @ FACTOR_CORRELATIONS @ PATTERN.T
    np.fill_diagonal(correlations, 1)
    return generate_exact_sample(correlations) * np.arange(1, 8) + 5


@pytest.mark.parametrize("extraction", EXTRACTIONS)
def test_exact_model_is_recovered(data, extraction):
    result = fit_fa(data, 2, extraction=extraction, rotation="oblimin")
    assert result.components == pytest.approx(PATTERN.T, abs=1e-8)
    assert read_indexed_table(result, "FactorCorrelations").to_numpy() == pytest.approx(FACTOR_CORRELATIONS, abs=1e-8)
    residuals = read_indexed_table(result, "Residuals").to_numpy()
    assert residuals == pytest.approx(np.diag(1 - (PATTERN**2).sum(axis=1)), abs=1e-8)
    assert result.explained_variance_ratio == pytest.approx((PATTERN**2).sum(axis=0) / 7)
    assert not result.notes


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from(EXTRACTIONS), st.sampled_from(["none", "quartimax", "oblimin", "promax"]))
def test_result_is_independent_of_row_order_and_units(seed, extraction, rotation):
    data = generate_data(150, 9, seed, factors=2)
    result = fit_fa(data, 2, extraction=extraction, rotation=rotation)
    other = fit_fa(data[::-1] * np.logspace(-6, 6, 9), 2, extraction=extraction, rotation=rotation)
    assert other.embedding[::-1] == pytest.approx(result.embedding, abs=1e-6)


@pytest.mark.parametrize("normalize", ["zscore", "none", "minmax"])
def test_scores_of_new_rows_are_regression_estimates(data, normalize):
    result, rows = fit_fa(data, 2, rotation="oblimin", normalize=normalize), data[:4] * 1.1
    expected = ((rows - data.mean()) / data.std()) @ np.linalg.solve(data.corr(), PATTERN @ FACTOR_CORRELATIONS)
    assert result.transform(rows) == pytest.approx(expected.to_numpy(), abs=1e-6)
    assert result.transform(data) == pytest.approx(result.embedding)
    assert has_note(result, "normalize=") == (normalize != "zscore")


def test_names_and_signs_apply_to_factors(data):
    result = fit_fa(data, 2, rotation="varimax", component_names="Trust, Effort", sign_feature="x4")
    assert (result.components[:, 3] > 0).all()
    assert result.table("SortedLoadings").columns.tolist() == ["Feature", "Trust", "Effort"]
    assert set(result.table("Reliability")["Subscale"]) == {"All items", "Trust", "Effort"}


@pytest.mark.parametrize("extraction", EXTRACTIONS)
def test_heywood_case_names_the_feature(extraction):
    # An exact fit requires the communality 0.8 × 0.8 / 0.5 = 1.28 for x1.
    data = generate_exact_sample([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]])
    result = fit_fa(data, 1, extraction=extraction)
    assert has_note(result, "Heywood case: the uniqueness of x1 ")
    assert "Heywood" in read_labeled_values(result, "Summary")["Results"]


def test_non_convergence_is_reported(data, monkeypatch):
    monkeypatch.setattr(factors, "_MAX_ITERATION_COUNT", 1)
    assert has_note(fit_fa(data, 2, extraction="ml"), "not converged")


def test_factor_count_of_four_features():
    data = generate_data(p=4)
    default = fit_fa(data)
    assert default.embedding.shape[1] == 1
    assert has_note(default, "instead of the default 2")
    assert has_note(fit_fa(data, 2), "not identified")


@pytest.mark.parametrize(
    ("select_data", "parameters", "code"),
    [
        (lambda data: data, {"n_components": 4, "extraction": "ml"}, "too_many_components"),
        (lambda data: data, {"n_components": "99%", "extraction": "ml"}, "too_many_components"),
        (lambda data: data, {"n_components": 7}, "too_many_components"),
        (lambda data: generate_exact_sample(np.eye(5)), {"n_components": 1}, "too_many_components"),
        (lambda data: data[["x1", "x2"]], {}, "too_few_features"),
        (lambda data: data[:7], {}, "too_few_samples"),
        (lambda data: data.assign(x8=data.x1 - data.x2), {}, "singular_matrix"),
        (lambda data: np.random.default_rng(0).normal(size=(5, 1001)), {}, "limit_exceeded"),
    ],
)
def test_unsuitable_input_is_refused(data, select_data, parameters, code):
    with pytest.raises(xl_tsvd.InputError) as error:
        fit_fa(select_data(data), **parameters)
    assert error.value.code == code


def test_pca_reliability_accepts_a_copied_item(data):
    items = data.assign(x8=data.x1)
    table = fit_pca(items, normalize="none").table("Reliability")
    assert table["Cronbach's α"][0] == pytest.approx(8 / 7 * (1 - items.var().sum() / items.sum(axis=1).var()))


def test_scale_of_one_item_has_no_statistics(data):
    table = fit_pca(data[["x1", "x2", "x7"]], rotation="varimax").table("Reliability")
    assert table["Item count"][:3].tolist() == [3, 2, 1]
    assert table.loc[2, ["Cronbach's α", "McDonald's ω", "AVE", "CR"]].isna().all()


def test_pca_oblimin_reports_the_structure_matrix(data):
    result = fit_pca(data, rotation="oblimin")
    expected = np.corrcoef(data.T, result.embedding.T)[:7, 7:]
    assert select_columns(result, "Loadings", "correlation") == pytest.approx(expected)


def test_saved_workbook_has_the_factor_sheets(data, tmp_path):
    output_directory = fit_fa(data, rotation="oblimin", lang="zh").save(tmp_path / "results")
    sheets = pd.read_excel(next(output_directory.glob("*.xlsx")), sheet_name=None)
    assert {"ExplainedVariance", "Loadings", "FactorCorrelations", "Adequacy", "Reliability", "Score"} <= set(sheets)
    assert sheets["Loadings"]["独特性"].to_numpy() == pytest.approx(1 - (PATTERN**2).sum(axis=1))


@pytest.mark.parametrize("extraction", EXTRACTIONS)
def test_correlation_matrix_gives_the_results_of_the_responses(extraction):
    data, parameters = generate_data(150, 9, factors=2), {"extraction": extraction, "rotation": "oblimin"}
    expected = fit_fa(data, "parallel", **parameters)
    actual = fit_fa(data.cov(), "parallel", layout="correlation", n_samples=150, **parameters)
    for name in ("Loadings", "ExplainedVariance", "Reliability", "Adequacy", "Correlations"):
        pd.testing.assert_frame_equal(actual.table(name), expected.table(name), atol=1e-7)
    assert read_labeled_values(actual, "Summary")["Results"] == read_labeled_values(expected, "Summary")["Results"]


def test_model_fit_requires_the_sample_count(data):
    result = fit_fa(data.corr(), 2, layout="correlation", extraction="ml", rotation="oblimin")
    assert result.components == pytest.approx(PATTERN.T, abs=1e-8)
    assert "Model fit: χ²" not in read_labeled_values(result, "Metrics")
    assert has_note(result, "model fit was not tested")


def test_omega_of_all_items_is_the_common_share_of_their_sum():
    loadings = np.kron(np.eye(2), [[0.8], [0.7], [0.6], [-0.5]])
    common_covariances = loadings @ loadings.T
    correlations = common_covariances + np.diag(1 - common_covariances.diagonal())
    result = xl_tsvd.fit(correlations, method="fa", layout="correlation", rotation="varimax", lang="en")
    omega = result.table("Reliability").loc[0, "McDonald's ω"]
    assert omega == pytest.approx(common_covariances.sum() / correlations.sum(), abs=1e-6)
