"""The distances of pcoa, and their requirements on the data."""

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from xl_tsvd.config.methods import DISTANCE
from xl_tsvd.config.parameters import NORMALIZE
from xl_tsvd.data.dataset import TextColumn
from xl_tsvd.datatypes import Floats
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, format_list, join_messages
from xl_tsvd.methods.model import Problem

DISTANCE_NAMES = {
    "bray": Message("Bray–Curtis dissimilarity"),
    "jaccard": Message("Jaccard distance (presence or absence)"),
    "euclidean": Message("Euclidean distance"),
    "manhattan": Message("Manhattan distance"),
}

_ABUNDANCE_DISTANCES = {"bray", "jaccard"}
_NEGATIVE_VALUE = Message("distance={} requires non-negative values, but '{}' is {:g} in sample {}.")
_NEGATIVE_AFTER_SCALING = Message(
    "distance={} requires non-negative values, but normalize={} produces negative ones. Set normalize=none."
)
_ZERO_ROWS = Message("distance={} is undefined for samples whose values are all 0: {}. Remove those rows.")
_DISTANCE_HINT = Message("distance=euclidean and distance=manhattan accept any values.")


def compute_squared_distances(rows: Floats, distance: str, other_rows: Floats | None = None) -> Floats:
    """Return `rows` × `other_rows`, which defaults to `rows`."""
    metric = "sqeuclidean" if distance == "euclidean" else "cityblock"
    first = np.ascontiguousarray(rows > 0 if distance == "jaccard" else rows, dtype=float)
    if other_rows is None:
        second, distances = first, squareform(pdist(first, metric))
    else:
        second = np.ascontiguousarray(other_rows > 0 if distance == "jaccard" else other_rows, dtype=float)
        distances = cdist(first, second, metric)
    if distance in _ABUNDANCE_DISTANCES:
        distances /= first.sum(axis=1)[:, None] + second.sum(axis=1)
    if distance == "jaccard":
        distances *= 2 / (1 + distances)  # from the Bray–Curtis dissimilarity of the presences
    return distances if distance == "euclidean" else np.square(distances, out=distances)


def validate_abundances(problem: Problem, values: Floats, scaled: Floats, labels: TextColumn | None) -> None:
    """Reject negative values and all-zero rows for bray and jaccard. `scaled` is `values` after `normalize`."""
    distance, normalize = problem.settings[DISTANCE], problem.settings[NORMALIZE]
    if distance not in _ABUNDANCE_DISTANCES:
        return
    names = labels.values if labels else range(1, len(values) + 1)
    if scaled.min() < 0:
        row, column = divmod(int(scaled.argmin()), scaled.shape[1])
        if normalize == "none":
            message = _NEGATIVE_VALUE.format(
                distance, problem.dataset.features[column], values[row, column], names[row]
            )
        else:
            message = _NEGATIVE_AFTER_SCALING.format(distance, normalize)
        raise InputError(join_messages([message, _DISTANCE_HINT]), code="negative_value", parameter=DISTANCE.key)
    if zero_rows := np.flatnonzero(~scaled.any(axis=1)).tolist():
        message = _ZERO_ROWS.format(distance, format_list([str(names[row]) for row in zero_rows]))
        raise InputError(join_messages([message, _DISTANCE_HINT]), code="empty_row", parameter=DISTANCE.key)
