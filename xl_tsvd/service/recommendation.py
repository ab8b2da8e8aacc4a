"""Recommendations and similar rows.

A row q is projected into the component space (qV). Its reconstruction (qVVᵀ) ranks the unrated items, and the cosine
between projections ranks the other rows.
"""

from dataclasses import replace

import numpy as np

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.limits import MAX_CELL_COUNT
from xl_tsvd.config.parameters import EXTRA_SHEETS, LANG, LAYOUT, TOP
from xl_tsvd.config.value_types import normalize_text
from xl_tsvd.data.dataset import Dataset, TextDataset
from xl_tsvd.data.grid import Grid
from xl_tsvd.datatypes import MAX_SHEET_ROWS, Floats, Indices, Matrix
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, ProgressCallback, format_list, ignore_progress, join_messages
from xl_tsvd.linalg.norms import compute_column_norms, compute_norm
from xl_tsvd.linalg.selection import select_row_maxima
from xl_tsvd.methods.topics import RANK_HEADING
from xl_tsvd.report.builders import build_sample_table
from xl_tsvd.report.report import Report
from xl_tsvd.report.sections import Narrative
from xl_tsvd.report.table import INTEGER, Block, Column, Style, Table, build_number_column
from xl_tsvd.service.analysis import Analysis
from xl_tsvd.service.query import has_nonzero_scores, resolve_query

SIMILARITY_DEFAULTS = {LAYOUT.key: "ratings"}  # options for a model that is fitted only to find similar rows

_MAX_SCORE_COUNT = 50_000_000_000
_BATCH_SCORE_COUNT = 2**19  # item scores held in memory at once
_ITEM, _SCORE = Message("Item"), Message("Score")
_PROCEDURE = Message("Each user's unrated items were ranked by their values in the low-rank reconstruction.")
_ALL_RATED = Message(
    "Every item is rated already, so there is none to recommend. Where the data has blanks, a 0 is a rating. "
    "If each row holds a user, an item and a value, set layout=long."
)


def resolve_recommendation_layout(settings: Settings) -> Settings:
    """Replace layout=table with layout=ratings, in which a blank cell is an unrated item."""
    return settings.replace_value(LAYOUT, "ratings") if settings[LAYOUT] == "table" else settings


def recommend_items(analysis: Analysis, who: str | Grid, top: int | None = None) -> Table:
    _check_ratings(analysis)
    query, dataset = resolve_query(analysis, who), analysis.dataset
    # 0 means unrated if either the training data or the new row has no blank cell.
    zeros_unrated = treats_zero_as_unrated(dataset) or (
        query.dataset is not dataset and treats_zero_as_unrated(query.dataset)
    )
    rated = get_rated_mask(query.dataset, zeros_unrated)[query.row : query.row + 1]
    (items,), (values,) = select_top_items(
        build_item_patterns(analysis), query.scores[None], rated, top or analysis.settings[TOP]
    )
    if items[0] < 0:
        raise InputError(_ALL_RATED, code="no_unrated_items")
    return Table(
        [Column(_ITEM, _get_item_names(analysis, items[items >= 0])), build_number_column(_SCORE, values[items >= 0])]
    )


