"""The style sheet and the default theme. Cells refer to formats by index, so new ones are only appended."""

from copy import deepcopy

from xl_tsvd.io.xlsx.markup import (
    TRANSITIONAL,
    Element,
    add_child,
    ensure_section,
    get_tag,
    list_children,
    parse_integer,
    parse_xml,
    remove_children,
)
from xl_tsvd.report.table import Style

_SECTIONS = ["numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs", "cellStyles"]
_FONT_ELEMENTS = ["b", "i", "strike", "condense", "extend", "outline", "shadow", "u", "vertAlign", "sz", "color"]
BUILT_IN_FORMAT_IDS = {
    "General": 0,
    "0": 1,
    "0.00": 2,
    "#,##0": 3,
    "#,##0.00": 4,
    "0%": 9,
    "0.00%": 10,
    "0.00E+00": 11,
    "@": 49,
}
_MIN_CUSTOM_FORMAT_ID = 164
THEME_TYPE = "application/vnd.openxmlformats-officedocument.theme+xml"

# fmt: off
_THEME_COLORS = {
    "dk1": "000000", "lt1": "FFFFFF", "dk2": "1F3A5F", "lt2": "E7E6E6",
    "accent1": "0072B2", "accent2": "E69F00", "accent3": "009E73", "accent4": "D55E00", "accent5": "CC79A7",
    "accent6": "56B4E9", "hlink": "0563C1", "folHlink": "954F72",
}
# fmt: on


class Styles:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._indices: dict[Style, int] = {}
        self._add_default_styles()

    def register_style(self, style: Style) -> int:
        """Return the `cellXfs` index of `style`. An equal format is reused, so that reruns add no duplicates."""
        if style not in self._indices:
            ids = {
                "numFmtId": self._register_number_format(style),
                "fontId": self._register_font(style),
                "fillId": self._register_fill(style),
            }
            apply_flags = dict.fromkeys(["applyNumberFormat", "applyFont", "applyFill", "applyAlignment"], 1)
            entry = add_child(self._ensure_section("cellXfs"), "xf", **ids, borderId=0, xfId=0, **apply_flags)
            wrapping = {"vertical": "top", "wrapText": 1} if style.wrap else {}
            add_child(entry, "alignment", horizontal=style.align, **wrapping)
            self._indices[style] = _deduplicate_entry(entry)
        return self._indices[style]

    def _ensure_section(self, name: str) -> Element:
        return ensure_section(self._root, name, _SECTIONS)

    def _add_default_styles(self) -> None:
        """Add the entries that Excel requires. A new workbook lacks them, as do the files of some programs."""
        if not list_children(fonts := self._ensure_section("fonts")):
            font = add_child(fonts, "font")
            for name, value in {"sz": 11, "name": "Calibri", "family": 2}.items():
                add_child(font, name, val=value)
            _deduplicate_entry(font)
        fills = self._ensure_section("fills")
        for pattern in ["none", "gray125"][len(list_children(fills)) :]:
            add_child(add_child(fills, "fill"), "patternFill", patternType=pattern)
            fills.set("count", "2")
        if not list_children(borders := self._ensure_section("borders")):
            _deduplicate_entry(add_child(borders, "border"))
        default_ids = dict.fromkeys(["numFmtId", "fontId", "fillId", "borderId"], 0)
        for name in "cellStyleXfs", "cellXfs":
            if not list_children(formats := self._ensure_section(name)):
                _deduplicate_entry(add_child(formats, "xf", **default_ids))
        if not list_children(named_styles := self._ensure_section("cellStyles")):
            _deduplicate_entry(add_child(named_styles, "cellStyle", name="Normal", xfId=0, builtinId=0))

    def _register_number_format(self, style: Style) -> int:
        if style.number_format in BUILT_IN_FORMAT_IDS:
            return BUILT_IN_FORMAT_IDS[style.number_format]
        formats = self._ensure_section("numFmts")
        for entry in list_children(formats):
            if entry.get("formatCode") == style.number_format:
                return parse_integer(entry.get("numFmtId"))
        used_ids = {parse_integer(entry.get("numFmtId")) for entry in self._root.iter("{*}numFmt")}
        format_id = max([_MIN_CUSTOM_FORMAT_ID - 1, *used_ids]) + 1
        _deduplicate_entry(add_child(formats, "numFmt", numFmtId=format_id, formatCode=style.number_format))
        return format_id

    def _register_font(self, style: Style) -> int:
        """Derive the font from the workbook's default font, so that result sheets match the other sheets."""
        fonts = self._ensure_section("fonts")
        default_index = min(
            parse_integer(list_children(self._ensure_section("cellXfs"))[0].get("fontId")),
            len(list_children(fonts)) - 1,
        )
        if not (style.bold or style.color):
            return default_index
        font = add_child(fonts, "font")
        font.extend(map(deepcopy, list_children(list_children(fonts)[default_index])))
        if style.bold:
            remove_children(font, "b")
            ensure_section(font, "b", _FONT_ELEMENTS)
        if style.color:
            remove_children(font, "color")
            ensure_section(font, "color", _FONT_ELEMENTS).set("rgb", "FF" + style.color)
        order = {tag: index for index, tag in enumerate(_FONT_ELEMENTS)}  # the default font may violate the schema
        font[:] = sorted(list_children(font), key=lambda element: order.get(get_tag(element), len(order)))
        return _deduplicate_entry(font)

    def _register_fill(self, style: Style) -> int:
        if not style.fill:
            return 0
        fill = add_child(self._ensure_section("fills"), "fill")
        pattern = add_child(fill, "patternFill", patternType="solid")
        add_child(pattern, "fgColor", rgb="FF" + style.fill)
        add_child(pattern, "bgColor", indexed=64)
        return _deduplicate_entry(fill)


