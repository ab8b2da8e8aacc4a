"""The results sections of the Word report for pca. fa shares those on adequacy and reliability."""

from collections.abc import Sequence

import numpy as np

from xl_tsvd.config.methods import RANKING, SCORES, normalize_table_name
from xl_tsvd.config.parameters import EXTRA_SHEETS, N_COMPONENTS
from xl_tsvd.i18n import EMPTY_MESSAGE, Message, join_messages
from xl_tsvd.methods import reliability
from xl_tsvd.methods.pca import findings, paper_tables, ranking_report
from xl_tsvd.methods.pca.diagnostics import Diagnostics
from xl_tsvd.methods.pca.paper_tables import LoadingModel
from xl_tsvd.methods.pca.ranking_findings import describe_ranking
from xl_tsvd.methods.pca.solution import PcaSolution
from xl_tsvd.methods.pca.tables import compute_scale_reliability
from xl_tsvd.report.builders import COMPONENT
from xl_tsvd.report.sections import CaptionedTable, Section

SCORE_CHART_PREFIXES = ("embedding", "biplot", "score")

_MAX_RATING = 10  # of a questionnaire item
_COEFFICIENT_NOTES = {
    "raw": Message("Applied to the centred and scaled features, the coefficients give raw scores."),
    "standard": Message("Applied to the centred and scaled features, the coefficients give scores with unit variance."),
}


def build_sections(diagnostics: Diagnostics) -> list[Section]:
    solution = diagnostics.solution
    model, settings, dataset = _build_loading_model(solution), solution.problem.settings, solution.problem.dataset
    loading_tables = paper_tables.build_loading_tables(
        model,
        Message("the component matrix"),
        Message("the rotated component matrix"),
        Message("the component correlation matrix"),
        "ExplainedVariance",
    )
    coefficients = paper_tables.build_coefficients_table(
        model,
        Message("the component score coefficients"),
        _COEFFICIENT_NOTES[settings[SCORES]],
    )
    sections = [
        build_adequacy_section(diagnostics),
        Section(
            Message("Extraction of components"),
            join_messages(
                [findings.describe_extraction(solution).outcome, findings.describe_spectrum(solution).outcome]
            ),
            [paper_tables.build_variance_table(model, "Eigenvalues"), paper_tables.build_communalities_table(model)],
            ("scree",),
            [str(settings[N_COMPONENTS])],
            ["ExplainedVariance", "Components", "SortedLoadings"],
        ),
        Section(
            Message("Component loadings"),
            findings.describe_axes(solution).outcome,
            loading_tables,
            ("loading",),
            [solution.rotation],
        ),
        Section(
            Message("Component scores"),
            findings.describe_outliers(diagnostics).outcome if dataset.has_samples else EMPTY_MESSAGE,
            [coefficients],
            SCORE_CHART_PREFIXES,
            ["outliers"] if dataset.has_samples else [],
        ),
    ]
    if _needs_reliability(solution):
        sections.append(build_reliability_section(compute_scale_reliability(solution), dataset.features, True))
    return [*sections, _build_ranking_section(diagnostics)] if solution.is_ranked else sections


def build_adequacy_section(diagnostics: Diagnostics) -> Section:
    heading, adequacy = Message("Sampling adequacy", context="section"), diagnostics.adequacy
    text = findings.describe_adequacy(diagnostics).outcome
    if isinstance(adequacy, Message):
        return Section(heading, text, replaced_sheets=["Adequacy"])
    citations = ["kmo"] if np.isnan(adequacy.chi_square) else ["kmo", "bartlett"]
    return Section(heading, text, [paper_tables.build_adequacy_table(adequacy)], citations=citations)


def build_reliability_section(
    scales: Sequence[reliability.ScaleReliability], features: Sequence[str], include_procedure: bool = False
) -> Section:
    description = findings.describe_reliability(scales)
    return Section(
        Message("Reliability", context="section"),
        join_messages([description.procedure, description.outcome]) if include_procedure else description.outcome,
        paper_tables.build_reliability_tables(scales, features),
        citations=["alpha", "omega", "ave"],
    )


def _build_loading_model(solution: PcaSolution) -> LoadingModel:
    communalities, mixing = np.square(solution.unrotated_correlations).sum(axis=1), solution.axes.mixing
    return LoadingModel(
        problem=solution.problem,
        axis_heading=COMPONENT,
        axes=solution.axes.names,
        extraction=Message("principal component analysis", context="extraction method"),
        rotation=solution.rotation,
        total_variance=solution.total_variance,
        initial_ratios=solution.eigenvalue_ratios,
        extracted_ratios=solution.spectrum.ratios,
        rotated_ratios=solution.axes.ratios,
        initial_communalities=np.where(np.isnan(communalities), np.nan, 1),
        communalities=communalities,
        loadings=solution.standardized_loadings,
        raw_loadings=None if solution.uses_correlations else solution.loadings,
        axis_correlations=np.eye(len(solution.axes.names)) if mixing is None else mixing.T @ mixing,
        score_coefficients=solution.linear.weights.T,
    )


def _needs_reliability(solution: PcaSolution) -> bool:
    """Whether `extra_sheets` names Reliability, or the run is a rotation of questionnaire items."""
    problem, values = solution.problem, solution.problem.dataset.values
    if "reliability" in map(normalize_table_name, problem.settings[EXTRA_SHEETS]):
        return True
    if solution.rotation == "none" or len(solution.directions) > reliability.MAX_ITEM_COUNT:
        return False
    # The median tolerates imputed values.
    return bool(np.abs(values).max() <= _MAX_RATING and np.median(values % 1) == 0)


def _build_ranking_section(diagnostics: Diagnostics) -> Section:
    kind, panel = diagnostics.solution.problem.settings[RANKING], diagnostics.panel
    weights = ranking_report.build_weights_table(diagnostics)
    tables = [
        CaptionedTable(Message("the weights of the composite score"), weights, "Weights"),
        paper_tables.build_sorted_table(
            Message("the composite scores and ranks"),
            ranking_report.build_ranking_table(diagnostics),
            "Ranking",
            diagnostics.ranking.ranks,
        ),
    ]
    if panel and panel.is_pivotable:
        subject = Message("the composite scores and ranks by period")
        tables.append(CaptionedTable(subject, ranking_report.build_period_table(diagnostics, panel), "RankingByPeriod"))
    return Section(
        Message("Weights and ranking"),
        describe_ranking(diagnostics).outcome,
        tables,
        ("ranking",),
        ["entropy", "topsis"] if kind == "topsis" else [kind],
    )
