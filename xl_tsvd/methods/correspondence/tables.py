"""The tables of ca, mca and famd."""

import numpy as np

from xl_tsvd.config.parameters import LANG
from xl_tsvd.datatypes import Floats
from xl_tsvd.i18n import Message
from xl_tsvd.methods.correspondence.solution import Solution
from xl_tsvd.methods.model import Problem
from xl_tsvd.methods.spectrum_report import build_ratio_block
from xl_tsvd.report.builders import CATEGORY, COMPONENT, FEATURE, build_sample_table
from xl_tsvd.report.table import GENERAL, PERCENT, Column, NumberBlock, Table, build_number_column

INERTIA_RATIO = Message("Share of inertia")


def build_category_table(solution: Solution) -> Table:
    encoding = solution.encoding
    keys = [Column(CATEGORY, encoding.features)]
    if any(encoding.levels) or encoding.uses_centroids:
        numeric = Message("(correlation)")
        levels = Column(CATEGORY, [level or numeric for level in encoding.levels])
        keys = [Column(FEATURE, encoding.list_column_features()), levels]
    return Table(
        [
            *keys,
            build_number_column(Message("Count", context="frequency"), encoding.counts, GENERAL),
            NumberBlock(solution.axes, solution.column_coordinates),
            *_build_quality_blocks(solution, solution.column_contributions, solution.compute_column_cos2()),
        ]
    )


def build_row_table(problem: Problem, solution: Solution) -> Table:
    masses = build_number_column(Message("Mass", context="row weight"), solution.matrix.row_weights)
    blocks = _build_quality_blocks(solution, solution.row_contributions, solution.compute_row_cos2())
    return build_sample_table(problem.dataset, problem.settings[LANG], masses, *blocks)


def build_association_table(problem: Problem, solution: Solution) -> Table:
    return Table(
        [Column(FEATURE, problem.dataset.features), NumberBlock(solution.axes, solution.compute_associations())]
    )


def build_inertia_table(solution: Solution, eigenvalues: Floats) -> Table:
    headings = INERTIA_RATIO, Message("Cumulative share of inertia")
    return Table(
        [
            Column(COMPONENT, solution.list_axis_names(len(eigenvalues))),
            build_ratio_block(np.minimum(eigenvalues / solution.matrix.total_inertia, 1), headings),
            build_number_column(Message("Eigenvalue"), eigenvalues),
        ]
    )


def _build_quality_blocks(solution: Solution, contributions: Floats, cos2: Floats) -> list[NumberBlock]:
    heading = Message("Contribution to {}")
    return [
        NumberBlock([heading.format(axis) for axis in solution.axes], contributions, PERCENT),
        NumberBlock([f"cos² {axis}" for axis in solution.axes], cos2),
    ]
