"""Truncated SVD of the scaled matrix Z, without centering: Embedding = Z·V."""

from dataclasses import dataclass, replace
from functools import partial

from xl_tsvd.config.parameters import LAYOUT, VARIANCE_THRESHOLDS
from xl_tsvd.config.value_types import Share
from xl_tsvd.datatypes import Floats
from xl_tsvd.i18n import Message, ProgressCallback, join_messages
from xl_tsvd.methods import spectrum_report, topics
from xl_tsvd.methods.interpretation import build_sign_rule, list_sign_notes, resolve_axis_names
from xl_tsvd.methods.model import Findings, LinearMap, Model, Problem, TableBuilders
from xl_tsvd.methods.spectrum import Spectrum, VarianceProfile, compute_spectrum
from xl_tsvd.report.builders import build_components_table, build_scatter_charts, build_variance_chart
from xl_tsvd.report.chart import Chart
from xl_tsvd.report.summary import format_component_count

_PROCEDURE = Message("They were reduced to {} by truncated singular value decomposition (TSVD).")
_UNCENTERED_NOTE = Message(
    "The data is not centred, so the explained variance ratios need not decrease: components are sorted by "
    "singular value."
)


def fit(problem: Problem, on_progress: ProgressCallback) -> Model:
    k = topics.choose_topic_count(problem) if problem.settings[LAYOUT] == "text" else 0
    spectrum = compute_spectrum(problem, VarianceProfile(problem.scaled), build_sign_rule(problem), k)
    svd, axes = spectrum.svd, resolve_axis_names(problem, "TSVD", len(spectrum.ratios))
    return TsvdModel(
        problem=problem,
        embedding=svd.scores,
        axes=axes,
        notes=[*spectrum_report.list_solver_notes(spectrum, axes), *list_sign_notes(problem, svd.components, axes)],
        components=svd.components,
        singular_values=svd.singular_values,
        explained_variance_ratio=spectrum.ratios,
        linear=LinearMap(problem.scaled, svd.components, svd.components),
        spectrum=spectrum,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class TsvdModel(Model):
    components: Floats
    spectrum: Spectrum

    @property
    def has_topics(self) -> bool:
        return self.problem.settings[LAYOUT] == "text"

    def build_findings(self) -> Findings:
        problem, axes, ratios = self.problem, self.axes, self.spectrum.ratios
        spectrum_findings = spectrum_report.build_findings(self.spectrum, axes, problem.settings[VARIANCE_THRESHOLDS])
        procedure = join_messages([_PROCEDURE.format(format_component_count(len(axes))), spectrum_findings.procedure])
        has_increasing_ratio = not problem.scaled.is_centered and (ratios[1:] > ratios[:-1] + 1e-12).any()
        findings = replace(
            spectrum_findings, procedure=procedure, notes=[_UNCENTERED_NOTE] if has_increasing_ratio else []
        )
        if not self.has_topics:
            return findings
        notes = [*findings.notes, *topics.list_zero_score_notes(problem, self.embedding)]
        return topics.add_topic_findings(replace(findings, notes=notes), problem, axes, self.components)

    def build_charts(self) -> list[Chart]:
        problem, axes, ratios = self.problem, self.axes, self.spectrum.ratios
        charts = [
            *build_scatter_charts(problem.dataset, self.embedding, axes, ratios),
            build_variance_chart(axes, ratios),
        ]
        return [*charts, topics.build_topics_chart(problem, axes, self.components)] if self.has_topics else charts

    def get_table_builders(self) -> TableBuilders:
        builders: TableBuilders = {}
        if self.has_topics:
            builders["Topics"] = partial(topics.build_topics_table, self.problem, self.axes, self.components)
        return builders | {
            "Components": partial(build_components_table, self.problem.dataset, self.axes, self.components),
            "ExplainedVariance": partial(spectrum_report.build_variance_table, self.spectrum, self.axes),
        }

    def count_dimensions(self, share: Share) -> int:
        return self.spectrum.variance.count_components(share)
