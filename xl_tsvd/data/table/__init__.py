"""Read a grid as a matrix of samples by features. docs/preparing-data.md has the rules.

`structure` detects the table, `roles` assigns a role to each column, `columns` parses the cells, and `missing`
handles missing values.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.methods import METHOD
from xl_tsvd.config.parameters import HEADER, LAYOUT, MISSING
from xl_tsvd.data.dataset import Dataset
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.table.column_matching import match_roles
from xl_tsvd.data.table.columns import LazyList, read_groups, read_names, read_numbers, read_periods
from xl_tsvd.data.table.missing import FeatureMatrix, fill_unrated_cells, handle_missing_values
from xl_tsvd.data.table.missing_codes import mask_missing_codes, reject_undeclared_codes
from xl_tsvd.data.table.roles import ColumnRoles, assign_roles, describe_columns
from xl_tsvd.data.table.structure import TableStructure, detect_structure
from xl_tsvd.data.table.validation import reject_changed_units, reject_constant_features, reject_surplus_headings
from xl_tsvd.i18n import DisplayText, Message, format_list

_NONE = Message("None")


def read_table(grid: Grid, settings: Settings) -> Dataset:
    structure = detect_structure(grid, settings)
    reject_surplus_headings(structure, settings)
    roles = assign_roles(structure, settings)
    matrix = _read_features(structure, roles, settings)
    if settings[LAYOUT] == "table" and settings[METHOD] != "ca":  # equal counts still vary as shares of their rows
        reject_constant_features(matrix.values, structure, roles.features, settings)
    reader = _TableReader(structure, roles, matrix, structure.get_headings(roles.features), settings)
    return reader.build_dataset(structure, roles, matrix)


@dataclass(frozen=True, eq=False)
class _TableReader:
    """The structure of the training table, against which new rows are matched."""

    structure: TableStructure
    roles: ColumnRoles
    matrix: FeatureMatrix
    features: Sequence[str]
    settings: Settings

    def read_new_rows(self, grid: Grid) -> Dataset:
        structure = detect_structure(grid, self.settings.replace_value(HEADER, None), training=self.structure)
        roles = match_roles(structure, self.structure, self.roles, self.settings)
        reject_changed_units(structure, roles.features, self.structure, self.roles.features)
        return self.build_dataset(structure, roles, _read_features(structure, roles, self.settings, self.matrix))

    def build_dataset(self, structure: TableStructure, roles: ColumnRoles, matrix: FeatureMatrix) -> Dataset:
        return build_table_dataset(structure, roles, matrix, self.features, self.read_new_rows)


def build_table_dataset(
    structure: TableStructure,
    roles: ColumnRoles,
    matrix: FeatureMatrix,
    features: Sequence[str],
    read_new_rows: Callable[[Grid], Dataset],
) -> Dataset:
    columns = LazyList(len(structure.columns), partial(describe_columns, structure, roles))
    if len(matrix.rows) < len(structure.rows):
        structure = structure.drop_incomplete_rows(matrix.rows)
    groups, group_notes = read_groups(structure, roles.group)
    return Dataset(
        matrix.values,
        features,
        structure.source,
        read_new_rows,
        read_names(structure, roles),
        groups,
        structure.to_locations(roles.label, roles.group, roles.features),
        matrix.rated,
        LazyList(
            3 + (roles.group is not None) + (roles.period is not None), partial(_describe_table, structure, roles)
        ),
        [
            *structure.notes,
            *structure.describe_notations(roles.features),
            *roles.notes,
            *group_notes,
            *matrix.notes,
        ],
        matrix.preparation,
        periods=read_periods(structure, roles),
        columns=columns,
    )


def _read_features(
    structure: TableStructure, roles: ColumnRoles, settings: Settings, training: FeatureMatrix | None = None
) -> FeatureMatrix:
    is_ratings = settings[LAYOUT] == "ratings"
    values = read_numbers(structure, roles.features, na_is_missing=not is_ratings and settings[MISSING] != "error")
    if training is None:
        reject_undeclared_codes(values, structure, roles.features, settings)
    values = mask_missing_codes(values, settings)
    if is_ratings:
        return fill_unrated_cells(values, structure)
    return handle_missing_values(values, structure, roles.features, settings, training)


def _describe_table(structure: TableStructure, roles: ColumnRoles) -> list[tuple[Message, DisplayText]]:
    """Return the rows of the Metrics table that describe the input."""
    return [
        structure.describe_header(),
        (Message("Label column"), format_list(structure.get_headings(roles.labels)) if roles.labels else _NONE),
        *([] if roles.period is None else [(Message("Period column"), structure.get_heading(roles.period))]),
        *([] if roles.group is None else [(Message("Group column"), structure.get_heading(roles.group))]),
        (Message("Feature columns"), format_list(structure.get_headings(roles.features), 60)),
    ]
