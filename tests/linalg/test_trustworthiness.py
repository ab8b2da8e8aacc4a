import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import manifold

from xl_tsvd.linalg import neighbours
from xl_tsvd.linalg.neighbours import compute_trustworthiness


@given(st.integers(3, 200), st.integers(1, 3), st.sampled_from([1e-200, 1, 1e200]))
def test_trustworthiness_matches_sklearn(n, k, scale):
    points = np.random.default_rng(n).standard_normal((n, 5))
    actual = compute_trustworthiness(points * scale, points[:, :k] * scale, 1)
    assert actual.value == pytest.approx(
        manifold.trustworthiness(points, points[:, :k], n_neighbors=actual.neighbour_count)
    )


def test_isometric_embedding_scores_one_with_duplicates():
    points = np.random.default_rng(0).integers(0, 9, (300, 2)) / 10
    assert compute_trustworthiness(points, points @ [[0.6, 0.8], [-0.8, 0.6]], 1).value == 1


def test_sampled_trustworthiness_approximates_full_value(monkeypatch):
    monkeypatch.setattr(neighbours, "MAX_EVALUATED_SAMPLES", 300)
    points = np.random.default_rng(0).standard_normal((1200, 4))
    sampled = compute_trustworthiness(points, points[:, :2], 1)
    assert sampled.sample_count == 300
    assert sampled.value == pytest.approx(manifold.trustworthiness(points, points[:, :2]), abs=0.015)
    assert sampled != compute_trustworthiness(points, points[:, :2], 2)


def test_coincident_points_score_like_jittered_points():
    rng = np.random.default_rng(0)
    points, embedding = rng.standard_normal((600, 5)), rng.integers(4, size=(600, 2)).astype(float)
    jittered = compute_trustworthiness(points, embedding + 1e-4 * rng.random(embedding.shape), 0).value
    assert compute_trustworthiness(points, embedding, 0).value == pytest.approx(jittered, abs=0.03)
