import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from xl_tsvd.linalg import neighbours
from xl_tsvd.linalg.neighbours import find_neighbours


def assert_matches_cdist(points, k):
    indices, squared_distances = find_neighbours(points, k)
    expected = cdist(points, points, "sqeuclidean")
    np.fill_diagonal(expected, np.inf)
    np.testing.assert_allclose(squared_distances, np.sort(expected)[:, :k], atol=1e-9)
    np.testing.assert_allclose(squared_distances, np.take_along_axis(expected, indices, axis=1), atol=1e-9)
    assert all(len(set(row)) == k for row in indices.tolist())


@given(st.integers(7, 400), st.integers(1, 12), st.integers(1, 6), st.sampled_from([0, 1e8]), st.booleans())
def test_find_neighbours_matches_cdist(n, p, k, offset, ties):
    points = np.random.default_rng(n).standard_normal((n, p)) + offset
    assert_matches_cdist(points.round() if ties else points, k)


@pytest.mark.parametrize("threshold", ["_MIN_TREE_PAIRS", "_BLOCK_CELL_COUNT"])
def test_tree_and_block_search_match_cdist(threshold, monkeypatch):
    monkeypatch.setattr(neighbours, threshold, 0)
    assert_matches_cdist(np.random.default_rng(0).standard_normal((500, 3)).round(1), 8)
