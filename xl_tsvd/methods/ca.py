"""Correspondence analysis of a table of counts, as FactoMineR's CA."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xl_tsvd.config.methods import METHOD
from xl_tsvd.config.parameters import EXCLUDE
from xl_tsvd.data.dataset import Dataset
from xl_tsvd.datatypes import Floats, Matrix, is_sparse
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, ProgressCallback, format_list
from xl_tsvd.methods.correspondence import fit_encoded_rows
from xl_tsvd.methods.correspondence.solution import Encoding
from xl_tsvd.methods.model import Model, Problem

_NEGATIVE_COUNT = Message(
    "method=ca requires counts, which cannot be negative, but '{}' is {:.6g} for {}. For measurements, use pca."
)
_EMPTY_ROW = Message("All counts of {} are 0, so it has no profile for method=ca. Remove that row.")
_EMPTY_COLUMNS = Message("Columns whose counts are all 0 have no profile for method=ca: {}. List them in exclude.")
_TOO_SMALL = Message("method=ca requires at least 2 rows and 2 columns, but the data has {:,} and {:,}.")


def fit(problem: Problem, on_progress: ProgressCallback) -> Model:
    dataset, counts = problem.dataset, problem.scaled.values
    row_count, column_count = counts.shape
    if min(counts.shape) < 2:
        code = "too_few_samples" if row_count < 2 else "too_few_features"
        raise InputError(_TOO_SMALL.format(row_count, column_count), code=code)
    column_totals = counts.sum(axis=0)
    row_totals = _sum_rows(counts, dataset.features, dataset)
    if empty := [dataset.features[index] for index in np.flatnonzero(column_totals == 0).tolist()]:
        raise InputError(_EMPTY_COLUMNS.format(format_list(empty)), code="constant_feature", parameter=EXCLUDE.key)
    encoding = ProfileEncoding(
        features=dataset.features,
        feature_indices=np.arange(column_count),
        levels=[None] * column_count,
        counts=column_totals,
        column_scales=np.sqrt(column_totals.sum() / column_totals),
        dimension_count=column_count - 1,
    )
    return fit_encoded_rows(problem, encoding, _divide_rows(counts, row_totals), row_totals / row_totals.sum())


@dataclass(frozen=True, eq=False, kw_only=True)
class ProfileEncoding(Encoding):
    """Divides each row by its total."""

    def encode_rows(self, values: Matrix) -> Matrix:
        return _divide_rows(values, _sum_rows(values, self.features))


def _sum_rows(counts: Matrix, features: Sequence[str], dataset: Dataset | None = None) -> Floats:
    """Return the row totals. Raises InputError for a negative count or a total of 0, located in `dataset`."""
    totals, is_negative = counts.sum(axis=1), counts.min() < 0
    if not is_negative and totals.all():
        return totals
    row, column = divmod(int(counts.argmin()), len(features)) if is_negative else (int(totals.argmin()), 0)
    name = f"'{dataset.labels.values[row]}'" if dataset and dataset.labels else Message("sample {:,}").format(row + 1)
    cell = None
    if dataset and (locations := dataset.locations) and locations.features:
        cell = locations.grid.format_address(locations.rows[row], locations.features[column])
    if is_negative:
        message = _NEGATIVE_COUNT.format(features[column], counts[row, column], name)
        raise InputError(message, code="negative_value", parameter=METHOD.key, cell=cell)
    raise InputError(_EMPTY_ROW.format(name), code="empty_row", cell=cell)


def _divide_rows(counts: Matrix, totals: Floats) -> Matrix:
    return counts.multiply(1 / totals[:, None]).tocsr() if is_sparse(counts) else counts / totals[:, None]
