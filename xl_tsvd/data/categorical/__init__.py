"""Read a table whose features may be categories, for mca and famd. docs/methods/categories.md has the rules."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.methods import METHOD
from xl_tsvd.config.parameters import HEADER, MISSING_CODES, PREPROCESS
from xl_tsvd.data.categorical.missing import choose_fill_level, fill_missing_values
from xl_tsvd.data.categorical.roles import select_features
from xl_tsvd.data.categorical.variables import read_variable
from xl_tsvd.data.dataset import CategoricalDataset, Levels, Variable
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.table import build_table_dataset
from xl_tsvd.data.table.cell_index import truncate_text
from xl_tsvd.data.table.column_matching import match_roles
from xl_tsvd.data.table.columns import describe_cell
from xl_tsvd.data.table.missing import FeatureMatrix
from xl_tsvd.data.table.missing_codes import reject_undeclared_codes
from xl_tsvd.data.table.roles import ColumnRoles
from xl_tsvd.data.table.structure import TableStructure, detect_structure
from xl_tsvd.data.table.validation import reject_changed_units, reject_constant_features, reject_surplus_headings
from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, format_list


def read_categorical_table(grid: Grid, settings: Settings) -> CategoricalDataset:
    if settings[PREPROCESS]:
        message = Message("method={} does not support preprocess={}.")
        raise InputError(
            message.format(settings[METHOD], settings.format_value(PREPROCESS)),
            code="unsupported_operation",
            parameter=PREPROCESS.key,
        )
    structure = detect_structure(grid, settings)
    reject_surplus_headings(structure, settings)
    roles, variables = select_features(structure, settings)
    if numeric := [variable for variable in variables if variable.levels is None]:
        numbers = np.array([variable.values for variable in numeric]).T
        reject_undeclared_codes(numbers, structure, [variable.index for variable in numeric], settings)
    fill_levels = [choose_fill_level(variable, settings) for variable in variables]
    variables, matrix = fill_missing_values(structure, variables, fill_levels, settings)
    levels = list(map(_list_used_levels, variables))
    matrix = matrix._replace(values=_encode_variables(structure, matrix.rows, variables, levels))
    reject_constant_features(matrix.values, structure, roles.features, settings)
    reader = _CategoricalReader(structure, roles, matrix, levels, fill_levels, settings)
    return reader.build_dataset(structure, roles, matrix)


@dataclass(frozen=True, eq=False)
class _CategoricalReader:
    """The structure and categories of the training table, against which new rows are matched."""

    structure: TableStructure
    roles: ColumnRoles
    matrix: FeatureMatrix
    levels: Sequence[Levels]
    fill_levels: Sequence[str]
    settings: Settings

    def read_new_rows(self, grid: Grid) -> CategoricalDataset:
        structure = detect_structure(grid, self.settings.replace_value(HEADER, None), training=self.structure)
        if self._is_header_a_sample(structure):
            structure = detect_structure(grid, self.settings.replace_value(HEADER, 0), training=self.structure)
        roles = self._match_columns(structure)
        reject_changed_units(structure, roles.features, self.structure, self.roles.features)
        variables = [
            read_variable(structure, column, levels is not None, self.settings[MISSING_CODES])
            for column, levels in zip(roles.features, self.levels, strict=True)
        ]
        variables, matrix = fill_missing_values(structure, variables, self.fill_levels, self.settings, self.matrix)
        values = _encode_variables(structure, matrix.rows, variables, self.levels)
        return self.build_dataset(structure, roles, matrix._replace(values=values))

    def build_dataset(self, structure: TableStructure, roles: ColumnRoles, matrix: FeatureMatrix) -> CategoricalDataset:
        features = self.structure.get_headings(self.roles.features)
        dataset = build_table_dataset(structure, roles, matrix, features, self.read_new_rows)
        arguments = {field.name: getattr(dataset, field.name) for field in fields(dataset) if field.init}
        return CategoricalDataset(**arguments, levels=self.levels)

    def _is_header_a_sample(self, new: TableStructure) -> bool:
        """The first row of a text table is detected as a header, even if it holds categories."""
        if not new.header_rows:
            return False
        texts = [text.strip() for text in new.header_parts[0]]
        levels, headings = {level for levels in self.levels for level in levels or ()}, set(self.structure.headings)
        return sum(text in levels for text in texts) > sum(text in headings for text in texts)

    def _match_columns(self, new: TableStructure) -> ColumnRoles:
        """Without headings, the new rows have either all columns of the training table, or only its features."""
        training, roles = self.structure, self.roles
        if new.is_named and training.is_named:
            return match_roles(new, training, roles, self.settings)
        notes, width = [Message("The columns were matched to the features by position.")], new.grid.numbers.shape[1]
        for training_columns in training.columns, roles.features:
            for columns in range(new.grid.index_column_count, width), new.columns:
                if len(columns) == len(training_columns):
                    matches = dict(zip(training_columns, columns, strict=True))
                    labels = [matches[column] for column in roles.labels if matches.get(column) in new.columns]
                    return ColumnRoles([matches[column] for column in roles.features], labels, None, notes)
        message = Message(
            "The new rows have {:,} columns, but there are {:,} features: {}. Provide them in that order, or add a "
            "header."
        )
        features = training.get_headings(roles.features)
        raise InputError(message.format(len(new.columns), len(features), format_list(features)), code="column_mismatch")


def _list_used_levels(variable: Variable) -> Levels:
    """A category that occurs only in dropped rows is not a level."""
    if variable.levels is None:
        return None
    return [variable.levels[code] for code in np.flatnonzero(np.bincount(variable.values.astype(np.intp))).tolist()]


def _encode_variables(
    structure: TableStructure, rows: Indices, variables: Sequence[Variable], levels: Sequence[Levels]
) -> Floats:
    """Return samples × features, with each category as an index into the feature's `levels`."""
    values = np.empty((len(rows), len(variables)), order="F")
    for index, (variable, expected_levels) in enumerate(zip(variables, levels, strict=True)):
        if variable.levels is None or expected_levels is None or variable.levels == expected_levels:
            values[:, index] = variable.values
            continue
        codes, code_by_level = variable.values.astype(np.intp), {name: i for i, name in enumerate(expected_levels)}
        values[:, index] = np.array([code_by_level.get(level, np.nan) for level in variable.levels])[codes]
        if len(unseen := np.flatnonzero(np.isnan(values[:, index]))):
            row, level = int(rows[unseen[0]]), variable.levels[codes[unseen[0]]]
            message = Message(
                "{} has the category '{}', which does not occur in '{}' of the fitted table. Its categories are {}."
            )
            cell_reference = describe_cell(structure, row, variable.index)
            raise InputError(
                message.format(cell_reference, truncate_text(level), variable.heading, format_list(expected_levels)),
                code="unknown_category",
                cell=structure.grid.format_address(row, variable.index),
            )
    return values
