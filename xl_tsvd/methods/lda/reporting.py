"""The tables, text and charts of lda."""

from dataclasses import replace

import numpy as np

from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.i18n import Message, format_list, join_messages
from xl_tsvd.methods import class_report
from xl_tsvd.methods.lda.classification import Diagnostics, predict_classes
from xl_tsvd.methods.model import Findings
from xl_tsvd.methods.spectrum_report import build_ratio_block
from xl_tsvd.report.builders import (
    COMPONENT,
    FEATURE,
    build_variance_chart,
)
from xl_tsvd.report.chart import Chart
from xl_tsvd.report.summary import MetricRows, format_percent
from xl_tsvd.report.table import (
    INTEGER,
    NUMBER,
    P_VALUE,
    PERCENT,
    Block,
    Column,
    NumberBlock,
    StyledCell,
    Table,
    build_number_column,
    choose_feature_style,
)

_WILKS_LAMBDA = Message("Wilks' lambda")
_SAMPLES = Message("Samples")
_PROCEDURE = Message(
    "Linear discriminant analysis (LDA) was used to separate the {:,} classes of {}, with a common covariance matrix "
    "and prior probabilities in proportion to the class sizes. The axes were scaled to unit variance within the "
    "classes. Samples were classified on all the discriminant axes, and accuracy was estimated by leave-one-out "
    "cross-validation."
)
_UNLABELED = Message("Samples with no class ({:,}) were left out of the fit.")
_SEPARATION = Message("Wilks' lambda was {:.3g} (χ²({}) = {:.3f}, {}). Of the variance between the classes, {}.")
_NOT_VALIDATED_NOTE = Message(
    "Samples that could not be cross-validated and are excluded from Confusion: {:,}. Omitting any of them "
    "makes a feature, or a linear combination of features, constant within the classes."
)


def build_confusion_table(diagnostics: Diagnostics) -> Table:
    heading = Message("True class (leave-one-out)")
    return class_report.build_confusion_table(diagnostics.classes, diagnostics.confusion, heading)


def build_predictions_table(diagnostics: Diagnostics) -> Table:
    blocks = _build_prediction_blocks(diagnostics, *diagnostics.predictions)
    return class_report.build_predictions_table(
        diagnostics.problem, diagnostics.classes, blocks, diagnostics.cross_validated_codes
    )


def predict_class_columns(diagnostics: Diagnostics, values: Floats) -> list[Block]:
    """Return the predicted class and probability columns for the scaled rows `values`."""
    return _build_prediction_blocks(
        diagnostics, *predict_classes(values, diagnostics.discriminants, diagnostics.classes)
    )


def build_variance_table(diagnostics: Diagnostics) -> Table:
    k, wilks = len(diagnostics.axes), diagnostics.wilks
    ratios, eigenvalues = diagnostics.discriminants.ratios[:k], diagnostics.eigenvalues[:k]
    return Table(
        [
            Column(COMPONENT, diagnostics.axes),
            build_ratio_block(ratios),
            build_number_column(Message("Singular value"), diagnostics.discriminants.singular_values[:k]),
            build_number_column(Message("Eigenvalue"), eigenvalues),
            build_number_column(Message("Canonical correlation"), np.sqrt(eigenvalues / (1 + eigenvalues))),
            build_number_column(_WILKS_LAMBDA, wilks.lambdas[:k]),
            build_number_column("χ²", wilks.chi_squares[:k]),
            build_number_column(Message("df"), wilks.degrees_of_freedom[:k].tolist(), INTEGER),
            build_number_column(Message("p"), wilks.p_values[:k], P_VALUE),
        ]
    )


def build_coefficients_table(diagnostics: Diagnostics) -> Table:
    """The raw coefficients and the constant apply to the original units, regardless of `normalize`."""
    discriminants, k = diagnostics.discriminants, len(diagnostics.axes)
    scaling, blank = discriminants.scaled.scaling, np.full(k, np.nan)
    raw = discriminants.weights[:k] / scaling.scale
    standardized = discriminants.weights[:k] * discriminants.within_deviations
    block_specs = [
        (Message("{} coefficient"), raw, -raw @ scaling.center, choose_feature_style(raw.T)),
        (Message("{} standardised"), standardized, blank, NUMBER),
        (Message("{} correlation", context="structure coefficient"), discriminants.structure[:k], blank, NUMBER),
    ]
    blocks = (
        NumberBlock([heading.format(axis) for axis in diagnostics.axes], np.vstack([values.T, constant_row]), style)
        for heading, values, constant_row, style in block_specs
    )
    return Table([Column(FEATURE, [*diagnostics.problem.dataset.features, Message("(Constant)")]), *blocks])


