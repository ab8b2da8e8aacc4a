"""Select the sample rows below the header, and record why each other row is excluded."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

import numpy as np

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.parameters import EXCLUDE_ROWS, HIDDEN_ROWS, LAYOUT, SUMMARY_ROWS
from xl_tsvd.data.table.cell_index import CellIndex, describe_rows
from xl_tsvd.data.table.number_parser import NumberParser
from xl_tsvd.data.table.summary_rows import SummaryRows, find_summary_rows
from xl_tsvd.datatypes import Indices, Mask
from xl_tsvd.errors import Choice, InputError
from xl_tsvd.i18n import Message, join_messages

EMPTY_DATA = Message("The data is empty: there are no rows to analyse.")


class RowExclusionReason(Enum):
    """The reason why a non-empty row is neither a header row nor a sample."""

    REMARK = Message("title or remark")
    REQUESTED = Message("listed in exclude_rows")
    SUMMARY = Message("total or statistic of other rows")
    HIDDEN = Message("hidden by a filter")
    MISSING = Message("missing values")


class RowSelection(NamedTuple):
    rows: Indices
    excluded_rows: dict[RowExclusionReason, Indices]
    notes: list[Message]


def mask_requested_rows(cells: CellIndex, rows: Indices, settings: Settings) -> Mask:
    """Return a mask of the `rows` that exclude_rows lists."""
    is_requested = np.zeros(len(rows), bool)
    for span in settings[EXCLUDE_ROWS] or ():
        start, stop = rows.searchsorted([span.start - cells.grid.top - 1, span.stop - cells.grid.top - 1])
        is_requested[start:stop] = True
    return is_requested


def extend_row_exclusion(settings: Settings, spans: Iterable[range]) -> dict[str, str]:
    """Return the option that adds `spans` of sheet row numbers to the current value of exclude_rows."""
    return {EXCLUDE_ROWS.key: EXCLUDE_ROWS.value_type.format_value((*(settings[EXCLUDE_ROWS] or ()), *spans))}


def select_sample_rows(
    cells: CellIndex, parser: NumberParser, rows: Indices, settings: Settings, summable_columns: Indices
) -> RowSelection:
    """Remove the requested, summary and hidden rows from `rows`. Summaries are detected in `summable_columns`."""
    notes, excluded = [], {}
    if (is_requested := mask_requested_rows(cells, rows, settings)).any():
        excluded[RowExclusionReason.REQUESTED] = rows[is_requested]
        note = Message("Excluded by exclude_rows: {}.")
        notes.append(note.format(describe_rows(cells, rows[is_requested].tolist())))
        rows = rows[~is_requested]
    is_hidden: Mask = np.zeros(len(rows), bool) if cells.grid.hidden_rows is None else cells.grid.hidden_rows[rows]
    is_sample = np.ones(len(rows), bool)
    if settings[SUMMARY_ROWS] == "skip":
        found = find_summary_rows(cells, parser, rows, summable_columns, is_hidden, settings[LAYOUT])
        if found.ambiguous and settings[EXCLUDE_ROWS] != ():
            raise _build_row_question(cells, rows, found, settings)
        is_sample[found.summaries] = False
        if found.summaries:
            excluded[RowExclusionReason.SUMMARY] = rows[found.summaries]
            note = Message("Excluded as totals or averages: {}. Set summary_rows=include to keep them.")
            notes.append(note.format(describe_rows(cells, rows[found.summaries].tolist())))
        if found.false_matches:
            note = Message("Kept as samples, because their numbers do not summarise the other rows: {}.")
            notes.append(note.format(describe_rows(cells, rows[found.false_matches].tolist())))
    if count := int((is_hidden & is_sample).sum()):
        note = Message("Rows hidden by a filter and included: {:,}.")
        if settings[HIDDEN_ROWS] == "skip":
            excluded[RowExclusionReason.HIDDEN] = rows[is_hidden & is_sample]
            is_sample &= ~is_hidden
            note = Message("Rows hidden by a filter and excluded: {:,}. Set hidden_rows=include to use them.")
        notes.append(note.format(count))
    if not is_sample.any():
        raise InputError(join_messages([EMPTY_DATA, notes[-1]]), code="empty_data")
    return RowSelection(rows if is_sample.all() else rows[is_sample], excluded, notes)


def _build_row_question(cells: CellIndex, rows: Indices, found: SummaryRows, settings: Settings) -> InputError:
    def list_spans(indices: list[int]) -> list[range]:
        return [range(number, number + 1) for number in (cells.grid.top + rows[indices] + 1).tolist()]

    exclusion, inclusion = extend_row_exclusion(settings, list_spans(found.ambiguous)), {EXCLUDE_ROWS.key: "none"}
    if settings[EXCLUDE_ROWS]:
        inclusion = {SUMMARY_ROWS.key: "include"} | extend_row_exclusion(settings, list_spans(found.summaries))
    message = Message("Possibly not a sample: {}, because {}. Set exclude_rows or summary_rows.")
    ambiguous_rows = rows[found.ambiguous].tolist()
    return InputError(
        message.format(describe_rows(cells, ambiguous_rows), found.cause),
        code="ambiguous_row",
        parameter=EXCLUDE_ROWS.key,
        cell=cells.grid.format_address(ambiguous_rows[0], found.first_column),
        choices=[
            Choice(Message("Not a sample: exclude it"), exclusion),
            Choice(Message("A sample: keep it"), inclusion),
        ],
    )
