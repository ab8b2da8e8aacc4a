import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.preprocessing import MinMaxScaler

from tests.methods.pca.helpers import (
    compute_z_scores,
    fit_pca,
    generate_data,
    has_note,
    read_labeled_values,
    select_columns,
)
from xl_tsvd import InputError

ROTATIONS = ["none", "varimax", "promax"]
DATA_STRATEGY = st.builds(generate_data, st.integers(6, 40), st.integers(4, 50), st.integers(0, 1000))
OPTIONS_STRATEGY = st.fixed_dictionaries(
    {
        "k": st.integers(1, 4),
        "rotation": st.sampled_from(ROTATIONS),
        "scores": st.sampled_from(["raw", "standard"]),
        "normalize": st.sampled_from(["zscore", "none", "minmax"]),
    }
)


@pytest.mark.parametrize("shape", [(80, 7), (9, 40)])
@pytest.mark.parametrize("normalize", ["none", "minmax"])
def test_covariance_pca_matches_sklearn(shape, normalize):
    data = generate_data(*shape)
    scaled = data.to_numpy() if normalize == "none" else MinMaxScaler().fit_transform(data)
    result, reference = fit_pca(data, k=3, normalize=normalize), PCA(svd_solver="full").fit(scaled)
    signs = np.sign(reference.components_[:3].sum(axis=1))
    assert result.embedding == pytest.approx(reference.transform(scaled)[:, :3] * signs)
    assert list(result.table("Eigenvalues")["Eigenvalue"]) == pytest.approx(
        reference.explained_variance_[: shape[0] - 1]
    )


@given(DATA_STRATEGY, OPTIONS_STRATEGY)
def test_scores_loadings_and_ratios_are_consistent(data, options):
    result, k = fit_pca(data, **options), options["k"]
    baseline = fit_pca(data, k=k, normalize=options["normalize"])
    scores, loadings = result.embedding, select_columns(result, "Loadings", "loading")
    scale = {"zscore": data.std(ddof=0), "none": 1, "minmax": data.max() - data.min()}[options["normalize"]]
    z = ((data - data.mean()) / scale).to_numpy()
    ddof = int(options["normalize"] != "zscore")

    # Loadings are the regression of the features on scores of unit variance.
    assert pytest.approx(loadings, abs=1e-8) == np.linalg.lstsq(scores / scores.std(axis=0, ddof=ddof), z)[0].T
    assert z @ select_columns(result, "Loadings", "coefficient") == pytest.approx(scores, abs=1e-8)
    assert np.corrcoef(z.T, scores.T)[:-k, -k:] ** 2 == pytest.approx(
        select_columns(result, "Loadings", "cos²"), abs=1e-9
    )
    residual_ratios = (z - scores @ np.linalg.lstsq(scores, z)[0]).var(axis=0) / z.var(axis=0)
    assert list(result.table("Loadings")["Communality"]) == pytest.approx(1 - residual_ratios)
    assert loadings**2 / (loadings**2).sum(axis=0) == pytest.approx(select_columns(result, "Loadings", "contribution"))
    assert (loadings.sum(axis=0) > 0).all()

    ratios = result.explained_variance_ratio
    assert (np.diff(ratios) <= 1e-9).all() and ratios.sum() == pytest.approx(baseline.explained_variance_ratio.sum())
    if options["rotation"] != "promax":
        assert (loadings**2).sum(axis=0) / z.var(axis=0, ddof=ddof).sum() == pytest.approx(ratios)
        assert np.atleast_2d(np.corrcoef(scores.T)) == pytest.approx(np.eye(k), abs=1e-9)
    variances = 1 if options["scores"] == "standard" else (loadings**2).sum(axis=0)
    assert scores.var(axis=0, ddof=1 if options["scores"] == "standard" else ddof) == pytest.approx(variances)

    assert result.transform(data) == pytest.approx(scores, abs=1e-8)
    assert result.inverse_transform(scores) == pytest.approx(baseline.inverse_transform(baseline.embedding), abs=1e-7)
    error = "Reconstruction error, k=1"
    assert read_labeled_values(result, "Metrics")[error] == pytest.approx(
        read_labeled_values(baseline, "Metrics")[error]
    )


@given(DATA_STRATEGY, OPTIONS_STRATEGY)
def test_scores_are_invariant_to_row_order(data, options):
    assert fit_pca(data[::-1], **options).embedding[::-1] == pytest.approx(fit_pca(data, **options).embedding, abs=1e-6)


@pytest.mark.parametrize("algorithm", ["arpack", "randomized"])
def test_signs_are_invariant_to_solver(algorithm):
    assert fit_pca(generate_data(), algorithm=algorithm).embedding == pytest.approx(
        fit_pca(generate_data()).embedding, abs=1e-5
    )


