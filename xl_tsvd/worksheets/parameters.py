"""Builds, locates and parses the Parameters sheet."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.options import PARAMETERS, Options, normalize_key, parse_option_rows
from xl_tsvd.datatypes import Area
from xl_tsvd.i18n import Message
from xl_tsvd.report.table import INPUT, PROSE, STRONG, TEXT, Column, Table
from xl_tsvd.worksheets.records import DefinedNames, parse_reference
from xl_tsvd.worksheets.sheet import Sheet, build_sheet

PARAMETERS_SHEET_NAME = "Parameters"
OPTIONS_RANGE_NAME = "TSVD_OPTIONS"
# A shorter range is a few options for a formula, possibly beside the data. This is half of the first release's 27
# parameters. It must not grow with PARAMETERS, since stored sheets do not.
_MIN_OPTIONS_LAST_ROW = 14


def build_parameters_sheet(lang: str, settings: Settings | None = None) -> Sheet:
    """Show the values of `settings`, or the defaults if it is None."""
    parameters = list(PARAMETERS.values())
    values = [(settings or Settings()).format_value(parameter) or None for parameter in parameters]
    table = Table(
        [
            Column(Message("Parameter"), list(PARAMETERS), replace(STRONG, wrap=True)),
            Column(Message("Value", context="of a parameter"), values, replace(TEXT, fill=INPUT.fill, wrap=True)),
            Column(Message("Help", context="of a parameter"), [parameter.help for parameter in parameters], PROSE),
        ]
    )
    base_sheet = build_sheet(PARAMETERS_SHEET_NAME, table, lang)
    return replace(
        base_sheet,
        widths=[24, max(18, base_sheet.widths[1]), base_sheet.widths[2]],
        choices={
            Area(row, 1, row + 1, 2): parameter.value_type.choices
            for row, parameter in enumerate(parameters, 1)
            if parameter.value_type.choices
        },
        names={OPTIONS_RANGE_NAME: Area(1, 0, len(parameters) + 1, 2)},
    )


def is_parameters_sheet_name(sheet_name: str) -> bool:
    """The name has a numeric suffix if the user already had a sheet called Parameters."""
    return re.fullmatch(rf"{PARAMETERS_SHEET_NAME}(_[0-9]+)?", sheet_name.strip(), re.IGNORECASE) is not None


def read_parameter_rows(rows: Iterable[Sequence[object]]) -> Options | None:
    """Return None unless most keys are parameters. A misspelled key counts, so that it is reported, not ignored."""
    table = [row for row in rows if any(cell is not None for cell in row)]
    indent = min((next(index for index, cell in enumerate(row) if cell is not None) for row in table), default=0)
    pairs = [[*row[indent:], None, None][:2] for row in table]
    entries = [
        (key, value) for key, value in pairs if key is not None and (value is not None or _is_parameter_key(key))
    ]
    if entries and not _is_parameter_key(entries[0][0]):
        del entries[0]  # the header
    if 2 * sum(_is_parameter_key(key) for key, _ in entries) <= len(entries):
        return None
    return parse_option_rows(entries)


def _is_parameter_key(cell: object) -> bool:
    key = normalize_key(str(cell))
    return key in PARAMETERS or bool(difflib.get_close_matches(key, PARAMETERS, n=1, cutoff=0.8))


def find_parameters_sheets(sheets: Sequence[str], names: DefinedNames) -> list[str]:
    """Return the candidate sheets in order of priority. A copy ranks after the original, whatever the tab order."""
    referenced_sheet, cells = parse_reference(names.get(OPTIONS_RANGE_NAME, ""))  # the reference tracks sheet renames
    block = re.fullmatch(r"\$A\$2:\$B\$([0-9]{1,7})", cells)
    if not block or int(block[1]) < _MIN_OPTIONS_LAST_ROW:
        referenced_sheet = ""
    candidates = [sheet for sheet in sheets if is_parameters_sheet_name(sheet) or sheet == referenced_sheet]
    return sorted(
        candidates, key=lambda sheet: (sheet.casefold() != PARAMETERS_SHEET_NAME.casefold(), sheet != referenced_sheet)
    )
