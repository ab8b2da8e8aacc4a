"""Principal coordinates analysis: classical MDS of the distances between samples, as R's cmdscale."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from xl_tsvd.config.methods import DISTANCE, METHOD
from xl_tsvd.config.parameters import NORMALIZE, RANDOM_STATE
from xl_tsvd.datatypes import Floats, Matrix
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, ProgressCallback
from xl_tsvd.linalg.classical_mds import MdsProjection, compute_eigenvalues, fit_mds
from xl_tsvd.linalg.permutations import compute_canonical_order
from xl_tsvd.methods.classes import encode_classes
from xl_tsvd.methods.interpretation import build_sign_rule, list_sign_notes, resolve_axis_names
from xl_tsvd.methods.model import Findings, Model, Problem, TableBuilders
from xl_tsvd.methods.pcoa import reporting
from xl_tsvd.methods.pcoa.distances import compute_squared_distances, validate_abundances
from xl_tsvd.methods.pcoa.permanova import Permanova, compute_permanova
from xl_tsvd.report.builders import build_scatter_charts, build_variance_chart
from xl_tsvd.report.chart import Chart

MAX_SAMPLE_COUNT = 5000
MAX_DIFFERENCE_COUNT = 25_000_000_000  # sample pairs × features

_BATCH_CELL_COUNT = 2**20

_LIMIT_EXCEEDED = Message(
    "method=pcoa computes the distance of every pair of samples, so it supports at most {:,} samples of {:,} "
    "features, but the data has {:,}. tsvd and pca have no such limit."
)
_ZERO_DISTANCES = Message("With distance={}, all distances between the samples are 0.")
_DISTANCE_OUT_OF_RANGE = Message("The squared distances exceed the floating-point range of pcoa. Set normalize=minmax.")
_AXIS_LIMIT_REASON = Message("the other eigenvalues are not positive")


def fit(problem: Problem, on_progress: ProgressCallback) -> Model:
    points, distance = problem.scaled.values, problem.settings[DISTANCE]
    _validate_size(*points.shape)
    validate_abundances(problem, problem.dataset.values, points, problem.dataset.labels)
    with np.errstate(over="ignore", invalid="ignore"):
        squared_distances = compute_squared_distances(points, distance)
    _validate_magnitude(float(squared_distances.max()), distance)
    eigenvalues = compute_eigenvalues(squared_distances)
    positive = eigenvalues[eigenvalues > 0]
    k = problem.resolve_component_count(len(positive), _AXIS_LIMIT_REASON)
    mds = fit_mds(squared_distances, np.arange(len(points)), k)
    coordinates = mds.transform(squared_distances)
    covariances = coordinates.T @ (points - points.mean(axis=0))
    signs, axes = build_sign_rule(problem)(covariances), resolve_axis_names(problem, "PCoA", k)
    return PcoaModel(
        problem=problem,
        embedding=coordinates * signs + 0.0,  # adding 0 turns −0 into 0
        axes=axes,
        notes=[*reporting.list_eigenvalue_notes(eigenvalues), *list_sign_notes(problem, covariances, axes)],
        explained_variance_ratio=positive[:k] / positive.sum(),
        eigenvalues=eigenvalues,
        squared_distances=squared_distances,
        mds=mds.rotate(np.diag(signs)),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class PcoaModel(Model):
    explained_variance_ratio: Floats  # relative to the sum of the positive eigenvalues
    eigenvalues: Floats  # all of them, in descending order
    squared_distances: Floats
    mds: MdsProjection

    @cached_property
    def permanova(self) -> Permanova | None:
        """The test on the samples that have a group; None if it is undefined."""
        dataset = self.problem.dataset
        if not dataset.groups:
            return None
        classes = encode_classes(dataset.groups)
        if not 2 <= len(classes.names) < len(classes.codes):
            return None
        order = compute_canonical_order(dataset.values[classes.labeled_rows], classes.codes)
        rows = np.arange(len(dataset.values))[classes.labeled_rows][order]
        distances = self.squared_distances.take(rows, axis=0).take(rows, axis=1)
        seed = self.problem.settings[RANDOM_STATE]
        return compute_permanova(distances, classes.codes[order], seed) if distances.any() else None

    def build_findings(self) -> Findings:
        return reporting.build_findings(self.problem, self.axes, self.eigenvalues, self.permanova)

    def build_charts(self) -> list[Chart]:
        return [
            *build_scatter_charts(self.problem.dataset, self.embedding, self.axes, self.explained_variance_ratio),
            build_variance_chart(self.axes, self.explained_variance_ratio),
        ]

    def get_table_builders(self) -> TableBuilders:
        builders: TableBuilders = {}
        if (groups := self.problem.dataset.groups) and self.permanova:
            builders["Permanova"] = partial(reporting.build_permanova_table, self.permanova, groups.heading)
        return builders | {"ExplainedVariance": partial(reporting.build_variance_table, self.axes, self.eigenvalues)}

    def project_rows(self, values: Matrix) -> Floats:
        points, distance = self.problem.scaled.values, self.problem.settings[DISTANCE]
        new_points = self.problem.scaled.scaling.transform(values)
        validate_abundances(self.problem, values, new_points, None)
        batches = np.array_split(new_points, len(new_points) * len(points) // _BATCH_CELL_COUNT + 1)
        return np.vstack([self.mds.transform(compute_squared_distances(batch, distance, points)) for batch in batches])


def _validate_size(sample_count: int, feature_count: int) -> None:
    max_sample_count = min(MAX_SAMPLE_COUNT, int((2 * MAX_DIFFERENCE_COUNT / feature_count) ** 0.5))
    if sample_count > max_sample_count:
        message = _LIMIT_EXCEEDED.format(max_sample_count, feature_count, sample_count)
        raise InputError(message, code="limit_exceeded", parameter=METHOD.key)


def _validate_magnitude(max_squared_distance: float, distance: str) -> None:
    if max_squared_distance == 0:
        raise InputError(_ZERO_DISTANCES.format(distance), code="no_variance", parameter=DISTANCE.key)
    if not 1e-120 < max_squared_distance < 1e120:  # the eigensolver squares these again
        raise InputError(_DISTANCE_OUT_OF_RANGE, code="limit_exceeded", parameter=NORMALIZE.key)
