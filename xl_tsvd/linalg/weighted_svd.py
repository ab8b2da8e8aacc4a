"""The SVD of a centered matrix with row and column weights, which underlies ca, mca and famd.

The weighted mean row must be orthogonal to the centered rows, as it is for profiles and indicators under the
chi-square metric. It is then a singular vector of the uncentered matrix, so a sparse matrix is never centered.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xl_tsvd.datatypes import Floats, Matrix, is_sparse
from xl_tsvd.linalg.exact import compute_right_vectors

_ZERO_SINGULAR_VALUE = 1e-10  # the weighted matrix is dimensionless, with a norm of at least 1 before centering


@dataclass(frozen=True, eq=False)
class WeightedMatrix:
    """diag(√row_weights) · X · diag(column_scales). Create it with `build_weighted_matrix`."""

    values: Matrix  # centered only if dense
    row_weights: Floats  # sum to 1
    column_scales: Floats  # the square roots of the column weights
    center: Floats  # the weighted mean row of X · diag(column_scales)

    @cached_property
    def column_inertias(self) -> Floats:
        if is_sparse(self.values):
            return np.maximum(self.values.power(2).sum(axis=0) - self.center**2, 0)
        return np.einsum("ij,ij->j", self.values, self.values)

    @property
    def total_inertia(self) -> float:
        return float(self.column_inertias.sum())

    def compute_squared_distances(self) -> Floats:
        """Return the squared distance of each row from the center."""
        if is_sparse(self.values):
            return np.maximum(self.values.power(2).sum(axis=1) / self.row_weights - self.center @ self.center, 0)
        return np.einsum("ij,ij->i", self.values, self.values) / self.row_weights

    def compute_scores(self, components: Floats) -> Floats:
        """Return the principal coordinates of the rows. `components` is orthogonal to the center."""
        return self.values @ components.T / np.sqrt(self.row_weights)[:, None]

    def project_rows(self, rows: Matrix, components: Floats) -> Floats:
        """Return the principal coordinates of `rows`, which are in the units of X."""
        return rows @ (components * self.column_scales).T - components @ self.center


def build_weighted_matrix(rows: Matrix, row_weights: Floats, column_scales: Floats) -> WeightedMatrix:
    """Overwrites `rows`, which is dense or in CSR format."""
    center, row_scales = row_weights @ rows * column_scales, np.sqrt(row_weights)
    if is_sparse(rows):
        rows.data *= column_scales[rows.indices]
        rows.data *= np.repeat(row_scales, np.diff(rows.indptr))
    else:
        rows *= column_scales
        rows -= center
        rows *= row_scales[:, None]
    return WeightedMatrix(rows, row_weights, column_scales, center)


def compute_weighted_svd(matrix: WeightedMatrix, k: int) -> tuple[Floats, Floats]:
    """Return the first `k` singular values and right singular vectors (as rows), without those that are zero."""
    values = matrix.values
    if is_sparse(values) and matrix.center.any():
        vectors = compute_right_vectors(values, min(k + 1, *values.shape))
        # The center may be tied with other singular vectors, so it is projected out, not dropped by index.
        direction = matrix.center / np.linalg.norm(matrix.center)
        _, norms, basis = np.linalg.svd(vectors - np.outer(vectors @ direction, direction), full_matrices=False)
        basis = basis[norms > 0.5]
        _, singular_values, rotation = np.linalg.svd(np.linalg.qr(values @ basis.T, mode="r"))
        components = rotation @ basis
    else:
        components = compute_right_vectors(values, k)
        singular_values = np.minimum.accumulate(np.linalg.norm(values @ components.T, axis=0))
    rank = min(k, np.count_nonzero(singular_values > _ZERO_SINGULAR_VALUE))
    return singular_values[:rank], components[:rank]
