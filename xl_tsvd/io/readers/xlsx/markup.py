"""Streams XML parts that are too large for a tree, as blocks of complete items in canonical form.

Canonical form is what Excel writes: UTF-8, no prefix on the main namespace, and no comment, CDATA or processing
instruction. Other XML is rewritten to that form by a full parser, which is slower.
"""

import re
from collections.abc import Iterable, Iterator
from html import escape
from itertools import chain
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser, fromstring

from xl_tsvd.config.limits import MAX_XML_BYTES, check_byte_count
from xl_tsvd.datatypes import Area
from xl_tsvd.errors import InputError
from xl_tsvd.io.readers.archive import Archive
from xl_tsvd.io.readers.batches import CorruptFileError

_PARSE_ERRORS = ParseError, LookupError, ValueError  # the last two are raised for an unknown encoding
_MAIN_NAMESPACE = re.compile(rb"""spreadsheetml/(?:2006/)?main["']""")
_OTHER_ENCODING = re.compile(rb"""encoding\s*=\s*["'](?!utf-8)""", re.IGNORECASE)
# Keyed by a rare byte, which is much faster to search for than `<`.
_NON_CANONICAL_PATTERNS = {b"!": re.compile(rb"!(?<=<!)"), b"?": re.compile(rb"\?(?<=<\?)"), b"m": re.compile(b"xmlns")}
_ENTITY = re.compile(r"&(?:#x0*([0-9a-fA-F]{1,6})|#0*([0-9]{1,7})|(\w+));")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_ESCAPE = re.compile(r"_x([0-9a-fA-F]{4})_")


class NonCanonicalXmlError(CorruptFileError):
    """The XML is not in canonical form. If it was already rewritten, the file is corrupt."""


