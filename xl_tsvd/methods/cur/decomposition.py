"""The factors of A ≈ C·U·R, and the principal axes of that approximation.

Columns and rows are sampled in proportion to their squared norms. A sample of only k often contains near duplicates,
so more candidates are sampled, and k are chosen by forward selection.
"""

from dataclasses import dataclass

import numpy as np

from xl_tsvd.datatypes import Floats, Indices, Matrix, to_dense
from xl_tsvd.linalg.norms import choose_safe_scale, compute_column_norms, compute_norm
from xl_tsvd.methods.interpretation import SignRule

_MIN_PROBABILITY = 1e-30  # a column with a lower probability is below the rounding error of the others
_MAX_REPEAT_COUNT = 1e15
_DEPENDENCE_TOLERANCE = 1e-11  # a candidate with a smaller relative squared residual is linearly dependent
_RANK_TOLERANCE = 1e-13  # relative singular values below this are treated as 0


@dataclass(frozen=True, eq=False)
class IndexSample:
    """Distinct sampled column or row indices, with their repeat counts."""

    indices: Indices
    norms: Floats
    probabilities: Floats
    counts: Floats
    draw_count: float  # the number of draws, including repeats

    @property
    def scales(self) -> Floats:
        return np.sqrt(self.counts / (self.draw_count * self.probabilities))

    def select_subset(self, subset: Indices) -> "IndexSample":
        return IndexSample(
            self.indices[subset], self.norms[subset], self.probabilities[subset], self.counts[subset], self.draw_count
        )


@dataclass(frozen=True, eq=False)
class CurFactors:
    columns: IndexSample
    rows: IndexSample
    c: Floats
    u: Floats
    r: Floats
    singular_values: Floats  # of C·U·R
    components: Floats  # its right singular vectors, as rows
    scores: Floats  # C·U·R = scores · components
    weights: Floats  # scores = A · weightsᵀ; zero outside the kept columns


def count_candidates(k: int) -> int:
    return 4 * k + 60


def sample_indices(norms: Floats, distinct_count: int, rng: np.random.Generator) -> IndexSample:
    """Sample with replacement until `distinct_count` distinct indices, or all eligible ones, have occurred."""
    probabilities = (norms / compute_norm(norms)) ** 2
    eligible = np.flatnonzero(probabilities > _MIN_PROBABILITY)
    # Sequential sampling could take arbitrarily long for a rare column. Poisson arrivals have the same
    # distribution, and let each column's first arrival time and repeat count be sampled directly.
    arrivals = rng.standard_exponential(len(eligible)) / probabilities[eligible]
    earliest = np.sort(np.argpartition(arrivals, min(distinct_count, len(eligible)) - 1)[:distinct_count])
    sampled, remaining_times = eligible[earliest], arrivals[earliest].max() - arrivals[earliest]
    counts = 1.0 + rng.poisson(np.minimum(probabilities[sampled] * remaining_times, _MAX_REPEAT_COUNT))
    return IndexSample(sampled, norms[sampled], probabilities[sampled], counts, float(counts.sum()))


def compute_cur_factors(matrix: Matrix, norms: Floats, k: int, seed: int, sign_rule: SignRule) -> CurFactors:
    """`norms` are the column norms of `matrix`; at least one must be nonzero."""
    scale = choose_safe_scale(compute_norm(norms))
    if scale != 1:
        matrix, norms = matrix / scale, norms / scale
    rng = np.random.default_rng(seed)
    columns, c, left, c_to_basis = _select_basis(matrix, sample_indices(norms, count_candidates(k), rng), matrix, k)
    projected = left.T @ matrix
    rows, r, right, r_to_basis = _select_basis(
        matrix.T, sample_indices(compute_column_norms(matrix.T), count_candidates(k), rng), projected.T, k
    )
    core = projected @ right  # C·U·R = left · core · rightᵀ

    core_left, values, core_right = np.linalg.svd(core, full_matrices=False)
    rank = np.count_nonzero(values > _RANK_TOLERANCE * values[0])
    components = core_right[:rank] @ right.T
    signs = sign_rule(components)
    to_scores = core_left[:, :rank] * values[:rank] * signs
    weights = np.zeros_like(components)
    weights[:, columns.indices] = (c_to_basis @ to_scores).T * columns.scales
    return CurFactors(
        columns,
        rows,
        c * scale,
        c_to_basis @ core @ r_to_basis.T / scale,
        r.T * scale,
        values[:rank] * scale,
        components * signs[:, None],
        left @ (to_scores * scale),
        weights,
    )


def _select_forward(vectors: Matrix, norms: Floats, target: Matrix, k: int) -> Indices:
    """Greedily select up to `k` columns of `vectors`, each maximizing the projection of `target` on their span."""
    norm_products = np.outer(norms, norms)
    projections = vectors.T @ target
    gram = to_dense(vectors.T @ vectors) / norm_products
    projection_gram = to_dense(projections @ projections.T) / norm_products
    tie_tolerance = 1e-12 * projection_gram.diagonal().max()  # ties select the lowest index on every platform
    selected: list[int] = []
    for _ in range(min(k, len(norms))):
        residual_squares = gram.diagonal()
        gains = np.where(
            residual_squares > _DEPENDENCE_TOLERANCE,
            np.maximum(projection_gram.diagonal(), 0) / np.maximum(residual_squares, _DEPENDENCE_TOLERANCE),
            0,
        )
        gains[selected] = -np.inf
        best = int((gains >= gains.max() * (1 - 1e-9) - tie_tolerance).argmax())
        selected.append(best)
        if residual_squares[best] > _DEPENDENCE_TOLERANCE:
            # Orthogonalize all candidates against the selected one.
            coefficients = gram[best] / residual_squares[best]
            gram = gram - np.outer(coefficients, gram[best])
            projection_gram = projection_gram - np.outer(coefficients, projection_gram[best])
            projection_gram = projection_gram - np.outer(projection_gram[:, best], coefficients)
    return np.array(selected)


def _select_basis(
    matrix: Matrix, sampled: IndexSample, target: Matrix, k: int
) -> tuple[IndexSample, Floats, Floats, Floats]:
    """Return the selected sample, its rescaled columns, their orthonormal basis, and the map to that basis."""
    vectors = matrix if len(sampled.indices) == matrix.shape[1] else matrix[:, sampled.indices]  # indices are sorted
    best = _select_forward(vectors, sampled.norms, target, k)
    selected = sampled.select_subset(best)
    rescaled = to_dense(vectors[:, best]) * selected.scales
    nonzero_rows = np.flatnonzero(rescaled.any(axis=1))  # few, if the matrix is sparse
    rescaled_norms = selected.norms * selected.scales
    left_vectors, values, right_vectors = np.linalg.svd(rescaled[nonzero_rows] / rescaled_norms, full_matrices=False)
    rank = np.count_nonzero(values > _RANK_TOLERANCE * values[0])
    basis = np.zeros((len(rescaled), rank))
    basis[nonzero_rows] = left_vectors[:, :rank]
    # If the columns are dependent, `to_basis` is not unique; use the minimum-norm solution (pseudo-inverse).
    to_basis = right_vectors[:rank].T / values[:rank] / rescaled_norms[:, None]
    if rank < len(rescaled_norms):
        row_space = np.linalg.qr(right_vectors[:rank].T * rescaled_norms[:, None]).Q
        to_basis = row_space @ (row_space.T @ to_basis)
    return selected, rescaled, basis, to_basis
