"""Converts a selection in the data grid to the options that express it."""

from collections.abc import Collection, Sequence
from itertools import groupby

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.options import PARAMETERS
from xl_tsvd.config.parameters import EXCLUDE_ROWS, FEATURES, HIDDEN_ROWS, SUMMARY_ROWS
from xl_tsvd.config.value_types import format_names
from xl_tsvd.data.dataset import ColumnRecord
from xl_tsvd.data.description import TableDescription

ROLE_KEYS = {
    "feature": FEATURES.key,
    "label": "label_col",
    "group": "group_col",
    "period": "period_col",
    "supplementary": "supplementary",
    "ignored": "exclude",
}
SINGLE_COLUMN_ROLES = {"group", "period"}


def build_role_options(
    columns: Sequence[ColumnRecord], selected: Collection[int], role: str, settings: Settings
) -> dict[str, str]:
    """Return the options that give `role` to the columns with the indices `selected`. Other columns keep theirs."""
    explicit_roles = {
        role for role, key in ROLE_KEYS.items() if key in PARAMETERS and settings.is_changed(PARAMETERS[key])
    }
    roles = {column.index: role if column.index in selected else column.role for column in columns}
    if role in SINGLE_COLUMN_ROLES | {"label"}:  # the selection replaces the previous columns
        roles = {index: value for index, value in roles.items() if value != role or index in selected}
    options = {}
    for listed_role in explicit_roles | {role}:
        names = [column.name for column in columns if roles.get(column.index) == listed_role]
        is_single_name = len(names) == 1 and listed_role in SINGLE_COLUMN_ROLES | {"label"}
        options[ROLE_KEYS[listed_role]] = names[0] if is_single_name else format_names(names)
    return options


def build_row_options(
    description: TableDescription, selected: Collection[int], is_included: bool, settings: Settings
) -> dict[str, str]:
    """Return the options that include or exclude the grid rows `selected`. Other rows keep their state."""
    grid, excluded = description.grid, description.excluded_rows
    spans = settings[EXCLUDE_ROWS] or ()
    requested = {row for row in excluded if any(grid.top + row + 1 in span for span in spans)}
    options = {}
    if is_included and (detected := (excluded.keys() & set(selected)) - requested):
        # Detection can only be disabled as a whole, so the other detected rows are listed.
        hidden = {row for row in excluded if grid.hidden_rows is not None and grid.hidden_rows[row]}
        for parameter, rows in ((HIDDEN_ROWS, hidden), (SUMMARY_ROWS, excluded.keys() - hidden)):
            if detected & rows:
                options[parameter.key] = "include"
                requested |= rows
    rows = requested - set(selected) if is_included else requested | set(selected)
    return options | {EXCLUDE_ROWS.key: _format_spans(sorted(grid.top + row + 1 for row in rows))}


def _format_spans(numbers: Sequence[int]) -> str:
    runs = [list(run) for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return EXCLUDE_ROWS.value_type.format_value(tuple(range(run[0][1], run[-1][1] + 1) for run in runs) or None)