def build_centroids_table(diagnostics: Diagnostics) -> Table:
    classes, discriminants, dataset = diagnostics.classes, diagnostics.discriminants, diagnostics.problem.dataset
    means = [Message("Mean {}").format(feature) for feature in dataset.features]
    return Table(
        [
            Column(classes.heading, classes.names),
            build_number_column(_SAMPLES, classes.counts.tolist(), INTEGER),
            build_number_column(Message("Prior"), classes.priors, PERCENT),
            NumberBlock(diagnostics.axes, discriminants.centroids[:, : len(diagnostics.axes)]),
            NumberBlock(means, discriminants.scaled.scaling.inverse_transform(discriminants.means)),
        ]
    )


def build_findings(diagnostics: Diagnostics) -> Findings:
    classes, wilks = diagnostics.classes, diagnostics.wilks
    ratios = diagnostics.discriminants.ratios[: len(diagnostics.axes)]
    correct_count, validated_count = int(diagnostics.confusion.trace()), int(diagnostics.confusion.sum())
    labeled_count = len(classes.codes)
    accuracy = correct_count / validated_count
    accuracy_text = class_report.describe_accuracy(classes, diagnostics.confusion)
    axis_ratios = [
        Message("{} held {}").format(*pair) for pair in zip(diagnostics.axes, map(format_percent, ratios), strict=True)
    ]
    p_value = "p < 0.001" if wilks.p_values[0] < 0.001 else f"p = {wilks.p_values[0]:.3f}"
    separation = _SEPARATION.format(
        wilks.lambdas[0], wilks.degrees_of_freedom[0], wilks.chi_squares[0], p_value, format_list(axis_ratios)
    )
    training_accuracy = float((diagnostics.predictions[0][classes.labeled_rows] == classes.codes).mean())
    metrics: MetricRows = [
        (Message("Classes"), float(len(classes.names))),
        (Message("Share of the variance between classes"), StyledCell(float(ratios.sum()), PERCENT)),
        (_WILKS_LAMBDA, StyledCell(float(wilks.lambdas[0]), NUMBER)),
        (Message("Cross-validated accuracy"), StyledCell(accuracy, PERCENT)),
        (Message("Accuracy on the samples fitted"), StyledCell(training_accuracy, PERCENT)),
    ]
    unlabeled = (
        [_UNLABELED.format(len(diagnostics.scores) - labeled_count)] if labeled_count < len(diagnostics.scores) else []
    )
    return Findings(
        join_messages([_PROCEDURE.format(len(classes.names), classes.heading), *unlabeled]),
        join_messages([separation, accuracy_text]),
        metrics,
        [accuracy_text],
        [_NOT_VALIDATED_NOTE.format(labeled_count - validated_count)] if validated_count < labeled_count else [],
    )


def build_charts(diagnostics: Diagnostics) -> list[Chart]:
    dataset, axes, ratios = diagnostics.problem.dataset, diagnostics.axes, diagnostics.discriminants.ratios
    caption = Message("Each axis's share of the variance between the classes.")
    variance_charts = (
        [replace(build_variance_chart(axes, ratios[: len(axes)]), caption=caption)] if len(ratios) > 1 else []
    )
    return [
        *class_report.build_score_charts(dataset, diagnostics.classes, diagnostics.scores, axes, ratios),
        *variance_charts,
    ]


def _build_prediction_blocks(diagnostics: Diagnostics, codes: Indices, probabilities: Floats) -> list[Block]:
    return [
        class_report.build_predicted_column(diagnostics.classes, codes),
        build_number_column(Message("Probability", context="posterior"), probabilities, PERCENT),
    ]
