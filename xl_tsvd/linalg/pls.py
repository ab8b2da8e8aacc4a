"""Partial least squares regression for a batch of response matrices that share one predictor matrix X.

The kernel algorithm (Dayal and MacGregor, 1997) gives the result of fully converged NIPALS, and deflates only YᵀX.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from xl_tsvd.datatypes import Floats

_TOLERANCE = 1e-11  # of the norm of the deflated YᵀX, relative to its initial norm


@dataclass(frozen=True, eq=False)
class PlsFactors:
    """Each array is batch × components × the size given. A component is all 0 if no covariance remains for it."""

    weights: Floats  # features; unit length
    rotations: Floats  # features: scores = X · rotationsᵀ
    x_loadings: Floats  # features
    y_loadings: Floats  # responses


def compute_pls(cross_products: Floats, gram_factors: Sequence[Floats], k: int) -> PlsFactors:
    """`cross_products` is YᵀX, batch × responses × features. The product of `gram_factors` is XᵀX. X is centered."""
    batch_size, response_count, feature_count = cross_products.shape
    weights, rotations, x_loadings = np.zeros((3, batch_size, k, feature_count))
    y_loadings = np.zeros((batch_size, k, response_count))
    thresholds = _TOLERANCE * np.sqrt(np.einsum("bcp,bcp->b", cross_products, cross_products))
    for index in range(k):
        directions = np.linalg.eigh(cross_products @ cross_products.swapaxes(1, 2)).eigenvectors[:, :, -1]
        weight = np.einsum("bc,bcp->bp", directions, cross_products)
        norms = np.linalg.norm(weight, axis=1)
        weight /= np.where(norms > thresholds, norms, np.inf)[:, None]
        overlaps = np.einsum("bkp,bp->bk", x_loadings[:, :index], weight)
        rotation = weight - np.einsum("bk,bkp->bp", overlaps, rotations[:, :index])
        image = reduce(np.matmul, gram_factors, rotation)
        score_squares = np.einsum("bp,bp->b", image, rotation)
        divisors = np.where(score_squares > 0, score_squares, np.inf)[:, None]
        weights[:, index], rotations[:, index], x_loadings[:, index] = weight, rotation, image / divisors
        y_loadings[:, index] = np.einsum("bcp,bp->bc", cross_products, rotation) / divisors
        cross_products = cross_products - y_loadings[:, index, :, None] * image[:, None]
    return PlsFactors(weights, rotations, x_loadings, y_loadings)
