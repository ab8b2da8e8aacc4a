"""The Supplementary table: correlations of numbers with the scores, and centroids of categories."""

import numpy as np

from xl_tsvd.data.dataset import Variable
from xl_tsvd.datatypes import Floats
from xl_tsvd.i18n import Message
from xl_tsvd.methods.model import Model
from xl_tsvd.report.builders import CATEGORY, FEATURE
from xl_tsvd.report.table import INTEGER, Column, NumberBlock, Table, build_number_column

_CORRELATION = Message("Correlation", context="statistic")
_CENTROID = Message("Centroid", context="statistic")


def build_supplementary_table(model: Model) -> Table:
    """Each column uses the samples that have a value in it."""
    weights = np.ones(len(model.embedding)) if model.row_weights is None else model.row_weights
    rows: list[tuple[str, str | None, Message, int, Floats]] = []
    for variable in model.problem.dataset.supplementary:
        is_present = ~np.isnan(variable.values)
        arguments = variable.values[is_present], model.embedding[is_present], weights[is_present]
        if variable.levels is None:
            rows.append((variable.heading, None, _CORRELATION, is_present.sum(), compute_correlations(*arguments)))
        else:
            rows += _list_centroids(variable, *arguments)
    headings, levels, statistics, counts, coordinates = zip(*rows, strict=True) if rows else [()] * 5
    return Table(
        [
            Column(FEATURE, headings),
            Column(CATEGORY, levels),
            Column(Message("Statistic", context="supplementary"), statistics),
            build_number_column(Message("Samples (n)"), counts, INTEGER),
            NumberBlock(model.axes, np.reshape(coordinates, (-1, len(model.axes)))),
        ]
    )


def compute_correlations(values: Floats, scores: Floats, weights: Floats) -> Floats:
    """Return the weighted Pearson correlation of `values` with each column of `scores`; NaN if either is constant."""
    if len(values) < 2:
        return np.full(scores.shape[1], np.nan)
    columns = np.column_stack([values, scores])
    # Exact scaling prevents overflow, and subtracting the first row makes a constant column exactly 0.
    columns = np.ldexp(columns, -np.frexp(np.abs(columns).max(axis=0))[1])
    columns -= columns[0].copy()
    columns -= np.average(columns, axis=0, weights=weights)
    norms = np.sqrt(weights @ columns**2)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.clip((weights * columns[:, 0]) @ columns[:, 1:] / (norms[0] * norms[1:]), -1, 1)


def _list_centroids(
    variable: Variable, values: Floats, scores: Floats, weights: Floats
) -> list[tuple[str, str | None, Message, int, Floats]]:
    codes, levels = values.astype(np.intp), variable.levels or ()
    counts, masses = np.bincount(codes), np.bincount(codes, weights)
    sums = np.column_stack([np.bincount(codes, weights * column) for column in scores.T])
    return [
        (variable.heading, levels[code], _CENTROID, counts[code], sums[code] / masses[code])
        for code in np.flatnonzero(counts).tolist()
    ]
