"""The tables of the Word report for pca and fa, in the layouts of SPSS."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xl_tsvd.config.interpretation import MIN_LOADING, SORT_LOADINGS
from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.i18n import EMPTY_MESSAGE, DisplayText, Message, join_messages
from xl_tsvd.methods.loading_tables import build_sorted_loadings_table, sort_features_by_loading
from xl_tsvd.methods.model import Problem
from xl_tsvd.methods.pca.adequacy import Adequacy
from xl_tsvd.methods.pca.tables import KMO
from xl_tsvd.methods.reliability import ScaleReliability
from xl_tsvd.methods.rotation import OBLIQUE_ROTATIONS, ROTATION_LABELS
from xl_tsvd.report.builders import FEATURE
from xl_tsvd.report.sections import MAX_ROW_COUNT, TRUNCATED_ROW_COUNT, CaptionedTable, select_rows
from xl_tsvd.report.table import (
    INTEGER,
    NUMBER,
    P_VALUE,
    SCIENTIFIC,
    Column,
    Entry,
    NumberBlock,
    Style,
    StyledCell,
    Table,
    build_number_column,
    choose_feature_style,
)

_VARIANCE_HEADINGS = (
    Message("Total", context="variance"),
    Message("% of variance"),
    Message("Cumulative %"),
)
_ADDITIVE_VARIANCE_NOTE = Message(
    "The rotated axes are correlated, so their variances are sums of pattern × structure coefficients."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class LoadingModel:
    """What pca and fa have in common. Matrices are features × axes."""

    problem: Problem
    axis_heading: Message  # Component or Factor
    axes: Sequence[str]
    extraction: Message  # the name of the extraction method
    rotation: str
    total_variance: float
    initial_ratios: Floats
    extracted_ratios: Floats
    rotated_ratios: Floats
    initial_communalities: Floats
    communalities: Floats
    loadings: Floats  # standardized; after an oblique rotation, the pattern matrix
    raw_loadings: Floats | None = None  # in the features' units, if a covariance matrix was analysed
    axis_correlations: Floats  # axes × axes
    score_coefficients: Floats

    @cached_property
    def displayed_rows(self) -> Indices:
        """All features, or if they are too many, those with the largest loadings on each axis."""
        if len(self.loadings) <= MAX_ROW_COUNT:
            return np.arange(len(self.loadings))
        loadings = self.loadings if self.raw_loadings is None else self.raw_loadings
        order = np.argsort(-np.abs(np.nan_to_num(loadings)), axis=0, kind="stable")
        return np.sort(list(dict.fromkeys(order.ravel().tolist()))[:TRUNCATED_ROW_COUNT])

    @property
    def displayed_features(self) -> list[str]:
        return [self.problem.dataset.features[row] for row in self.displayed_rows]

    @property
    def extraction_note(self) -> Message:
        return Message("Extraction method: {}.").format(self.extraction)

    @property
    def method_note(self) -> Message:
        rotation = ROTATION_LABELS.get(self.rotation)
        rotation_note = Message("Rotation method: {}.").format(rotation) if rotation else EMPTY_MESSAGE
        return join_messages([self.extraction_note, rotation_note])


def build_adequacy_table(adequacy: Adequacy) -> CaptionedTable:
    rows: list[tuple[Entry, Entry, Entry]] = [(KMO, None, adequacy.kmo)]
    if not np.isnan(adequacy.chi_square):
        rows += [
            (Message("Bartlett's test of sphericity"), Message("Approximate χ²"), adequacy.chi_square),
            (None, Message("df", context="row"), StyledCell(float(adequacy.degrees_of_freedom), INTEGER)),
            (None, Message("p", context="row"), StyledCell(adequacy.p_value, P_VALUE)),
        ]
    tests, statistics, values = zip(*rows, strict=True)
    columns = [
        Column(Message("Test", context="statistical"), tests),
        Column(Message("Statistic", context="heading"), statistics),
        Column(Message("Value"), values, NUMBER),
    ]
    subject = Message("the KMO measure and Bartlett's test")
    return CaptionedTable(subject, Table(columns), "Adequacy")


def build_variance_table(model: LoadingModel, sheet: str) -> CaptionedTable:
    stages = {
        Message("Initial eigenvalues"): model.initial_ratios,
        Message("Extraction sums of squared loadings"): model.extracted_ratios,
    }
    if model.rotation != "none":
        stages[Message("Rotation sums of squared loadings")] = model.rotated_ratios
    variance_style = SCIENTIFIC if model.total_variance < 0.5 else NUMBER
    row_count, blocks = len(model.initial_ratios), []
    for ratios in stages.values():
        padded = np.append(ratios, np.full(row_count - len(ratios), np.nan))
        blocks += [
            build_number_column(_VARIANCE_HEADINGS[0], padded * model.total_variance, variance_style),
            NumberBlock(_VARIANCE_HEADINGS[1:], 100 * np.column_stack([padded, padded.cumsum()])),
        ]
    numbers = Column(model.axis_heading, [str(number) for number in range(1, row_count + 1)], Style(align="center"))
    oblique_note = _ADDITIVE_VARIANCE_NOTE if model.rotation in OBLIQUE_ROTATIONS else EMPTY_MESSAGE
    return CaptionedTable(
        Message("the total variance explained"),
        Table([numbers, *blocks]),
        sheet,
        join_messages([model.extraction_note, oblique_note]),
        [(heading, len(_VARIANCE_HEADINGS)) for heading in stages],
    )


def build_communalities_table(model: LoadingModel) -> CaptionedTable:
    headings = [
        Message("Initial", context="communality"),
        Message("Extraction", context="communality"),
    ]
    values = np.column_stack([model.initial_communalities, model.communalities])[model.displayed_rows]
    table = Table([Column(FEATURE, model.displayed_features), NumberBlock(headings, values)])
    return _caption_feature_table(model, Message("the communalities"), table, model.extraction_note)


def _build_loadings_table(model: LoadingModel, subject: Message) -> CaptionedTable:
    settings = model.problem.settings
    loadings = model.loadings[model.displayed_rows]
    table = build_sorted_loadings_table(model.displayed_features, model.axes, loadings, settings)
    notes = [model.method_note]
    if settings[SORT_LOADINGS]:
        notes.append(Message("Features are sorted by their largest loading."))
    if settings[MIN_LOADING]:
        blank_note = Message("Standardised loadings below {:g} in absolute value are left blank.")
        notes.append(blank_note.format(settings[MIN_LOADING]))
    if model.raw_loadings is None:
        return _caption_feature_table(model, subject, table, join_messages(notes), [model.axis_heading])
    rows = model.displayed_rows[sort_features_by_loading(loadings) if settings[SORT_LOADINGS] else slice(None)]
    raw_block = NumberBlock(model.axes, model.raw_loadings[rows], choose_feature_style(model.raw_loadings[rows]))
    spanners = [Message("Standardised loadings"), Message("Raw loadings")]
    return _caption_feature_table(model, subject, Table([*table.blocks, raw_block]), join_messages(notes), spanners)


def build_loading_tables(
    model: LoadingModel, unrotated: Message, rotated: Message, correlations: Message, correlation_sheet: str
) -> list[CaptionedTable]:
    """Return the loadings and, after an oblique rotation, the axis correlations. The messages are caption subjects."""
    if model.rotation not in OBLIQUE_ROTATIONS:
        return [_build_loadings_table(model, unrotated if model.rotation == "none" else rotated)]
    table = Table([Column(model.axis_heading, model.axes), NumberBlock(model.axes, model.axis_correlations)])
    return [
        _build_loadings_table(model, Message("the pattern matrix")),
        CaptionedTable(correlations, table, correlation_sheet, model.method_note),
    ]


def build_coefficients_table(model: LoadingModel, subject: Message, note: Message) -> CaptionedTable:
    values = model.score_coefficients[model.displayed_rows]
    block = NumberBlock(model.axes, values, choose_feature_style(values))
    table = Table([Column(FEATURE, model.displayed_features), block])
    return _caption_feature_table(model, subject, table, join_messages([model.method_note, note]), [model.axis_heading])


def build_reliability_tables(scales: Sequence[ScaleReliability], features: Sequence[str]) -> list[CaptionedTable]:
    """`scales[0]` has all items, and the others are subscales."""
    subscale_heading = Message("Subscale")
    values = np.array(
        [(scale.alpha, scale.omega, scale.average_variance_extracted, scale.composite_reliability) for scale in scales]
    )
    values[0, 1:] = np.nan  # these statistics assume a single factor
    scale_table = Table(
        [
            Column(subscale_heading, [scale.name for scale in scales]),
            build_number_column(Message("Item count"), [len(scale.items) for scale in scales], INTEGER),
            NumberBlock([Message("Cronbach's α"), Message("McDonald's ω"), "AVE", "CR"], values),
        ]
    )
    scale_note = Message(
        "AVE: average variance extracted. CR: composite reliability. In the first row, no item is reverse-scored."
    )
    subscales = scales[1:]
    names = [None if index else scale.name for scale in subscales for index in range(len(scale.items))]
    reversed_label = Message("{} (R)")
    items: list[DisplayText] = [
        reversed_label.format(features[item]) if sign < 0 else features[item]
        for scale in subscales
        for item, sign in zip(scale.items, scale.signs, strict=True)
    ]
    item_values = [np.column_stack([scale.item_total_correlations, scale.alphas_if_deleted]) for scale in subscales]
    item_table = Table(
        [
            Column(subscale_heading, names),
            Column(Message("Item", context="of a scale"), items),
            NumberBlock([Message("Corrected item-total correlation"), Message("α if deleted")], np.vstack(item_values)),
        ]
    )
    has_reversed_items = any((scale.signs < 0).any() for scale in subscales)
    item_note = Message("R: reverse-scored.") if has_reversed_items else EMPTY_MESSAGE
    scale_subject = Message("the reliability and convergent validity")
    return [
        CaptionedTable(scale_subject, scale_table, "Reliability", scale_note),
        CaptionedTable(Message("the item-total statistics"), item_table, "Reliability", item_note),
    ]


def build_sorted_table(subject: Message, table: Table, sheet: str, sort_keys: Floats) -> CaptionedTable:
    return CaptionedTable(subject, select_rows(table, np.argsort(sort_keys, kind="stable")), sheet)


def _caption_feature_table(
    model: LoadingModel, subject: Message, table: Table, note: Message, spanner_headings: Sequence[Message] = ()
) -> CaptionedTable:
    if is_excerpt := table.row_count < len(model.loadings):
        excerpt_note = Message("Of {0:,} features, the {1:,} with the largest loadings are shown.")
        note = join_messages([note, excerpt_note.format(len(model.loadings), table.row_count)])
    spanners = [(heading, len(model.axes)) for heading in spanner_headings]
    return CaptionedTable(subject, table, "Loadings", note, spanners, is_excerpt)
