"""Partial least squares discriminant analysis."""

from dataclasses import dataclass
from functools import cached_property, partial

from xl_tsvd.config.methods import METHOD
from xl_tsvd.config.parameters import NORMALIZE, RANDOM_STATE
from xl_tsvd.datatypes import Floats, Matrix
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, ProgressCallback, format_list
from xl_tsvd.methods import class_report
from xl_tsvd.methods.classes import Classes, require_classes
from xl_tsvd.methods.interpretation import list_sign_notes, resolve_axis_names
from xl_tsvd.methods.model import Findings, Model, Problem, TableBuilders
from xl_tsvd.methods.plsda import reporting
from xl_tsvd.methods.plsda.solution import Solution, solve_plsda
from xl_tsvd.methods.plsda.validation import Validation, validate_plsda
from xl_tsvd.report.builders import build_components_table
from xl_tsvd.report.chart import Chart
from xl_tsvd.report.table import Block, Table

MAX_CLASS_COUNT, MAX_SAMPLE_COUNT = 50, 100_000
MAX_PRODUCT_SIZE = 200_000_000  # samples × features × classes

_SINGLETON_CLASSES = Message(
    "plsda requires at least 2 samples in each class for cross-validation, but there is only one sample of {}. Clear "
    "its cell in the group_col column '{}', or merge the class with another."
)
_LIMIT_EXCEEDED = Message(
    "With {:,} features and {:,} classes, plsda supports at most {:,} labeled samples, but the data has {:,}."
)


def fit(problem: Problem, on_progress: ProgressCallback) -> Model:
    classes = require_classes(problem.dataset, "plsda", MAX_CLASS_COUNT)
    _validate_classes(classes, len(problem.dataset.features))
    solution = solve_plsda(problem, classes)
    axes = resolve_axis_names(problem, "PLS", len(solution.weights))
    return PlsdaModel(
        problem=problem,
        embedding=solution.scores,
        axes=axes,
        notes=[*classes.notes, *list_sign_notes(problem, solution.weights, axes)],
        components=solution.linear.weights,
        explained_variance_ratio=solution.r2x,
        linear=solution.linear,
        solution=solution,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class PlsdaModel(Model):
    components: Floats
    solution: Solution

    @cached_property
    def validation(self) -> Validation:
        classes, settings = self.solution.classes, self.problem.settings
        values = self.problem.dataset.values[classes.labeled_rows]
        return validate_plsda(values, classes.codes, settings[NORMALIZE], len(self.axes), settings[RANDOM_STATE])

    def build_findings(self) -> Findings:
        return reporting.build_findings(self.problem, self.solution, self.validation)

    def build_charts(self) -> list[Chart]:
        dataset, solution = self.problem.dataset, self.solution
        return [
            *class_report.build_score_charts(dataset, solution.classes, self.embedding, self.axes, solution.r2x),
            reporting.build_vip_chart(dataset.features, solution),
            reporting.build_permutation_chart(self.validation),
        ]

    def get_table_builders(self) -> TableBuilders:
        dataset = self.problem.dataset
        return {
            "VIP": partial(reporting.build_vip_table, dataset, self.axes, self.solution),
            "ExplainedVariance": lambda: reporting.build_variance_table(self.axes, self.solution, self.validation),
            "Confusion": lambda: reporting.build_confusion_table(self.solution, self.validation),
            "Predictions": self._build_predictions_table,
        }

    def get_extra_table_builders(self) -> TableBuilders:
        return {
            "Components": partial(build_components_table, self.problem.dataset, self.axes, self.components),
            "Permutations": lambda: reporting.build_permutation_table(self.validation),
        }

    def predict_columns(self, values: Matrix) -> list[Block]:
        codes = self.solution.predict_codes(self.project_rows(values))
        return [class_report.build_predicted_column(self.solution.classes, codes)]

    def _build_predictions_table(self) -> Table:
        classes = self.solution.classes
        column = class_report.build_predicted_column(classes, self.solution.predict_codes(self.embedding))
        return class_report.build_predictions_table(self.problem, classes, [column], self.validation.predicted_codes)


def _validate_classes(classes: Classes, feature_count: int) -> None:
    if singleton_names := classes.list_singleton_names():
        message = _SINGLETON_CLASSES.format(format_list(singleton_names), classes.heading)
        raise InputError(message, code="too_few_samples", parameter="group_col")
    max_sample_count = min(MAX_SAMPLE_COUNT, MAX_PRODUCT_SIZE // (feature_count * len(classes.names)))
    if len(classes.codes) > max_sample_count:
        message = _LIMIT_EXCEEDED.format(feature_count, len(classes.names), max_sample_count, len(classes.codes))
        raise InputError(message, code="limit_exceeded", parameter=METHOD.key)
