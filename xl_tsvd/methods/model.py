"""The input and output types of a method. Each method's module defines `fit(problem, on_progress) -> Model`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.methods import METHOD
from xl_tsvd.config.parameters import N_COMPONENTS
from xl_tsvd.config.value_types import Share
from xl_tsvd.data.dataset import Dataset
from xl_tsvd.data.scaling import ScaledMatrix, Scaling
from xl_tsvd.datatypes import Floats, Matrix
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import DisplayText, Message
from xl_tsvd.linalg.norms import compute_norm, round_to_power_of_two
from xl_tsvd.report.chart import Chart
from xl_tsvd.report.sections import Section
from xl_tsvd.report.table import Block, Entry, Table


@dataclass(frozen=True, eq=False)
class LinearMap:
    """The matrices that project rows to scores and reconstruct rows from scores."""

    scaled: ScaledMatrix  # the scaled training data
    weights: Floats  # k × features: scores = z · weightsᵀ
    patterns: Floats  # k × features: z ≈ scores · patterns

    @property
    def scaling(self) -> Scaling:
        return self.scaled.scaling

    def transform(self, values: Matrix) -> Floats:
        return self.scaling.transform(values) @ self.weights.T

    def inverse_transform(self, scores: Floats) -> Floats:
        return self.scaling.inverse_transform(scores @ self.patterns)

    def compute_errors(self, scores: Floats) -> Floats:
        """Return ‖X − X̂‖² / ‖X − centre‖² in the original units, for the first 1, 2, … training score columns."""
        # The norm is expanded into k × k and k × p products, so that X̂ is never allocated.
        score_scales = round_to_power_of_two(np.abs(scores).max(axis=0))
        scores = scores / score_scales
        feature_weights = self.scaling.scale / compute_norm(self.scaled.norms * self.scaling.scale)
        patterns = self.patterns * score_scales[:, None] * feature_weights
        cross_terms = (scores.T @ self.scaled.values * feature_weights * patterns).sum(axis=1).cumsum()
        squared_norms = ((scores.T @ scores) * (patterns @ patterns.T)).cumsum(axis=0).cumsum(axis=1).diagonal()
        errors = 1 - 2 * cross_terms + squared_norms
        return np.where(errors > 1e-13, errors, 0)


TableBuilders = dict[str, Callable[[], Table]]  # by sheet name


@dataclass(frozen=True, eq=False)
class Problem:
    dataset: Dataset
    scaled: ScaledMatrix  # the features, scaled according to `normalize`
    settings: Settings  # with `normalize` and `ranking` resolved

    def resolve_component_count(self, max_count: int, reason: Message | None = None) -> int:
        """Validate `n_components` as an integer. `reason` explains `max_count`; it defaults to the data's shape."""
        requested = self.settings[N_COMPONENTS]
        if requested is None:
            return min(2, max_count)
        if not isinstance(requested, int):
            message = Message("n_components={} is not supported by method={}. Set it to a whole number.")
            raise InputError(
                message.format(requested, self.settings[METHOD]), code="invalid_value", parameter="n_components"
            )
        if requested > max_count:
            shape_reason = Message("the data has {:,} samples and {:,} features")
            message = Message("n_components must be from 1 to {0}, because {1}. Received n_components={2}.")
            raise InputError(
                message.format(max_count, reason or shape_reason.format(*self.dataset.values.shape), requested),
                code="too_many_components",
                parameter="n_components",
            )
        return requested


@dataclass(frozen=True, eq=False)
class Findings:
    """Method-specific report content. The analysis adds the common part: source, shape, scaling and seed."""

    procedure: Message  # for the methods paragraph
    outcome: Message  # the results paragraph
    metrics: Sequence[tuple[DisplayText, Entry]] = ()
    conclusions: Sequence[Message] = ()  # for the completion message; Metrics has the same values as numbers
    notes: Sequence[Message] = ()  # notes that are too expensive to compute in `fit`


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ABC):
    """A fitted model. Each method has one direct subclass, which adds its own arrays.

    Fields hold only data, so a model can be pickled. Tables, charts and text are built on request.
    """

    problem: Problem
    embedding: Floats
    axes: Sequence[str]  # the column names of `embedding`
    notes: Sequence[Message] = ()  # assumptions, lowered defaults and approximations
    components: Floats | None = None
    singular_values: Floats | None = None
    explained_variance_ratio: Floats | None = None
    linear: LinearMap | None = None  # enables `project_rows` and the Score and Reconstruction tables
    row_weights: Floats | None = None  # None if all samples have equal weight

    @abstractmethod
    def build_findings(self) -> Findings: ...

    @abstractmethod
    def build_charts(self) -> Sequence[Chart]: ...

    def build_sections(self) -> Sequence[Section]:
        """Return the results sections of the Word report. By default, one section has all tables and charts."""
        return ()

    def get_table_builders(self) -> TableBuilders:
        """Return builders for the tables that every run writes, in sheet order."""
        return {}

    def get_extra_table_builders(self) -> TableBuilders:
        """Return builders for the tables that must be requested by name."""
        return {}

    def project_rows(self, values: Matrix) -> Floats:
        """Return the scores of new rows, given in the original units."""
        if self.linear is None:
            self.raise_unsupported(Message("cannot project new rows"))
        return self.linear.transform(values)

    def predict_columns(self, values: Matrix) -> Sequence[Block]:
        """Return the columns that NewRows has after the scores, such as the predicted class."""
        return ()

    def count_dimensions(self, share: Share) -> int:
        """Return the minimum number of components that explain `share` of the variance."""
        self.raise_unsupported(Message("has no explained variance ratios"))

    def raise_unsupported(self, reason: Message) -> NoReturn:
        """Raise an InputError whose message is the method's name followed by `reason`."""
        raise InputError(
            Message("{} {}.").format(self.problem.settings[METHOD], reason),
            code="unsupported_operation",
            parameter="method",
        )


def build_axis_names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]
