"""Classical multidimensional scaling (MDS).

Landmark MDS (de Silva and Tenenbaum) embeds the landmarks, then triangulates each point from its distances to them.
It is exact if every point is a landmark.
"""

from dataclasses import dataclass

import numpy as np

from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.linalg import lanczos

_TOLERANCE = 1e-11  # relative to the largest eigenvalue
_LANCZOS_BLOCK_SIZE = 4


@dataclass(frozen=True, eq=False)
class MdsProjection:
    weights: Floats  # landmarks × axes
    offset: Floats

    def transform(self, squared_distances: Floats) -> Floats:
        """Apply Gower's formula to `squared_distances`, which is points × landmarks."""
        return squared_distances @ self.weights - self.offset

    def rotate(self, rotation: Floats) -> "MdsProjection":
        return MdsProjection(self.weights @ rotation, self.offset @ rotation)


def fit_mds(squared_distances: Floats, landmarks: Indices, dimension_count: int) -> MdsProjection:
    """The embedding is centered on all points. An axis without a positive eigenvalue is all 0."""
    eigenvalues, eigenvectors = _compute_leading_eigenpairs(
        squared_distances if len(landmarks) == len(squared_distances) else squared_distances[landmarks], dimension_count
    )
    is_nonzero = eigenvalues > _TOLERANCE * eigenvalues[0]
    weights = _center_rows(eigenvectors).T * np.where(
        is_nonzero, -0.5 / np.sqrt(np.where(is_nonzero, eigenvalues, 1)), 0
    )
    return MdsProjection(weights, squared_distances.mean(axis=0) @ weights)


def compute_eigenvalues(squared_distances: Floats) -> Floats:
    """Return all eigenvalues in descending order. Those within rounding error of 0 are exactly 0."""
    eigenvalues = np.linalg.eigvalsh(_compute_gram_matrix(squared_distances))[::-1]
    return np.where(np.abs(eigenvalues) > _TOLERANCE * eigenvalues[0], eigenvalues, 0)


def _compute_leading_eigenpairs(squared_distances: Floats, dimension_count: int) -> lanczos.Eigenpairs:
    if lanczos.should_iterate(len(squared_distances), dimension_count):
        return lanczos.compute_eigenpairs(
            lambda rows: _center_rows(_center_rows(rows) @ squared_distances) / -2,
            len(squared_distances),
            dimension_count,
            _LANCZOS_BLOCK_SIZE,
        )
    eigenvalues, eigenvectors = np.linalg.eigh(_compute_gram_matrix(squared_distances))
    return eigenvalues[::-1][:dimension_count], eigenvectors.T[::-1][:dimension_count]


def _compute_gram_matrix(squared_distances: Floats) -> Floats:
    """Return −½·J·D²·J, where J is the centering matrix."""
    gram = _center_rows(squared_distances)
    gram -= gram.mean(axis=0)
    gram /= -2
    return gram


def _center_rows(rows: Floats) -> Floats:
    return rows - rows.mean(axis=1, keepdims=True)
