"""Gradient descent on the t-SNE objective, with momentum, adaptive gains and early exaggeration."""

from collections.abc import Callable

import numpy as np

from xl_tsvd.datatypes import Floats
from xl_tsvd.methods.tsne import objective
from xl_tsvd.methods.tsne.objective import Affinities, Coordinates

ITERATION_COUNT = 750
EARLY_EXAGGERATION, EARLY_ITERATION_COUNT = 12, 150
_MESH_THRESHOLD = 1200  # above this sample count, the mesh is faster than pairwise repulsion in 2 dimensions

_MOMENTUM = 0.85
_MAX_STEP_LENGTH = 5.0
_COARSE_SPACING, _FINE_SPACING = 0.5, 0.3  # of the mesh
_FINE_ITERATION_COUNT = 60  # the last iterations use the fine mesh


def optimize_embedding(
    affinities: Affinities, initial_embedding: Floats, on_iteration: Callable[[int], None]
) -> tuple[Floats, float]:
    """Return the embedding and its Kullback–Leibler divergence. `on_iteration` receives each iteration index."""
    coordinates = initial_embedding.T.astype(np.float32, order="C")
    compute_attraction = objective.Attraction(affinities)
    phases = (EARLY_EXAGGERATION, range(EARLY_ITERATION_COUNT)), (1, range(EARLY_ITERATION_COUNT, ITERATION_COUNT))
    for exaggeration, iterations in phases:
        step, gains = np.zeros_like(coordinates), np.ones_like(coordinates)
        for iteration in iterations:
            on_iteration(iteration)
            spacing = _COARSE_SPACING if iteration < ITERATION_COUNT - _FINE_ITERATION_COUNT else _FINE_SPACING
            repulsion, kernel_sum = _compute_repulsion(coordinates, spacing)
            # The learning rate is n / exaggeration (Belkina et al., 2019).
            gradient = (compute_attraction(coordinates) - repulsion / (kernel_sum * exaggeration)) * len(
                initial_embedding
            )
            gains = np.where(gradient * step < 0, gains + 0.2, gains * 0.8 + 0.01)
            step = _MOMENTUM * step - gains * gradient
            step *= _MAX_STEP_LENGTH / np.maximum(np.sqrt(np.square(step).sum(axis=0)), _MAX_STEP_LENGTH)
            coordinates += step
            coordinates -= coordinates.mean(axis=1, keepdims=True)
    embedding = coordinates.T.astype(float)
    return embedding, _compute_kl_divergence(affinities, embedding, _compute_repulsion(coordinates, _FINE_SPACING)[1])


def _compute_repulsion(coordinates: Coordinates, spacing: float) -> tuple[Coordinates, float]:
    if len(coordinates) != 2 or coordinates.shape[1] <= _MESH_THRESHOLD:
        return objective.compute_repulsion(coordinates)
    from xl_tsvd.methods.tsne import mesh

    return mesh.compute_repulsion(coordinates, spacing)


def _compute_kl_divergence(affinities: Affinities, embedding: Floats, kernel_sum: float) -> float:
    inverse_kernel = 1 + sum(np.square(axis[affinities.first] - axis[affinities.second]) for axis in embedding.T)
    return max(0.0, float(2 * affinities.weights @ np.log(affinities.weights * inverse_kernel * kernel_sum)))
