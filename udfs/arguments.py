"""Parses the arguments of the worksheet functions."""

import random
from collections.abc import Sequence
from typing import Any

from xl_tsvd.config.declarations import Parameter, Settings, ValueType
from xl_tsvd.config.options import (
    PARAMETERS,
    Options,
    normalize_key,
    parse_option_rows,
    parse_option_text,
    resolve_settings,
)
from xl_tsvd.config.parameters import LANG, RANDOM_STATE, TOP
from xl_tsvd.config.value_types import Share, parse_share
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.table.number_parsing import format_cell
from xl_tsvd.datatypes import Cell, CellError
from xl_tsvd.errors import InputError, use_language
from xl_tsvd.i18n import Message, format_list

from .marshalling import argument_to_grid

# The seed for random_state=0 until Excel quits. Formulas are calculated separately, and their results must agree.
_SESSION_SEED = random.SystemRandom().randrange(1, 2**31)

_KEY_HEADINGS = ("Parameter", "参数")  # identify a range that is the whole Parameters sheet
_SHARE = ValueType(parse_share, Message("a share above 0 and up to 100%"))
_INVALID_OPTION_ROW = Message("Each row of options must contain one key and one value, but one contains: {}.")
_QUOTED_RANGE = Message("{} must be a range such as A1:E151, without quotation marks.")


def parse_formula_settings(options: Any, defaults: Options | None = None, **overrides: Any) -> Settings:
    """`overrides`, from the formula's name and arguments, take precedence over `options`, then `defaults`."""
    parsed_options = {} if options is None else _parse_options(options)
    with use_language(resolve_settings({LANG.key: parsed_options.get(LANG.key)})[LANG]):
        settings = resolve_settings(
            defaults or {}, parsed_options, {key: to_single_cell(key, value) for key, value in overrides.items()}
        )
    if RANDOM_STATE.key in parsed_options and RANDOM_STATE.parse_value(str(parsed_options[RANDOM_STATE.key])) == 0:
        return settings.replace_value(RANDOM_STATE, _SESSION_SEED)
    return settings


def to_cells_or_text(name: str, argument: Any) -> Grid:
    """Reject a single error value, which comes from a deleted range, an unknown name or a nested formula."""
    grid = argument_to_grid(argument)
    if grid.numbers.size == 1 and not grid.sheet:
        to_single_cell(name, argument)
    return grid


def to_table_grid(name: str, argument: Any) -> Grid:
    if isinstance(argument, str):
        raise InputError(_QUOTED_RANGE.format(name), code="invalid_range", parameter=name)
    return to_cells_or_text(name, argument)


def to_single_cell(name: str, argument: Any) -> Cell:
    grid = argument_to_grid(argument)
    if grid.numbers.size != 1:
        message = Message("{} must be one value, not a range.")
        raise InputError(message.format(name), code="invalid_argument", parameter=name)
    (cell,) = grid.get_column(0)
    if isinstance(cell, CellError):
        message = Message("{} is the error value {}.")
        raise InputError(message.format(name, cell.code), code="error_cell", parameter=name)
    return cell


def to_single_text(name: str, argument: Any) -> str:
    """Format the value like a label: Excel passes 17 as 17.0, and a date with the time 00:00."""
    cell = to_single_cell(name, argument)
    if cell is None:
        raise InputError(Message("{} is empty.").format(name), code="missing_value", parameter=name)
    return format_cell(cell)


def parse_share_argument(argument: Any) -> Share:
    return Parameter("share", "", _SHARE, _SHARE.description).parse_value(to_single_text("share", argument))


def parse_top_argument(top: Any) -> int | None:
    """`top` is kept out of the settings, so that formulas that differ only in it share a cached fit."""
    return None if to_single_cell(TOP.key, top) is None else TOP.parse_value(to_single_text(TOP.key, top))


def parse_query_argument(who: Any) -> str | Grid:
    grid = argument_to_grid(who)
    return grid if grid.numbers.size > 1 else to_single_text("who", who)


def _parse_options(argument: Any) -> Options:
    """Parse option text, cells of option text, key/value columns, or the Parameters sheet with its help column."""
    rows = argument_to_grid(argument).to_rows()
    if any(row[0] in _KEY_HEADINGS for row in rows):
        return parse_option_rows(row for row in rows if row[0] not in _KEY_HEADINGS)
    return parse_option_rows(pair for row in rows for pair in _parse_option_pairs(row))


def _parse_option_pairs(row: Sequence[Cell]) -> list[Sequence[object]]:
    """Return the key/value pairs in `row`. A non-blank cell that belongs to no pair is an error."""
    cells = [cell for cell in row if cell is not None and str(cell).strip()]
    if not cells:
        return []
    if len(row) == 1 or (isinstance(cells[0], str) and {"=", "＝"} & set(cells[0])):
        return [pair for cell in cells for pair in parse_option_text(to_single_text("options", cell)).items()]
    is_key_only = len(cells) == 1 and (row[0] is not None or normalize_key(format_cell(cells[0])) in PARAMETERS)
    if is_key_only or len(cells) == 2:
        return [cells]
    raise InputError(
        _INVALID_OPTION_ROW.format(format_list([format_cell(cell) for cell in cells])),
        code="invalid_argument",
        parameter="options",
    )
