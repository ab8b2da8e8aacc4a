"""The worksheet formula and the command that repeat a run of the page."""

import os
import re
import shlex

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.options import PARAMETERS, normalize_key, parse_option_text
from xl_tsvd.config.parameters import LANG
from xl_tsvd.data.grid import Grid
from xl_tsvd.errors import InputError
from xl_tsvd.report.report import Report
from xl_tsvd.webapp.sources import InputFile, PageInput, get_grid_area

_MAX_LITERAL_LENGTH = 255  # Excel's limit for a string in a formula


def has_equivalent_formula(page_input: PageInput, report: Report) -> bool:
    """TSVD_EMBED returns scores, and reads one whole range, including the rows that a filter hides."""
    hidden_rows = page_input.table.data.hidden_rows
    is_whole_range = not page_input.has_several_areas and (hidden_rows is None or not hidden_rows.any())
    return report.job == "run" and "Embedding" in report.tables and is_whole_range


def format_formula(grid: Grid, settings: Settings) -> str:
    sheet = "'{}'!".format(grid.sheet.replace("'", "''")) if grid.sheet else ""
    options = {
        key: settings.format_value(parameter)
        for key, parameter in PARAMETERS.items()
        if settings.is_changed(parameter) and parameter is not LANG
    }
    return f"=TSVD_EMBED({sheet}{get_grid_area(grid)}{f', , {_format_options(options)}' if options else ''})"


def format_command(job: str, page_input: PageInput, file: InputFile | None, settings: Settings) -> str | None:
    """Return None if the command line cannot read the input. The quoting is for PowerShell on Windows."""
    if file:
        path = file.path.name if file.is_temporary else str(file.path)
        tokens = [job, f"./{path}" if path.startswith("-") else path]
        flags = {"sheet": file.sheet, "range": file.cell_range, "encoding": file.encoding}
        tokens += [f"--{flag}={value}" for flag, value in flags.items() if value]
    elif page_input.sample_key and job == page_input.job:
        tokens = ["demo", f"--sample={page_input.sample_key}"]
    else:
        return None
    stored_options = {normalize_key(key): value for key, value in page_input.table.stored_options.items()}
    tokens += [
        f"--{key.replace('_', '-')}={settings.format_value(parameter)}"
        for key, parameter in PARAMETERS.items()
        # A default must be explicit where it overrides a stored option.
        if settings.is_changed(parameter) or stored_options.get(key, parameter.default) != parameter.default
    ]
    return " ".join(map(quote_for_powershell if os.name == "nt" else shlex.quote, ["xl-tsvd", *tokens]))


def quote_for_powershell(token: str) -> str:
    if re.fullmatch(r"[\w=-]+", token):
        return token
    return "'{}'".format(re.sub("['‘’‚‛]", r"\g<0>\g<0>", token))  # PowerShell also ends a string at a curly quote


def _format_options(options: dict[str, str]) -> str:
    """Return a string expression, or an array constant if a value contains text such as `; a=b`."""
    text = "; ".join(f"{key}={value}" for key, value in options.items())
    try:
        is_unambiguous = parse_option_text(text) == options
    except InputError:
        is_unambiguous = False
    if is_unambiguous:
        starts = range(0, len(text), _MAX_LITERAL_LENGTH)
        return " & ".join(_quote_literal(text[start : start + _MAX_LITERAL_LENGTH]) for start in starts)
    return "{" + ";".join(f"{_quote_literal(key)},{_quote_literal(value)}" for key, value in options.items()) + "}"


def _quote_literal(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))
