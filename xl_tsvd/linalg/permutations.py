"""The building blocks of permutation tests whose results do not depend on row order."""

import numpy as np

from xl_tsvd.datatypes import Floats, Indices

_TIE_TOLERANCE = 1e-9


def compute_canonical_order(values: Floats, codes: Indices) -> Indices:
    """Return the indices that sort the rows by their bytes, and identical rows by `codes`."""
    rows = np.empty((len(values), values.shape[1] + 1))
    rows[:, :-1], rows[:, -1] = values, codes
    rows += 0.0  # turns −0 into 0
    return np.argsort(rows.view(f"V{rows[0].nbytes}")[:, 0], kind="stable")


def draw_permutations(values: Indices, permutation_count: int, rng: np.random.Generator) -> Indices:
    """Return `values` as row 0, followed by `permutation_count` random permutations of it."""
    rows = np.tile(values, (permutation_count + 1, 1))
    rng.permuted(rows[1:], axis=1, out=rows[1:])
    return rows


def compute_p_value(statistics: Floats) -> float:
    """Return the fraction of `statistics` that reach the observed one at index 0. They must be of order 1."""
    return float((statistics >= statistics[0] - _TIE_TOLERANCE).mean())
