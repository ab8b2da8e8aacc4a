"""Symmetric FastICA with the log cosh contrast (Hyvärinen, 1999)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xl_tsvd.datatypes import Floats, Mask

TOLERANCE = 1e-4  # maximum rotation of a source by a full step, in radians; scikit-learn's default allows 0.014
MAX_ITERATIONS = 1000
_BLOCK_CELL_COUNT = 2**15
_GAUSSIAN_CONTRAST_MEAN, _GAUSSIAN_CONTRAST_STD = 0.374567, 0.079548  # of log cosh over standardized normal samples


@dataclass(frozen=True, eq=False)
class FastIcaResult:
    rotation: Floats  # k × k: sources = rotation · whitened
    iteration_count: int
    last_change: float  # the largest absolute entry of the last full step

    @property
    def converged(self) -> bool:
        return self.last_change < TOLERANCE


def run_fastica(whitened: Floats, seed: int, on_iteration: Callable[[int], None]) -> FastIcaResult:
    """Estimate the unmixing rotation of `whitened` (k × samples, with uncorrelated rows of variance 1)."""
    identity = np.eye(len(whitened))
    rotation = _compute_nearest_orthogonal(np.random.default_rng(seed).standard_normal(identity.shape))
    previous_step, step_size, iteration, last_change = np.zeros_like(identity), 1.0, 0, np.inf
    while last_change >= TOLERANCE and iteration < MAX_ITERATIONS:
        iteration += 1
        on_iteration(iteration)
        update = _compute_nearest_orthogonal(_compute_fixed_point_update(rotation, whitened))
        step = update - identity
        last_change = float(np.abs(step).max())
        # Full steps can oscillate indefinitely on small samples. Damped steps have the same fixed points.
        is_oscillating = np.vdot(step, previous_step) < -0.5 * np.vdot(previous_step, previous_step)
        step_size = max(step_size / 2, 1 / 16) if is_oscillating else min(step_size * 1.1, 1)
        rotation = (update if step_size == 1 else _compute_nearest_orthogonal(identity + step_size * step)) @ rotation
        previous_step = step
    return FastIcaResult(rotation, iteration, last_change)


def detect_gaussian_sources(sources: Floats) -> Mask:
    """Return a mask of the columns whose contrast does not differ from a normal sample's at p = 0.001."""
    contrasts = np.array([np.logaddexp(source, -source).mean() for source in sources.T]) - np.log(2)
    return np.abs(contrasts - _GAUSSIAN_CONTRAST_MEAN) < 3.3 * _GAUSSIAN_CONTRAST_STD / np.sqrt(len(sources))


def _compute_fixed_point_update(rotation: Floats, whitened: Floats) -> Floats:
    """Return n (E[g(s) sᵀ] − diag E[g′(s)]) for g = tanh, with rows signed so that the diagonal is positive."""
    k, n = whitened.shape
    moments, squares, block_size = np.zeros((k, k)), np.zeros(k), max(512, _BLOCK_CELL_COUNT // k)
    for start in range(0, n, block_size):
        block = whitened[:, start : start + block_size]
        activations = _compute_half_tanh((2 * rotation) @ block)
        moments += activations @ block.T
        squares += np.vecdot(activations, activations)
    update = moments @ rotation.T
    update.flat[:: k + 1] -= n - squares
    return update * np.copysign(1, update.diagonal())[:, None]


@np.errstate(over="ignore")
def _compute_half_tanh(values: Floats) -> Floats:
    """Overwrite `values` with tanh(values / 2), in half the time of np.tanh."""
    np.exp(values, out=values)
    values += 1
    np.divide(-2, values, out=values)
    values += 1
    return values


def _compute_nearest_orthogonal(matrix: Floats) -> Floats:
    """Return the orthogonal factor of the polar decomposition of `matrix`."""
    left, _, right = np.linalg.svd(matrix)
    return left @ right
