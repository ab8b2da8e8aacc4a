import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, stats
from sklearn.datasets import load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import xl_tsvd
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.python_input import convert_to_grid
from xl_tsvd.methods.lda import classes, discriminants
from xl_tsvd.service import jobs


def fit_lda(values, labels, **parameters):
    return xl_tsvd.fit(build_frame(values, labels), method="lda", group_col="kind", **parameters)


def build_frame(values, labels):
    return pd.DataFrame(values, columns=[f"x{i + 1}" for i in range(values.shape[1])]).assign(kind=labels)


def load_iris_with_names():
    data = load_iris()
    return data.data, data.target_names[data.target]


def generate_overlapping_classes(counts=(12, 20, 7), p=4, seed=0):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    values = rng.normal(size=(len(codes), p)) + 0.7 * rng.normal(size=(len(counts), p))[codes]
    return values @ rng.normal(size=(p, p)) + 5, np.array([f"class {code}" for code in codes])


def compute_reference_posteriors(values, labels, rows, priors):
    """Return the posterior probability of each class for `rows`, from the pooled covariance."""
    groups = pd.DataFrame(values).groupby(labels)
    residuals = values - groups.transform("mean").to_numpy()
    density = stats.multivariate_normal(cov=residuals.T @ residuals / (len(values) - groups.ngroups))
    log_densities = pd.DataFrame(
        {kind: np.atleast_1d(density.logpdf(rows - mean.to_numpy())) for kind, mean in groups.mean().iterrows()}
    )
    weights = (np.exp(log_densities.sub(log_densities.max(axis=1), axis=0)) * priors).fillna(0)
    return weights.div(weights.sum(axis=1), axis=0)


def has_note(result, fragment):
    return any(fragment in note for note in result.notes)


def test_iris_matches_mass():
    result = fit_lda(*load_iris_with_names(), normalize="none")
    assert -result.components[0] == pytest.approx([0.8293776, 1.5344731, -2.2012117, -2.8104603], abs=1e-7)
    assert result.explained_variance_ratio == pytest.approx([0.9912, 0.0088], abs=1e-4)
    predictions = result.table("Predictions")
    assert list(np.flatnonzero(predictions["Predicted class"] != predictions["True class"]) + 1) == [71, 84, 134]
    assert list(np.flatnonzero(predictions["Misplaced"] == "Yes") + 1) == [71, 84, 134]
    assert result.table("Confusion").iloc[:, 1:].to_numpy().tolist() == [
        [50, 0, 0, 50, 1],
        [0, 48, 2, 50, 0.96],
        [0, 1, 49, 50, 0.98],
        [50, 49, 51, 150, 0.98],
    ]


@pytest.mark.parametrize("normalize", ["none", "minmax", "zscore"])
def test_wine_matches_sklearn_for_every_normalization(normalize):
    values, labels = load_wine(return_X_y=True)
    result, reference = fit_lda(values, labels, normalize=normalize), LinearDiscriminantAnalysis().fit(values, labels)
    scores = pd.DataFrame(reference.transform(values))
    scores /= np.sqrt(((scores - scores.groupby(labels).transform("mean")) ** 2).sum() / (len(values) - 3))
    assert np.abs(result.embedding) == pytest.approx(np.abs(scores.to_numpy()), abs=1e-9)
    assert result.explained_variance_ratio == pytest.approx(reference.explained_variance_ratio_)
    assert (result.components.max(axis=1) == np.abs(result.components).max(axis=1)).all()
    raw = result.table("Coefficients").filter(like="coefficient").to_numpy()
    assert values @ raw[:-1] + raw[-1] == pytest.approx(result.embedding, abs=1e-9)


def test_tables_match_definitions():
    values, labels = generate_overlapping_classes()
    result, (n, p) = fit_lda(values, labels), values.shape
    combined = pd.DataFrame(np.hstack([values, result.embedding]))
    residuals = combined - combined.groupby(labels).transform("mean")
    within, total = (residuals.T @ residuals).to_numpy()[:p, :p], np.cov(values.T) * (n - 1)

    coefficients = result.table("Coefficients")[:-1]
    assert coefficients.filter(like="correlation").to_numpy() == pytest.approx(residuals.corr().to_numpy()[:p, p:])
    standardized = coefficients.filter(like="coefficient").to_numpy() * np.sqrt(within.diagonal() / (n - 3))[:, None]
    assert coefficients.filter(like="standardised").to_numpy() == pytest.approx(standardized)

    centroids = result.table("Centres")
    assert centroids["Samples"].tolist() == [12, 20, 7]
    means = np.hstack([centroids.filter(like="Mean"), centroids[["LD1", "LD2"]]])
    assert means == pytest.approx(combined.groupby(labels).mean().to_numpy())

    axes, wilks = result.table("ExplainedVariance"), linalg.det(within) / linalg.det(total)
    assert axes["Eigenvalue"].to_numpy() == pytest.approx(linalg.eigvalsh(total - within, within)[:-3:-1])
    assert axes["Wilks' lambda"][0] == pytest.approx(wilks)
    assert axes["df"].tolist() == [8, 3]
    assert axes["p"][0] == pytest.approx(stats.chi2.sf(-(n - 1 - (p + 3) / 2) * np.log(wilks), 8))


