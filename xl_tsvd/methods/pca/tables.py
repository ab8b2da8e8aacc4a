"""The result tables of pca."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xl_tsvd.config.parameters import LANG, NORMALIZE
from xl_tsvd.datatypes import Floats
from xl_tsvd.i18n import DisplayText, Message
from xl_tsvd.methods import loading_tables, reliability, spectrum_report
from xl_tsvd.methods.model import build_axis_names
from xl_tsvd.methods.pca.adequacy import classify_kmo
from xl_tsvd.methods.pca.diagnostics import Diagnostics
from xl_tsvd.methods.pca.ranking import ComponentRanking
from xl_tsvd.methods.pca.solution import PcaSolution
from xl_tsvd.methods.rotation import OBLIQUE_ROTATIONS
from xl_tsvd.report.builders import COMPONENT, FEATURE, build_sample_table
from xl_tsvd.report.table import (
    INTEGER,
    NUMBER,
    P_VALUE,
    PERCENT,
    PROSE,
    Block,
    Column,
    Entry,
    NumberBlock,
    Style,
    StyledCell,
    Table,
    build_number_column,
    choose_feature_style,
)

EIGENVALUE = Message("Eigenvalue")
NULL_QUANTILE_HEADING = Message("Random data, 95th percentile")
KMO = Message("KMO measure of sampling adequacy")
CONTROL_LIMIT_HEADING = Message("{} limit (95%)")
_CONTRIBUTION = Message("{} contribution")
_COS2 = Message("{} cos²")
_CENTERED_STYLE = Style(align="center")
_NO_WRAP_STYLE = replace(PROSE, wrap=False)


def build_variance_table(solution: PcaSolution) -> Table:
    spectrum, axes = solution.spectrum, solution.axes
    shared_blocks = spectrum_report.build_variance_table(spectrum, solution.unrotated_names).blocks
    blocks = [
        *(shared_blocks if solution.problem.dataset.has_samples else shared_blocks[:2]),  # singular values need rows
        build_number_column(EIGENVALUE, spectrum.ratios * solution.total_variance),
    ]
    if solution.rotation != "none":
        ratio_headings = [Message("Rotated variance ratio"), Message("Rotated cumulative ratio")]
        blocks += [
            Column(Message("Rotated component"), axes.names, _CENTERED_STYLE),
            build_number_column(Message("Rotated variance"), axes.ratios * solution.total_variance),
            spectrum_report.build_ratio_block(axes.ratios, ratio_headings),
        ]
    if solution.rotation in OBLIQUE_ROTATIONS:
        score_correlations = np.atleast_2d(np.corrcoef(solution.scores.T))
        blocks.append(build_axis_block(Message("Correlation with {}"), axes.names, score_correlations))
    return Table(blocks)


def build_eigenvalues_table(solution: PcaSolution) -> Table:
    """List the retained and the discarded components."""
    ratios = solution.eigenvalue_ratios
    null_quantiles = solution.retention.null_quantiles
    k = len(solution.unrotated_names)
    blocks: list[Block] = [
        Column(COMPONENT, [*solution.unrotated_names, *build_axis_names("PC", len(ratios))[k:]]),
        build_number_column(EIGENVALUE, ratios * solution.total_variance),
        spectrum_report.build_ratio_block(ratios),
    ]
    if null_quantiles is not None:
        blocks.append(
            build_number_column(NULL_QUANTILE_HEADING, null_quantiles[: len(ratios)] * solution.total_variance)
        )
    retained_labels = [Message("Yes")] * k + [Message("No")] * (len(ratios) - k)
    return Table([*blocks, Column(Message("Kept"), retained_labels, _CENTERED_STYLE)])


def build_loadings_table(diagnostics: Diagnostics) -> Table:
    solution = diagnostics.solution
    names, correlations = solution.axes.names, solution.correlations
    weights = solution.linear.weights.T

    def choose_style(values: Floats) -> Style:
        return choose_feature_style(values) if solution.problem.settings[NORMALIZE] in {"none", "center"} else NUMBER

    blocks: list[Block] = [
        Column(FEATURE, solution.problem.dataset.features),
        build_axis_block(Message("{} loading"), names, solution.loadings, choose_style(solution.loadings)),
        build_number_column(Message("Communality"), np.square(solution.unrotated_correlations).sum(axis=1)),
        build_axis_block(_CONTRIBUTION, names, solution.axes.patterns.T**2, PERCENT),
        build_axis_block(_COS2, names, correlations**2),
        build_axis_block(Message("{} score coefficient"), names, weights, choose_style(weights)),
    ]
    if solution.is_ranked and isinstance(diagnostics.ranking, ComponentRanking):
        heading = Message("Net weight in ranking")
        blocks.append(build_number_column(heading, diagnostics.ranking.net_weights, choose_style(weights)))
    if solution.rotation in OBLIQUE_ROTATIONS or not solution.uses_correlations:  # otherwise these are the loadings
        blocks.insert(2, build_axis_block(Message("{} correlation"), names, correlations))
    return Table(blocks)


def build_contributions_table(solution: PcaSolution) -> Table:
    return build_grouped_table(solution, *_build_contribution_blocks(solution))


def build_sorted_loadings_table(solution: PcaSolution) -> Table:
    """`min_loading` applies to standardized loadings, which are independent of the features' units."""
    problem, names = solution.problem, solution.axes.names
    standardized_heading = Message("{} standardised loading")
    headings = names if solution.uses_correlations else [standardized_heading.format(name) for name in names]
    return loading_tables.build_sorted_loadings_table(
        problem.dataset.features, headings, solution.standardized_loadings, problem.settings
    )


