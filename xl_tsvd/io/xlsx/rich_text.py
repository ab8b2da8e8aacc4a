"""Detection of cells in which only part of the text is formatted."""

import re
from functools import cached_property

from xl_tsvd.datatypes import Area
from xl_tsvd.io.readers.archive import Archive
from xl_tsvd.io.readers.xlsx.markup import NonCanonicalXmlError, StreamedPart, parse_area
from xl_tsvd.io.xlsx.format_counts import FormatCounts
from xl_tsvd.io.xlsx.markup import parse_integer, parse_xml

_RUN_PROPERTIES = re.compile(rb"<rPr>.*?</rPr>", re.DOTALL)
_TEXT_CELL = re.compile(rb'<c(?=[^<>]*\st="(?:s|inlineStr)")(\s[^<>]*)(?<!/)>(.*?)</c>', re.DOTALL)
_ATTRIBUTE = re.compile(rb'\s(\w+)="(\w*)"')
_STRING_INDEX = re.compile(rb"<v>\s*([0-9]{1,9})\s*</v>")


class RichText:
    def __init__(self, archive: Archive, strings_part: str) -> None:
        self._archive, self._strings_part = archive, strings_part

    def has_formatted_runs(self, rows: bytes, format_counts: FormatCounts, inputs: Area | None) -> bool:
        """Ignore cells in `inputs`. Programs split mixed scripts into runs, so a run must differ from its cell's
        font.
        """
        if not (b"<rPr>" in rows or (b't="s"' in rows and self._shared_string_runs)):
            return False
        for start_tag, body in _TEXT_CELL.findall(rows):
            index = _STRING_INDEX.search(body)
            if runs := self._shared_string_runs.get(int(index[1])) if index else _RUN_PROPERTIES.findall(body):
                attributes = dict(_ATTRIBUTE.findall(start_tag))
                is_input = inputs and inputs.overlaps(parse_area(attributes[b"r"].decode()))
                style_index = parse_integer(attributes.get(b"s"))
                if not is_input and any(
                    format_counts.differs_from_cell_font(parse_xml(run), style_index) for run in runs
                ):
                    return True
        return False

    @cached_property
    def _shared_string_runs(self) -> dict[int, list[bytes]]:
        """The `rPr` elements of each shared string that has any, by its index."""
        try:
            return self._read_shared_runs(rewrite=False)
        except NonCanonicalXmlError:
            return self._read_shared_runs(rewrite=True)

    def _read_shared_runs(self, rewrite: bool) -> dict[int, list[bytes]]:
        runs: dict[int, list[bytes]] = {}
        first_index = 0
        for block in StreamedPart(self._archive, self._strings_part, "sst", "si", rewrite):
            items = enumerate(block.split(b"<si")[1:] if b"<rPr>" in block else (), first_index)
            runs |= {index: _RUN_PROPERTIES.findall(item) for index, item in items if b"<rPr>" in item}
            first_index += block.count(b"<si")
        return runs