def build_element_key(element: Element) -> tuple[object, ...]:
    """Return a comparison key that ignores the flags and default values that Excel omits on saving."""
    attributes = {(key, value) for key, value in element.items() if not key.startswith("apply") and value != "general"}
    child_keys = [build_element_key(child) for child in list_children(element)]
    return get_tag(element), frozenset(attributes), *(part for part in child_keys if part != ("alignment", frozenset()))


def _deduplicate_entry(entry: Element) -> int:
    """Return the index of the newly appended `entry`. If an equal one exists, remove `entry` and return its index."""
    parent, expected_key = entry.getparent(), build_element_key(entry)
    entries, font = list_children(parent), entry.get("fontId")  # a cheap filter: there may be 65,000 entries
    candidates = (index for index, other in enumerate(entries) if other.get("fontId") == font)
    match_index = next(index for index in candidates if build_element_key(entries[index]) == expected_key)
    if entries[match_index] is entry:
        parent.set("count", str(len(entries)))
    else:
        parent.remove(entry)
    return match_index


def build_theme() -> Element:
    colors = "".join(f'<a:{role}><a:srgbClr val="{rgb}"/></a:{role}>' for role, rgb in _THEME_COLORS.items())
    font = '<a:latin typeface="Calibri"/><a:ea typeface=""/><a:cs typeface=""/><a:font script="Hans" typeface="等线"/>'
    solid = '<a:solidFill><a:schemeClr val="phClr"/></a:solidFill>'
    lines = "".join(f'<a:ln w="{width}">{solid}</a:ln>' for width in (6350, 12700, 19050))
    effects = "<a:effectStyle><a:effectLst/></a:effectStyle>" * 3
    return parse_xml(
        f'<a:theme xmlns:a="{TRANSITIONAL.shapes}" name="xl-tsvd"><a:themeElements>'
        f'<a:clrScheme name="xl-tsvd">{colors}</a:clrScheme>'
        '<a:fontScheme name="xl-tsvd">'
        f"<a:majorFont>{font}</a:majorFont><a:minorFont>{font}</a:minorFont></a:fontScheme>"
        f'<a:fmtScheme name="xl-tsvd"><a:fillStyleLst>{solid * 3}</a:fillStyleLst><a:lnStyleLst>{lines}</a:lnStyleLst>'
        f"<a:effectStyleLst>{effects}</a:effectStyleLst><a:bgFillStyleLst>{solid * 3}</a:bgFillStyleLst></a:fmtScheme>"
        "</a:themeElements></a:theme>"
    )
