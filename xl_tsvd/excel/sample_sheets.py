"""Sample data sheets, which run regardless of the table that the Parameters sheet is configured for."""

import re
from typing import Any

from xl_tsvd.config.declarations import Parameter, Settings
from xl_tsvd.config.methods import METHOD
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.config.parameters import EXTRA_SHEETS, HEADER, LAYOUT
from xl_tsvd.config.value_types import NAME, NAMES
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.samples import SAMPLES
from xl_tsvd.i18n import LANGUAGES, Message, format_list
from xl_tsvd.io.template import build_sample_sheet
from xl_tsvd.worksheets.sheet import Sheet

_EMPTY = Message("(empty)")
_SAMPLE_OPTIONS_NOTE = Message("This is sample data, so these parameters were used: {}.")


def build_live_sample_sheet(parameter: str, lang: str) -> Sheet:
    return build_sample_sheet(f"Sample_{parameter}", SAMPLES[parameter], lang)


def apply_sample_options(
    grid: Grid, settings: Settings, has_explicit_method: bool = False
) -> tuple[Settings, list[Message]]:
    """On a sample sheet, apply the sample's options and drop the `settings` that describe another table.

    Both the sheet name and the header must match, so data pasted over a sample is treated as user data.
    A sample that names a method overrides that of `settings`, unless `has_explicit_method` (chosen on the ribbon).
    """
    match = re.fullmatch(r"Sample_([a-z]+)(_\d+)?", grid.sheet)
    if not (match and (sample := SAMPLES.get(match[1]))):
        return settings, []
    header = [column.cells[0] for column in grid.non_numeric.values() if len(column.rows) and column.rows[0] == 0]
    lang = next((lang for lang in LANGUAGES if header and set(header) <= set(sample.build_rows(lang)[0])), None)
    if lang is None:
        return settings, []

    def is_applicable(parameter: Parameter[Any], value: Any) -> bool:
        if parameter.value_type in (NAME, NAMES) and parameter is not EXTRA_SHEETS:
            return {name.casefold() for name in ([value] if isinstance(value, str) else value)} <= column_names
        return parameter not in (LAYOUT, HEADER)

    column_names = {str(heading).casefold() for heading in header}
    layers = resolve_settings(sample.get_options(lang), default_lang=lang), settings
    values = {
        parameter: value
        for layer in layers
        for parameter, value in layer.values.items()
        if layer.is_changed(parameter) and is_applicable(parameter, value)
    }
    effective = Settings(values).replace_value(LAYOUT, layers[0][LAYOUT])
    if layers[0].is_changed(METHOD):
        effective = effective.replace_value(METHOD, (settings if has_explicit_method else layers[0])[METHOD])
    assignments = [
        Message("{}={}").format(parameter.key, effective.format_value(parameter) or _EMPTY)
        for parameter in {**settings.values, **effective.values}
        if effective[parameter] != settings[parameter]
    ]
    return effective, [_SAMPLE_OPTIONS_NOTE.format(format_list(assignments))] if assignments else []
