"""Reads layout=long: rows of user, item and value become a sparse users × items matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.parameters import DUPLICATES, FEATURES, GROUP_COL, HEADER, LABEL_COL, MISSING, SUMMARY_ROWS
from xl_tsvd.data.dataset import Dataset, TextColumn
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.long.columns import Triple, find_triple, is_item_heading, is_known_heading
from xl_tsvd.data.long.duplicates import DuplicatePolicy, build_matrix, describe_rule, find_first_repeat
from xl_tsvd.data.long.keys import MISSING_INDEX, Keys, find_totals, read_keys
from xl_tsvd.data.table.cell_index import describe_rows, describe_unused_column
from xl_tsvd.data.table.columns import describe_cell, read_numbers, read_text, reject_error_cells
from xl_tsvd.data.table.structure import EMPTY_DATA, TableStructure, detect_structure, find_column, match_columns
from xl_tsvd.datatypes import Floats, Indices, Mask
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import DisplayText, Message, format_list, join_messages

_USER = Message("User")
_PREPARATION = Message("The matrix was built from {:,} rows of user, item and value; absent pairs were taken as 0.")


@dataclass(frozen=True, eq=False)
class LongDataset(Dataset):
    duplicate_policy: DuplicatePolicy = field(kw_only=True)


class _Entries(NamedTuple):
    rows: Indices
    users: Keys
    items: Keys
    values: Floats  # NaN where the cell is blank
    notes: list[Message]


def read_long(grid: Grid, settings: Settings) -> Dataset:
    """Read the matrix. Users are in order of appearance; items are sorted, so that row order does not affect them."""
    structure = _detect_long_structure(grid, settings)
    triple = find_triple(structure, settings)
    entries = _read_entries(structure, triple, settings)
    value_heading = "" if triple.value is None else structure.get_heading(triple.value)
    policy = DuplicatePolicy(settings[DUPLICATES], entries.values, value_heading)
    reader = _LongReader(structure, triple, entries.items.sort_names(), settings, policy)
    dataset = reader.build_dataset(structure, triple, entries)
    return replace(
        dataset,
        groups=_read_user_groups(structure, entries, settings),
        notes=[*_describe_columns(structure, triple, settings), *dataset.notes],
    )


@dataclass(frozen=True, eq=False)
class _LongReader:
    """The state of the training data that new rows need: columns, items and duplicate policy."""

    structure: TableStructure
    triple: Triple
    items: Sequence[str]
    settings: Settings
    duplicate_policy: DuplicatePolicy

    def read_new_rows(self, grid: Grid) -> Dataset:
        structure = _detect_long_structure(grid, self.settings.replace_value(HEADER, None), self.structure)
        used = [column for column in self.triple if column is not None]
        columns = [
            matches[0] for column in used if (matches := match_columns(structure, self.structure.get_heading(column)))
        ]
        if len(columns) < len(used) and len(structure.columns) == len(self.structure.columns):
            columns = [structure.columns[self.structure.columns.index(column)] for column in used]
        elif len(columns) < len(used):
            columns = list(structure.columns)
        if len(columns) != len(used):
            message = Message("The new rows must have the columns {}.")
            raise InputError(message.format(format_list(self.structure.get_headings(used))), code="column_mismatch")
        triple = Triple(columns[0], columns[1], columns[2] if len(used) > 2 else None)
        return self.build_dataset(structure, triple, _read_entries(structure, triple, self.settings))

    def build_dataset(self, structure: TableStructure, triple: Triple, entries: _Entries) -> Dataset:
        columns, notes = entries.items.encode_with(self.items), [*structure.notes, *entries.notes]
        if (columns == MISSING_INDEX).any():
            unknown = format_list(entries.items.select_rows(columns == MISSING_INDEX).names)
            if (columns == MISSING_INDEX).all():
                message = Message("The training data has none of these items: {}.")
                raise InputError(message.format(unknown), code="unknown_item")
            note = Message("Excluded items that are not in the training data: {}.")
            notes.append(note.format(unknown))
        kept = (columns != MISSING_INDEX) & ~np.isnan(entries.values)
        shape = len(entries.users.names), len(self.items)
        values, users, items = entries.values[kept], entries.users.codes[kept], columns[kept]
        matrix = build_matrix(values, users, items, shape, "sum")
        preparation = [_PREPARATION.format(len(values))]
        if repeat_count := len(values) - matrix.nnz:
            index = find_first_repeat(users, items)
            cell = structure.grid.format_address(int(entries.rows[kept][index]), triple.item)
            pair = Message("The pair of '{}' and '{}' ({})")
            rule = self.duplicate_policy.require_rule(
                pair.format(entries.users.names[users[index]], self.items[items[index]], cell), cell
            )
            if rule != "sum":
                matrix = build_matrix(values, users, items, shape, rule)
            note = Message("Rows that repeat a pair of user and item: {:,}. {}")
            notes.append(note.format(repeat_count, describe_rule(rule)))
            preparation.append(describe_rule(rule))
        is_unnamed = not structure.is_named or structure.is_heading_generated(triple.user)
        heading = _USER if is_unnamed else structure.get_heading(triple.user)
        metrics: list[tuple[Message, DisplayText]] = [
            structure.describe_header(),
            (Message("Column of users"), structure.get_heading(triple.user)),
            (Message("Column of items"), structure.get_heading(triple.item)),
            (
                Message("Column of values"),
                Message("none") if triple.value is None else structure.get_heading(triple.value),
            ),
            (Message("Pairs with a value"), f"{matrix.nnz:,}"),
        ]
        return LongDataset(
            matrix,
            self.items,
            structure.source,
            self.read_new_rows,
            TextColumn(heading, entries.users.names),
            rated_mask=type(matrix)((np.ones(matrix.nnz, bool), matrix.indices, matrix.indptr), shape=shape),
            metrics=metrics,
            notes=notes,
            preparation=preparation,
            duplicate_policy=self.duplicate_policy,
            has_vocabulary=True,
            entry_locations=replace(
                structure.to_locations(features=[column for column in triple if column is not None]), rows=entries.rows
            ),
        )


def _detect_long_structure(grid: Grid, settings: Settings, training: TableStructure | None = None) -> TableStructure:
    """Detect the structure, keeping summary rows for `find_totals`. In an all-text table, row 1 may be data."""
    settings = settings.replace_value(SUMMARY_ROWS, "include")
    structure = detect_structure(grid, settings, training)
    if (
        settings[HEADER] is None
        and len(structure.header_rows) == 1
        and np.isnan(grid.numbers[structure.rows[:100]]).all()
    ):
        names = structure.header_parts[0]
        is_repeated = any(
            name in read_text(structure, column) for name, column in zip(names, structure.columns, strict=True)
        )
        if (is_repeated or training) and not any(
            is_known_heading(name) or (training and name in training.headings) for name in names
        ):
            return detect_structure(grid, settings.replace_value(HEADER, 0))
    return structure


def _read_entries(structure: TableStructure, triple: Triple, settings: Settings) -> _Entries:
    users, items = read_keys(structure, triple.user), read_keys(structure, triple.item)
    rows = structure.rows
    values = np.ones(len(rows)) if triple.value is None else read_numbers(structure, [triple.value])[:, 0]
    reject_error_cells(structure, triple.user, users.names)
    reject_error_cells(structure, triple.item, items.names)
    totals = (
        find_totals(structure, users, items, values) if settings[SUMMARY_ROWS] == "skip" else np.zeros(len(rows), bool)
    )
    incomplete = ((users.codes == MISSING_INDEX) | (items.codes == MISSING_INDEX)) & ~totals
    if incomplete.any() and settings[MISSING] != "drop":
        index = int(incomplete.argmax())
        row, column = int(rows[index]), triple.user if users.codes[index] == MISSING_INDEX else triple.item
        message = Message(
            "Each row requires a user and an item, but {} is empty. Fill it in, or set missing=drop to exclude it."
        )
        raise InputError(
            message.format(describe_cell(structure, row, column)),
            code="missing_value",
            parameter=MISSING.key,
            cell=structure.grid.format_address(row, column),
        )
    kept = ~(totals | incomplete)
    row_notes: list[tuple[Message, Mask]] = [
        (Message("Excluded as totals or averages: {}. Set summary_rows=include to keep them."), totals),
        (Message("Excluded because the user or item is missing: {}."), incomplete),
        (Message("Treated as not rated because the value is missing: {}."), kept & np.isnan(values)),
    ]
    notes = [note.format(describe_rows(structure.cells, rows[mask].tolist())) for note, mask in row_notes if mask.any()]
    if np.isnan(values[kept]).all():
        raise InputError(EMPTY_DATA, code="empty_data")
    return _Entries(rows[kept], users.select_rows(kept), items.select_rows(kept), values[kept], notes)


def _read_user_groups(structure: TableStructure, entries: _Entries, settings: Settings) -> TextColumn | None:
    if not settings[GROUP_COL]:
        return None
    column = find_column(structure, settings[GROUP_COL], GROUP_COL.key)
    groups, users = read_keys(replace(structure, rows=entries.rows), column), entries.users
    user_groups = np.full(len(users.names), MISSING_INDEX)
    np.maximum.at(user_groups, users.codes, groups.codes)
    if len(conflicts := np.flatnonzero((groups.codes != user_groups[users.codes]) & (groups.codes != MISSING_INDEX))):
        message = Message("group_col must assign one group to each user, but '{}' has several in column '{}'.")
        raise InputError(
            message.format(users.names[users.codes[conflicts[0]]], structure.get_heading(column)),
            code="invalid_value",
            parameter=GROUP_COL.key,
        )
    return TextColumn(structure.get_heading(column), np.array([*groups.names, ""], object)[user_groups].tolist())


def _describe_columns(structure: TableStructure, triple: Triple, settings: Settings) -> list[Message]:
    user, item = structure.get_heading(triple.user), structure.get_heading(triple.item)
    if triple.value is None:
        note = Message("Users are in '{}' and items in '{}'. There is no column of values, so each row counts as 1.")
        return [note.format(user, item)]
    unused = [
        describe_unused_column(structure.cells, column, name)
        for column, name in zip(structure.columns, structure.headings, strict=True)
        if column not in triple and name != settings[GROUP_COL]
    ]
    note = Message("Users are in '{}', items in '{}' and values in '{}'.")
    details = [Message("Not used: {}.").format(format_list(unused))] if unused else []
    if is_item_heading(user) and not (settings[LABEL_COL] or len(settings[FEATURES]) > 1):
        hint = Message("If the users are in '{0}', set label_col={0}.")
        details.append(hint.format(item))
    return [join_messages([note.format(user, item, structure.get_heading(triple.value)), *details])] if details else []
