"""The model that ca, mca and famd share: a weighted SVD of encoded rows, with FactoMineR's conventions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from xl_tsvd.config.interpretation import SIGN_FEATURE
from xl_tsvd.config.methods import METHOD, METHODS
from xl_tsvd.datatypes import Floats, Matrix
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.linalg.svd import choose_signs_by_largest
from xl_tsvd.linalg.weighted_svd import build_weighted_matrix, compute_weighted_svd
from xl_tsvd.methods.correspondence import charts, findings, tables
from xl_tsvd.methods.correspondence.solution import Encoding, Solution
from xl_tsvd.methods.interpretation import build_sign_rule, list_sign_notes, resolve_axis_names
from xl_tsvd.methods.model import Findings, Model, Problem, TableBuilders
from xl_tsvd.report.chart import Chart

_SCREE_LENGTH = 10


def fit_encoded_rows(problem: Problem, encoding: Encoding, rows: Matrix, row_weights: Floats) -> Model:
    """`rows` is the training data after `encoding.encode_rows`, and is overwritten."""
    matrix = build_weighted_matrix(rows, row_weights, encoding.column_scales)
    max_count = min(rows.shape[0] - 1, encoding.dimension_count)
    reason = Message("the other eigenvalues are 0")
    singular_values, components = compute_weighted_svd(matrix, problem.resolve_component_count(max_count, reason))
    if not len(singular_values):
        message = Message("The total inertia is 0: all rows have the same profile.")
        raise InputError(message, code="no_variance")
    axes = resolve_axis_names(problem, "Dim", problem.resolve_component_count(len(singular_values), reason))
    has_sign_feature = SIGN_FEATURE in METHODS[problem.settings[METHOD]].parameters
    sign_rule = build_sign_rule(problem) if has_sign_feature else choose_signs_by_largest
    components = components * sign_rule(components)[:, None]
    scores = matrix.compute_scores(components)
    solution = Solution(encoding, matrix, singular_values, components, scores, axes)
    return CorrespondenceModel(
        problem=problem,
        embedding=scores,
        axes=axes,
        notes=list_sign_notes(problem, components, axes) if has_sign_feature else [],
        singular_values=singular_values,
        explained_variance_ratio=solution.ratios,
        row_weights=row_weights,
        solution=solution,
        max_component_count=max_count,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class CorrespondenceModel(Model):
    solution: Solution
    max_component_count: int

    @cached_property
    def scree_eigenvalues(self) -> Floats:
        """The eigenvalues of the axes, and of a few more for comparison."""
        count = min(self.max_component_count, _SCREE_LENGTH)
        if count <= len(self.axes):
            return self.solution.eigenvalues
        return np.square(compute_weighted_svd(self.solution.matrix, count)[0])

    def build_findings(self) -> Findings:
        return findings.build_findings(self.problem, self.solution)

    def build_charts(self) -> Sequence[Chart]:
        return charts.build_charts(self.problem, self.solution, self.scree_eigenvalues)

    def get_table_builders(self) -> TableBuilders:
        return {
            "Categories": partial(tables.build_category_table, self.solution),
            "ExplainedVariance": lambda: tables.build_inertia_table(self.solution, self.scree_eigenvalues),
        }

    def get_extra_table_builders(self) -> TableBuilders:
        builders: TableBuilders = {"Contributions": partial(tables.build_row_table, self.problem, self.solution)}
        if self.problem.settings[METHOD] != "ca":
            builders["Associations"] = partial(tables.build_association_table, self.problem, self.solution)
        return builders

    def project_rows(self, values: Matrix) -> Floats:
        return self.solution.matrix.project_rows(self.solution.encoding.encode_rows(values), self.solution.components)