def test_inverse_transform_matches_least_squares():
    values, labels = generate_overlapping_classes()
    result = fit_lda(values, labels)
    design = np.column_stack([np.ones(len(values)), result.embedding])
    assert result.inverse_transform(result.embedding) == pytest.approx(design @ np.linalg.lstsq(design, values)[0])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(1, 4), st.integers(0, 1000))
def test_cross_validation_matches_explicit_refits(counts, p, seed):
    values, labels = generate_overlapping_classes([8, *counts], p, seed)
    priors = pd.Series(labels).value_counts(normalize=True)
    refits = [
        compute_reference_posteriors(np.delete(values, i, 0), np.delete(labels, i), values[i : i + 1], priors).idxmax(
            axis=1
        )[0]
        for i in range(len(values))
    ]
    assert fit_lda(values, labels).table("Predictions")["Cross-validated class"].tolist() == refits


def test_block_size_does_not_affect_predictions(monkeypatch):
    values, labels = generate_overlapping_classes((1300, 800, 150))
    expected = fit_lda(values, labels).table("Predictions")
    monkeypatch.setattr(discriminants, "_BLOCK_CELL_COUNT", 1)
    pd.testing.assert_frame_equal(fit_lda(values, labels).table("Predictions"), expected)


@pytest.mark.parametrize("k", [1, 2])
def test_new_rows_are_classified_on_all_axes(k):
    values, labels = generate_overlapping_classes()
    new_rows = values[:15] + np.random.default_rng(1).normal(size=(15, 4))
    options = resolve_settings({"method": "lda", "group_col": "kind", "n_components": k})
    report = jobs.run_projection(
        convert_to_grid(build_frame(values, labels)),
        convert_to_grid(build_frame(new_rows, "").drop(columns="kind")),
        options,
    )
    table = report.tables["NewRows"].translate("en")
    actual = pd.DataFrame(table.to_rows(), columns=table.headings)
    posterior = compute_reference_posteriors(values, labels, new_rows, pd.Series(labels).value_counts(normalize=True))
    assert actual["Predicted class"].tolist() == posterior.idxmax(axis=1).tolist()
    assert actual["Probability"].to_numpy() == pytest.approx(posterior.max(axis=1).to_numpy())
    raw = fit_lda(values, labels).table("Coefficients")["LD1 coefficient"].to_numpy()
    assert actual["LD1"].to_numpy() == pytest.approx(new_rows @ raw[:-1] + raw[-1])


def test_unlabeled_samples_are_predicted_but_not_fitted():
    values, labels = load_iris_with_names()
    is_unlabeled = np.arange(150) % 30 == 7
    result = fit_lda(values, np.where(is_unlabeled, None, labels), normalize="none")
    labeled_result = fit_lda(values[~is_unlabeled], labels[~is_unlabeled], normalize="none")
    assert result.embedding == pytest.approx(labeled_result.transform(values))
    assert result.table("Predictions")["Predicted class"][is_unlabeled].tolist() == labels[is_unlabeled].tolist()
    pd.testing.assert_frame_equal(result.table("Confusion"), labeled_result.table("Confusion"))
    assert has_note(result, "Samples with no class: 5")


def test_results_are_invariant_to_row_order():
    values, labels = generate_overlapping_classes([6] * 11)
    order = np.random.default_rng(3).permutation(len(values))
    first, second = fit_lda(values, labels, n_components=4), fit_lda(values[order], labels[order], n_components=4)
    assert second.embedding == pytest.approx(first.embedding[order])
    pd.testing.assert_frame_equal(first.table("Confusion"), second.table("Confusion"))
    assert first.table("Centres")["kind"].tolist() == [f"class {number}" for number in range(11)]


@pytest.mark.parametrize(("scale", "offset"), [([1e-6, 1, 1e6, 3], 0), (1, 1e8), (1e150, 0), (1e-150, 0)])
def test_scores_are_invariant_to_scale_and_offset(scale, offset):
    values, labels = load_iris_with_names()
    transformed = fit_lda(values * scale + offset, labels, normalize="none")
    assert np.abs(transformed.embedding) == pytest.approx(np.abs(fit_lda(values, labels).embedding), abs=1e-6)


def test_collinear_feature_does_not_affect_scores():
    values, labels = generate_overlapping_classes()
    result, baseline = (
        fit_lda(np.column_stack([values, values[:, 0] + 2 * values[:, 2]]), labels),
        fit_lda(values, labels),
    )
    assert np.abs(result.embedding) == pytest.approx(np.abs(baseline.embedding))
    pd.testing.assert_frame_equal(result.table("Predictions"), baseline.table("Predictions"))
    pd.testing.assert_frame_equal(result.table("ExplainedVariance"), baseline.table("ExplainedVariance"))
    assert has_note(result, "x1, x3, x5 are collinear")


