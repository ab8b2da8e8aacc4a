"""The results sections of the Word report for fa."""

from xl_tsvd.config.methods import EXTRACTION
from xl_tsvd.config.parameters import N_COMPONENTS
from xl_tsvd.i18n import Message, join_messages
from xl_tsvd.methods.fa import findings
from xl_tsvd.methods.fa.solution import FactorSolution
from xl_tsvd.methods.fa.tables import FACTOR
from xl_tsvd.methods.pca import paper_tables
from xl_tsvd.methods.pca.paper import SCORE_CHART_PREFIXES, build_adequacy_section, build_reliability_section
from xl_tsvd.report.sections import Section


def build_sections(solution: FactorSolution) -> list[Section]:
    model, settings = _build_loading_model(solution), solution.problem.settings
    loading_tables = paper_tables.build_loading_tables(
        model,
        Message("the factor matrix"),
        Message("the rotated factor matrix"),
        Message("the factor correlation matrix"),
        "FactorCorrelations",
    )
    coefficients = paper_tables.build_coefficients_table(
        model,
        Message("the factor score coefficients"),
        Message("The coefficients are regression weights of the standardised features."),
    )
    extraction_parts = findings.describe_extraction(solution), findings.describe_model_fit(solution)
    return [
        build_adequacy_section(solution.initial),
        Section(
            Message("Extraction of factors"),
            join_messages(part.outcome for part in extraction_parts),
            [
                paper_tables.build_variance_table(model, "ExplainedVariance"),
                paper_tables.build_communalities_table(model),
            ],
            ("scree",),
            [settings[EXTRACTION], str(settings[N_COMPONENTS])],
            ["Components", "SortedLoadings"],
        ),
        Section(
            Message("Factor loadings"),
            findings.describe_factors(solution).outcome,
            loading_tables,
            ("loading",),
            [solution.rotation],
        ),
        Section(
            Message("Factor scores"),
            tables=[coefficients],
            chart_prefixes=SCORE_CHART_PREFIXES,
            citations=["regression_scores"],
        ),
        build_reliability_section(solution.reliability, solution.problem.dataset.features),
    ]


def _build_loading_model(solution: FactorSolution) -> paper_tables.LoadingModel:
    feature_count = len(solution.correlations)
    return paper_tables.LoadingModel(
        problem=solution.problem,
        axis_heading=FACTOR,
        axes=solution.names,
        extraction=findings.EXTRACTION_LABELS[solution.problem.settings[EXTRACTION]],
        rotation=solution.rotation,
        total_variance=feature_count,
        initial_ratios=solution.initial.solution.eigenvalue_ratios,
        extracted_ratios=solution.extracted_variances / feature_count,
        rotated_ratios=solution.ratios,
        initial_communalities=solution.initial_communalities,
        communalities=solution.communalities,
        loadings=solution.factors.pattern,
        axis_correlations=solution.factor_correlations,
        score_coefficients=solution.score_coefficients,
    )
