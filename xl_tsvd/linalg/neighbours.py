"""Exact Euclidean nearest neighbors without a full distance matrix, and trustworthiness (Venna and Kaski)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.linalg.norms import round_to_power_of_two

Neighbours = tuple[Indices, Floats]  # per query: point indices, nearest first, and squared distances

_BLOCK_CELL_COUNT, _MIN_BLOCK_ROWS = 2**20, 96
_MAX_TREE_FEATURES, _MIN_TREE_PAIRS = 8, 30_000_000  # within these, a k-d tree outweighs its import time
_ROUNDING_ERROR = 1e-14
TRUSTWORTHINESS_NEIGHBOURS = 5
MAX_EVALUATED_SAMPLES = 2000  # each evaluated sample is still compared with all samples


@dataclass(frozen=True)
class Trustworthiness:
    value: float  # 1 at best, about 0.5 for a random embedding
    neighbour_count: int
    sample_count: int


def find_neighbours(points: Floats, k: int) -> Neighbours:
    """Return the `k` nearest neighbors of each point, excluding the point itself."""
    indices, squared_distances = find_nearest_points(points, points, k + 1)
    is_other = indices != np.arange(len(points))[:, None]
    is_other[is_other.all(axis=1), -1] = False  # more than k duplicates displaced the point itself
    return indices[is_other].reshape(-1, k), squared_distances[is_other].reshape(-1, k)


def find_nearest_points(points: Floats, queries: Floats, k: int) -> Neighbours:
    n, p = points.shape
    if p <= _MAX_TREE_FEATURES and n * len(queries) > _MIN_TREE_PAIRS:
        from scipy.spatial import KDTree

        indices, distances = KDTree(points).query(queries, range(1, k + 1), workers=-1)[::-1]
        return indices, distances**2
    indices, squared_distances = np.empty((len(queries), k), np.intp), np.empty((len(queries), k))
    for rows, block, error_bounds in iter_squared_distances(points, queries):
        indices[rows], smallest = _select_smallest(block, k)
        squared_distances[rows] = np.where(smallest > error_bounds, smallest, 0)
    return indices, squared_distances


def iter_squared_distances(points: Floats, queries: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
    """Yield (query slice, squared distances to all `points`, rounding error bounds) per block of `queries`."""
    # Distances from dot products are accurate only near the origin. The median is robust to outliers.
    center = np.median(points[:: len(points) // 32 + 1], axis=0)
    right = _augment_points(points, center)[:, [*range(points.shape[1]), -1, -2]]
    right[:, :-2] *= -2
    step = max(_MIN_BLOCK_ROWS, _BLOCK_CELL_COUNT // len(points))
    block = np.empty((min(step, len(queries)), len(points)))
    for start in range(0, len(queries), step):
        left = _augment_points(queries[start : start + step], center)
        yield (
            slice(start, start + step),
            np.matmul(left, right.T, out=block[: len(left)]),
            _ROUNDING_ERROR * left[:, -1:],
        )


def compute_trustworthiness(points: Floats, embedding: Floats, seed: int) -> Trustworthiness:
    """Measure whether neighbors in `embedding` are neighbors in `points`. Requires at least three samples."""
    n = len(points)
    k = min(TRUSTWORTHINESS_NEIGHBOURS, (n - 1) // 2)
    evaluated = np.random.default_rng(seed).permutation(n)[:MAX_EVALUATED_SAMPLES]
    points, embedding = (values / round_to_power_of_two(np.abs(values).max()) for values in (points, embedding))
    embedded_neighbors, _ = find_nearest_points(embedding, embedding[evaluated], k + 1)
    is_missing_self = (embedded_neighbors != evaluated[:, None]).all(axis=1)  # displaced by duplicates
    embedded_neighbors[is_missing_self, -1] = evaluated[is_missing_self]
    penalty = 0
    for rows, squared_distances, error_bounds in iter_squared_distances(points, points[evaluated]):
        # Each sample is among its own k + 1 nearest and has rank 0. Ties are not penalized.
        bounds = np.take_along_axis(squared_distances, embedded_neighbors[rows], axis=1) * (1 - 1e-12) - error_bounds
        for row, limits in zip(squared_distances, bounds, strict=True):
            ranks = np.sort(row[row < limits.max()]).searchsorted(limits)
            penalty += int(np.maximum(ranks - k, 0).sum())
    return Trustworthiness(1 - 2 * penalty / (len(evaluated) * k * (2 * n - 3 * k - 1)), k, len(evaluated))


def _augment_points(points: Floats, center: Floats) -> Floats:
    """Return the rows (x, 1, ‖x‖²), where x = point − `center`."""
    centered = points - center
    return np.column_stack([centered, np.ones(len(centered)), np.einsum("ij,ij->i", centered, centered)])


def _select_smallest(block: Floats, k: int) -> Neighbours:
    """Return the `k` smallest of each row, searching only the `k` column groups with the smallest minima."""
    height, width = block.shape
    group_size = math.isqrt(width // (2 * k))
    rows = np.arange(height)[:, None]
    if group_size < 3:
        columns = np.argpartition(block, k - 1)[:, :k]
    else:
        group_count = width // group_size
        minima = block[:, : group_count * group_size].reshape(height, group_size, group_count).min(axis=1)
        members = np.argpartition(minima, k - 1)[:, None, :k] + group_count * np.arange(group_size)[:, None]
        ungrouped = np.tile(np.arange(group_count * group_size, width), (height, 1))
        columns = np.hstack([members.reshape(height, -1), ungrouped])
        columns = columns[rows, np.argpartition(block.take(columns + rows * width), k - 1)[:, :k]]
    columns = columns[rows, np.argsort(block[rows, columns])]
    return columns, block[rows, columns]
