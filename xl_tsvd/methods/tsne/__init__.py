"""t-SNE: an embedding that preserves nearest neighbors."""

from dataclasses import dataclass, replace

import numpy as np

from xl_tsvd.config.methods import PERPLEXITY
from xl_tsvd.config.parameters import N_COMPONENTS, RANDOM_STATE
from xl_tsvd.datatypes import Floats
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, ProgressCallback, join_messages
from xl_tsvd.linalg import exact, svd
from xl_tsvd.methods.interpretation import resolve_axis_names
from xl_tsvd.methods.manifold import (
    build_point_cloud,
    compute_rotation,
    describe_trustworthiness,
    format_dimension_count,
)
from xl_tsvd.methods.model import Findings, Model, Problem
from xl_tsvd.methods.tsne import descent
from xl_tsvd.methods.tsne.objective import compute_affinities
from xl_tsvd.report.builders import build_scatter_charts
from xl_tsvd.report.chart import Chart
from xl_tsvd.report.table import NUMBER, StyledCell

MAX_SAMPLE_COUNT = 100_000
MAX_PAIRWISE_SAMPLE_COUNT = 5000  # for 1 or 3 dimensions, where the repulsion is always computed pairwise

_DEFAULT_PERPLEXITY = 30
_MAX_NEIGHBOR_PAIR_COUNT = 20_000_000
_INITIAL_STD = 1e-4
_PROGRESS_INTERVAL = 25  # iterations

_PROCEDURE = Message(
    "They were mapped to {} by t-distributed stochastic neighbour embedding (t-SNE) with perplexity {:g}, starting "
    "from the principal components (random seed {}), in {} iterations, the first {} with an exaggeration of {}."
)
_CAUTION = Message("On a t-SNE map, the sizes of clusters and the gaps between them carry little meaning.")


def fit(problem: Problem, on_progress: ProgressCallback) -> Model:
    cloud = build_point_cloud(problem, MAX_SAMPLE_COUNT)
    dimension_count = _resolve_dimension_count(problem)
    perplexity, notes = _resolve_perplexity(problem.settings[PERPLEXITY], len(cloud.points))

    def report_progress(iteration: int) -> None:
        if iteration % _PROGRESS_INTERVAL == 0:
            on_progress(Message("t-SNE: {:.0%} done").format(iteration / descent.ITERATION_COUNT))

    on_progress(Message("t-SNE: finding neighbours"))
    initial_embedding = _initialize_embedding(cloud.points, dimension_count, problem.settings[RANDOM_STATE])
    coordinates, divergence = descent.optimize_embedding(
        compute_affinities(cloud.points, perplexity), initial_embedding, report_progress
    )
    embedding, axes = (
        cloud.restore_sample_order(coordinates @ compute_rotation(coordinates, cloud.points)),
        resolve_axis_names(problem, "TSNE", dimension_count),
    )
    return TsneModel(
        problem=problem, embedding=embedding, axes=axes, notes=notes, perplexity=perplexity, divergence=divergence
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class TsneModel(Model):
    perplexity: float
    divergence: float  # Kullback–Leibler, after the last iteration

    def build_findings(self) -> Findings:
        trustworthiness = describe_trustworthiness(self.problem, self.embedding)
        dimensions = format_dimension_count(len(self.axes))
        schedule = descent.ITERATION_COUNT, descent.EARLY_ITERATION_COUNT, descent.EARLY_EXAGGERATION
        outcome = Message("The final Kullback–Leibler divergence was {:.3f}.")
        return replace(
            trustworthiness,
            procedure=join_messages(
                [
                    _PROCEDURE.format(dimensions, self.perplexity, self.problem.settings[RANDOM_STATE], *schedule),
                    trustworthiness.procedure,
                ]
            ),
            outcome=join_messages([outcome.format(self.divergence), trustworthiness.outcome, _CAUTION]),
            metrics=[
                (Message("Perplexity"), float(self.perplexity)),
                (Message("Iterations"), float(descent.ITERATION_COUNT)),
                (Message("KL divergence"), StyledCell(self.divergence, NUMBER)),
                *trustworthiness.metrics,
            ],
            conclusions=[*trustworthiness.conclusions, _CAUTION],
        )

    def build_charts(self) -> list[Chart]:
        return build_scatter_charts(self.problem.dataset, self.embedding, self.axes)


def _resolve_dimension_count(problem: Problem) -> int:
    sample_count, feature_count = problem.dataset.values.shape
    dimension_count = problem.resolve_component_count(
        min(3, feature_count), Message("t-SNE is for visualization") if feature_count >= 3 else None
    )
    if dimension_count != 2 and sample_count > MAX_PAIRWISE_SAMPLE_COUNT:
        message = Message(
            "With n_components={}, tsne accepts up to {:,} samples, but the data has {:,}. "
            "With n_components=2 it accepts up to {:,}."
        )
        raise InputError(
            message.format(dimension_count, MAX_PAIRWISE_SAMPLE_COUNT, sample_count, MAX_SAMPLE_COUNT),
            code="limit_exceeded",
            parameter=N_COMPONENTS.key,
        )
    return dimension_count


def _resolve_perplexity(requested: float | None, sample_count: int) -> tuple[float, list[Message]]:
    if requested is None:
        perplexity = min(_DEFAULT_PERPLEXITY, max(2, (sample_count - 1) // 3))
        note = Message("perplexity was lowered from {} to {}, as there are only {} samples.")
        return perplexity, [
            note.format(_DEFAULT_PERPLEXITY, perplexity, sample_count)
        ] if perplexity < _DEFAULT_PERPLEXITY else []
    max_perplexity = (
        min(sample_count - 1, _MAX_NEIGHBOR_PAIR_COUNT // (3 * sample_count))
        if sample_count * (sample_count - 1) > _MAX_NEIGHBOR_PAIR_COUNT
        else sample_count - 1
    )
    if not 1 <= requested <= max_perplexity:
        message = Message(
            "With {:,} samples, perplexity must be from 1 to {:,}, but is {:g}. auto chooses a valid value."
        )
        raise InputError(
            message.format(sample_count, max_perplexity, requested), code="invalid_value", parameter=PERPLEXITY.key
        )
    note = Message("perplexity={:g} is more than a third of the {:,} samples, which blurs clusters.")
    return requested, [note.format(requested, sample_count)] if 3 * requested > sample_count else []


def _initialize_embedding(points: Floats, dimension_count: int, seed: int) -> Floats:
    """Return scaled-down principal component scores, with jitter so that no axis is constant."""
    components = exact.compute_right_vectors(points, dimension_count)
    scores = points @ components.T * svd.choose_signs_by_largest(components)
    jitter = np.random.default_rng(seed).standard_normal(scores.shape) / 100
    return (scores / scores[:, 0].std() + jitter) * _INITIAL_STD
