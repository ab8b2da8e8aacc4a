import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import xl_tsvd
from xl_tsvd import InputError

RATINGS = np.array(
    [
        [1, 1, 1, 0, 0],
        [3, 3, 3, 0, 0],
        [4, 4, 4, 0, 0],
        [5, 5, 5, 0, 0],
        [0, 2, 0, 4, 4],
        [0, 0, 0, 5, 5],
        [0, 1, 0, 2, 2],
    ]
)
SCALERS = {"none": lambda x: x, "minmax": MinMaxScaler().fit_transform, "zscore": StandardScaler().fit_transform}


def generate_data(n=80, p=7, seed=0):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n, p)) @ rng.standard_normal((p, p)) * np.arange(1, p + 1) + 3


def read_metrics(result):
    return dict(result.table("Metrics").values.tolist())


def compute_alignment_signs(expected, actual):
    return np.sign((expected * actual).sum(axis=1))


def test_ratings_match_textbook_values():
    result = xl_tsvd.fit(RATINGS, k=3, normalize="none")
    np.testing.assert_allclose(result.singular_values, [12.4810147, 9.5086141, 1.3455597], atol=1e-7)
    variance_table = result.table("ExplainedVariance")
    np.testing.assert_allclose(variance_table["Explained variance ratio"][:2], [0.455, 0.531], atol=5e-4)
    np.testing.assert_allclose(variance_table["Energy ratio"][:2], [0.628, 0.365], atol=5e-4)
    assert any("not centred" in note for note in result.notes)


@pytest.mark.parametrize("normalize", SCALERS)
@pytest.mark.parametrize("algorithm", ["auto", "randomized", "arpack"])
def test_results_match_sklearn(algorithm, normalize):
    data = generate_data(120, 40)
    solver = {"algorithm": "arpack"} if algorithm == "auto" else {"algorithm": algorithm, "n_iter": 1, "tol": 1e-3}
    model = TruncatedSVD(3, random_state=7, **solver)
    scores = model.fit_transform(SCALERS[normalize](data))
    result = xl_tsvd.fit(data, k=3, normalize=normalize, algorithm=algorithm, n_iter=1, tol=1e-3, random_state=7)
    signs = compute_alignment_signs(model.components_, result.components)
    np.testing.assert_allclose(result.components, model.components_ * signs[:, None], atol=1e-9)
    np.testing.assert_allclose(result.embedding, scores * signs, atol=1e-7)
    np.testing.assert_allclose(result.singular_values, model.singular_values_, rtol=1e-10)
    np.testing.assert_allclose(result.explained_variance_ratio, model.explained_variance_ratio_, rtol=1e-9)


def test_non_convergence_is_reported():
    noise = np.random.default_rng(0).standard_normal((2000, 50))
    unconverged, converged = (xl_tsvd.fit(noise, algorithm=name) for name in ("randomized", "arpack"))
    assert read_metrics(unconverged)["Converged"] == "No"
    assert any("has not converged" in note for note in unconverged.notes)
    assert read_metrics(converged)["Solver residual"] < 1e-8
    assert not any("has not converged" in note for note in converged.notes)


@given(st.integers(3, 40), st.integers(2, 9), st.integers(0, 999), st.sampled_from(["auto", "randomized", "power"]))
def test_signs_are_invariant_to_solver_and_row_order(n, p, seed, algorithm):
    data = generate_data(n + p, p, seed)
    first = xl_tsvd.fit(data)
    second = xl_tsvd.fit(data[::-1], algorithm=algorithm, random_state=seed + 1)
    np.testing.assert_allclose(first.components, second.components, atol=1e-3)
    if p == 2:  # two z-scored columns always tie
        assert (first.components[:, 0] > 0).all()
    else:
        assert (first.components.max(axis=1) > -first.components.min(axis=1) - 1e-5).all()


@pytest.mark.parametrize("transform", [lambda x: x + 2.0**30, lambda x: x * 1e200, lambda x: x * 1e-200])
@pytest.mark.parametrize("normalize", ["zscore", "minmax"])
def test_normalization_removes_scale_and_offset(transform, normalize):
    data = np.round(generate_data() * 64) / 64
    expected, actual = (xl_tsvd.fit(x, k=7, normalize=normalize) for x in (data, transform(data)))
    np.testing.assert_allclose(actual.singular_values, expected.singular_values, rtol=1e-11)
    assert read_metrics(actual)["Reconstruction error, k=2"] == pytest.approx(
        read_metrics(expected)["Reconstruction error, k=2"]
    )


