"""Linear discriminant analysis, scaled as in R's MASS: each axis has within-class variance 1."""

from dataclasses import dataclass
from functools import partial

from xl_tsvd.datatypes import Floats, Matrix
from xl_tsvd.i18n import Message, ProgressCallback
from xl_tsvd.methods.interpretation import build_sign_rule, list_sign_notes, resolve_axis_names
from xl_tsvd.methods.lda import reporting
from xl_tsvd.methods.lda.classes import read_lda_classes
from xl_tsvd.methods.lda.classification import Diagnostics
from xl_tsvd.methods.lda.discriminants import compute_discriminants
from xl_tsvd.methods.model import Findings, LinearMap, Model, Problem, TableBuilders
from xl_tsvd.report.builders import build_components_table
from xl_tsvd.report.chart import Chart
from xl_tsvd.report.table import Block

_AXIS_LIMIT_REASON = Message("{:,} classes and these features have no more discriminant axes")


def fit(problem: Problem, on_progress: ProgressCallback) -> Model:
    classes = read_lda_classes(problem.dataset)
    discriminants = compute_discriminants(problem.scaled, classes, problem.dataset.features, build_sign_rule(problem))
    k = problem.resolve_component_count(len(discriminants.weights), _AXIS_LIMIT_REASON.format(len(classes.names)))
    axes, weights = resolve_axis_names(problem, "LD", k), discriminants.weights[:k]
    diagnostics = Diagnostics(problem, classes, discriminants, axes, (weights @ discriminants.scaled.values.T).T)
    return LdaModel(
        problem=problem,
        embedding=diagnostics.scores,
        axes=axes,
        notes=[*classes.notes, *discriminants.notes, *list_sign_notes(problem, weights, axes)],
        components=weights,
        singular_values=discriminants.singular_values[:k],
        explained_variance_ratio=discriminants.ratios[:k],
        linear=LinearMap(discriminants.scaled, weights, discriminants.patterns[:k]),
        diagnostics=diagnostics,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class LdaModel(Model):
    components: Floats
    diagnostics: Diagnostics

    def build_findings(self) -> Findings:
        return reporting.build_findings(self.diagnostics)

    def build_charts(self) -> list[Chart]:
        return reporting.build_charts(self.diagnostics)

    def get_table_builders(self) -> TableBuilders:
        return {
            "Confusion": partial(reporting.build_confusion_table, self.diagnostics),
            "Predictions": partial(reporting.build_predictions_table, self.diagnostics),
            "ExplainedVariance": partial(reporting.build_variance_table, self.diagnostics),
            "Coefficients": partial(reporting.build_coefficients_table, self.diagnostics),
            "Centres": partial(reporting.build_centroids_table, self.diagnostics),
            "Components": partial(build_components_table, self.problem.dataset, self.axes, self.components),
        }

    def predict_columns(self, values: Matrix) -> list[Block]:
        return reporting.predict_class_columns(
            self.diagnostics, self.diagnostics.discriminants.scaled.scaling.transform(values)
        )
