"""The encoding of mca and famd: a sparse matrix of category indicators and standardized numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from xl_tsvd.config.methods import METHOD
from xl_tsvd.data.dataset import CategoricalDataset
from xl_tsvd.data.scaling import Scaling, scale_features
from xl_tsvd.datatypes import Floats, Indices, Matrix
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.methods.correspondence import fit_encoded_rows
from xl_tsvd.methods.correspondence.solution import Encoding
from xl_tsvd.methods.model import Model, Problem

_NO_LEVELS: Sequence[str | None] = (None,)  # a numeric feature has one column


@dataclass(frozen=True, eq=False, kw_only=True)
class IndicatorEncoding(Encoding):
    offsets: Indices  # the first column of each feature
    scaling: Scaling  # of the numeric features

    def encode_rows(self, values: Floats) -> Matrix:
        """Each row has one entry per feature."""
        is_numeric = self.is_numeric[self.offsets]
        indices = np.add(np.where(is_numeric, 0, values), self.offsets, dtype=np.int32, casting="unsafe", order="C")
        data = np.ones(values.shape)
        data[:, is_numeric] = self.scaling.transform(values[:, is_numeric])
        pointers = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
        return csr_array((data.ravel(), indices.ravel(), pointers), shape=(len(values), len(self.levels)))


def fit_indicators(problem: Problem, category_weight: float, uses_centroids: bool) -> Model:
    """A category with the relative frequency f has the weight `category_weight` / f; a number has the weight 1."""
    dataset = problem.dataset
    if not isinstance(dataset, CategoricalDataset):
        message = Message("method={} requires a table of categories: cells, with layout=table.")
        raise InputError(message.format(problem.settings[METHOD]), code="unsupported_operation", parameter=METHOD.key)
    values, sample_count = dataset.values, len(dataset.values)
    is_numeric = np.array([levels is None for levels in dataset.levels])
    sizes = np.array([len(levels) if levels else 1 for levels in dataset.levels])
    counts = np.concatenate(
        [
            [np.nan] if numeric else np.bincount(column.astype(np.intp))
            for column, numeric in zip(values.T, is_numeric, strict=True)
        ]
    ).astype(float)
    numbers = values[:, is_numeric]
    encoding = IndicatorEncoding(
        features=dataset.features,
        feature_indices=np.repeat(np.arange(len(sizes)), sizes),
        levels=[level for levels in dataset.levels for level in levels or _NO_LEVELS],
        counts=counts,
        column_scales=np.nan_to_num(np.sqrt(category_weight * sample_count / counts), nan=1),
        dimension_count=int(sizes.sum() - np.count_nonzero(~is_numeric)),
        uses_centroids=uses_centroids,
        offsets=sizes.cumsum() - sizes,
        scaling=scale_features(numbers, "zscore").scaling if numbers.size else Scaling(np.empty(0), np.empty(0)),
    )
    return fit_encoded_rows(problem, encoding, encoding.encode_rows(values), np.full(sample_count, 1 / sample_count))
