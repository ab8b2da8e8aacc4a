"""The tables, text and chart that the classifiers lda and plsda share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xl_tsvd.config.parameters import LANG
from xl_tsvd.data.dataset import SAMPLE, Dataset
from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.i18n import Message
from xl_tsvd.methods.classes import NO_CLASS, Classes
from xl_tsvd.methods.model import Problem
from xl_tsvd.report.builders import build_sample_table, build_scatter, build_scatter_charts
from xl_tsvd.report.chart import Chart
from xl_tsvd.report.summary import format_percent
from xl_tsvd.report.table import INTEGER, PERCENT, Block, Column, NumberBlock, Table, build_number_column

_ACCURACY = Message(
    "Cross-validation placed {:,} of {:,} samples ({}) in their own class; always guessing the largest class would "
    "give {}."
)


def build_confusion_table(classes: Classes, confusion: Indices, heading: Message) -> Table:
    counts = confusion.astype(float)
    rows = np.vstack([counts, counts.sum(axis=0)])
    totals, correct_counts = rows.sum(axis=1), np.append(counts.diagonal(), counts.trace())
    return Table(
        [
            Column(heading, [*classes.names, Message("All classes")]),
            NumberBlock([Message("Predicted {}").format(name) for name in classes.names], rows, INTEGER),
            build_number_column(Message("Samples"), totals, INTEGER),
            build_number_column(Message("Correct"), correct_counts / np.where(totals > 0, totals, np.nan), PERCENT),
        ]
    )


def build_predicted_column(classes: Classes, codes: Indices) -> Column:
    return Column(Message("Predicted class"), classes.decode_names(codes))


def build_predictions_table(
    problem: Problem, classes: Classes, prediction_blocks: Sequence[Block], validated_codes: Indices
) -> Table:
    """`prediction_blocks` has a row for every sample, and `validated_codes` for every labeled sample."""
    true_codes, all_validated_codes = np.full((2, len(problem.dataset.values)), NO_CLASS)
    true_codes[classes.labeled_rows] = classes.codes
    all_validated_codes[classes.labeled_rows] = validated_codes
    is_misclassified = (all_validated_codes != true_codes) & (all_validated_codes != NO_CLASS)
    return build_sample_table(
        problem.dataset,
        problem.settings[LANG],
        Column(Message("True class"), classes.decode_names(true_codes)),
        *prediction_blocks,
        Column(Message("Cross-validated class"), classes.decode_names(all_validated_codes)),
        Column(Message("Misplaced"), np.array([None, Message("Yes")])[is_misclassified.astype(int)].tolist()),
    )


def describe_accuracy(classes: Classes, confusion: Indices) -> Message:
    correct_count, validated_count = int(confusion.trace()), int(confusion.sum())
    accuracy, baseline = format_percent(correct_count / validated_count), format_percent(classes.priors.max())
    return _ACCURACY.format(correct_count, validated_count, accuracy, baseline)


def build_score_charts(
    dataset: Dataset, classes: Classes, scores: Floats, axes: Sequence[str], ratios: Floats
) -> list[Chart]:
    """Return the scatter charts, or for a single axis, its scores against the sample number."""
    if len(axes) > 1:
        return build_scatter_charts(dataset, scores, axes, ratios)
    points = np.column_stack([np.arange(1, len(scores) + 1), scores])
    plot = replace(build_scatter(dataset, points, []), titles=[SAMPLE, axes[0]])
    caption = Message("Each sample's score on {}, coloured by {}.")
    return [Chart("discriminant_scores", caption.format(axes[0], classes.heading), plot)]
