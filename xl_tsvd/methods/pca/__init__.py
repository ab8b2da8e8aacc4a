"""Principal component analysis, with adequacy tests, outlier statistics and an optional ranking."""

from dataclasses import dataclass
from functools import partial

from xl_tsvd.config.value_types import Share
from xl_tsvd.datatypes import Floats
from xl_tsvd.i18n import ProgressCallback
from xl_tsvd.methods import spectrum_report
from xl_tsvd.methods.interpretation import list_sign_notes
from xl_tsvd.methods.loading_tables import is_sorted_loadings_requested
from xl_tsvd.methods.model import Findings, Model, Problem, TableBuilders
from xl_tsvd.methods.pca import ranking_report, tables
from xl_tsvd.methods.pca.charts import build_charts
from xl_tsvd.methods.pca.diagnostics import Diagnostics
from xl_tsvd.methods.pca.findings import build_findings
from xl_tsvd.methods.pca.solution import solve_pca
from xl_tsvd.report.builders import build_components_table
from xl_tsvd.report.chart import Chart
from xl_tsvd.report.sections import Section


def fit(problem: Problem, on_progress: ProgressCallback) -> Model:
    solution = solve_pca(problem, on_progress)
    spectrum, axes = solution.spectrum, solution.axes
    return PcaModel(
        problem=problem,
        embedding=solution.scores,
        axes=axes.names,
        notes=[
            *solution.retention.notes,
            *spectrum_report.list_solver_notes(spectrum, solution.unrotated_names),
            *axes.notes,
            *list_sign_notes(problem, axes.patterns, axes.names),
        ],
        components=spectrum.svd.components,
        singular_values=spectrum.svd.singular_values,
        explained_variance_ratio=axes.ratios,
        linear=solution.linear,
        diagnostics=Diagnostics(solution),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class PcaModel(Model):
    components: Floats
    diagnostics: Diagnostics

    def build_findings(self) -> Findings:
        return build_findings(self.diagnostics)

    def build_sections(self) -> list[Section]:
        from xl_tsvd.methods.pca.paper import build_sections

        return build_sections(self.diagnostics)

    def build_charts(self) -> list[Chart]:
        solution = self.diagnostics.solution
        ranking_charts = ranking_report.build_charts(self.diagnostics) if solution.is_ranked else []
        return [*build_charts(solution), *ranking_charts]

    def get_table_builders(self) -> TableBuilders:
        diagnostics, solution = self.diagnostics, self.diagnostics.solution
        return {
            "ExplainedVariance": partial(tables.build_variance_table, solution),
            "Loadings": partial(tables.build_loadings_table, diagnostics),
            **(
                {"SortedLoadings": partial(tables.build_sorted_loadings_table, solution)}
                if is_sorted_loadings_requested(self.problem.settings)
                else {}
            ),
            **(ranking_report.get_table_builders(diagnostics) if solution.is_ranked else {}),
            "Adequacy": partial(tables.build_adequacy_table, diagnostics),
            "Outliers": partial(tables.build_outliers_table, diagnostics),
            "Eigenvalues": partial(tables.build_eigenvalues_table, solution),
            "Components": partial(
                build_components_table, self.problem.dataset, solution.unrotated_names, self.components
            ),
        }

    def get_extra_table_builders(self) -> TableBuilders:
        diagnostics, solution = self.diagnostics, self.diagnostics.solution
        return {
            "Contributions": partial(tables.build_contributions_table, solution),  # Outliers also has these columns.
            "SortedLoadings": partial(tables.build_sorted_loadings_table, solution),
            "Correlations": partial(tables.build_correlations_table, solution),
            "Residuals": partial(tables.build_residuals_table, solution),
            "Reliability": partial(tables.build_reliability_table, solution),
            **({} if solution.is_ranked else ranking_report.get_table_builders(diagnostics)),
        }

    def count_dimensions(self, share: Share) -> int:
        return self.diagnostics.solution.spectrum.variance.count_components(share)