@pytest.mark.parametrize("normalize", SCALERS)
def test_threshold_counts_match_sklearn(normalize):
    data = generate_data(60, 9)
    cumulative_ratios = TruncatedSVD(9).fit(SCALERS[normalize](data)).explained_variance_ratio_.cumsum()
    required_count = int((cumulative_ratios >= 0.9).argmax()) + 1
    assert len(xl_tsvd.fit(data, k="90%", normalize=normalize).components) == required_count
    assert len(xl_tsvd.fit(data, k="100%", normalize=normalize).components) == 9
    assert (
        read_metrics(xl_tsvd.fit(data, k=required_count, normalize=normalize))["Components to reach 90%"]
        == required_count
    )
    truncated_metrics = read_metrics(xl_tsvd.fit(data, k=required_count - 1, normalize=normalize))
    assert truncated_metrics["Components to reach 90%"] == "Not reached"
    assert truncated_metrics["Components that 90% would take"] == required_count


def test_full_variance_is_reached_at_matrix_rank():
    assert len(xl_tsvd.fit(RATINGS, k="100%", normalize="none").components) == 3
    assert any("rank 3" in note for note in xl_tsvd.fit(RATINGS, k=4, normalize="none").notes)


@pytest.mark.parametrize("normalize", SCALERS)
def test_reconstruction_error_matches_reconstruction_table(normalize):
    data = generate_data()
    center = {"none": 0, "minmax": data.min(axis=0), "zscore": data.mean(axis=0)}[normalize]
    reported = read_metrics(xl_tsvd.fit(data, k=7, normalize=normalize))
    for k in range(1, 8):
        reconstruction = xl_tsvd.fit(data, k=k, normalize=normalize).table("Reconstruction").iloc[:, 1:].to_numpy()
        error = ((data - reconstruction) ** 2).sum() / ((data - center) ** 2).sum()
        assert reported[f"Reconstruction error, k={k}"] == pytest.approx(error, abs=1e-12)
    np.testing.assert_allclose(reconstruction, data, atol=1e-10)


def test_transform_uses_training_scaling_and_components():
    data, new_rows = generate_data(), generate_data(5, seed=1) + 10
    result = xl_tsvd.fit(data)
    expected = StandardScaler().fit(data).transform(new_rows) @ result.components.T
    np.testing.assert_allclose(result.transform(new_rows), expected, atol=1e-10)


def test_sparse_input_matches_dense():
    matrix = sp.random_array((60, 12), density=0.4, format="coo", rng=0)
    sparse, dense = xl_tsvd.fit(matrix, k=3), xl_tsvd.fit(matrix.toarray(), k=3, normalize="none")
    np.testing.assert_allclose(sparse.embedding, dense.embedding, atol=1e-12)
    np.testing.assert_allclose(sparse.explained_variance_ratio, dense.explained_variance_ratio, atol=1e-12)
    np.testing.assert_allclose(sparse.transform(matrix), dense.embedding, atol=1e-12)


def test_centering_large_sparse_matrix_raises_error():
    with pytest.raises(InputError) as raised:
        xl_tsvd.fit(sp.eye_array(100_000), normalize="zscore")
    assert (raised.value.code, raised.value.parameter) == ("limit_exceeded", "normalize")


@pytest.mark.parametrize("algorithm", ["auto", "randomized"])
def test_single_feature_is_supported(algorithm):
    result = xl_tsvd.fit(np.array([[1.5], [2.5], [6.5]]), algorithm=algorithm)
    np.testing.assert_allclose(result.embedding[:, 0], np.array([-2, -1, 3]) / np.sqrt(14 / 3))


@pytest.mark.parametrize(
    ("parameters", "code", "parameter"),
    [
        ({"k": 0}, "invalid_value", "n_components"),
        ({"k": 8}, "too_many_components", "n_components"),
        ({"k": 7, "algorithm": "arpack"}, "too_many_components", "n_components"),
        ({"k": "kaiser"}, "invalid_value", "n_components"),
        ({"tol": 0}, "invalid_value", "tol"),
        ({"normalise": "none"}, "unknown_parameter", "normalise"),
        ({"normalize": "unit"}, "invalid_value", "normalize"),
    ],
)
def test_invalid_parameter_raises_error(parameters, code, parameter):
    with pytest.raises(InputError) as raised:
        xl_tsvd.fit(generate_data(), **parameters)
    assert (raised.value.code, raised.value.parameter) == (code, parameter)


def test_unused_parameter_adds_note():
    assert "n_iter=9 has no effect on this run." in xl_tsvd.fit(generate_data(), n_iter=9).notes
