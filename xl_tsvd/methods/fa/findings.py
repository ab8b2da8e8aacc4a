"""The Summary paragraphs, Metrics rows and completion message of fa."""

import math

import numpy as np

from xl_tsvd.config.methods import EXTRACTION
from xl_tsvd.i18n import EMPTY_MESSAGE, DisplayText, Message, choose_plural, format_list, join_messages
from xl_tsvd.methods.fa.model_fit import compute_model_fit
from xl_tsvd.methods.fa.solution import FactorSolution, list_extraction_warnings
from xl_tsvd.methods.model import Findings
from xl_tsvd.methods.pca.findings import describe_adequacy, describe_loadings, describe_reliability, merge_findings
from xl_tsvd.methods.pca.formatting import format_number, format_p_value
from xl_tsvd.methods.rotation import OBLIQUE_ROTATIONS, ROTATION_LABELS
from xl_tsvd.report.summary import format_percent
from xl_tsvd.report.table import NUMBER, P_VALUE, PERCENT, Entry, StyledCell

EXTRACTION_LABELS = {
    "paf": Message("principal axis factoring"),
    "ml": Message("maximum likelihood"),
    "minres": Message("the minimum residual method"),
}
_UNTESTED_NOTE = Message(
    "The model fit was not tested: the test requires a known sample count and positive degrees of freedom."
)


def build_findings(solution: FactorSolution) -> Findings:
    parts = [
        describe_adequacy(solution.initial),
        describe_extraction(solution),
        describe_model_fit(solution),
        describe_factors(solution),
        describe_reliability(solution.reliability),
    ]
    return merge_findings(parts, parts)


def describe_extraction(solution: FactorSolution) -> Findings:
    method, k = EXTRACTION_LABELS[solution.problem.settings[EXTRACTION]], len(solution.names)
    count, rule = choose_plural("{:,} factor", "{:,} factors", k).format(k), solution.retention.rule
    procedure = Message("Exploratory factor analysis of the correlation matrix, by {}, retained {}{}.")
    rule_clause = Message(", as many as the principal components selected by this rule: {}")
    total_ratio, communalities = float(solution.ratios.sum()), solution.communalities
    conclusion = Message("The {} explained {} of the variance.").format(count, format_percent(total_ratio))
    extremes = Message("The communalities ranged from {} to {}.").format(
        format_number(communalities.min()), format_number(communalities.max())
    )
    warnings = list_extraction_warnings(solution.extraction, solution.problem.dataset.features)
    metrics: list[tuple[DisplayText, Entry]] = [
        (Message("Extraction"), method),
        *([(Message("Components kept"), rule)] if rule else []),
        (Message("Variance explained by the factors"), StyledCell(total_ratio, PERCENT)),
    ]
    return Findings(
        procedure.format(method, count, rule_clause.format(rule) if rule else ""),
        join_messages([conclusion, extremes, *warnings]),
        metrics,
        [conclusion],
    )


def describe_model_fit(solution: FactorSolution) -> Findings:
    if (fit := compute_model_fit(solution)) is None:
        is_expected = solution.problem.settings[EXTRACTION] == "ml"
        return Findings(EMPTY_MESSAGE, EMPTY_MESSAGE, notes=[_UNTESTED_NOTE] if is_expected else [])
    indices = {"RMSEA": fit.rmsea} | ({} if math.isnan(fit.tli) else {"TLI": fit.tli})
    statistics = [
        f"χ²({fit.degrees_of_freedom}) = {fit.chi_square:.3f}",
        format_p_value(fit.p_value),
        *(f"{name} = {value:.3f}" for name, value in indices.items()),
    ]
    outcome = Message("The model fit was {}.").format(", ".join(statistics))
    label = Message("Model fit: {}")
    metrics: list[tuple[DisplayText, Entry]] = [
        (label.format("χ²"), StyledCell(fit.chi_square, NUMBER)),
        (label.format("df"), float(fit.degrees_of_freedom)),
        (label.format("p"), StyledCell(fit.p_value, P_VALUE)),
        *((label.format(name), StyledCell(value, NUMBER)) for name, value in indices.items()),
    ]
    return Findings(EMPTY_MESSAGE, outcome, metrics, [outcome])


def describe_factors(solution: FactorSolution) -> Findings:
    names, dataset, procedure, outcome = solution.names, solution.problem.dataset, [], []
    metrics: list[tuple[DisplayText, Entry]] = []
    if rotation := ROTATION_LABELS.get(solution.rotation):
        procedure.append(Message("The factors were rotated by {}.").format(rotation))
        metrics.append((Message("Rotation"), rotation))
        ratios = [f"{name} {format_percent(ratio)}" for name, ratio in zip(names, solution.ratios, strict=True)]
        outcome.append(Message("After rotation the factors' shares were {}.").format(format_list(ratios)))
    outcome.append(describe_loadings(solution.factors.pattern, dataset.features, names))
    if solution.rotation in OBLIQUE_ROTATIONS:
        correlations = solution.factor_correlations
        first, second = divmod(int(np.abs(np.triu(correlations, 1)).argmax()), len(names))
        template = Message("The strongest factor correlation was {}, between {} and {}.")
        outcome.append(template.format(format_number(correlations[first, second]), names[first], names[second]))
    if dataset.has_samples:
        procedure.append(Message("Factor scores were estimated by regression."))
    return Findings(join_messages(procedure), join_messages(outcome), metrics)
