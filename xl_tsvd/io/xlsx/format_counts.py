"""Statistics of a sheet's cell formats. Programs rewrite formats on saving, so they are counted, not compared."""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

from xl_tsvd.io.xlsx.markup import Element, get_tag, list_children, parse_integer
from xl_tsvd.io.xlsx.styles import BUILT_IN_FORMAT_IDS, build_element_key
from xl_tsvd.worksheets.contents import Alignment

_BLACK = {("rgb", "FF000000"), ("rgb", "00000000"), ("theme", "1"), ("auto", "1"), ("indexed", "8"), ("indexed", "64")}
_MAX_SKIPPED_STYLES = 20


class CellFormat(NamedTuple):
    """The properties in which a cell format differs from the workbook's default format."""

    fill: object = None
    emphasis: frozenset[object] | None = None
    has_border: bool = False
    number_format: str = ""
    alignment: Alignment = Alignment()
    typeface: str | None = None
    font_size: float = 0
    has_text_effect: bool = False  # an indent, a rotation or another font size

    @property
    def is_emphasized(self) -> bool:
        return self.fill is not None or self.emphasis is not None


class FormatCounts:
    """Accumulates the formats of one sheet while its rows are streamed."""

    def __init__(self, styles: Element) -> None:
        self._sections = {get_tag(element): list_children(element) for element in list_children(styles)}
        custom_codes = {
            parse_integer(entry.get("numFmtId")): entry.get("formatCode", "") for entry in self._get_entries("numFmts")
        }
        self._codes = {format_id: code for code, format_id in BUILT_IN_FORMAT_IDS.items()} | custom_codes
        self._plain_indices: set[bytes] = set()
        self.get_format = cache(self._resolve_format)
        self.used_formats: set[CellFormat] = set()
        self.emphasized_count = 0
        self.alignments = Counter[Alignment]()  # of non-empty cells

    def count_rows(self, rows: bytes) -> None:
        """The pattern skips style indices that are known to be plain, which covers nearly every cell."""
        plain_pattern = b"|".join(sorted(self._plain_indices))
        matches = re.findall(rb's="(?!(?:%b)")(?<=\ss=")([0-9]{1,9})"[^<>]*?(?:(/>|></c>)|>)' % plain_pattern, rows)
        for (style_index, is_empty), cell_count in Counter(matches).items():
            self.used_formats.add(cell_format := self.get_format(style_index))
            is_aligned = cell_format.alignment not in (Alignment(), self.get_format(None).alignment)
            if not is_empty:
                self.emphasized_count += cell_count * cell_format.is_emphasized
                self.alignments[cell_format.alignment] += cell_count * is_aligned
            if not (cell_format.is_emphasized or is_aligned) and len(self._plain_indices) < _MAX_SKIPPED_STYLES:
                self._plain_indices.add(style_index)

    def differs_from_cell_font(self, run_properties: Element, style_index: int) -> bool:
        """Compare emphasis and size. The typeface is ignored, since programs substitute it by script."""
        formats = self._get_entries("cellXfs")
        cell = self._parse_format(formats[style_index]) if style_index < len(formats) else CellFormat()
        return _read_emphasis(run_properties) != cell.emphasis or _read_font_size(run_properties) not in (
            0,
            cell.font_size,
        )

    def _resolve_format(self, style_index: str | bytes | None) -> CellFormat:
        formats, index = self._get_entries("cellXfs"), parse_integer(style_index)
        if index >= len(formats):
            return CellFormat()
        cell_format, default = self._parse_format(formats[index]), self._parse_format(formats[0])
        return cell_format._replace(
            fill=None if cell_format.fill == default.fill else cell_format.fill,
            emphasis=None if cell_format.emphasis == default.emphasis else cell_format.emphasis,
            has_border=cell_format.has_border and not default.has_border,
            has_text_effect=(cell_format.has_text_effect and not default.has_text_effect)
            or cell_format.font_size != default.font_size,
        )

    def _parse_format(self, entry: Element) -> CellFormat:
        def find_entry(section_name: str, attribute: str) -> list[Element]:
            index = parse_integer(entry.get(attribute))
            return self._get_entries(section_name)[index : index + 1]

        sides = [side for border in find_entry("borders", "borderId") for side in list_children(border)]
        fonts = find_entry("fonts", "fontId")
        alignment = {key: value for child in entry.iterfind("{*}alignment") for key, value in child.items()}
        is_wrapped = alignment.get("wrapText") in ("1", "true")
        return CellFormat(
            next(map(_read_fill, find_entry("fills", "fillId")), None),
            next(map(_read_emphasis, fonts), None),
            any(side.get("style", "none") != "none" for side in sides),
            self._codes.get(parse_integer(entry.get("numFmtId")), ""),
            Alignment(alignment.get("horizontal", "general"), alignment.get("vertical", "bottom"), is_wrapped),
            next((name.get("val") for font in fonts for name in font.iterfind("{*}name")), None),
            next(map(_read_font_size, fonts), 0),
            any(alignment.get(key, "0") not in ("0", "false") for key in ("indent", "textRotation", "shrinkToFit")),
        )

    def _get_entries(self, section_name: str) -> list[Element]:
        return self._sections.get(section_name, [])


def _read_fill(fill: Element) -> object:
    pattern = fill.find("{*}patternFill")
    if pattern is None:
        return build_element_key(fill)
    if pattern.get("patternType", "none") == "none":
        return None
    return pattern.get("patternType"), *map(build_element_key, pattern.iterfind("{*}fgColor"))


def _read_font_size(font: Element) -> float:
    """Return 0 if `font` has no size."""
    sizes = (size.get("val", "") for size in font.iterfind("{*}sz"))
    return next((float(size) for size in sizes if re.fullmatch(r"[0-9]+(\.[0-9]*)?", size)), 0)


def _read_emphasis(font: Element) -> frozenset[object]:
    enabled = {
        get_tag(child) for child in list_children(font) if child.get("val") not in ("0", "false", "none", "baseline")
    }
    color = {item for child in font.iterfind("{*}color") for item in child.items()} - _BLACK
    return frozenset(enabled & {"b", "i", "u", "strike", "vertAlign"} | color)
