"""Match the columns of new rows to the features of the training table."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.parameters import LAYOUT
from xl_tsvd.data.table.column_types import classify_columns
from xl_tsvd.data.table.evidence import ExclusionReason
from xl_tsvd.data.table.headings import suggest_name
from xl_tsvd.data.table.roles import ColumnRoles
from xl_tsvd.data.table.row_keys import choose_row_keys
from xl_tsvd.data.table.structure import TableStructure, match_columns
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, format_list


def match_roles(new: TableStructure, training: TableStructure, roles: ColumnRoles, settings: Settings) -> ColumnRoles:
    """Match columns by name, or by position if either table has no headings."""
    is_ratings = settings[LAYOUT] == "ratings"
    if new.is_named and training.is_named:
        return _match_by_name(new, training, roles, is_ratings)
    return _match_by_position(new, training, roles, is_ratings)


def _match_by_name(new: TableStructure, training: TableStructure, roles: ColumnRoles, is_ratings: bool) -> ColumnRoles:
    column_by_heading = dict(zip(new.headings, new.columns, strict=True))
    matched = {column_by_heading[name] for name in training.headings if name in column_by_heading}

    def match_column(column: int | None) -> int | None:
        if column is None:
            return None
        if (name := training.get_heading(column)) in column_by_heading:
            return column_by_heading[name]
        # One row of a multi-row header is sufficient if its text is unique in that row.
        position = training.get_position(column)
        parts = [names[position] for names in training.header_parts if names.count(names[position]) == 1]
        for alias in filter(None, [name, *parts]):
            if len(matches := [candidate for candidate in match_columns(new, alias) if candidate not in matched]) == 1:
                matched.update(matches)
                return matches[0]
        return None

    features = []
    for column in roles.features:
        if (match := match_column(column)) is None:
            name = training.get_heading(column)
            unmatched = new.get_headings([candidate for candidate in new.columns if candidate not in matched])
            message = Message("The new rows have no column '{}'.{} Their columns are {}.")
            raise InputError(
                message.format(name, suggest_name(name, unmatched), format_list(new.headings, 12)),
                code="column_mismatch",
            )
        features.append(match)
    matched_roles = _map_roles(roles, features, cache(match_column), [])
    if matched_roles.labels or len(features) == len(new.columns):
        return matched_roles
    reasons = classify_columns(new, {matched_roles.group, matched_roles.period, *features}, is_ratings).reasons
    return matched_roles._replace(labels=choose_row_keys(new, reasons, (), matched_roles.period)[0], reasons=reasons)


def _map_roles(
    roles: ColumnRoles, features: Sequence[int], map_column: Callable[[int | None], int | None], notes: list[Message]
) -> ColumnRoles:
    """Return `roles` for the new rows, without the columns that `map_column` does not find."""
    labels = {column: match for column in roles.labels if (match := map_column(column)) is not None}
    reasons = {match: roles.reasons[column] for column, match in labels.items() if column in roles.reasons}
    return ColumnRoles(
        features, list(labels.values()), map_column(roles.group), notes, map_column(roles.period), reasons
    )


def _match_by_position(
    new: TableStructure, training: TableStructure, roles: ColumnRoles, is_ratings: bool
) -> ColumnRoles:
    """Accept new rows that have only the features, the training layout, or text columns beside the features."""
    feature_count, width = len(roles.features), new.grid.numbers.shape[1]
    notes = [Message("The columns were matched to the features by position.")]
    if width == feature_count and not _has_text(new):
        is_in_order = roles.features is training.columns or list(roles.features) == list(training.columns)
        if feature_count == len(training.columns) and not is_in_order:
            message = Message(
                "The new rows need a header, because the column order in features differs from that of the table."
            )
            raise InputError(message, code="column_mismatch")
        return ColumnRoles(range(feature_count), (), None, notes)
    for offset in _list_column_offsets(new, training):
        features = [column + offset for column in roles.features]
        if not _has_text(new, features) or width == len(training.columns):
            return _map_roles(roles, features, partial(_shift_column, new, offset), notes)
    reasons = classify_columns(new, set(), is_ratings).reasons
    text_reasons = {
        column: reason
        for column, reason in reasons.items()
        if reason is ExclusionReason.TEXT or column < new.grid.index_column_count
    }
    for columns in range(width), new.columns:
        if len(numeric := [column for column in columns if column not in text_reasons]) == feature_count:
            return ColumnRoles(numeric, choose_row_keys(new, text_reasons, (), None)[0], None, notes)
    if width == feature_count:
        return ColumnRoles(range(feature_count), (), None, notes)  # read_numbers reports the invalid cell
    message = Message(
        "The new rows have {:,} numeric columns, but there are {:,} features: {}. Provide them in that order,"
        " or add a header."
    )
    raise InputError(
        message.format(len(numeric), feature_count, format_list(training.get_headings(roles.features))),
        code="column_mismatch",
    )


def _shift_column(new: TableStructure, offset: int, column: int | None) -> int | None:
    return column + offset if column is not None and column + offset in new.columns else None


def _list_column_offsets(new: TableStructure, training: TableStructure) -> list[int]:
    """Return the offsets at which the new rows span as many columns as the training table."""
    if (
        new.grid.names is not None
        and not new.grid.non_numeric
        and _has_text(training, training.columns[training.grid.index_column_count :])
    ):
        return []  # a numeric array cannot contain the text columns
    spans = [(0, new.grid.numbers.shape[1] - 1), (new.columns[0], new.columns[-1])]
    training_spans = [(training.columns[0], training.columns[-1]), (0, training.grid.numbers.shape[1] - 1)]
    if training.grid.index_column_count and not new.grid.index_column_count:
        training_spans.append((training.grid.index_column_count, training.columns[-1]))
    return [left - first for left, right in spans for first, last in training_spans if right - left == last - first]


def _has_text(structure: TableStructure, columns: Sequence[int] | None = None) -> bool:
    if not structure.grid.non_numeric:
        return False
    reasons = classify_columns(structure, set(), is_ratings=False).reasons
    return any(
        reason is ExclusionReason.TEXT and (columns is None or column in columns) for column, reason in reasons.items()
    )
