"""XML parsing, editing and escaping for workbook parts."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from lxml import etree

from xl_tsvd.io.readers.batches import CorruptFileError

Element: TypeAlias = etree._Element

DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'

_ILLEGAL_CHARACTERS = "\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"
_ILLEGAL_CHARACTER = re.compile(f"[{_ILLEGAL_CHARACTERS}]")
ESCAPE_LOOKAHEAD = f"(?=x[0-9A-Fa-f]{{4}}[_{_ILLEGAL_CHARACTERS}])"  # after an underscore


class Namespaces(NamedTuple):
    """The namespaces in which Transitional and Strict workbooks differ."""

    spreadsheet: str
    relationships: str
    drawings: str
    shapes: str
    charts: str

    @property
    def percent_suffix(self) -> str:
        """Strict requires the sign after a percentage in a chart."""
        return "%" if self == STRICT else ""


_TRANSITIONAL_BASE, _STRICT_BASE = "http://schemas.openxmlformats.org/", "http://purl.oclc.org/ooxml/"
TRANSITIONAL = Namespaces(
    _TRANSITIONAL_BASE + "spreadsheetml/2006/main",
    _TRANSITIONAL_BASE + "officeDocument/2006/relationships",
    _TRANSITIONAL_BASE + "drawingml/2006/spreadsheetDrawing",
    _TRANSITIONAL_BASE + "drawingml/2006/main",
    _TRANSITIONAL_BASE + "drawingml/2006/chart",
)
STRICT = Namespaces(
    *(namespace.replace(_TRANSITIONAL_BASE, _STRICT_BASE).replace("2006/", "") for namespace in TRANSITIONAL)
)


def parse_xml(markup: str | bytes) -> Element:
    return etree.fromstring(markup, etree.XMLParser(resolve_entities=False))


def serialize_xml(root: Element) -> bytes:
    return DECLARATION + etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=False)


def get_tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def list_children(element: Element | None) -> list[Element]:
    return [] if element is None else list(element.iterchildren("*"))


def add_child(parent: Element, name: str, /, **attributes: object) -> Element:
    """Append a child element in the namespace of `parent`."""
    qualified = parent.tag.removesuffix(get_tag(parent)) + name
    return etree.SubElement(parent, qualified, {key: str(value) for key, value in attributes.items()})


def ensure_section(parent: Element, name: str, order: Sequence[str]) -> Element:
    """Return the child `name`, inserting it according to `order` if missing. Excel rejects sections out of order."""
    element = parent.find("{*}" + name)
    if element is None:
        predecessors = [
            child for child in list_children(parent) if _get_section_name(child) in order[: order.index(name)]
        ]
        element = add_child(parent, name)
        parent.insert(parent.index(predecessors[-1]) + 1 if predecessors else 0, element)
    return element


def remove_children(parent: Element, *names: str) -> None:
    for child in list_children(parent):
        if get_tag(child) in names:
            parent.remove(child)


def is_flag_set(element: Element | None, attribute: str) -> bool:
    return element is not None and element.get(attribute) in ("1", "true")


def parse_integer(text: str | bytes | None) -> int:
    if text is None:
        return 0
    if not (text.isascii() and text.strip().isdigit() and len(text) < 20):
        raise CorruptFileError(text)
    return int(text)


def escape_text(text: str) -> str:
    """Encode characters that XML forbids as `_x0001_`, and escape literal text of that form."""
    return _ILLEGAL_CHARACTER.sub(
        lambda match: f"_x{ord(match[0]):04X}_", re.sub("_" + ESCAPE_LOOKAHEAD, "_x005F_", text)
    )


def escape_xml(text: str) -> str:
    """Escape element content. A literal carriage return would be parsed as a line feed."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")


def _get_section_name(element: Element) -> str:
    """Return the local name of `element`, or of the element that it wraps if it is an AlternateContent."""
    inner = element.find("*/*") if get_tag(element) == "AlternateContent" else None
    return get_tag(element if inner is None else inner)
