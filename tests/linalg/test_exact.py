"""Compares algorithm=auto with LAPACK's SVD."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from xl_tsvd.linalg.norms import compute_centered_norms, compute_column_norms, compute_norm
from xl_tsvd.linalg.svd import SolverOptions, compute_truncated_svd


def build_from_spectrum(rng, n, p, values):
    left, right = (np.linalg.qr(rng.standard_normal((size, len(values)))).Q for size in (n, p))
    return left * values @ right.T


MATRIX_BUILDERS = {
    "noise": lambda rng, n, p: rng.standard_normal((n, p)),
    "factors": lambda rng, n, p: (
        rng.standard_normal((n, 4)) @ rng.standard_normal((4, p)) + rng.standard_normal((n, p))
    ),
    "flat": lambda rng, n, p: build_from_spectrum(rng, n, p, np.ones(min(n, p))),
    "steps": lambda rng, n, p: build_from_spectrum(rng, n, p, 2.0 ** -(np.arange(min(n, p)) // 9)),
    "ill-conditioned": lambda rng, n, p: build_from_spectrum(rng, n, p, 30.0 ** -np.arange(min(n, p, 30))),
    "offset": lambda rng, n, p: rng.standard_normal((n, p)) + 1e8,
    "slightly offset": lambda rng, n, p: rng.standard_normal((n, p)) + 20,
    "scales": lambda rng, n, p: rng.standard_normal((n, p)) * 10.0 ** rng.uniform(-6, 6, p),
    "rank-deficient": lambda rng, n, p: (rng.integers(1, 5, (n, 2)) @ rng.integers(1, 5, (2, p))).astype(float),
    "one entry": lambda rng, n, p: np.eye(n, 1) @ np.eye(1, p),
    "huge": lambda rng, n, p: rng.standard_normal((n, p)) * 1e250,
    "tiny": lambda rng, n, p: rng.standard_normal((n, p)) * 1e-250,
}


def assert_matches_lapack(matrix, k):
    dense = matrix.toarray() if sp.issparse(matrix) else matrix
    svd = compute_truncated_svd(matrix, k, compute_norm(compute_column_norms(matrix)), SolverOptions())
    _, expected, vectors = np.linalg.svd(dense, full_matrices=False)
    largest = expected[0]
    np.testing.assert_allclose(svd.singular_values / largest, expected[:k] / largest, rtol=1e-9, atol=1e-13)
    np.testing.assert_allclose(svd.components @ svd.components.T, np.eye(k), atol=1e-12)
    np.testing.assert_allclose(svd.scores / largest, dense @ svd.components.T / largest, atol=1e-13)
    gaps = -np.diff(np.r_[np.inf, expected, 0])
    for i in range(k):
        if min(gaps[i], gaps[i + 1]) > max(1e-3 * expected[i], 1e-7 * largest):
            actual = svd.components[i] * np.sign(svd.components[i] @ vectors[i])
            np.testing.assert_allclose(actual, vectors[i], atol=1e-7)


@settings(max_examples=400)
@given(
    st.sampled_from(list(MATRIX_BUILDERS)),
    st.integers(1, 60),
    st.integers(1, 60),
    st.integers(1, 60),
    st.integers(0, 999),
)
def test_small_matrix_svd_matches_lapack(kind, n, p, k, seed):
    assert_matches_lapack(MATRIX_BUILDERS[kind](np.random.default_rng(seed), n, p), min(n, p, k))


@pytest.mark.parametrize("kind", MATRIX_BUILDERS)
@pytest.mark.parametrize(("n", "p", "k"), [(400, 260, 3), (530, 640, 12)])
def test_lanczos_svd_matches_lapack(kind, n, p, k):
    assert_matches_lapack(MATRIX_BUILDERS[kind](np.random.default_rng(n), n, p), k)


@pytest.mark.parametrize(("kind", "k"), [("factors", 2), ("steps", 6), ("noise", 2)])
def test_lanczos_without_gram_matrix_matches_lapack(kind, k):
    assert_matches_lapack(MATRIX_BUILDERS[kind](np.random.default_rng(k), 760, 720), k)


@pytest.mark.parametrize("offset", [0, 2, 1e8])
def test_centered_norms_are_accurate_for_any_offset(offset):
    matrix = np.random.default_rng(0).standard_normal((200, 3)) + offset
    actual = compute_centered_norms(matrix, compute_column_norms(matrix))
    np.testing.assert_allclose(actual, matrix.std(axis=0) * np.sqrt(200), rtol=1e-12)


@pytest.mark.parametrize(("n", "p", "density"), [(30, 8, 0.4), (2000, 330, 0.005), (340, 500, 0.05), (3000, 240, 0.3)])
@pytest.mark.parametrize("outlier", [1, 1e9])
def test_sparse_svd_matches_lapack(n, p, density, outlier):
    matrix = sp.random_array((n, p), density=density, format="csr", rng=1)
    matrix.data[0] *= outlier
    assert_matches_lapack(matrix, 8)


def test_repeated_singular_value_keeps_multiplicity():
    block = sp.random_array((90, 70), density=0.1, rng=2)
    assert_matches_lapack(sp.block_diag([block] * 5, format="csr"), 7)


def test_sparse_centered_norms_match_dense():
    matrix = sp.random_array((50, 7), density=0.3, format="csr", rng=3)
    np.testing.assert_allclose(
        compute_centered_norms(matrix, compute_column_norms(matrix)),
        matrix.toarray().std(axis=0) * np.sqrt(50),
        rtol=1e-13,
    )