def test_zero_sum_component_has_positive_first_loading():
    assert fit_pca(generate_data(p=2)).components[:, 0] == pytest.approx([0.5**0.5] * 2)


@pytest.mark.parametrize("rotation", ROTATIONS[1:])
def test_tied_rotated_axes_follow_feature_order(rotation):
    for seed in range(6):
        loadings = select_columns(fit_pca(generate_data(p=2, seed=seed), rotation=rotation), "Loadings", "loading")
        assert list(np.abs(loadings).argmax(axis=0)) == [0, 1]


@pytest.mark.parametrize("sheet", ["Outliers", "Contributions"])
def test_sample_contributions_and_cosines_match_svd(sheet):
    data = generate_data()
    result, (u, s, _) = (
        fit_pca(data, k=3, rotation="varimax"),
        np.linalg.svd(compute_z_scores(data), full_matrices=False),
    )
    assert select_columns(result, sheet, "contribution") == pytest.approx(u[:, :3] ** 2)
    squares = (u * s) ** 2
    assert select_columns(result, sheet, "cos²") == pytest.approx((squares / squares.sum(axis=1)[:, None])[:, :3])


def test_percentage_retains_minimum_component_count():
    cumulative_ratios = np.linalg.eigvalsh(generate_data().corr())[::-1].cumsum() / 7
    assert fit_pca(generate_data(), k="90%").embedding.shape[1] == (cumulative_ratios < 0.9).sum() + 1


@pytest.mark.parametrize("shape", [(80, 12), (10, 40)])
@pytest.mark.parametrize("normalize", ["zscore", "none"])
def test_kaiser_retains_eigenvalues_above_mean(shape, normalize):
    data = generate_data(*shape)
    values = np.linalg.eigvalsh(data.corr() if normalize == "zscore" else data.cov())
    assert fit_pca(data, k="kaiser", normalize=normalize).embedding.shape[1] == (values > values.mean()).sum()


@pytest.mark.parametrize("shape", [(300, 20), (40, 150)])
def test_parallel_analysis_recovers_factor_count(shape):
    assert fit_pca(generate_data(*shape, factors=4), k="parallel").embedding.shape[1] == 4


@pytest.mark.parametrize(("n", "p", "normalize"), [(30, 6, "zscore"), (7, 15, "zscore"), (30, 6, "none")])
def test_parallel_thresholds_match_full_simulation(n, p, normalize):
    data, rng = generate_data(n, p), np.random.default_rng(1)
    deviations = data.std().to_numpy() if normalize == "none" else np.ones(p)
    simulations = [np.corrcoef(rng.normal(size=(p, n))) * np.outer(deviations, deviations) for _ in range(4000)]
    expected = np.quantile(np.linalg.eigvalsh(simulations)[:, ::-1], 0.95, axis=0)[:6]
    actual = select_columns(fit_pca(data, k="parallel", normalize=normalize), "Eigenvalues", "percentile")[:, 0]
    assert actual == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize("rule", ["kaiser", "parallel"])
def test_failed_criterion_retains_one_component_with_note(rule):
    uncorrelated = pd.DataFrame({"a": [1, 1, -1, -1], "b": [1, -1, 1, -1], "c": [1, -1, -1, 1]})
    result = fit_pca(uncorrelated, k=rule)
    assert result.embedding.shape[1] == 1 and has_note(result, "No component meets")


def test_null_component_is_not_standardized_or_rotated():
    data = generate_data(p=3).assign(x4=lambda frame: frame.x1 - frame.x2)
    result = fit_pca(data, k=4, scores="standard")
    assert result.embedding.std(axis=0, ddof=1) == pytest.approx([1, 1, 1, 0]) and has_note(result, "rank 3")
    with pytest.raises(InputError) as raised:
        fit_pca(data, k=4, rotation="varimax")
    assert (raised.value.code, raised.value.parameter) == ("too_many_components", "n_components")


def test_single_component_is_not_rotated():
    result = fit_pca(generate_data(), k=1, rotation="promax")
    assert list(result.table("Embedding"))[1] == "PC1" and has_note(result, "rotation=promax has no effect")


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_values_require_zscore(scale):
    assert fit_pca(generate_data() * scale).embedding == pytest.approx(fit_pca(generate_data()).embedding)
    with pytest.raises(InputError) as raised:
        fit_pca(generate_data() * scale, normalize="none")
    assert (raised.value.code, raised.value.parameter) == ("limit_exceeded", "normalize")


def test_wide_data_does_not_allocate_feature_square_matrix():
    data = generate_data(12, 8000).to_numpy()
    fit_pca(generate_data(), k="parallel").table("Summary")  # imports are not counted
    tracemalloc.start()
    result = fit_pca(data, k=3, rotation="promax")
    for name in ("Loadings", "Adequacy", "Outliers", "Ranking", "Eigenvalues", "Summary"):
        result.table(name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 * 8 / 20
