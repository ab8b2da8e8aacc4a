"""The t-SNE objective: the joint probabilities P, and the attractive and repulsive terms of the gradient.

w = 1 / (1 + distance²) is the Student-t kernel in the embedding.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.linalg.neighbours import find_neighbours

Coordinates = NDArray[np.float32]  # dimensions × samples

_BISECTION_STEP_COUNT = 24
_MAX_LOG_PRECISION = 40.0  # bisection searches from minus to plus this value
_MIN_PROBABILITY = 1e-12
_BATCH_PAIR_COUNT = 2**15  # batches fit in the CPU cache
_BATCH_CELL_COUNT = 2**16


@dataclass(frozen=True, eq=False)
class Affinities:
    """The upper triangle of P, sorted by `first`. The weights sum to ½."""

    first: Indices
    second: Indices
    weights: Floats


def compute_affinities(points: Floats, perplexity: float) -> Affinities:
    sample_count = len(points)
    neighbors, squared_distances = find_neighbours(points, min(sample_count - 1, math.ceil(3 * perplexity)))
    batches = np.array_split(squared_distances, squared_distances.size // 2**15 + 1)
    probabilities = np.vstack([_compute_conditional_probabilities(batch, perplexity) for batch in batches])
    indices, is_kept = np.arange(sample_count)[:, None], probabilities > _MIN_PROBABILITY
    pair_keys = (np.minimum(indices, neighbors) * sample_count + np.maximum(indices, neighbors))[is_kept]
    pairs, pair_indices = np.unique(pair_keys, return_inverse=True)
    weights = np.bincount(pair_indices, probabilities[is_kept]) / (2 * sample_count)
    return Affinities(pairs // sample_count, pairs % sample_count, weights)


class Attraction:
    """Σ p·w·(yᵢ − yⱼ) over each sample's neighbors."""

    def __init__(self, affinities: Affinities) -> None:
        self._batches = list(_generate_batches(affinities))

    def __call__(self, coordinates: Coordinates) -> Coordinates:
        force = np.zeros_like(coordinates)
        for sources, starts, counts, neighbors, weights in self._batches:
            differences = coordinates.take(sources, axis=1).repeat(counts, axis=1)
            differences -= coordinates.take(neighbors, axis=1, mode="wrap")
            inverse_kernel = np.square(differences).sum(axis=0)
            inverse_kernel += 1
            differences *= np.divide(weights, inverse_kernel, out=inverse_kernel)
            for axis_force, pair_forces in zip(force, differences, strict=True):
                axis_force[sources] += np.add.reduceat(pair_forces, starts)
                np.subtract.at(axis_force, neighbors, pair_forces)
        return force


def compute_repulsion(coordinates: Coordinates) -> tuple[Coordinates, float]:
    """Return Σⱼ w²·(yᵢ − yⱼ) for each sample, and Σ w over all pairs, computed exactly."""
    sample_count = coordinates.shape[1]
    ones, squared_norms = np.ones((1, sample_count), np.float32), np.square(coordinates).sum(axis=0, keepdims=True)
    left = np.concatenate([coordinates, ones, squared_norms]).T.copy()
    right = np.concatenate([-2 * coordinates, squared_norms + 1, ones])
    moments, kernel_sum = np.empty((sample_count, len(coordinates) + 1), np.float32), 0.0
    batch_size = _BATCH_CELL_COUNT // sample_count + 1
    for start in range(0, sample_count, batch_size):
        kernel = left[start : start + batch_size] @ right
        np.reciprocal(kernel, out=kernel)
        kernel.reshape(-1)[start :: sample_count + 1] = 0
        kernel_sum += float((kernel @ ones[0]).sum())
        moments[start : start + batch_size] = np.square(kernel, out=kernel) @ left[:, :-1]
    return coordinates * moments[:, -1] - moments.T[:-1], kernel_sum


def _compute_conditional_probabilities(squared_distances: Floats, perplexity: float) -> Floats:
    """Return a Gaussian over each sample's neighbors, with its precision bisected to match `perplexity`."""
    offsets = squared_distances - squared_distances[:, :1]
    offsets /= np.where(offsets[:, -1:] > 0, offsets[:, -1:], 1)
    log_precisions = np.zeros((len(squared_distances), 1))
    for step in range(1, _BISECTION_STEP_COUNT + 1):
        exponents = np.maximum(offsets * -np.exp(log_precisions), -200)  # exp is slow where it underflows
        probabilities = np.exp(exponents)
        totals = probabilities.sum(axis=1)
        entropies = np.log(totals) - np.einsum("ij,ij->i", probabilities, exponents) / totals
        log_precisions[:, 0] += (
            np.where(entropies > math.log(perplexity), _MAX_LOG_PRECISION, -_MAX_LOG_PRECISION) / 2**step
        )
    return probabilities / totals[:, None]


def _generate_batches(
    affinities: Affinities,
) -> Iterator[tuple[Indices, Indices, Indices, Indices, NDArray[np.float32]]]:
    for start in range(0, len(affinities.weights), _BATCH_PAIR_COUNT):
        batch = slice(start, start + _BATCH_PAIR_COUNT)
        sources, starts, counts = np.unique(affinities.first[batch], return_index=True, return_counts=True)
        yield sources, starts, counts, affinities.second[batch], affinities.weights[batch].astype(np.float32)
