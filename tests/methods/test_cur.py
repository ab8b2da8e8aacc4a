"""Compare CUR with its definition, computed with NumPy."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import xl_tsvd
from xl_tsvd.methods.cur.decomposition import sample_indices

# Mining of Massive Datasets, chapter 11, without the two cross-genre ratings.
TWO_GENRES = np.array(
    [[1, 1, 1, 0, 0], [3, 3, 3, 0, 0], [4, 4, 4, 0, 0], [5, 5, 5, 0, 0],
     [0, 0, 0, 4, 4], [0, 0, 0, 5, 5], [0, 0, 0, 2, 2]],
    dtype=float,
)  # fmt: skip


def fit_cur(data, k, **parameters):
    return xl_tsvd.fit(data, method="cur", n_components=k, **parameters)


def read_factors(result):
    c, u, r = (result.table(name) for name in "CUR")
    r_values = r.iloc[:, 1:].to_numpy(float)
    return (
        c.iloc[:, 1:].to_numpy(float),
        u.iloc[:, 1:].to_numpy(float),
        r_values.T if r.columns[0] == "Feature" else r_values,
    )


def read_metrics(result):
    return dict(result.table("Metrics").to_numpy())


def read_selection(result, kind):
    table = result.table("Chosen").query("Kind == @kind")
    return table["Name"].str.extract(r"(\d+)")[0].astype(int).to_numpy() - 1, table


@pytest.mark.parametrize("seed", range(1, 21))
def test_rank_two_matrix_is_reconstructed_exactly(seed):
    result = fit_cur(TWO_GENRES, 2, random_state=seed)
    c, u, r = read_factors(result)
    np.testing.assert_allclose(c @ u @ r, TWO_GENRES, atol=1e-12)
    assert (
        sorted(read_selection(result, "Column")[0] < 3) == sorted(read_selection(result, "Row")[0] < 4) == [False, True]
    )
    assert read_metrics(result)["Error of CUR"] == 0


@given(st.integers(2, 40), st.integers(1, 40), st.integers(1, 6), st.integers(1, 40), st.integers(1, 999))
def test_factors_match_definition(n, p, k, rank, seed):
    rng = np.random.default_rng(seed)
    matrix = rng.standard_normal((n, rank)) @ rng.standard_normal((rank, p)) * rng.uniform(0.1, 10, p)
    k = min(n, p, k)
    result = fit_cur(matrix, k, random_state=seed)
    c, u, r = read_factors(result)
    for kind, source, factor in (("Column", matrix, c), ("Row", matrix.T, r.T)):
        indices, table = read_selection(result, kind)
        assert len(set(indices)) == k
        probabilities = (source**2).sum(axis=0)[indices] / (source**2).sum()
        np.testing.assert_allclose(table["Probability"], probabilities)
        scales = np.sqrt(table["Times drawn"].to_numpy() / (read_metrics(result)[f"{kind} draws"] * probabilities))
        np.testing.assert_allclose(factor, source[:, indices] * scales)
    expected = np.linalg.pinv(c, rtol=1e-12) @ matrix @ np.linalg.pinv(r, rtol=1e-12)
    np.testing.assert_allclose(u, expected, atol=1e-8 * np.abs(expected).max())
    np.testing.assert_allclose(result.inverse_transform(result.embedding), c @ u @ r, atol=1e-7)
    np.testing.assert_allclose(result.transform(matrix), result.embedding, atol=1e-7)
    squares = np.linalg.svd(matrix, compute_uv=False) ** 2
    assert read_metrics(result)["Error of CUR"] == pytest.approx(
        ((matrix - c @ u @ r) ** 2).sum() / squares.sum(), abs=1e-9
    )
    assert read_metrics(result)["Error of the rank-k SVD"] == pytest.approx(squares[k:].sum() / squares.sum(), abs=1e-9)


def test_sample_indices_matches_sequential_sampling():
    probabilities, rng = np.array([0.6, 0.25, 0.1, 0.05, 0]), np.random.default_rng(1)
    actual, expected = np.zeros(5), np.zeros(5)
    for _ in range(4000):
        sample = sample_indices(np.sqrt(probabilities), 3, rng)
        actual[sample.indices] += sample.counts
        counts = np.zeros(5)
        for column in rng.choice(5, 200, p=probabilities):
            counts[column] += 1
            if np.count_nonzero(counts) == 3:
                break
        expected += counts
    np.testing.assert_allclose(actual, expected, rtol=0.08)


def test_error_is_small_for_every_seed():
    rng = np.random.default_rng(0)
    blocks = [np.outer(rng.uniform(1, 5, 80), rng.uniform(1, 5, 60)) * scale for scale in (1.5, 1, 1, 0.8)]
    matrix = sp.block_diag(blocks).toarray() + rng.standard_normal((320, 240)) * 0.3
    errors = [read_metrics(fit_cur(matrix, 4, random_state=seed))["Error of CUR"] for seed in range(1, 31)]
    assert max(errors) < 0.02  # omitting a block would give an error above 0.1
    assert len(set(errors)) > 20


def test_sparse_input_matches_dense_and_counts_nonzeros():
    matrix = sp.random_array((300, 80), density=0.05, format="csr", rng=1)
    sparse, dense = fit_cur(matrix, 5), fit_cur(matrix.toarray(), 5)
    for sparse_factor, dense_factor in zip(read_factors(sparse), read_factors(dense), strict=True):
        np.testing.assert_allclose(sparse_factor, dense_factor, atol=1e-10)
    columns, rows = read_selection(sparse, "Column")[0], read_selection(sparse, "Row")[0]
    assert read_metrics(sparse)["Numbers stored by CUR"] == matrix[:, columns].nnz + 25 + matrix[rows].nnz
    assert read_metrics(sparse)["Numbers stored by the rank-k SVD"] == 5 * (300 + 80 + 1)


@pytest.mark.parametrize("scale", [1e-250, 1e250])
def test_reconstruction_is_invariant_to_extreme_scales(scale):
    result = fit_cur(TWO_GENRES * scale, 2)
    np.testing.assert_allclose(result.inverse_transform(result.embedding) / scale, TWO_GENRES, atol=1e-12)


@pytest.mark.parametrize(("offset", "scales"), [(1e8, 1), (0, 10.0 ** np.arange(-6, 7, 4))])
def test_full_rank_reconstructs_ill_conditioned_data(offset, scales):
    matrix = np.random.default_rng(0).standard_normal((30, 4)) * scales + offset
    result = fit_cur(matrix, 4)
    np.testing.assert_allclose(result.inverse_transform(result.embedding), matrix, rtol=0, atol=1e-5)


def test_component_count_above_rank_adds_note():
    result = fit_cur(TWO_GENRES, 4)
    assert result.embedding.shape == (7, 2)
    assert any("rank 2" in note for note in result.notes)


@pytest.mark.parametrize(
    ("data", "k", "code", "parameter"),
    [
        (TWO_GENRES, 6, "too_many_components", "n_components"),
        (TWO_GENRES, "90%", "invalid_value", "n_components"),
        (sp.csr_array((4, 3)), 2, "no_variance", None),
        (sp.eye_array(300), 201, "too_many_components", "n_components"),
    ],
)
def test_invalid_input_raises_error(data, k, code, parameter):
    with pytest.raises(xl_tsvd.InputError) as raised:
        fit_cur(data, k)
    assert (raised.value.code, raised.value.parameter) == (code, parameter)
