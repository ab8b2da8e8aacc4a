"""Top-k selection per row, in an order that is independent of rounding errors."""

import numpy as np

from xl_tsvd.datatypes import Floats, Indices


def select_row_maxima(values: Floats, top: int, tolerances: Floats) -> tuple[Indices, Floats]:
    """Return the column indices and values of each row's `top` largest entries, padded with −1 and NaN.

    −∞ is never selected. Values within the row's entry of `tolerances` are tied, and are ordered by column.
    """
    n, p = values.shape
    # The maxima of `top` or more column groups give a lower bound, much faster than a partition.
    group_count = min(p, max(8 * top, 128))
    maxima = values[:, : p - p % group_count].reshape(n, -1, group_count).max(axis=1)
    lower_bounds = np.sort(maxima, axis=1)[:, -min(top, group_count)] - tolerances
    rows, columns = np.divmod(np.flatnonzero(values >= np.maximum(lower_bounds, np.finfo(float).min)[:, None]), p)

    # Pack the candidates into a left-aligned array.
    counts = np.bincount(rows, minlength=n)
    positions = np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
    width = max(top, counts.max())
    candidates, candidate_columns = np.full((n, width), np.nan), np.full((n, width), -1)
    candidates[rows, positions], candidate_columns[rows, positions] = values[rows, columns], columns

    order = np.argsort(-candidates, axis=1)
    descending = np.take_along_axis(candidates, order, axis=1)
    tie_groups = (~(descending[:, :-1] - descending[:, 1:] <= tolerances[:, None])).cumsum(axis=1)
    order[:, 1:] += tie_groups * width
    order = np.sort(order, axis=1)[:, :top] % width
    return np.take_along_axis(candidate_columns, order, axis=1), np.take_along_axis(candidates, order, axis=1)
