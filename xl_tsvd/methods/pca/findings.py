"""The Summary paragraphs, Metrics rows and completion message of pca."""

import math
from collections.abc import Sequence

import numpy as np

from xl_tsvd.config.methods import SCORES
from xl_tsvd.config.parameters import VARIANCE_THRESHOLDS
from xl_tsvd.datatypes import Floats
from xl_tsvd.i18n import EMPTY_MESSAGE, DisplayText, Message, format_list, join_messages
from xl_tsvd.methods import spectrum_report
from xl_tsvd.methods.model import Findings
from xl_tsvd.methods.pca.adequacy import classify_kmo
from xl_tsvd.methods.pca.diagnostics import Diagnostics
from xl_tsvd.methods.pca.formatting import BRACKETED, format_named_value, format_number, format_p_value
from xl_tsvd.methods.pca.ranking_findings import describe_ranking
from xl_tsvd.methods.pca.solution import PcaSolution
from xl_tsvd.methods.pca.tables import CONTROL_LIMIT_HEADING
from xl_tsvd.methods.reliability import ScaleReliability
from xl_tsvd.methods.rotation import ROTATION_LABELS
from xl_tsvd.report.summary import format_component_count, format_percent
from xl_tsvd.report.table import NUMBER, Entry, StyledCell

_MAX_DESCRIBED_COMPONENTS = 6

_SCORE_LABELS = {
    "raw": Message("raw (not rescaled, as in FactoMineR)"),
    "standard": Message("standardised (unit variance, as in SPSS)"),
}
_ROTATED_RAW_LABEL = Message("raw (each with its component's sum of squared loadings as its variance)")


def build_findings(diagnostics: Diagnostics) -> Findings:
    solution = diagnostics.solution
    spectrum = describe_spectrum(solution)
    extraction, adequacy = describe_extraction(solution), describe_adequacy(diagnostics)
    other_parts = [
        describe_axes(solution),
        *([describe_ranking(diagnostics)] if solution.is_ranked else []),
        *([describe_outliers(diagnostics)] if solution.problem.dataset.has_samples else []),
    ]
    parts = [extraction, spectrum, adequacy, *other_parts]
    outcome_parts = [adequacy, extraction, spectrum, *other_parts]  # papers report adequacy first
    return merge_findings(parts, outcome_parts)


def merge_findings(parts: Sequence[Findings], outcome_parts: Sequence[Findings]) -> Findings:
    """Concatenate `parts`. `outcome_parts` has them in the order of the results paragraph."""
    return Findings(
        join_messages(part.procedure for part in parts),
        join_messages(part.outcome for part in outcome_parts),
        [row for part in parts for row in part.metrics],
        [conclusion for part in parts for conclusion in part.conclusions],
        [note for part in parts for note in part.notes],
    )


def describe_spectrum(solution: PcaSolution) -> Findings:
    thresholds = solution.problem.settings[VARIANCE_THRESHOLDS]
    return spectrum_report.build_findings(solution.spectrum, solution.unrotated_names, thresholds)


def describe_extraction(solution: PcaSolution) -> Findings:
    matrix = Message("correlation matrix") if solution.uses_correlations else Message("covariance matrix")
    count, rule = format_component_count(len(solution.unrotated_names)), solution.retention.rule
    procedure = Message("Principal component analysis (PCA) of their {} retained {}{}.").format(
        matrix, count, Message(": {}").format(rule) if rule else ""
    )
    values = [format_number(value) for value in solution.spectrum.ratios * solution.total_variance]
    outcome = Message("The retained eigenvalues were {}.")
    if len(values) == 1:
        outcome = Message("The retained eigenvalue was {}.")
    metrics: list[tuple[DisplayText, Entry]] = [(Message("Eigenvalues of"), matrix)]
    if rule:
        metrics.append((Message("Components kept"), rule))
    return Findings(procedure, outcome.format(format_list(values)), metrics)


def describe_adequacy(diagnostics: Diagnostics) -> Findings:
    adequacy = diagnostics.adequacy
    if isinstance(adequacy, Message):
        return Findings(EMPTY_MESSAGE, adequacy, notes=[adequacy])
    p_value = format_p_value(adequacy.p_value)
    kmo = BRACKETED.format("—" if math.isnan(adequacy.kmo) else f"{adequacy.kmo:.3f}", classify_kmo(adequacy.kmo))
    if math.isnan(adequacy.chi_square):
        procedure = Message("Sampling adequacy was assessed with the Kaiser–Meyer–Olkin (KMO) measure.")
        outcome = Message("The KMO measure was {}.").format(kmo)
        return Findings(procedure, outcome, conclusions=[outcome])
    statistics = kmo, f"χ²({adequacy.degrees_of_freedom}) = {adequacy.chi_square:.3f}", p_value
    outcome = Message("The KMO measure was {}, and Bartlett's test gave {}, {}.").format(*statistics)
    if not (round(adequacy.kmo, 3) >= 0.5 and adequacy.p_value < 0.05):
        warning = Message("By the usual standards the data is ill suited to this analysis.")
        outcome = join_messages([outcome, warning])
    procedure = Message(
        "Sampling adequacy was assessed with the Kaiser–Meyer–Olkin (KMO) measure and Bartlett's test of sphericity."
    )
    conclusion = Message("KMO {}; Bartlett's test {}, {}.").format(*statistics)
    return Findings(procedure, outcome, conclusions=[conclusion])


