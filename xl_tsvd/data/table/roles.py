"""Assign a role to each column: feature, label, group, period, supplementary or ignored."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, NoReturn

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.parameters import LAYOUT
from xl_tsvd.data.dataset import ColumnRecord
from xl_tsvd.data.table.cell_index import SAMPLE_SIZE, describe_unused_column
from xl_tsvd.data.table.column_questions import reject_ambiguous_columns, reject_categorical_table
from xl_tsvd.data.table.column_types import classify_columns
from xl_tsvd.data.table.evidence import ExclusionReason
from xl_tsvd.data.table.number_parsing import CellType, classify_cell, normalize_cell_text
from xl_tsvd.data.table.row_keys import choose_row_keys
from xl_tsvd.data.table.selection import Selection, resolve_selection
from xl_tsvd.data.table.structure import EMPTY_DATA, TableStructure
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import DisplayText, Message, format_list, join_messages

_NO_SELECTION = Selection([], [], [], None, None)


class ColumnRoles(NamedTuple):
    features: Sequence[int]
    labels: Sequence[int]
    group: int | None
    notes: list[Message]
    period: int | None = None  # in a time series, this is also the label
    reasons: Mapping[int, ExclusionReason] = {}  # what the detected non-feature columns hold
    selection: Selection = _NO_SELECTION

    @property
    def label(self) -> int | None:
        """The first label column."""
        return self.labels[0] if self.labels else None


def assign_roles(structure: TableStructure, settings: Settings) -> ColumnRoles:
    selection = resolve_selection(structure, settings)
    reasons, ambiguous = classify_columns(structure, set(selection.features), settings[LAYOUT] == "ratings")
    assigned = {*selection.labels, selection.group, selection.period, *selection.excluded, *selection.supplementary} - {
        None
    }
    detected = {column: reason for column, reason in reasons.items() if column not in assigned}
    # A named label may also be the period, so it remains a candidate.
    candidates = detected | {column: reasons[column] for column in selection.labels if column in reasons}
    labels, period = choose_row_keys(structure, candidates, selection.labels, selection.period)
    features: Sequence[int] = selection.features or structure.columns
    notes = []
    if not selection.features:
        if assigned or detected:
            features = [column for column in features if column not in assigned and column not in detected]
        features = features or [column for column, reason in detected.items() if reason is ExclusionReason.LOGICAL]
        reject_ambiguous_columns(
            structure,
            {column: reason for column, reason in ambiguous.items() if column not in assigned},
            features,
            settings,
        )
        if features and settings[LAYOUT] == "table":
            texts = [
                column for column, reason in detected.items() if reason is ExclusionReason.TEXT and column not in labels
            ]
            reject_categorical_table(structure, texts, features)
        notes = describe_excluded_columns(
            structure,
            {column: reason for column, reason in detected.items() if column not in features},
            {*labels, period},
        )
    if not features:
        _reject_featureless_table(structure, notes, ExclusionReason.TEXT in detected.values())
    return ColumnRoles(features, labels, selection.group, notes, period, reasons, selection)


def describe_columns(structure: TableStructure, roles: ColumnRoles) -> list[ColumnRecord]:
    """Return a record for every column of the table."""
    selection = roles.selection
    role_by_column = (
        dict.fromkeys(roles.features, "feature")
        | dict.fromkeys(selection.supplementary, "supplementary")
        | dict.fromkeys(roles.labels, "label")
        | {roles.period: "period", roles.group: "group"}
    )
    key_by_column = (
        dict.fromkeys(selection.excluded, "exclude")
        | dict.fromkeys(selection.features, "features")
        | dict.fromkeys(selection.supplementary, "supplementary")
        | dict.fromkeys(selection.labels, "label_col")
        | {selection.period: "period_col", selection.group: "group_col"}
    )

    def explain_role(column: int) -> Message:
        if column in key_by_column:
            return Message("Named in {}").format(key_by_column[column])
        if column in roles.reasons:
            return Message("Holds {}").format(roles.reasons[column].value)
        if column in role_by_column:
            return Message("Holds measurements")
        return Message("Not named in features")

    types = structure.cells.types[structure.rows]
    missing_counts = ((types == CellType.BLANK.value) | (types == CellType.MISSING.value)).sum(axis=0).tolist()
    return [
        ColumnRecord(
            column, heading, role_by_column.get(column, "ignored"), explain_role(column), missing_counts[column]
        )
        for column, heading in zip(structure.columns, structure.headings, strict=True)
    ]


def _reject_featureless_table(structure: TableStructure, notes: list[Message], has_text: bool) -> NoReturn:
    if len(structure.rows) == 1 and not structure.header_parts:
        raise InputError(EMPTY_DATA, code="empty_data")  # the only row is a header
    if _is_unsplit(structure):
        message = Message(
            "Each row is one text cell that contains several numbers. Split it with Data > Text to Columns, or "
            "save the file with commas or tabs between the values."
        )
        raise InputError(
            message, code="unsplit_columns", cell=structure.grid.format_address(structure.rows[0], structure.columns[0])
        )
    message = Message("There are no features: no numeric column remains to analyse.")
    advice = Message("For categories, set method=mca; for documents, set layout=text.")
    raise InputError(join_messages([message, *notes, *[advice] * has_text]), code="no_features")


def _is_unsplit(structure: TableStructure) -> bool:
    """Whether the only column has several numbers in most of its cells."""
    texts = (
        normalize_cell_text(structure.cells.get_text(row, structure.columns[0]))
        for row in structure.rows[:SAMPLE_SIZE].tolist()
    )
    counts = [sum(classify_cell(field) is CellType.NUMBER for field in re.split(r"[\s,;|、]+", text)) for text in texts]
    return len(structure.columns) == 1 and 2 * sum(count > 1 for count in counts) > len(counts)


def describe_excluded_columns(
    structure: TableStructure, reasons: Mapping[int, ExclusionReason], row_keys: set[int | None]
) -> list[Message]:
    names: dict[ExclusionReason, list[DisplayText]] = defaultdict(list)
    for column, reason in reasons.items():
        is_key = column in row_keys
        if column >= structure.grid.index_column_count and not (is_key and reason is ExclusionReason.TEXT):
            heading = structure.get_heading(column)
            names[reason].append(heading if is_key else describe_unused_column(structure.cells, column, heading))
    note = Message("Not used as features, because they hold {}: {}.{}")
    advice = Message(" To use one, list it in features.")
    return [
        note.format(
            reason.value,
            format_list(columns),
            "" if reason in {ExclusionReason.TEXT, ExclusionReason.EMPTY} else advice,
        )
        for reason, columns in names.items()
    ]
