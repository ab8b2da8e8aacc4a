"""The tables and text of pcoa."""

from collections.abc import Sequence

import numpy as np

from xl_tsvd.config.methods import DISTANCE
from xl_tsvd.config.parameters import RANDOM_STATE
from xl_tsvd.datatypes import Floats
from xl_tsvd.i18n import DisplayText, Message, format_list, join_messages
from xl_tsvd.methods.model import Findings, Problem, build_axis_names
from xl_tsvd.methods.pcoa.distances import DISTANCE_NAMES
from xl_tsvd.methods.pcoa.permanova import PERMUTATION_COUNT, Permanova
from xl_tsvd.methods.spectrum_report import build_ratio_block
from xl_tsvd.report.builders import COMPONENT
from xl_tsvd.report.summary import format_percent
from xl_tsvd.report.table import (
    INTEGER,
    NUMBER,
    P_VALUE,
    PERCENT,
    Column,
    Entry,
    StyledCell,
    Table,
    build_number_column,
)

_PROCEDURE = Message(
    "They were ordinated by principal coordinates analysis (PCoA) of the {}, with no correction for negative "
    "eigenvalues."
)
_TEST_PROCEDURE = Message(
    "Differences between the groups of {} were tested by PERMANOVA on the same distances ({} permutations, random "
    "seed {})."
)
_OUTCOME = Message("Of the sum of the positive eigenvalues, {}.")
_TEST_OUTCOME = Message("PERMANOVA gave pseudo-F({}, {}) = {:.3f}, R² = {:.3f}, p = {:.3f}.")
_SIGNIFICANT = Message("The groups differ at the 0.05 level, in location or in dispersion.")
_NOT_SIGNIFICANT = Message("The groups do not differ significantly at the 0.05 level.")
_NEGATIVE_NOTE = Message(
    "The distances are not Euclidean. Negative eigenvalues: {:,}; the lowest is {:.4g}, and their total is {} of that "
    "of the positive ones."
)
_UNDEFINED_TEST_NOTE = Message(
    "PERMANOVA was not computed: it requires at least 2 groups in '{}', a group of at least 2 samples, and a nonzero "
    "distance."
)
_UNGROUPED_NOTE = Message("Samples with no group, which PERMANOVA excludes: {:,}.")


def list_eigenvalue_notes(eigenvalues: Floats) -> list[Message]:
    negative = eigenvalues[eigenvalues < 0]
    ratio = -negative.sum() / eigenvalues[eigenvalues > 0].sum()
    return [_NEGATIVE_NOTE.format(len(negative), negative[-1], format_percent(ratio))] if len(negative) else []


def build_variance_table(axes: Sequence[str], eigenvalues: Floats) -> Table:
    """List every nonzero eigenvalue. Negative ones have no ratio."""
    indices, names = np.flatnonzero(eigenvalues), [*axes, *build_axis_names("PCoA", len(eigenvalues))[len(axes) :]]
    return Table(
        [
            Column(COMPONENT, [names[index] for index in indices]),
            build_ratio_block(_compute_ratios(eigenvalues)[indices]),
            build_number_column(Message("Eigenvalue"), eigenvalues[indices]),
        ]
    )


def build_permanova_table(test: Permanova, heading: DisplayText) -> Table:
    sums = np.append(test.sums_of_squares, sum(test.sums_of_squares))
    sources: list[Entry] = [heading, Message("Residual", context="ANOVA"), Message("Total", context="ANOVA")]
    return Table(
        [
            Column(Message("Source", context="ANOVA"), sources),
            build_number_column(Message("df"), [*test.degrees_of_freedom, sum(test.degrees_of_freedom)], INTEGER),
            build_number_column(Message("Sum of squares", context="ANOVA"), sums),
            build_number_column("R²", sums / sums[-1]),
            build_number_column("F", [test.f_statistic if test.sums_of_squares[1] else np.nan, np.nan, np.nan]),
            build_number_column(Message("p"), [test.p_value, np.nan, np.nan], P_VALUE),
        ]
    )


def build_findings(problem: Problem, axes: Sequence[str], eigenvalues: Floats, test: Permanova | None) -> Findings:
    groups, distance_name = problem.dataset.groups, DISTANCE_NAMES[problem.settings[DISTANCE]]
    ratios = _compute_ratios(eigenvalues)[: len(axes)]
    shares = [Message("{} held {}").format(*pair) for pair in zip(axes, map(format_percent, ratios), strict=True)]
    procedure, outcome = [_PROCEDURE.format(distance_name)], [_OUTCOME.format(format_list(shares))]
    metrics: list[tuple[DisplayText, Entry]] = [
        (Message("Distance", context="pcoa"), distance_name),
        (Message("Share of the positive eigenvalues"), StyledCell(float(ratios.sum()), PERCENT)),
        (Message("Negative eigenvalues"), float((eigenvalues < 0).sum())),
    ]
    notes = [_UNDEFINED_TEST_NOTE.format(groups.heading)] if groups and not test else []
    if groups and test:
        procedure.append(_TEST_PROCEDURE.format(groups.heading, PERMUTATION_COUNT, problem.settings[RANDOM_STATE]))
        outcome.append(_TEST_OUTCOME.format(*test.degrees_of_freedom, test.f_statistic, test.r_squared, test.p_value))
        outcome.append(_SIGNIFICANT if test.p_value <= 0.05 else _NOT_SIGNIFICANT)
        metrics.append(("PERMANOVA R²", StyledCell(test.r_squared, NUMBER)))
        metrics.append(("PERMANOVA p", StyledCell(test.p_value, P_VALUE)))
        if ungrouped_count := groups.values.count(""):
            notes.append(_UNGROUPED_NOTE.format(ungrouped_count))
    return Findings(join_messages(procedure), join_messages(outcome), metrics, outcome, notes)


def _compute_ratios(eigenvalues: Floats) -> Floats:
    positive = np.where(eigenvalues > 0, eigenvalues, np.nan)
    return positive / np.nansum(positive)
