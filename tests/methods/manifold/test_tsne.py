import numpy as np
import pytest
from scipy.optimize import approx_fprime, brentq
from scipy.spatial.distance import cdist, squareform
from scipy.special import rel_entr, softmax
from scipy.stats import entropy
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE, trustworthiness
from threadpoolctl import threadpool_limits

from tests.methods.manifold.helpers import fit_unscaled, get_metrics, make_blobs
from xl_tsvd import InputError
from xl_tsvd.methods.tsne import mesh, objective
from xl_tsvd.methods.tsne.objective import compute_affinities


def fit_tsne(data, **options):
    return fit_unscaled(data, "tsne", **options)


def compute_reference_affinities(points, perplexity, neighbor_count):
    """Compute P sample by sample, from the definition of van der Maaten and Hinton."""
    squared_distances = cdist(points, points, "sqeuclidean")
    probabilities = np.zeros_like(squared_distances)
    for row, row_distances in zip(probabilities, squared_distances, strict=True):
        neighbors = np.argsort(row_distances)[1 : neighbor_count + 1]
        beta = brentq(
            lambda beta, differences: entropy(softmax(-beta * differences)) - np.log(perplexity),
            0,
            1e4,
            (row_distances[neighbors],),
        )
        row[neighbors] = softmax(-beta * row_distances[neighbors])
    return (probabilities + probabilities.T) / (2 * len(points))


def compute_kl_divergence(p, embedding):
    kernel = 1 / (1 + cdist(embedding, embedding, "sqeuclidean")) - np.eye(len(p))
    return rel_entr(p, kernel / kernel.sum()).sum()


def to_dense_matrix(pairs, n):
    upper = np.zeros((n, n))
    upper[pairs.first, pairs.second] = pairs.weights
    return upper + upper.T


@pytest.mark.parametrize(("n", "perplexity"), [(20, 10), (120, 5), (120, 30)])
def test_affinities_match_definition(n, perplexity):
    points = make_blobs(n)
    expected = compute_reference_affinities(points, perplexity, 3 * perplexity)
    np.testing.assert_allclose(
        to_dense_matrix(compute_affinities(points, perplexity), n), expected, rtol=1e-3, atol=1e-9
    )


def test_affinities_match_sklearn():
    from sklearn.manifold._t_sne import _joint_probabilities

    points = make_blobs(60)
    expected = squareform(_joint_probabilities(cdist(points, points, "sqeuclidean"), 20, 0))
    np.testing.assert_allclose(to_dense_matrix(compute_affinities(points, 20), 60), expected, rtol=1e-3, atol=1e-9)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_gradient_matches_finite_differences(k, monkeypatch):
    monkeypatch.setattr(objective, "_BATCH_PAIR_COUNT", 50)
    monkeypatch.setattr(objective, "_BATCH_CELL_COUNT", 300)
    pairs = compute_affinities(make_blobs(40), 5)
    coordinates = np.random.default_rng(k).normal(0, 3, (k, 40)).astype(np.float32)
    p = to_dense_matrix(pairs, 40)
    expected = approx_fprime(
        coordinates.ravel().astype(float), lambda flat: compute_kl_divergence(p, flat.reshape(k, 40).T), 1e-7
    )
    repulsion, kernel_sum = objective.compute_repulsion(coordinates)
    np.testing.assert_allclose(
        4 * (objective.Attraction(pairs)(coordinates) - repulsion / kernel_sum).ravel(), expected, atol=1e-6
    )


@pytest.mark.parametrize("width", [1e-4, 0.01, 1, 10, 60])
@pytest.mark.parametrize(("spacing", "tolerance"), [(0.5, 0.05), (0.3, 0.015)])
def test_mesh_approximates_pairwise_repulsion(width, spacing, tolerance):
    coordinates = (make_blobs(700, 600, 700, features=2) % 7 - 3.5).T.astype(np.float32) * width / 7
    differences = coordinates[:, :, None].astype(float) - coordinates[:, None, :]
    kernel = 1 / (1 + np.square(differences).sum(axis=0)) - np.eye(2000)
    expected = (kernel**2 * differences).sum(axis=2)
    repulsion, kernel_sum = mesh.compute_repulsion(coordinates, spacing)
    assert np.linalg.norm(repulsion - expected) < tolerance * np.linalg.norm(expected)
    assert kernel_sum == pytest.approx(kernel.sum(), rel=0.005)


