"""Apply the `missing` parameter to features that may be categories."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.methods import METHOD
from xl_tsvd.config.parameters import MISSING
from xl_tsvd.data.dataset import Variable
from xl_tsvd.data.table.columns import describe_cell
from xl_tsvd.data.table.missing import FeatureMatrix, handle_missing_values
from xl_tsvd.data.table.structure import TableStructure
from xl_tsvd.datatypes import Floats, Mask
from xl_tsvd.errors import Choice, InputError
from xl_tsvd.i18n import Message

MISSING_LEVEL = "NA"  # never collides with a level, because this text is read as missing


def choose_fill_level(variable: Variable, settings: Settings) -> str:
    """Return the category that replaces a missing value; unless missing=zero, the most frequent one."""
    if settings[MISSING] in {"zero", "error", "drop"} or not variable.levels:
        return MISSING_LEVEL
    codes = variable.values[~np.isnan(variable.values)].astype(np.intp)
    return variable.levels[int(np.bincount(codes, minlength=1).argmax())]


def fill_missing_values(
    structure: TableStructure,
    variables: Sequence[Variable],
    fill_levels: Sequence[str],
    settings: Settings,
    training: FeatureMatrix | None = None,
) -> tuple[list[Variable], FeatureMatrix]:
    """Return the variables and their matrix, without the dropped rows and with no missing value."""
    values: Floats = np.array([variable.values for variable in variables]).T
    is_missing, columns = np.isnan(values), [variable.index for variable in variables]
    if not is_missing.any():
        return list(variables), FeatureMatrix(values, structure.rows)
    if settings[MISSING] in {"error", "svd"}:
        raise _build_missing_value_error(structure, is_missing, columns, settings)
    # handle_missing_values drops the rows that are left unfilled.
    is_filled = is_missing & ~is_missing.all(axis=1, keepdims=True) & (settings[MISSING] != "drop")
    is_filled &= [variable.levels is not None for variable in variables]
    variables = list(variables)
    for index in np.flatnonzero(is_filled.any(axis=0)).tolist():
        levels = list(dict.fromkeys([*(variables[index].levels or ()), fill_levels[index]]))
        values[is_filled[:, index], index] = levels.index(fill_levels[index])
        variables[index] = replace(variables[index], levels=levels)
    matrix = handle_missing_values(values, structure, columns, settings, training)
    if count := np.count_nonzero(is_filled):
        sentence = Message("Missing categories ({:,} cells) were replaced by the feature's most frequent category.")
        if settings[MISSING] == "zero":
            sentence = Message("Missing categories ({:,} cells) were analysed as the category NA.")
        sentence = sentence.format(count)
        matrix = matrix._replace(notes=[*matrix.notes, sentence], preparation=[*matrix.preparation, sentence])
    return [replace(variable, values=matrix.values[:, index]) for index, variable in enumerate(variables)], matrix


def _build_missing_value_error(
    structure: TableStructure, is_missing: Mask, columns: Sequence[int], settings: Settings
) -> InputError:
    index, position = divmod(int(is_missing.argmax()), len(columns))
    row, column = int(structure.rows[index]), columns[position]
    message = Message(
        "There is no value in {} (missing values in all: {:,}). Fill in the cells, or set missing to a value that "
        "method={} supports."
    )
    choices = [
        Choice(Message("Impute the most frequent category, or the mean"), {MISSING.key: "mean"}),
        Choice(Message("A blank is a category of its own, or the number 0"), {MISSING.key: "zero"}),
    ]
    if complete_count := np.count_nonzero(~is_missing.any(axis=1)):
        label = Message("Drop incomplete rows ({:,} of {:,} remain)").format(complete_count, len(is_missing))
        choices.insert(1, Choice(label, {MISSING.key: "drop"}))
    return InputError(
        message.format(describe_cell(structure, row, column), np.count_nonzero(is_missing), settings[METHOD]),
        code="missing_value",
        parameter=MISSING.key,
        cell=structure.grid.format_address(row, column),
        choices=choices,
    )
