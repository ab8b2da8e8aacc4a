"""Approximates the repulsion of a 2-dimensional embedding, in time linear in the sample count.

The repulsion is −½ the gradient of the potential Σ w. As in the particle-mesh Ewald method, cubic B-splines spread the
samples on a mesh, the mesh is convolved with w by FFT, and the same splines interpolate the gradient.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from xl_tsvd.linalg.norms import round_to_power_of_two
from xl_tsvd.methods.tsne.objective import Coordinates

_MIN_NODE_COUNT, _MAX_NODE_COUNT = 32, 1024  # per side; the spacing is adjusted to stay within these
# Rows: the four nodes around a sample. Columns: the powers of its offset from the second node.
_SPLINE = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]], np.float32) / 6
_SPLINE_DERIVATIVE = np.array([[-1, 2, -1, 0], [0, -4, 3, 0], [1, 2, -3, 0], [0, 0, 1, 0]], np.float32) / 2


def compute_repulsion(coordinates: Coordinates, spacing: float) -> tuple[Coordinates, float]:
    """Approximate `objective.compute_repulsion` to within a few percent."""
    sample_count = coordinates.shape[1]
    coordinates = coordinates - coordinates.min(axis=1, keepdims=True)
    spacing = _adjust_spacing(spacing, float(coordinates.max()))
    fractions, corners = np.modf(coordinates / np.float32(spacing))
    height, width = (fft.next_fast_len(16 * (int(last) // 16 + 1) + 8, real=True) for last in corners.max(axis=1))
    node_offsets = (np.arange(4)[:, None] * width + np.arange(4))[:, :, None]
    nodes = node_offsets + (corners[0] * width + corners[1]).astype(np.intp)
    powers = np.stack(
        [np.ones_like(fractions), fractions, fractions * fractions, fractions * fractions * fractions], axis=1
    )
    (row_weights, column_weights), (row_derivatives, column_derivatives) = _SPLINE @ powers, _SPLINE_DERIVATIVE @ powers

    density = np.zeros((height, width), np.float32)
    np.add.at(density.reshape(-1), nodes.reshape(-1), (row_weights[:, None] * column_weights).reshape(-1))
    kernel, kernel_min = _compute_kernel_spectrum(height, width, spacing)
    potentials = _convolve_density(density, kernel).take(nodes)
    row_potentials, row_gradients = (
        (potentials * column_weights).sum(axis=1),
        (potentials * column_derivatives).sum(axis=1),
    )
    gradient = np.stack([(row_potentials * row_derivatives).sum(axis=0), (row_gradients * row_weights).sum(axis=0)])
    return gradient / np.float32(-2 * spacing), float(
        (row_potentials * row_weights).sum(dtype=float)
    ) + kernel_min * sample_count * sample_count - sample_count


def _adjust_spacing(spacing: float, extent: float) -> float:
    """The result is quantized, so that a cached kernel serves many iterations."""
    if extent < spacing * _MIN_NODE_COUNT:
        return float(round_to_power_of_two(np.float64(extent / _MIN_NODE_COUNT)))
    return max(spacing, math.ceil(16 * extent / _MAX_NODE_COUNT) / 16)


def _convolve_density(density: NDArray[np.float32], kernel: NDArray[np.float32]) -> NDArray[np.float32]:
    """Zero-padded to twice the size against wraparound, and transformed per axis to skip the padding rows."""
    height, width = density.shape
    spectrum = fft.fft(fft.rfft(density, 2 * width), 2 * height, axis=0, overwrite_x=True)
    spectrum *= kernel
    return fft.irfft(fft.ifft(spectrum, axis=0, overwrite_x=True)[:height], 2 * width)[:, :width]


@lru_cache(maxsize=2)
def _compute_kernel_spectrum(height: int, width: int, spacing: float) -> tuple[NDArray[np.float32], float]:
    """Return the spectrum of w − min(w), deconvolved by both spline passes, and min(w).

    The minimum is separate because, for a small embedding, it would consume all the precision of float32.
    """
    rows, columns = np.ogrid[: height + 1, : width + 1]
    w = 1 / (1 + spacing**2 * (rows**2 + columns**2))
    quadrant = fft.dctn(w - w[-1, -1], type=1)
    quadrant /= ((2 + np.cos(np.pi * rows / height)) * (2 + np.cos(np.pi * columns / width)) / 9) ** 2
    return np.vstack([quadrant, quadrant[-2:0:-1]]).astype(np.float32), float(w[-1, -1])