def test_digits_embedding_is_trustworthy():
    digits = load_digits().data
    digits = digits[:, digits.std(axis=0) > 0]
    result = fit_tsne(digits)
    assert trustworthiness(digits, result.embedding) > 0.99
    exact = compute_kl_divergence(to_dense_matrix(compute_affinities(digits, 30), len(digits)), result.embedding)
    assert get_metrics(result)["KL divergence"] == pytest.approx(exact, abs=0.01)
    assert exact < 0.77  # scikit-learn reaches 0.75


@pytest.mark.parametrize("perplexity", [5, 30])
def test_kl_divergence_is_reported_and_comparable_to_sklearn(perplexity):
    points = make_blobs(30, 25, 40, features=6)
    p = compute_reference_affinities(points, perplexity, 3 * perplexity)
    result = fit_tsne(points, perplexity=perplexity)
    actual = compute_kl_divergence(p, result.embedding)
    assert get_metrics(result)["Perplexity"] == perplexity
    assert get_metrics(result)["KL divergence"] == pytest.approx(actual, abs=1e-3)
    with threadpool_limits(1):  # threading only adds overhead on small data
        reference = TSNE(perplexity=perplexity, random_state=0).fit_transform(points)
    assert actual < 1.1 * compute_kl_divergence(p, reference)


def test_seed_determines_embedding():
    first, again, other = (fit_tsne(make_blobs(40), random_state=seed).embedding for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize("k", [1, 3])
def test_clusters_are_separated_in_1_and_3_dimensions(k):
    embedding = fit_tsne(make_blobs(30, 30, 30), k=k).embedding
    nearest = np.argsort(cdist(embedding, embedding))[:, 1]
    assert embedding.shape == (90, k)
    assert (nearest // 30 == np.arange(90) // 30).all()


def test_duplicates_stay_together():
    embedding = fit_tsne(np.repeat(make_blobs(1, 1, 1), 120, axis=0), header=0).embedding
    nearest = np.argsort(cdist(embedding, embedding))[:, 1]
    assert (nearest // 120 == np.arange(360) // 120).all()


@pytest.mark.parametrize(("n", "perplexity"), [(4, 2), (31, 10), (91, 30)])
def test_default_perplexity_is_lowered_with_note(n, perplexity):
    result = fit_tsne(make_blobs(n))
    assert get_metrics(result)["Perplexity"] == perplexity
    assert any(f"lowered from 30 to {perplexity}" in note for note in result.notes) == (perplexity < 30)


def test_large_perplexity_is_kept_with_note():
    assert "more than a third" in fit_tsne(make_blobs(40), perplexity=30).notes[0]


@pytest.mark.parametrize(
    ("n", "options", "code", "parameter", "limit"),
    [
        (30, {"perplexity": 30}, "invalid_value", "perplexity", "29"),
        (30, {"perplexity": 0.5}, "invalid_value", "perplexity", "29"),
        (20_000, {"perplexity": 1000}, "invalid_value", "perplexity", "333"),
        (30, {"k": 4}, "too_many_components", "n_components", "3"),
        (5001, {"k": 3}, "limit_exceeded", "n_components", "5,000"),
    ],
)
def test_invalid_parameter_raises_error(n, options, code, parameter, limit):
    with pytest.raises(InputError) as raised:
        fit_tsne(make_blobs(n), **options)
    assert (raised.value.code, raised.value.parameter) == (code, parameter)
    assert limit in str(raised.value)


def test_transform_raises_error():
    with pytest.raises(InputError) as raised:
        fit_tsne(make_blobs(20)).transform(make_blobs(3))
    assert raised.value.code == "unsupported_operation"
