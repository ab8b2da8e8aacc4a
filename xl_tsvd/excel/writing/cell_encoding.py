"""Encodes table cells for `Range.Value`, which parses text as typed input and would alter `=x`, `000001` and `1-2`."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from xl_tsvd.datatypes import Area, CellError, Formula
from xl_tsvd.report.table import Column, Entry, Table
from xl_tsvd.worksheets.contents import to_stored_value

EncodedValue = float | bool | str

_FILE_PREFIX = re.compile(r'("[^"]*")|_xl(?:fn|ws)\.')  # newer functions have this prefix only in files


def encode_rows(table: Table, area: Area, date1904: bool) -> list[Sequence[EncodedValue]]:
    """Row 0 of `area` is the header."""
    columns = list(_encode_columns(table, max(area.top - 1, 0), area.bottom - 1, date1904))[area.left : area.right]
    header = [[_encode_value(heading, date1904) for heading in table.headings[area.left : area.right]]]
    return [*(header if area.top == 0 else []), *map(list, zip(*columns, strict=True))]


def has_formulas(table: Table) -> bool:
    columns = (block.values for block in table.blocks if isinstance(block, Column))
    return any(isinstance(to_stored_value(entry), Formula) for values in columns for entry in values)


def _encode_columns(table: Table, start: int, stop: int, date1904: bool) -> Iterator[Sequence[EncodedValue]]:
    for block in table.blocks:
        if isinstance(block, Column):
            entries = block.values[start:stop]
            yield [
                "'" + entry if type(entry) is str and 0 < len(entry) < 999 else _encode_value(entry, date1904)
                for entry in entries
            ]
        else:
            values = np.asarray(block.values[start:stop], float).T
            is_finite = np.isfinite(values)
            yield from (values if is_finite.all() else np.where(is_finite, values.astype(object), "")).tolist()


def _encode_value(entry: Entry, date1904: bool) -> EncodedValue:
    value = to_stored_value(entry, date1904)
    if isinstance(value, str):
        return "'" + value
    if isinstance(value, Formula):
        return "=" + _FILE_PREFIX.sub(lambda match: match[1] or "", value.text)
    return "" if value is None else value.code if isinstance(value, CellError) else value
