"""The 95% limit of Hotelling's T² for two score columns."""

import numpy as np

from xl_tsvd.datatypes import Floats, Mask


def compute_t2_limit(sample_count: int) -> float:
    """Return 2 (n − 1) / (n − 2) × F(0.95; 2, n − 2), in closed form. `sample_count` must exceed 2."""
    return float((sample_count - 1) * (0.05 ** (-2 / (sample_count - 2)) - 1))


def compute_hotelling_ellipse(points: Floats) -> Floats:
    center, angles = points.mean(axis=0), np.linspace(0, 2 * np.pi, 96, endpoint=False)
    _, singular_values, directions = np.linalg.svd(points - center, full_matrices=False)
    radii = singular_values * np.sqrt(compute_t2_limit(len(points)) / (len(points) - 1))
    return np.asarray(center + np.column_stack([np.cos(angles), np.sin(angles)]) * radii @ directions)


def find_outliers(points: Floats) -> Mask:
    if len(points) < 3:
        return np.zeros(len(points), bool)
    basis, singular_values, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    leverages = (basis[:, singular_values > 1e-12 * singular_values[0]] ** 2).sum(axis=1)
    return np.asarray((len(points) - 1) * leverages > compute_t2_limit(len(points)))