def recommend_for_all_users(
    analysis: Analysis, top: int | None = None, on_progress: ProgressCallback = ignore_progress
) -> Report:
    _check_ratings(analysis)
    dataset, scores = analysis.dataset, analysis.model.embedding
    n, p = dataset.values.shape
    top = min(top or analysis.settings[TOP], p)
    _check_size(n, p, top)
    zeros_unrated = treats_zero_as_unrated(dataset)
    rated, patterns, has_scores = (
        get_rated_mask(dataset, zeros_unrated),
        build_item_patterns(analysis),
        has_nonzero_scores(analysis, scores),
    )
    items, values = np.full((n, top), -1), np.full((n, top), np.nan)
    users, batch_size = np.flatnonzero(has_scores), max(1, _BATCH_SCORE_COUNT // p)
    for start in range(0, len(users), batch_size):
        on_progress(Message("Recommending: {:.0%}").format(start / len(users)))
        indices = users[start : start + batch_size]
        items[indices], values[indices] = select_top_items(patterns, scores[indices], rated[indices], top)
    has_recommendations, count = items[:, 0] >= 0, int(np.count_nonzero(items >= 0))
    if not count:
        raise InputError(_ALL_RATED, code="no_unrated_items")

    names = np.array(dataset.get_sample_names(analysis.settings[LANG]).values, dtype=object)
    skipped_users = {
        Message("they have rated every item"): has_scores & ~has_recommendations,
        Message("they have no ratings, or score 0 on every component (a larger n_components may help)"): ~has_scores,
    }
    note = Message("No recommendations for {}: {}.")
    notes = [
        note.format(format_list(names[mask].tolist()), reason) for reason, mask in skipped_users.items() if mask.any()
    ]
    if zeros_unrated:
        notes.append(Message("The data has no blanks, so 0 was taken to mean not rated."))
    if count < MAX_SHEET_ROWS:
        table = _build_long_table(analysis, items, values)
    else:
        table = _build_wide_table(analysis, items, values)
        wide_note = Message(
            "The {:,} recommendations exceed the row limit of a sheet, so the table has one row per user."
        )
        notes.append(wide_note.format(count))
    conclusion = Message("Users with recommendations: {:,} of {:,}, up to {} each.")
    return _build_report(analysis, table, conclusion.format(int(has_recommendations.sum()), n, top), notes)


def _build_report(analysis: Analysis, table: Table, conclusion: Message, notes: list[Message]) -> Report:
    """Of the model's tables, include only Metrics and those named in `extra_sheets`."""
    analysis = replace(analysis, model=replace(analysis.model, notes=[*analysis.model.notes, *notes]))
    settings = analysis.settings
    requested = {"metrics", *(normalize_text(name).replace(" ", "") for name in settings[EXTRA_SHEETS])}
    tables = {"Recommendations": table} | {
        name: built for name, built in analysis.build_tables().items() if name.lower() in requested
    }
    reported_notes = [note for note in analysis.notes if note not in analysis.findings.notes]
    processed = analysis.problem.scaled.values
    narrative = Narrative(join_messages([analysis.findings.procedure, _PROCEDURE]), conclusion, reported_notes)
    message = [conclusion, *reported_notes]
    return Report("recommend", analysis.dataset, processed, settings, tables, (), message, narrative=narrative)


def _check_ratings(analysis: Analysis) -> None:
    if isinstance(analysis.dataset, TextDataset):
        message = Message("Recommendations require ratings, but layout is text. Use layout=ratings or layout=long.")
        raise InputError(message, code="unsupported_operation", parameter=LAYOUT.key)
    if len(analysis.dataset.features) == 1:
        message = Message("'{}' is the only item. If each row holds a user, an item and a value, set layout=long.")
        raise InputError(message.format(analysis.dataset.features[0]), code="too_few_features", parameter=LAYOUT.key)


def _check_size(n: int, p: int, top: int) -> None:
    if n * p > _MAX_SCORE_COUNT:
        message = Message(
            "{:,} users and {:,} items require {:,} scores; the limit is {:,}. Remove the least rated items."
        )
        raise InputError(message.format(n, p, n * p, _MAX_SCORE_COUNT), code="limit_exceeded")
    if 2 * n * top > MAX_CELL_COUNT:
        message = Message("top={} for {:,} users requires {:,} cells; the limit is {:,}. Decrease top.")
        raise InputError(message.format(top, n, 2 * n * top, MAX_CELL_COUNT), code="limit_exceeded", parameter=TOP.key)


def treats_zero_as_unrated(dataset: Dataset) -> bool:
    """In data without blank cells, 0 marks an unrated item."""
    n, p = dataset.values.shape
    return dataset.rated_mask is None or dataset.rated_mask.sum() == n * p


def get_rated_mask(dataset: Dataset, zeros_unrated: bool) -> Matrix:
    return dataset.values != 0 if zeros_unrated else dataset.rated_mask


def build_item_patterns(analysis: Analysis) -> Floats:
    """Return the patterns in original units, with the center as the last row, so that scoring is one product."""
    linear = analysis.linear_map
    return np.vstack([linear.patterns * linear.scaling.scale, linear.scaling.center])


def select_top_items(patterns: Floats, scores: Floats, rated: Matrix, top: int) -> tuple[Indices, Floats]:
    weights = np.column_stack([scores, np.ones(len(scores))])
    tolerances = 1e-9 * np.abs(weights) @ np.abs(patterns).max(axis=1)
    item_scores = weights @ patterns
    item_scores[rated.nonzero()] = -np.inf
    items, values = select_row_maxima(item_scores, top, tolerances)
    values[np.abs(values) <= tolerances[:, None]] = 0
    return items, values


def _get_item_names(analysis: Analysis, items: Indices) -> list[str | None]:
    return np.array([*analysis.dataset.features, None], dtype=object)[items].tolist()


def _build_long_table(analysis: Analysis, items: Indices, values: Floats) -> Table:
    users, ranks = np.nonzero(items >= 0)
    names = analysis.dataset.get_sample_names(analysis.settings[LANG])
    return Table(
        [
            Column(names.heading, np.array(names.values, dtype=object)[users].tolist()),
            build_number_column(RANK_HEADING, ranks.astype(float) + 1, INTEGER),
            Column(_ITEM, _get_item_names(analysis, items[users, ranks])),
            build_number_column(_SCORE, values[users, ranks]),
        ]
    )


def _build_wide_table(analysis: Analysis, items: Indices, values: Floats) -> Table:
    heading = Message("{} {}")
    blocks: list[Block] = []
    for rank, (indices, item_scores) in enumerate(zip(items.T, values.T, strict=True), 1):
        blocks.append(Column(heading.format(_ITEM, rank), _get_item_names(analysis, indices)))
        blocks.append(build_number_column(heading.format(_SCORE, rank), item_scores))
    return build_sample_table(analysis.dataset, analysis.settings[LANG], *blocks)


def find_similar_rows(analysis: Analysis, who: str | Grid, top: int | None = None) -> Table:
    """Rank the other rows by cosine similarity in the component space. Documents are listed with their text."""
    query, dataset, scores = resolve_query(analysis, who), analysis.dataset, analysis.model.embedding
    is_candidate = has_nonzero_scores(analysis, scores)
    if query.dataset is dataset:
        is_candidate[query.row] = False
    cosines = np.full(len(scores), -np.inf)
    np.divide(
        scores @ (query.scores / compute_norm(query.scores)),
        compute_column_norms(scores.T),
        out=cosines,
        where=is_candidate,
    )
    (rows,), (top_cosines,) = select_row_maxima(cosines[None], top or analysis.settings[TOP], np.array([1e-12]))
    rows, top_cosines = rows[rows >= 0], top_cosines[rows >= 0]
    names = dataset.get_sample_names(analysis.settings[LANG])
    blocks: list[Block] = [
        Column(names.heading, [names.values[row] for row in rows]),
        build_number_column(Message("Cosine"), top_cosines.clip(-1, 1)),
    ]
    if isinstance(dataset, TextDataset):
        blocks.append(Column(dataset.texts.heading, [dataset.texts.values[row] for row in rows], Style(align="left")))
    return Table(blocks)
