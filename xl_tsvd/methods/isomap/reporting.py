"""Isomap's findings, notes, table and chart. `landmark_count` is None if the solution is exact."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xl_tsvd.config.parameters import RANDOM_STATE
from xl_tsvd.datatypes import Floats
from xl_tsvd.i18n import Message, choose_plural, format_list, join_messages
from xl_tsvd.methods.manifold import describe_trustworthiness, format_dimension_count
from xl_tsvd.methods.model import Findings, Problem
from xl_tsvd.report.chart import Chart, Curves, Series
from xl_tsvd.report.summary import format_percent
from xl_tsvd.report.table import INTEGER, PERCENT, StyledCell, Table, build_number_column

_DIMENSIONS = Message("Dimensions")
_RESIDUAL = Message("Residual variance")

_PROCEDURE = Message(
    "They were mapped to {} by isometric mapping (Isomap): each sample was joined to its {}, and the lengths of the "
    "shortest paths{} were embedded by classical multidimensional scaling."
)
_TO_LANDMARKS = Message(" to {} landmarks (drawn with random seed {})")
_MERGED = Message("Identical samples were counted once, which left {:,}.")
_OUTCOME = Message("The residual variance (1 − r² between path lengths and distances on the map) was {}.")
_DUPLICATES = Message("Identical samples count as one and have the same coordinates: {:,} of the {:,} are distinct.")
_APPROXIMATE = Message(
    "With {:,} samples the embedding is approximate: shortest paths were computed to {} random landmarks."
)
_ZERO_AXES = Message("The samples need fewer dimensions, so these are all 0: {}.")


def build_findings(
    problem: Problem,
    embedding: Floats,
    point_count: int,
    n_neighbors: int,
    landmark_count: int | None,
    residuals: Floats,
) -> Findings:
    trustworthiness, dimension_count = describe_trustworthiness(problem, embedding), embedding.shape[1]
    residual = float(residuals[dimension_count - 1])
    procedure = _PROCEDURE.format(
        format_dimension_count(dimension_count),
        choose_plural("{:,} nearest neighbour", "{:,} nearest neighbours", n_neighbors).format(n_neighbors),
        _TO_LANDMARKS.format(landmark_count, problem.settings[RANDOM_STATE]) if landmark_count else "",
    )
    merged = [_MERGED.format(point_count)] if point_count < len(embedding) else []
    conclusion = Message("Residual variance: {} (0 means that the map keeps every distance along the surface).")
    return replace(
        trustworthiness,
        procedure=join_messages([procedure, *merged, trustworthiness.procedure]),
        outcome=join_messages([_OUTCOME.format(format_percent(residual)), trustworthiness.outcome]),
        metrics=[
            (Message("Neighbours"), float(n_neighbors)),
            (Message("Landmarks"), float(landmark_count) if landmark_count else Message("None (exact)")),
            (_RESIDUAL, StyledCell(residual, PERCENT)),
            *trustworthiness.metrics,
        ],
        conclusions=[conclusion.format(format_percent(residual)), *trustworthiness.conclusions],
    )


def build_notes(embedding: Floats, axes: Sequence[str], point_count: int, landmark_count: int | None) -> list[Message]:
    sample_count = len(embedding)
    zero_axes = [axis for axis, values in zip(axes, embedding.T, strict=True) if not values.any()]
    return [
        *([_DUPLICATES.format(point_count, sample_count)] if point_count < sample_count else []),
        *([_APPROXIMATE.format(sample_count, landmark_count)] if landmark_count else []),
        *([_ZERO_AXES.format(format_list(zero_axes))] if zero_axes else []),
    ]


def build_residual_table(residuals: Floats) -> Table:
    counts = np.arange(1.0, len(residuals) + 1)
    return Table(
        [build_number_column(_DIMENSIONS, counts, INTEGER), build_number_column(_RESIDUAL, residuals, PERCENT)]
    )


def build_residual_chart(residuals: Floats) -> Chart:
    labels = [str(count) for count in range(1, len(residuals) + 1)]
    caption = Message("Residual variance by number of dimensions. It stops falling at the surface's own dimension.")
    plot = Curves(labels, [Series(_RESIDUAL, residuals)], _DIMENSIONS, _RESIDUAL, is_percent=True)
    return Chart("residual_variance", caption, plot)