def describe_axes(solution: PcaSolution) -> Findings:
    axes, score_type = solution.axes, solution.problem.settings[SCORES]
    scores = _ROTATED_RAW_LABEL if score_type == "raw" and solution.rotation != "none" else _SCORE_LABELS[score_type]
    procedure, outcome = [Message("Component scores are {}.").format(scores)], []
    metrics: list[tuple[DisplayText, Entry]] = [(Message("Scores"), scores)]
    if not solution.problem.dataset.has_samples:
        procedure, metrics = [], []
    if rotation := ROTATION_LABELS.get(solution.rotation):
        procedure.insert(0, Message("The components were rotated by {}.").format(rotation))
        metrics.append((Message("Rotation"), rotation))
        ratios = format_list(
            [f"{name} {format_percent(ratio)}" for name, ratio in zip(axes.names, axes.ratios, strict=True)]
        )
        outcome.append(Message("After rotation the shares were {}.").format(ratios))
    outcome.append(describe_loadings(solution.loadings, solution.problem.dataset.features, axes.names[: solution.rank]))
    return Findings(join_messages(procedure), join_messages(outcome), metrics)


def describe_loadings(loadings: Floats, features: Sequence[str], axes: Sequence[str]) -> Message:
    """Return one sentence on the first axes of `loadings` (features × axes)."""
    descriptions = [
        _describe_top_loadings(loadings[:, index], features, name)
        for index, name in enumerate(axes[:_MAX_DESCRIBED_COMPONENTS])
    ]
    return Message("{}.").format(join_messages(descriptions, Message("; ")))


def _describe_top_loadings(loadings: Floats, features: Sequence[str], axis_name: str) -> Message:
    """List up to three features whose absolute loading is at least 60% of the largest."""
    relative_loadings = (np.abs(loadings) / np.abs(loadings).max()).round(9)
    indices = [i for i in np.argsort(-relative_loadings, kind="stable")[:3] if relative_loadings[i] >= 0.6]
    feature_list = format_list([format_named_value(features[i], loadings[i]) for i in indices])
    return Message("{} loaded most strongly on {}").format(axis_name, feature_list)


def describe_outliers(diagnostics: Diagnostics) -> Findings:
    outliers = diagnostics.outliers
    metrics: list[tuple[DisplayText, Entry]] = [
        (CONTROL_LIMIT_HEADING.format("T²"), StyledCell(outliers.t2_limit, NUMBER))
    ]
    template = Message("Of the {:,} samples, {:,} exceeded the limit for T² ({}){}.")
    q_outcome, q_procedure, notes = EMPTY_MESSAGE, EMPTY_MESSAGE, []
    if math.isnan(outliers.q_limit):
        notes.append(Message("The retained components explain all the variance, so Q is 0 and has no control limit."))
    else:
        metrics.append((CONTROL_LIMIT_HEADING.format("Q"), StyledCell(outliers.q_limit, NUMBER)))
        q_outcome = Message(" and {:,} that for Q ({})")
        q_outcome = q_outcome.format(int(outliers.exceeds_q_limit.sum()), format_number(outliers.q_limit))
        limit_method = Message("Box's χ² approximation") if outliers.uses_box_limit else "Jackson–Mudholkar"
        metrics.append((Message("Method for the Q limit"), limit_method))
        q_procedure = Message(" and the squared residual Q ({})").format(limit_method)
    procedure = Message("Outliers were screened at the 95% level with Hotelling's T² (F distribution){}.")
    outcome = template.format(
        len(outliers.t2), int(outliers.exceeds_t2_limit.sum()), format_number(outliers.t2_limit), q_outcome
    )
    return Findings(procedure.format(q_procedure), outcome, metrics, notes=notes)


def describe_reliability(scales: Sequence[ScaleReliability]) -> Findings:
    procedure = Message(
        "Reliability was assessed for the items with their largest loading on each factor, reverse-scored where that "
        "loading was negative."
    )
    alphas = [
        BRACKETED.format(format_number(scale.alpha), scale.name) for scale in scales[1:] if not math.isnan(scale.alpha)
    ]
    if not alphas:
        return Findings(EMPTY_MESSAGE, EMPTY_MESSAGE)
    return Findings(procedure, Message("Cronbach's α was {}.").format(format_list(alphas)))
