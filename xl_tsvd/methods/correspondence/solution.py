"""The coordinates, contributions and cos² that follow from the weighted SVD."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xl_tsvd.datatypes import Floats, Indices, Mask, Matrix
from xl_tsvd.linalg.weighted_svd import WeightedMatrix
from xl_tsvd.methods.model import build_axis_names

_ZERO_SQUARED_DISTANCE = 1e-20
_BOOLEAN_LEVELS = {"yes", "no", "true", "false", "是", "否"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Encoding(ABC):
    """Maps the values of a dataset to the columns that are decomposed: one per category or numeric feature."""

    features: Sequence[str]
    feature_indices: Indices  # the feature of each column, as are the following
    levels: Sequence[str | None]  # None if the column is the feature itself
    counts: Floats  # NaN for a numeric feature
    column_scales: Floats
    dimension_count: int  # the maximum rank after centering
    uses_centroids: bool = False  # a category is at the centroid of its samples, not in principal coordinates

    @property
    def is_numeric(self) -> Mask:
        return np.isnan(self.counts)

    @abstractmethod
    def encode_rows(self, values: Matrix) -> Matrix: ...

    def list_column_features(self) -> list[str]:
        return [self.features[index] for index in self.feature_indices.tolist()]

    def list_column_names(self) -> list[str]:
        """Name each column by its level, with its feature where the level alone is ambiguous."""
        columns, level_counts = list(zip(self.list_column_features(), self.levels, strict=True)), Counter(self.levels)
        ambiguous_features = {
            feature
            for feature, level in columns
            if level and (level_counts[level] > 1 or not level[0].isalpha() or level.lower() in _BOOLEAN_LEVELS)
        }
        return [
            f"{feature}: {level}" if feature in ambiguous_features else level or feature for feature, level in columns
        ]


@dataclass(frozen=True, eq=False)
class Solution:
    encoding: Encoding
    matrix: WeightedMatrix
    singular_values: Floats
    components: Floats  # axes × columns, orthonormal
    scores: Floats  # the principal coordinates of the rows
    axes: Sequence[str]

    @property
    def eigenvalues(self) -> Floats:
        return self.singular_values**2

    @property
    def ratios(self) -> Floats:
        return self.eigenvalues / self.matrix.total_inertia

    @property
    def loadings(self) -> Floats:
        """Columns × axes. For a numeric feature, these are its correlations with the axes."""
        return self.components.T * self.singular_values

    @property
    def column_contributions(self) -> Floats:
        return self.components.T**2

    @property
    def row_contributions(self) -> Floats:
        return self.matrix.row_weights[:, None] * self.scores**2 / self.eigenvalues

    @cached_property
    def column_coordinates(self) -> Floats:
        coordinates, is_category = self.loadings, ~self.encoding.is_numeric
        factors = self.singular_values if self.encoding.uses_centroids else 1
        coordinates[is_category] *= factors / self.matrix.center[is_category, None]
        return coordinates

    def compute_row_cos2(self) -> Floats:
        return _compute_cos2(self.scores, self.matrix.compute_squared_distances())

    def compute_column_cos2(self) -> Floats:
        if not self.encoding.uses_centroids:
            return _compute_cos2(self.loadings, self.matrix.column_inertias)
        values, center, is_category = self.matrix.values, self.matrix.center, ~self.encoding.is_numeric
        # Row j of the Gram matrix is center[j] times the uncentered centroid of category j.
        squared_norms = (values.T @ values).power(2).sum(axis=1)[is_category] / center[is_category] ** 2
        squared_distances = np.ones(len(center))
        squared_distances[is_category] = squared_norms - center @ center
        return _compute_cos2(self.column_coordinates, squared_distances)

    def compute_associations(self) -> Floats:
        """Return features × axes: η² for a categorical feature, and r² for a numeric one."""
        sums = [np.bincount(self.encoding.feature_indices, column**2) for column in self.loadings.T]
        return np.array(sums, float).T * (1 if self.encoding.uses_centroids else len(self.encoding.features))

    def list_axis_names(self, count: int) -> list[str]:
        """Return the names of the axes, followed by default names up to `count`."""
        return [*self.axes, *build_axis_names("Dim", count)[len(self.axes) :]]


def _compute_cos2(coordinates: Floats, squared_distances: Floats) -> Floats:
    """A point at the center has no direction, so its cos² is NaN."""
    divisors = np.where(squared_distances > _ZERO_SQUARED_DISTANCE, squared_distances, np.nan)
    return np.minimum(coordinates**2 / divisors[:, None], 1)
