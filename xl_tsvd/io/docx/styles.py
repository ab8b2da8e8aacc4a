"""The Word styles of the report. They contain all formatting that a user may want to change."""

from xl_tsvd.report.paper.document import CELL_PADDING, TABLE_FONT_SIZE

TWIPS_PER_POINT = 20
TABLE_STYLE = "ThreeLineTable"
THIN_RULE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'  # 0.75 pt
THICK_RULE = 'w:val="single" w:sz="12" w:space="0" w:color="000000"'  # 1.5 pt

_LATIN_FONT = "Times New Roman"
_CENTERED = '<w:jc w:val="center"/>'
_KEEP_NEXT = "<w:keepNext/>"


def build_styles_markup(lang: str) -> str:
    """Return the children of w:styles. Chinese uses 宋体 at 小四 for text, and 黑体 for headings."""
    is_chinese = lang == "zh"
    heading_font = '<w:rFonts w:eastAsia="SimHei"/>' + ("" if is_chinese else "<w:b/>")
    indent = '<w:ind w:firstLineChars="200" w:firstLine="480"/>' if is_chinese else ""
    body = (_format_spacing(0, 0, 20) if is_chinese else _format_spacing(0, 8, 16)) + indent
    paragraph_styles = [
        ("Title", "Title", 18, _KEEP_NEXT + _format_spacing(0, 14) + _CENTERED, heading_font),
        ("Heading1", "heading 1", 14, _format_heading(0), heading_font),
        ("Heading2", "heading 2", 12, _format_heading(1), heading_font),
        ("BodyText", "Body Text", 12, body, ""),
        ("Caption", "caption", 10.5, "<w:keepLines/>" + _format_spacing(10, 6) + _CENTERED, ""),
        ("Figure", "Figure", 10.5, _KEEP_NEXT + _format_spacing(14, 0) + _CENTERED, ""),
        ("TableText", "Table Text", TABLE_FONT_SIZE, _format_spacing(0.5, 1.5, 11.5), ""),
        ("TableNote", "Table Note", TABLE_FONT_SIZE, "<w:keepLines/>" + _format_spacing(4, 8), ""),
        ("Bibliography", "Bibliography", 10.5, _format_spacing(0, 4) + '<w:ind w:left="420" w:hanging="420"/>', ""),
        ("Footer", "footer", 9, _CENTERED, ""),
    ]
    padding = f'w:w="{CELL_PADDING * TWIPS_PER_POINT}" w:type="dxa"'
    return (
        "<w:docDefaults><w:rPrDefault><w:rPr>"
        f'<w:rFonts w:ascii="{_LATIN_FONT}" w:hAnsi="{_LATIN_FONT}" w:eastAsia="SimSun" w:cs="{_LATIN_FONT}"/>'
        '<w:sz w:val="24"/><w:lang w:val="en-GB" w:eastAsia="zh-CN"/></w:rPr></w:rPrDefault></w:docDefaults>'
        '<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/>'
        "<w:pPr><w:widowControl/></w:pPr></w:style>"
        + "".join(
            f'<w:style w:type="paragraph" w:styleId="{style_id}"><w:name w:val="{name}"/><w:basedOn w:val="Normal"/>'
            f'<w:qFormat/><w:pPr>{paragraph}</w:pPr><w:rPr>{font}<w:sz w:val="{round(2 * size)}"/></w:rPr></w:style>'
            for style_id, name, size, paragraph, font in paragraph_styles
        )
        + "".join(
            f'<w:style w:type="character" w:styleId="{name}"><w:name w:val="{name}"/><w:rPr>{font}</w:rPr></w:style>'
            for name, font in (("Emphasis", "<w:i/>"), ("Citation", '<w:vertAlign w:val="superscript"/>'))
        )
        + f'<w:style w:type="table" w:customStyle="1" w:styleId="{TABLE_STYLE}"><w:name w:val="Three-Line Table"/>'
        f"<w:tblPr><w:tblBorders><w:top {THICK_RULE}/><w:bottom {THICK_RULE}/></w:tblBorders>"
        f"<w:tblCellMar><w:left {padding}/><w:right {padding}/></w:tblCellMar></w:tblPr></w:style>"
    )


def _format_heading(outline_level: int) -> str:
    return f'{_KEEP_NEXT}{_format_spacing(16 - 2 * outline_level, 6)}<w:outlineLvl w:val="{outline_level}"/>'


def _format_spacing(points_before: float, points_after: float, line_height: float = 0) -> str:
    """`line_height` is in points. If it is 0, it depends on the font, and fallback fonts make it uneven."""
    before, after, line = (round(points * TWIPS_PER_POINT) for points in (points_before, points_after, line_height))
    line_attributes = f' w:line="{line}" w:lineRule="exact"' if line else ""
    return f'<w:spacing w:before="{before}" w:after="{after}"{line_attributes}/>'
