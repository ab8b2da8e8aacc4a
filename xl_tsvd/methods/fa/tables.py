"""The result tables of fa."""

import numpy as np

from xl_tsvd.datatypes import Floats
from xl_tsvd.i18n import Message
from xl_tsvd.methods.fa.solution import FactorSolution
from xl_tsvd.methods.pca.tables import NULL_QUANTILE_HEADING, build_axis_block
from xl_tsvd.methods.rotation import OBLIQUE_ROTATIONS
from xl_tsvd.methods.spectrum_report import build_ratio_block
from xl_tsvd.report.builders import FEATURE
from xl_tsvd.report.table import Block, Column, NumberBlock, Table, build_number_column

FACTOR = Message("Factor")
_INITIAL_HEADINGS = (
    Message("Initial eigenvalue"),
    Message("Initial variance ratio"),
    Message("Initial cumulative ratio"),
)
_EXTRACTED_HEADINGS = (
    Message("Extracted variance"),
    Message("Extracted variance ratio"),
    Message("Extracted cumulative ratio"),
)
_ROTATED_HEADINGS = Message("Rotated variance"), Message("Rotated variance ratio"), Message("Rotated cumulative ratio")


def build_variance_table(solution: FactorSolution) -> Table:
    """Return SPSS's Total Variance Explained: one row per eigenvalue, with the retained factors first."""
    initial, p = solution.initial.solution, len(solution.correlations)

    def build_blocks(variances: Floats, headings: tuple[Message, ...]) -> list[NumberBlock]:
        padded = np.append(variances, np.full(p - len(variances), np.nan))
        return [build_number_column(headings[0], padded), build_ratio_block(padded / p, headings[1:])]

    names = [*solution.names, *(f"F{number}" for number in range(len(solution.names) + 1, p + 1))]
    blocks: list[Block] = [Column(FACTOR, names), *build_blocks(initial.eigenvalue_ratios * p, _INITIAL_HEADINGS)]
    if (null_quantiles := solution.retention.null_quantiles) is not None:
        blocks.append(build_number_column(NULL_QUANTILE_HEADING, null_quantiles * p))
    blocks += build_blocks(solution.extracted_variances, _EXTRACTED_HEADINGS)
    if solution.rotation != "none":
        blocks += build_blocks(solution.factors.variances, _ROTATED_HEADINGS)
    return Table(blocks)


def build_loadings_table(solution: FactorSolution) -> Table:
    names, communalities = solution.names, solution.communalities
    structure_block = build_axis_block(Message("{} structure"), names, solution.structure)
    return Table(
        [
            Column(FEATURE, solution.problem.dataset.features),
            build_axis_block(Message("{} loading"), names, solution.factors.pattern),
            *([structure_block] if solution.rotation in OBLIQUE_ROTATIONS else []),
            build_number_column(Message("Initial communality"), solution.initial_communalities),
            build_number_column(Message("Communality"), communalities),
            build_number_column(Message("Uniqueness"), 1 - communalities),
            build_axis_block(Message("{} score coefficient"), names, solution.score_coefficients),
        ]
    )


def build_factor_correlations_table(solution: FactorSolution) -> Table:
    is_oblique = solution.rotation in OBLIQUE_ROTATIONS
    correlations = solution.factor_correlations if is_oblique else np.eye(len(solution.names))
    return Table([Column(FACTOR, solution.names), NumberBlock(solution.names, correlations)])
