import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats
from sklearn.datasets import load_wine
from sklearn.decomposition import FastICA

import xl_tsvd
from xl_tsvd.methods.ica import solver


def fit_ica(values, **parameters):
    return xl_tsvd.fit(values, method="ica", **parameters)


def generate_mixtures(n=2000, p=5, seed=0):
    """Return three sources (sine, square wave, Laplace noise) and `p` linear mixtures of them."""
    rng, time = np.random.default_rng(seed), np.linspace(0, 60, n)
    sources = np.column_stack([np.sin(2 * time), signal.square(3.3 * time), rng.laplace(size=n)])
    return sources, sources @ rng.normal(size=(3, p)) + rng.normal(size=p) * 10


def compute_best_correlations(first, second):
    """Return each column of `first`'s maximum absolute correlation with a column of `second`."""
    k = first.shape[1]
    return np.abs(np.corrcoef(first.T, second.T)[:k, k:]).max(axis=1)


def get_metric(result, label):
    return result.table("Metrics").set_index("Metric")["Value"][label]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 1000), st.integers(3, 12), st.sampled_from(["none", "minmax", "zscore"]))
def test_known_sources_are_recovered(seed, p, normalize):
    sources, values = generate_mixtures(p=p, seed=seed)
    result = fit_ica(values, n_components=3, normalize=normalize, random_state=seed)
    assert compute_best_correlations(sources, result.embedding).min() > 0.99
    assert get_metric(result, "Converged") == "Yes"
    assert not any("normally distributed" in note for note in result.notes)


def test_sources_match_sklearn():
    values = generate_mixtures(20_000)[1]
    values += np.random.default_rng(1).normal(size=values.shape) / 20
    reference = FastICA(3, tol=1e-14, random_state=0).fit_transform(values)
    assert (
        compute_best_correlations(reference, fit_ica(values, n_components=3, normalize="none").embedding).min()
        > 1 - 1e-9
    )


def test_mixing_table_uses_original_units():
    values = generate_mixtures()[1]
    result = fit_ica(values, n_components=3)
    table, sources = result.table("Mixing"), result.embedding
    mixing, unmixing = table.filter(like=" mixing").to_numpy(), table.filter(like="unmixing").to_numpy()
    assert (values - table["Mean"].to_numpy()) @ unmixing == pytest.approx(sources)
    assert sources @ mixing.T + values.mean(axis=0) == pytest.approx(values)
    assert np.cov(sources.T, ddof=0) == pytest.approx(np.eye(3))
    assert result.transform(values[:5]) == pytest.approx(sources[:5])
    assert result.inverse_transform(sources) == pytest.approx(values)


def test_sources_are_sorted_by_ratio_and_signed_by_largest_weight():
    values = generate_mixtures()[1]
    result = fit_ica(values, n_components=3)
    correlations = np.corrcoef(result.embedding.T, values.T)[:3, 3:]
    table = result.table("ExplainedVariance")
    assert table["Explained variance ratio"].to_numpy() == pytest.approx(np.sort((correlations**2).mean(axis=1))[::-1])
    assert result.explained_variance_ratio == pytest.approx((correlations**2).mean(axis=1))
    assert (correlations.max(axis=1) == np.abs(correlations).max(axis=1)).all()
    assert table["Skewness"].to_numpy() == pytest.approx(stats.skew(result.embedding))
    assert table["Excess kurtosis"].to_numpy() == pytest.approx(stats.kurtosis(result.embedding))


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_sources_are_invariant_to_seed_and_row_order(seed):
    values, order = generate_mixtures()[1], np.random.default_rng(seed).permutation(2000)
    shuffled = fit_ica(values[order], n_components=3, random_state=seed)
    assert shuffled.embedding == pytest.approx(fit_ica(values, n_components=3).embedding[order], abs=1e-4)


def test_gaussian_noise_depends_on_seed_and_adds_note():
    noise = np.random.default_rng(0).normal(size=(500, 10))
    first, repeated, other = (fit_ica(noise, n_components=10, random_state=seed) for seed in (1, 1, 2))
    assert (first.embedding == repeated.embedding).all()
    assert compute_best_correlations(first.embedding, other.embedding).min() < 0.99
    assert any("cannot be told from normally distributed noise" in note for note in first.notes)
    assert "cannot be told from normally distributed noise" in first.table("Summary").iloc[1, 1]


def test_gaussian_detection_has_nominal_error_rate():
    rng = np.random.default_rng(0)
    assert 0.997 < solver.detect_gaussian_sources(stats.zscore(rng.normal(size=(500, 8000)))).mean() < 1
    assert solver.detect_gaussian_sources(stats.zscore(rng.uniform(size=(200, 100)))).mean() < 0.1


def test_normalization_determines_retained_sources():
    sources = generate_mixtures()[0]
    values = np.column_stack([sources[:, 0] * 1000, sources[:, 1], sources[:, 1] + sources[:, 2] / 100])
    assert compute_best_correlations(sources, fit_ica(values, n_components=1, normalize="none").embedding)[0] > 0.99
    assert compute_best_correlations(sources, fit_ica(values, n_components=1).embedding)[1] > 0.99


@pytest.mark.parametrize("seed", range(1, 6))
def test_solver_converges_on_wine(seed):
    assert get_metric(fit_ica(load_wine().data, n_components=8, random_state=seed), "Converged") == "Yes"


def test_non_convergence_is_reported(monkeypatch):
    monkeypatch.setattr(solver, "MAX_ITERATIONS", 2)
    result = fit_ica(generate_mixtures()[1], n_components=3)
    assert (get_metric(result, "Converged"), get_metric(result, "Iterations")) == ("No", 2)
    assert any("has not converged after 2 iterations" in note for note in result.notes)
    assert "has not converged" in result.table("Summary")["Text"][1]


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_sources_are_invariant_to_extreme_scales(scale):
    values = generate_mixtures()[1]
    expected = fit_ica(values, n_components=3, normalize="none").embedding
    assert fit_ica(values * scale, n_components=3, normalize="none").embedding == pytest.approx(expected, abs=1e-6)


def test_source_count_is_limited_by_rank():
    with pytest.raises(xl_tsvd.InputError) as raised:
        fit_ica(generate_mixtures()[1], n_components=4)
    assert (raised.value.code, raised.value.parameter) == ("too_many_components", "n_components")
    assert raised.value.message.arguments == (3, 4)
    result = fit_ica(np.outer(generate_mixtures()[0][:, 0], [1, 2, 3]))
    assert result.embedding.shape == (2000, 1)
    assert any("only one source" in note for note in result.notes)


@pytest.mark.parametrize(("shape", "k"), [((120, 110), 101), ((100_001, 100), 100)])
def test_size_above_limit_raises_error(shape, k):
    with pytest.raises(xl_tsvd.InputError) as raised:
        fit_ica(np.random.default_rng(0).random(shape), n_components=k)
    assert (raised.value.code, raised.value.parameter) == ("limit_exceeded", "n_components")


def test_save_writes_chinese_tables_and_charts(tmp_path):
    output_directory = fit_ica(generate_mixtures(200)[1], lang="zh").save(tmp_path / "out")
    assert (output_directory / "plots" / "sources.png").exists()
    assert "IC1 混合系数" in pd.read_excel(output_directory / "tsvd_results.xlsx", "Mixing", engine="calamine").columns
