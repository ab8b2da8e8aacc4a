"""Shared code of t-SNE and Isomap, which embed samples from their nearest neighbors and have no components."""

from dataclasses import dataclass

import numpy as np

from xl_tsvd.config.methods import METHOD
from xl_tsvd.config.parameters import NORMALIZE, RANDOM_STATE
from xl_tsvd.data.scaling import Scaling, scale_features
from xl_tsvd.datatypes import Floats, Indices, Matrix
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, choose_plural
from xl_tsvd.linalg import svd
from xl_tsvd.linalg.neighbours import compute_trustworthiness
from xl_tsvd.linalg.norms import round_to_power_of_two
from xl_tsvd.methods.model import Findings, Problem
from xl_tsvd.report.table import NUMBER, StyledCell

TRUSTWORTHINESS = Message("Trustworthiness")

MIN_SAMPLE_COUNT = 4


@dataclass(frozen=True, eq=False)
class PointCloud:
    """The scaled samples in a canonical order, bit-identical for any row order and memory layout of the input.

    A reproducible embedding requires this: neighbor ties are common, and t-SNE amplifies rounding errors.
    """

    points: Floats
    order: Indices  # the sample index of each point
    scaling: Scaling  # from the original units to the points
    unit: float  # the length, in the units of `normalize`, of a distance of 1 between points

    def restore_sample_order(self, rows: Matrix) -> Matrix:
        return rows[np.argsort(self.order)]


def build_point_cloud(problem: Problem, max_sample_count: int) -> PointCloud:
    sample_count = len(problem.dataset.values)
    if not MIN_SAMPLE_COUNT <= sample_count <= max_sample_count:
        message = Message(
            "method={} requires from {} to {:,} samples, but the data has {:,}. tsvd and pca have no such limit."
        )
        code = "too_few_samples" if sample_count < MIN_SAMPLE_COUNT else "limit_exceeded"
        message = message.format(problem.settings[METHOD], MIN_SAMPLE_COUNT, max_sample_count, sample_count)
        raise InputError(message, code=code, parameter=METHOD.key)
    values = np.ascontiguousarray(problem.dataset.values) + 0.0  # adding 0 turns −0 into 0
    order = np.argsort(values.view(f"V{values[0].nbytes}")[:, 0], kind="stable")
    values = values[order]
    if (values[0] == values[-1]).all():
        raise InputError(Message("All samples are identical, so no embedding can be computed."), code="no_variance")
    centered = scale_features(values, problem.settings[NORMALIZE]).center_columns()
    unit = float(round_to_power_of_two(centered.norms.max()))
    scaling = Scaling(centered.scaling.center, centered.scaling.scale * unit)
    return PointCloud(scaling.transform(values), order, scaling, unit)


def compute_rotation(embedding: Floats, points: Floats) -> Floats:
    """Return the rotation to the principal axes. Each axis is signed by the feature that covaries most with it."""
    rotation = np.linalg.eigh(embedding.T @ embedding).eigenvectors[:, ::-1]
    return rotation * svd.choose_signs_by_largest(rotation.T @ (embedding.T @ points))


def describe_trustworthiness(problem: Problem, embedding: Floats) -> Findings:
    trustworthiness = compute_trustworthiness(problem.scaled.values, embedding, problem.settings[RANDOM_STATE])
    outcome = Message("The trustworthiness of the map was {:.3f}.")
    conclusion = Message("Trustworthiness: {:.3f} (1 means that neighbours on the map are neighbours in the data).")
    procedure = Message("The preservation of neighbourhoods was measured by trustworthiness (k = {}).")
    sampling_note = Message("Trustworthiness was estimated from a random subset of {:,} of the {:,} samples.")
    used_count, sample_count = trustworthiness.sample_count, len(embedding)
    return Findings(
        procedure.format(trustworthiness.neighbour_count),
        outcome.format(trustworthiness.value),
        [(TRUSTWORTHINESS, StyledCell(trustworthiness.value, NUMBER))],
        [conclusion.format(trustworthiness.value)],
        [sampling_note.format(used_count, sample_count)] if used_count < sample_count else [],
    )


def format_dimension_count(count: int) -> Message:
    return choose_plural("{:,} dimension", "{:,} dimensions", count).format(count)
