"""One-way permutational analysis of variance (Anderson, 2001), as vegan's adonis2."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dtrmm

from xl_tsvd.datatypes import Floats, Indices, Mask
from xl_tsvd.linalg.permutations import compute_p_value, draw_permutations

PERMUTATION_COUNT = 999

_BATCH_CELL_COUNT = 2**18
_MIN_PRODUCT_SHARE = 0.08  # of the samples; for a smaller group, indexing is faster than a matrix product


@dataclass(frozen=True)
class Permanova:
    degrees_of_freedom: tuple[int, int]  # between and within groups
    sums_of_squares: tuple[float, float]  # between and within groups
    p_value: float

    @property
    def r_squared(self) -> float:
        return self.sums_of_squares[0] / sum(self.sums_of_squares)

    @property
    def f_statistic(self) -> float:
        between, within = np.divide(self.sums_of_squares, self.degrees_of_freedom).tolist()
        return between / within if within else np.inf


def compute_permanova(squared_distances: Floats, codes: Indices, seed: int) -> Permanova:
    """`codes` numbers the groups from 0. The p value depends on `seed` and on the order of the samples."""
    sample_count, group_sizes = len(codes), np.bincount(codes)
    labelings = draw_permutations(codes, PERMUTATION_COUNT, np.random.default_rng(seed)).astype(np.int16)
    within = np.zeros(len(labelings))
    for code in np.flatnonzero(group_sizes > 1).tolist():
        within += _sum_pair_distances(squared_distances, labelings == code) / group_sizes[code]
    total = float(squared_distances.sum()) / (2 * sample_count)
    return Permanova(
        (len(group_sizes) - 1, sample_count - len(group_sizes)),
        (total - float(within[0]), float(within[0])),
        compute_p_value(1 - within / total),  # R² increases with F
    )


def _sum_pair_distances(squared_distances: Floats, is_member: Mask) -> Floats:
    """For each row of `is_member`, sum `squared_distances` over the unordered pairs of its members."""
    sample_count = len(squared_distances)
    if is_member[0].mean() >= _MIN_PRODUCT_SHARE:
        products = dtrmm(1, squared_distances.T, is_member.T.astype(float), overwrite_b=True)
        return np.einsum("ij,ij->i", products.T, is_member)
    members = np.flatnonzero(is_member).reshape(len(is_member), -1) % sample_count
    first, second = np.triu_indices(members.shape[1], 1)
    batch_count = min(len(members), len(members) * len(first) // _BATCH_CELL_COUNT + 1)
    return np.concatenate(
        [
            squared_distances.take(batch[:, first] * sample_count + batch[:, second]).sum(axis=1)
            for batch in np.array_split(members, batch_count)
        ]
    )
