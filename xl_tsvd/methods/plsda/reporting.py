"""The tables, text and charts of plsda."""

from collections.abc import Sequence

import numpy as np

from xl_tsvd.config.parameters import RANDOM_STATE
from xl_tsvd.data.dataset import Dataset
from xl_tsvd.datatypes import Indices
from xl_tsvd.i18n import DisplayText, Message, format_list, join_messages
from xl_tsvd.methods import class_report
from xl_tsvd.methods.model import Findings, Problem
from xl_tsvd.methods.plsda.solution import Solution
from xl_tsvd.methods.plsda.validation import PERMUTATION_COUNT, Validation
from xl_tsvd.report.builders import COMPONENT, FEATURE
from xl_tsvd.report.chart import Bars, Chart, Curves, Series
from xl_tsvd.report.summary import MetricRows, format_component_count
from xl_tsvd.report.table import (
    INTEGER,
    NUMBER,
    P_VALUE,
    PERCENT,
    Column,
    NumberBlock,
    StyledCell,
    Table,
    build_number_column,
)

_MAX_CHART_FEATURE_COUNT, _MAX_NAMED_FEATURE_COUNT = 20, 5

_PROCEDURE = Message(
    "Partial least squares discriminant analysis (PLS-DA) with {} was used to separate the {:,} classes of {}. Q² and "
    "accuracy were estimated by {}-fold cross-validation, with the scaling fitted within each fold, and Q² was tested "
    "against {} permutations of the class labels (random seed {})."
)
_FIT = Message("The model had R²X = {:.3f}, R²Y = {:.3f} and Q² = {:.3f} (permutation p = {:.3f}).")
_BETTER_THAN_CHANCE = Message("The separation of the classes is better than chance.")
_NO_BETTER_THAN_CHANCE = Message(
    "The separation is no better than chance: that would require Q² > 0 and p ≤ 0.05. The score plot and the VIP "
    "values are not evidence of a difference between the classes."
)
_TOP_FEATURES = Message("Features with VIP > 1: {:,}. The highest VIP values were those of {}.")


def build_findings(problem: Problem, solution: Solution, validation: Validation) -> Findings:
    classes, confusion = solution.classes, solution.classes.count_confusion(validation.predicted_codes)
    r2x, r2y, q2 = float(solution.r2x.sum()), float(solution.r2y.sum()), float(validation.q2[-1])
    procedure = _PROCEDURE.format(
        format_component_count(len(solution.weights)),
        len(classes.names),
        classes.heading,
        validation.fold_count,
        PERMUTATION_COUNT,
        problem.settings[RANDOM_STATE],
    )
    conclusions = [
        _FIT.format(r2x, r2y, q2, validation.p_value),
        _BETTER_THAN_CHANCE if validation.is_better_than_chance else _NO_BETTER_THAN_CHANCE,
        class_report.describe_accuracy(classes, confusion),
    ]
    if validation.is_better_than_chance:
        names = [problem.dataset.features[index] for index in _rank_features(solution)[:_MAX_NAMED_FEATURE_COUNT]]
        conclusions.append(_TOP_FEATURES.format(int((solution.vip > 1 + 1e-10).sum()), format_list(names)))
    metrics: MetricRows = [
        (Message("Classes"), float(len(classes.names))),
        ("R²X", StyledCell(r2x, NUMBER)),
        ("R²Y", StyledCell(r2y, NUMBER)),
        ("Q²", StyledCell(q2, NUMBER)),
        (Message("Permutation p"), StyledCell(validation.p_value, P_VALUE)),
        (Message("Cross-validated accuracy"), StyledCell(float(confusion.trace() / confusion.sum()), PERCENT)),
    ]
    return Findings(procedure, join_messages(conclusions), metrics, conclusions)


def build_vip_table(dataset: Dataset, axes: Sequence[str], solution: Solution) -> Table:
    classes, order = solution.classes, _rank_features(solution)
    means = (np.eye(len(classes.names))[classes.codes] / classes.counts).T @ dataset.values[classes.labeled_rows]
    return Table(
        [
            Column(FEATURE, [dataset.features[index] for index in order]),
            build_number_column("VIP", solution.vip[order]),
            NumberBlock([Message("{} weight", context="PLS").format(axis) for axis in axes], solution.weights.T[order]),
            NumberBlock([Message("Mean {}").format(name) for name in classes.names], means.T[order]),
        ]
    )


def build_variance_table(axes: Sequence[str], solution: Solution, validation: Validation) -> Table:
    heading = Message("Cumulative {}", context="PLS")
    headings: list[DisplayText] = ["R²X", heading.format("R²X"), "R²Y", heading.format("R²Y"), heading.format("Q²")]
    columns = [solution.r2x, solution.r2x.cumsum(), solution.r2y, solution.r2y.cumsum(), validation.q2]
    return Table([Column(COMPONENT, axes), NumberBlock(headings, np.column_stack(columns))])


def build_confusion_table(solution: Solution, validation: Validation) -> Table:
    confusion = solution.classes.count_confusion(validation.predicted_codes)
    return class_report.build_confusion_table(solution.classes, confusion, Message("True class (cross-validation)"))


def build_permutation_table(validation: Validation) -> Table:
    numbers = build_number_column(Message("Permutation"), np.arange(1.0, PERMUTATION_COUNT + 1), INTEGER)
    return Table([numbers, build_number_column("Q²", validation.permuted_q2)])


def build_vip_chart(features: Sequence[str], solution: Solution) -> Chart:
    order = _rank_features(solution)[:_MAX_CHART_FEATURE_COUNT]
    caption = Message("The features with the highest variable importance in projection (VIP).")
    return Chart("vip", caption, Bars([features[index] for index in order], solution.vip[order], "VIP"))


def build_permutation_chart(validation: Validation) -> Chart:
    percentiles = np.arange(0, 101, 10)
    series = [
        Series(Message("Permuted classes"), np.percentile(validation.permuted_q2, percentiles)),
        Series(Message("True classes"), np.full(len(percentiles), validation.q2[-1]), is_reference=True),
    ]
    caption = Message("Q² of the true classes, and its distribution over {} permutations of the class labels.")
    plot = Curves([str(percentile) for percentile in percentiles], series, Message("Percentile"), "Q²")
    return Chart("permutation_test", caption.format(PERMUTATION_COUNT), plot)


def _rank_features(solution: Solution) -> Indices:
    """Return the feature indices by descending VIP. Ties keep the column order."""
    return np.argsort(-solution.vip.round(10), kind="stable")