def test_nearly_collinear_feature_is_retained():
    values, labels = generate_overlapping_classes()
    nearly_collinear = np.column_stack([values[:, :3], values[:, 0] + 1e-4 * values[:, 3]])
    assert np.abs(fit_lda(nearly_collinear, labels).embedding) == pytest.approx(
        np.abs(fit_lda(values, labels).embedding), abs=1e-8
    )


def test_feature_constant_within_classes_raises_error():
    values, labels = load_iris_with_names()
    class_constant = np.repeat([0.1, 0.2, 0.7], 50)
    with pytest.raises(xl_tsvd.InputError) as raised:
        fit_lda(np.column_stack([values, class_constant]), labels)
    assert (raised.value.code, raised.value.parameter) == ("constant_feature", "features")
    assert re.findall(r"x\d", str(raised.value)) == ["x5"]
    with pytest.raises(xl_tsvd.InputError) as raised:
        fit_lda(np.column_stack([values, class_constant + values[:, 1]]), labels)
    assert (raised.value.code, raised.value.parameter) == ("constant_feature", "features")
    assert re.findall(r"x\d", str(raised.value)) == ["x2", "x5"]


def test_singleton_class_is_fitted_with_note():
    result = fit_lda(*generate_overlapping_classes((10, 10, 1)))
    assert has_note(result, "only one sample of class 2")
    assert result.table("Confusion")["Correct"][2] == 0


def test_sample_with_singular_refit_is_not_cross_validated():
    values, labels = generate_overlapping_classes()
    result = fit_lda(np.column_stack([values, np.arange(39) == 4]), labels)
    assert np.flatnonzero(result.table("Predictions")["Cross-validated class"].isna()).tolist() == [4]
    assert result.table("Confusion")["Samples"].iloc[-1] == 38
    assert has_note(result, "could not be cross-validated")


def test_axis_count_is_less_than_class_count():
    values, labels = generate_overlapping_classes((15, 15))
    assert fit_lda(values, labels).embedding.shape == (30, 1)
    with pytest.raises(xl_tsvd.InputError) as raised:
        fit_lda(values, labels, n_components=2)
    assert (raised.value.code, raised.value.parameter) == ("too_many_components", "n_components")


def test_axis_count_is_limited_by_centroid_rank():
    noise = np.tile(np.random.default_rng(0).normal(size=(10, 3)), (3, 1))
    labels = np.repeat(["a", "b", "c"], 10)
    assert fit_lda(noise + np.repeat([0, 1, 3], 10)[:, None], labels).embedding.shape == (30, 1)
    with pytest.raises(xl_tsvd.InputError) as raised:
        fit_lda(noise, labels)
    assert (raised.value.code, raised.value.parameter) == ("no_variance", "group_col")


@pytest.mark.parametrize(
    ("counts", "p", "code", "parameter"),
    [
        ((10, 10), 50, "too_few_samples", "features"),
        ((3, 3), 4, "too_few_samples", "features"),
        ([1] * 30, 2, "too_few_samples", "group_col"),
        ((20,), 2, "invalid_class_count", "group_col"),
        ([2] * 501, 2, "invalid_class_count", "group_col"),
    ],
)
def test_invalid_class_or_sample_count_raises_error(counts, p, code, parameter):
    with pytest.raises(xl_tsvd.InputError) as raised:
        fit_lda(*generate_overlapping_classes(counts, p))
    assert (raised.value.code, raised.value.parameter) == (code, parameter)


def test_too_many_features_raises_error():
    values = np.random.default_rng(0).normal(size=(4, classes.MAX_FEATURE_COUNT + 1))
    with pytest.raises(xl_tsvd.InputError) as raised:
        fit_lda(values, list("aabb"))
    assert (raised.value.code, raised.value.parameter) == ("limit_exceeded", "features")


def test_missing_group_col_raises_error_with_suggestion():
    with pytest.raises(xl_tsvd.InputError) as raised:
        xl_tsvd.fit(build_frame(*load_iris_with_names()), method="lda")
    assert (raised.value.code, raised.value.parameter) == ("missing_parameter", "group_col")
    assert "'kind'" in str(raised.value)


@pytest.mark.parametrize(("counts", "chart"), [((9, 9), "discriminant_scores"), ((9, 9, 9), "embedding_scatter")])
def test_save_writes_chinese_tables_and_charts(counts, chart, tmp_path):
    output_directory = fit_lda(*generate_overlapping_classes(counts), lang="zh").save(tmp_path / "out")
    assert (output_directory / "plots" / f"{chart}.png").exists()
    assert (
        "判为 class 0" in pd.read_excel(output_directory / "tsvd_results.xlsx", "Confusion", engine="calamine").columns
    )
