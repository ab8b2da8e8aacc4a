"""Column widths and row heights: reading a sheet's current ones, and updating those that the user did not set."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby

from xl_tsvd.datatypes import MAX_SHEET_COLUMNS
from xl_tsvd.io.xlsx.markup import Element, parse_integer
from xl_tsvd.worksheets.user_layout import HIDDEN, SizeUpdate

Attributes = dict[str, str]
Dimensions = Mapping[int, Attributes]  # the attributes of `col` or `row` elements, by index

_PADDING = 5 / 7  # a column's stored width includes its margins, in characters
_TRUE = "1", "true"
_CUSTOM_ROW = re.compile(rb'<row\s[^<>]*?(?:customHeight|hidden|outlineLevel|collapsed)="(?:true|[1-7])"[^<>]*')
_ROW_ATTRIBUTE = re.compile(r'\s(r|ht|customHeight|hidden|outlineLevel|collapsed)="([\w.]+)"')


def read_row_dimensions(block: bytes) -> dict[int, Attributes]:
    """Return the rows that are sized, hidden or grouped. An automatic height is dropped: it depends on the cells."""
    rows = {}
    has_custom_rows = any(word in block for word in (b"customHeight", b"hidden", b"outlineLevel", b"collapsed"))
    for start_tag in _CUSTOM_ROW.findall(block) if has_custom_rows else ():
        attributes = dict(_ROW_ATTRIBUTE.findall(start_tag.decode(errors="replace")))
        if attributes.get("customHeight") not in _TRUE:
            attributes.pop("ht", None)
        if row_number := parse_integer(attributes.pop("r", None)):
            rows[row_number - 1] = attributes
    return rows


def update_rows(current: Dimensions, updates: Iterable[SizeUpdate], heights: Mapping[int, float]) -> Dimensions:
    rows = dict(current)
    for update in updates:
        for row in range(update.start, update.stop):
            attributes = rows.get(row, {})
            if update.applies_to(_get_size(attributes, "ht", "customHeight")):
                rows[row] = {key: value for key, value in attributes.items() if key in ("outlineLevel", "collapsed")}
                if update.size is not None and row in heights:
                    rows[row] |= {"ht": f"{heights[row]:g}", "customHeight": "1"}
                if update.size == HIDDEN:
                    rows[row]["hidden"] = "1"
    return {row: attributes for row, attributes in rows.items() if attributes}


def update_columns(frame: Element, updates: Iterable[SizeUpdate]) -> list[Attributes]:
    """Return the attributes of the `col` elements that replace those in `frame`."""
    columns: dict[int, Attributes] = {}
    for element in frame.iterfind("{*}cols/{*}col"):
        attributes = dict(element.items())
        first, last = parse_integer(attributes.pop("min", "1")), parse_integer(attributes.pop("max", "0"))
        columns |= dict.fromkeys(range(max(first - 1, 0), min(last, MAX_SHEET_COLUMNS)), attributes)
    for update in updates:
        for column in range(update.start, update.stop):
            attributes = columns.get(column, {})
            if not update.applies_to(_get_size(attributes, "width", "customWidth", _PADDING)):
                continue
            if update.size is not None:
                columns[column] = attributes | {"width": f"{min(update.size + _PADDING, 255):.4f}", "customWidth": "1"}
            elif parse_integer(attributes.get("outlineLevel")) == 0:
                columns.pop(column, None)
    elements, stop = [], 0
    for shared_attributes, group in groupby(map(columns.get, range(max(columns, default=-1) + 1))):
        start, stop = stop, stop + len(list(group))
        if shared_attributes is not None:
            elements.append({"min": str(start + 1), "max": str(stop), **shared_attributes})
    return elements


def _get_size(attributes: Attributes, size_key: str, custom_key: str, padding: float = 0) -> float | None:
    """Return None for the default size."""
    if attributes.get("hidden") in _TRUE:
        return HIDDEN
    size = attributes.get(size_key, "")
    is_custom = attributes.get(custom_key) in _TRUE and re.fullmatch(r"[0-9]+(\.[0-9]*)?", size)
    return float(size) - padding if is_custom else None
