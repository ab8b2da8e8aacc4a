"""The residual variance of an Isomap embedding."""

import numpy as np

from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.linalg.classical_mds import fit_mds

_TOLERANCE = 1e-11  # relative to the sums of squares
_BATCH_CELL_COUNT = 2**15


def compute_residual_variances(squared_geodesics: Floats, landmarks: Indices, dimension_count: int) -> Floats:
    """Return 1 − r² between geodesic and embedded distances, for 1 to `dimension_count` dimensions."""
    coordinates = fit_mds(squared_geodesics, landmarks, dimension_count).transform(squared_geodesics)
    point_count, landmark_count = squared_geodesics.shape
    pair_count, batch_size = (point_count - 1) * landmark_count, _BATCH_CELL_COUNT // landmark_count + 1
    geodesic_sums, embedding_sums = np.zeros(2), np.zeros((dimension_count, 3))
    landmark_coordinates = coordinates[landmarks].T.copy()
    for start in range(0, point_count, batch_size):
        geodesics = np.sqrt(squared_geodesics[start : start + batch_size]).reshape(-1)
        geodesic_sums += geodesics.sum(), geodesics @ geodesics
        squared_distances = np.zeros_like(geodesics)
        for sums, point_axis, landmark_axis in zip(
            embedding_sums, coordinates[start : start + batch_size].T, landmark_coordinates, strict=True
        ):
            squared_distances += np.square(point_axis[:, None] - landmark_axis).reshape(-1)
            distances = np.sqrt(squared_distances)
            sums += distances.sum(), distances @ distances, distances @ geodesics
    totals, sum_squares, products = embedding_sums.T
    variance_products = (sum_squares - totals**2 / pair_count) * (geodesic_sums[1] - geodesic_sums[0] ** 2 / pair_count)
    # If all geodesics are equal, the residual variance is 0.
    has_variance = variance_products > _TOLERANCE * sum_squares * geodesic_sums[1]
    r_squared = np.divide(
        (products - totals * geodesic_sums[0] / pair_count) ** 2,
        variance_products,
        np.ones(len(embedding_sums)),
        where=has_variance,
    )
    return np.maximum(1 - r_squared, 0)