class StreamedPart:
    """Iterates over blocks of `item` elements in `container`. Afterwards, `skeleton` is the tree without the items."""

    def __init__(self, archive: Archive, name: str, container: str, item: str, rewrite: bool) -> None:
        self._archive, self._name, self._container, self._item = archive, name, container, item
        self._rewrite = rewrite
        self.skeleton = Element("")

    def __iter__(self) -> Iterator[bytes]:
        chunks = self._archive.iter_chunks(self._name)
        return self._iter_rewritten_blocks(chunks) if self._rewrite else self._iter_canonical_blocks(chunks)

    def _iter_canonical_blocks(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        buffer = next(chunks, b"")
        opening = re.search(rb"<(\w+:|)%s(?:\s[^<>]*)?>" % self._container.encode(), buffer)
        head = buffer[: opening.end()] if opening else b""
        declaration, _, body = head.rpartition(b"?>")
        if not opening or opening[0].endswith(b"/>") or b"<!" in head or b"<?" in body or b"&#" in head:
            raise NonCanonicalXmlError
        if _OTHER_ENCODING.search(declaration) or len(_MAIN_NAMESPACE.findall(head)) != 1:
            raise NonCanonicalXmlError
        prefix, buffer = opening[1], buffer[opening.end() :]
        start, end = b"<%s%s " % (prefix, self._item.encode()), b"</%s%s>" % (prefix, self._item.encode())
        for chunk in chain(chunks, [b""]):
            last = buffer.rfind(end)
            split_offset = last + len(end) if last >= 0 else max(buffer.rfind(start), 0)
            if split_offset:
                yield _canonicalize_block(buffer[:split_offset], prefix)
            buffer = buffer[split_offset:] + chunk
            check_byte_count(self._name, len(buffer), MAX_XML_BYTES)
        block, closing, tail = buffer.partition(b"</%s%s>" % (prefix, self._container.encode()))
        yield _canonicalize_block(block, prefix)
        if not closing:
            raise NonCanonicalXmlError
        self.skeleton = parse_xml(head + closing + tail)

    def _iter_rewritten_blocks(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        parents: list[Element] = []
        items: list[str] = []
        row = pending_bytes = 0
        for chunk, events in _iter_events(chunks):
            pending_bytes += len(chunk)
            check_byte_count(self._name, pending_bytes, MAX_XML_BYTES)
            for event, element in events:
                if event == "start":
                    parents.append(element)
                    continue
                self.skeleton = parents.pop()
                parent_name = get_local_name(parents[-1].tag) if parents else ""
                if (parent_name, get_local_name(element.tag)) == (self._container, self._item):
                    if self._item == "row":
                        row = _assign_row_number(element, row)
                    items.append(_serialize_element(element, element.tag.removesuffix(self._item), depth=5))
                    parents[-1].remove(element)
                    pending_bytes = 0
                elif parent_name == "sheetData":
                    raise CorruptFileError
            yield "".join(items).encode()
            items.clear()


def read_tree(archive: Archive, name: str) -> Element:
    return parse_xml(b"".join(archive.iter_chunks(name, MAX_XML_BYTES)))


def parse_xml(xml: bytes) -> Element:
    try:
        return fromstring(xml)
    except _PARSE_ERRORS as error:
        raise CorruptFileError from error


def get_local_name(name: str) -> str:
    return name.rpartition("}")[2]


def is_true(value: str | None) -> bool:
    return (value or "").strip() in ("1", "true")


def parse_area(reference: str | None) -> Area:
    try:
        return Area.parse(reference or "")
    except InputError as error:
        raise CorruptFileError from error


def decode_text(xml: str) -> str:
    """Decode XML character data: line endings, entities and Excel's escapes."""
    if "\r" in xml:
        xml = xml.replace("\r\n", "\n").replace("\r", "\n")
    return unescape_text(_ENTITY.sub(_decode_entity, xml) if "&" in xml else xml)


def unescape_text(text: str) -> str:
    """Decode Excel's escapes: `_x000D_` for a character invalid in XML, and `_x005F_` for a literal `_`."""
    if "_x" not in text:
        return text
    code_units = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return code_units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _decode_entity(match: re.Match[str]) -> str:
    if match[3]:
        return _ENTITIES.get(match[3], match[0])
    code = int(match[1], 16) if match[1] else int(match[2])
    return chr(code) if code < 0xD800 or 0xE000 <= code < 0x110000 else "\ufffd"


def _canonicalize_block(block: bytes, prefix: bytes) -> bytes:
    if any(byte in block and pattern.search(block) for byte, pattern in _NON_CANONICAL_PATTERNS.items()):
        raise NonCanonicalXmlError
    return block.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</") if prefix else block


def _iter_events(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, list[Any]]]:
    parser: XMLPullParser[Element] = XMLPullParser(("start", "end"))
    for chunk in chain(chunks, [b""]):
        try:
            parser.feed(chunk) if chunk else parser.close()
            events = list(parser.read_events())
        except _PARSE_ERRORS as error:
            raise CorruptFileError from error
        yield chunk, events


def _assign_row_number(row: Element, previous: int) -> int:
    """Set and return the `r` attribute of `row`: its own, else that of its cells, else `previous` + 1."""
    references = (element.get("r") for element in (row, *row))
    digits = re.search(r"[0-9]{1,9}", next(filter(None, references), ""))
    number = int(digits[0]) if digits else previous + 1
    row.set("r", str(number))
    return number


def _serialize_element(element: Element, namespace: str, depth: int) -> str:
    name = get_local_name(element.tag)
    if element.tag != namespace + name or name == "extLst" or not depth:
        return ""
    attributes = "".join(f' {key}="{escape(value.strip())}"' for key, value in element.items() if "}" not in key)
    text = escape(element.text or "", quote=False).replace("\r", "&#13;") if name in ("v", "f", "t") else ""
    children = "".join(_serialize_element(child, namespace, depth - 1) for child in element)
    return f"<{name}{attributes}>{text}{children}</{name}>"