def build_correlations_table(solution: PcaSolution) -> Table:
    dataset = solution.problem.dataset
    loading_tables.check_correlation_size(len(dataset.features))
    return loading_tables.build_correlations_table(
        dataset.features, solution.feature_correlations, dataset.sample_count
    )


def build_residuals_table(solution: PcaSolution) -> Table:
    features = solution.problem.dataset.features
    loading_tables.check_correlation_size(len(features))
    return loading_tables.build_residuals_table(
        features, solution.feature_correlations, solution.unrotated_correlations
    )


def build_reliability_table(solution: PcaSolution) -> Table:
    return reliability.build_reliability_table(compute_scale_reliability(solution), solution.problem.dataset.features)


def compute_scale_reliability(solution: PcaSolution) -> list[reliability.ScaleReliability]:
    reliability.check_item_count(len(solution.directions))
    return reliability.compute_reliability(
        solution.scaled, solution.feature_correlations, solution.standardized_loadings, solution.axes.names
    )


def build_outliers_table(diagnostics: Diagnostics) -> Table:
    outliers = diagnostics.outliers
    sample_count = len(outliers.t2)
    flags = np.array([None, "T²", "Q", "T², Q"])[outliers.exceeds_t2_limit + 2 * outliers.exceeds_q_limit]
    return build_grouped_table(
        diagnostics.solution,
        NumberBlock(
            ["T²", CONTROL_LIMIT_HEADING.format("T²")],
            np.column_stack([outliers.t2, np.full(sample_count, outliers.t2_limit)]),
        ),
        NumberBlock(
            ["Q", CONTROL_LIMIT_HEADING.format("Q")],
            np.column_stack([outliers.q, np.full(sample_count, outliers.q_limit)]),
        ),
        Column(Message("Beyond limit"), flags.tolist(), _CENTERED_STYLE),
        *_build_contribution_blocks(diagnostics.solution),
    )


def build_adequacy_table(diagnostics: Diagnostics) -> Table:
    adequacy, bartlett = diagnostics.adequacy, Message("Bartlett's test of sphericity")
    rows: list[tuple[DisplayText, Entry, Entry]]
    if isinstance(adequacy, Message):
        rows, remark_style = [(KMO, None, adequacy), (bartlett, None, adequacy)], PROSE
    else:
        significant_label = Message("the features are correlated")
        insignificant_label = Message("no evidence that the features are correlated")
        p_value = StyledCell(adequacy.p_value, P_VALUE)
        feature_kmo = zip(diagnostics.solution.problem.dataset.features, adequacy.feature_kmo.tolist(), strict=True)
        remark_style = _CENTERED_STYLE
        rows = [
            (KMO, *_build_kmo_cells(adequacy.kmo)),
            (Message("{}: χ²").format(bartlett), adequacy.chi_square, None),
            (Message("{}: df").format(bartlett), StyledCell(float(adequacy.degrees_of_freedom), INTEGER), None),
            (
                Message("{}: p").format(bartlett),
                p_value,
                significant_label if adequacy.p_value < 0.05 else insignificant_label,
            ),
            *((Message("KMO: {}").format(name), *_build_kmo_cells(kmo)) for name, kmo in feature_kmo),
        ]
        if np.isnan(adequacy.chi_square):
            rows[1:4] = [(bartlett, None, Message("requires n_samples"))]
    headings = Message("Measure"), Message("Value"), Message("Reading")
    styles = _NO_WRAP_STYLE, NUMBER, remark_style
    return Table([Column(*column) for column in zip(headings, zip(*rows, strict=True), styles, strict=True)])


def _build_contribution_blocks(solution: PcaSolution) -> list[NumberBlock]:
    """Return each sample's contribution and cos² on the unrotated components, which are orthogonal."""
    svd, values, names = solution.spectrum.svd, solution.scaled.values, solution.unrotated_names
    squares, squared_distances = svd.scores**2, np.einsum("ij,ij->i", values, values)
    totals = np.where(np.arange(len(names)) < solution.rank, svd.singular_values**2, np.nan)
    # cos² is undefined for a sample at the centroid.
    squared_distances[squared_distances <= 1e-28 * squared_distances.max()] = np.nan
    return [
        build_axis_block(_CONTRIBUTION, names, squares / totals, PERCENT),
        build_axis_block(_COS2, names, squares / squared_distances[:, None]),
    ]


def _build_kmo_cells(kmo: float) -> tuple[Entry, Entry]:
    return None if np.isnan(kmo) else kmo, classify_kmo(kmo)


def build_axis_block(heading: Message, names: Sequence[str], values: Floats, style: Style = NUMBER) -> NumberBlock:
    return NumberBlock([heading.format(name) for name in names], values, style)


def build_grouped_table(solution: PcaSolution, *blocks: Block) -> Table:
    return build_sample_table(solution.problem.dataset, solution.problem.settings[LANG], *blocks, include_groups=True)
