"""WordprocessingML for paragraphs and tables. python-docx has no fields, and fills table cells slowly."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from xl_tsvd.io.docx.styles import TABLE_STYLE, THICK_RULE, THIN_RULE, TWIPS_PER_POINT
from xl_tsvd.report.paper.document import CELL_PADDING, Label, Span, StyledText, TextColumn, TextTable

_LINE_BREAKS = re.compile(r"[\t\r\n]+")
_INVALID_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Word sets Chinese quotation marks in the Latin font unless a run says otherwise; a p value's symbol is italic.
_SPECIAL_TEXT = re.compile(r"([“”]|(?<![A-Za-z])p(?= [<=] 0\.\d{3}))")
# A longer table may continue on the next page. Those with spanners, such as loadings, are read as a whole.
_MAX_UNSPLIT_ROW_COUNT, _MAX_UNSPLIT_SPANNED_ROW_COUNT = 15, 35
_MIN_ROWS_PER_PAGE = 5


def sanitize_text(text: str) -> str:
    """Return `text` as one line. Control characters, which XML cannot contain, become escape sequences."""
    return _INVALID_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], _LINE_BREAKS.sub(" ", text))


def format_paragraph(style: str, content: str, properties: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{properties}</w:pPr>{content}</w:p>'


def format_spans(spans: Iterable[Span]) -> str:
    return "".join(map(_format_span, spans))


def format_field(instruction: str, cached_text: str) -> str:
    return f'<w:fldSimple w:instr="{instruction}">{_format_run(cached_text)}</w:fldSimple>'


def format_caption(label: Label, text: str, lang: str) -> str:
    """The number is a SEQ field, so Word can renumber it. The bookmark is the target of cross-references."""
    bookmark_id, is_table = _get_bookmark_id(label), label.kind == "Table"
    content = (
        f'<w:bookmarkStart w:id="{bookmark_id}" w:name="_Ref{bookmark_id}"/>{_format_run(label.prefix)}'
        + format_field(f"SEQ {label.prefix.strip()} \\* ARABIC", str(label.number))
        + f'<w:bookmarkEnd w:id="{bookmark_id}"/>'
        + format_spans(["\u3000" if lang == "zh" else ". ", text])
    )
    return format_paragraph("Caption", content, "<w:keepNext/>" if is_table else "")


def format_table(table: TextTable) -> str:
    """Return a three-line table and its note. The header rows repeat on every page."""
    columns = table.columns
    widths = [round(column.width * TWIPS_PER_POINT) for column in columns]
    rows = list(zip(*(column.cells for column in columns), strict=True))
    max_unsplit_count = _MAX_UNSPLIT_SPANNED_ROW_COUNT if table.spanners else _MAX_UNSPLIT_ROW_COUNT
    body = []
    for index, row in enumerate(rows, 1):
        is_splittable = len(rows) > max_unsplit_count and min(index, len(rows) - index) >= _MIN_ROWS_PER_PAGE
        keep_next = bool(table.note) if index == len(rows) else not is_splittable
        cells = (
            _format_cell(text, width, _format_alignment(column), keep_next)
            for text, width, column in zip(row, widths, columns, strict=True)
        )
        body.append(_format_row(cells))
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl><w:tblPr><w:tblStyle w:val="{TABLE_STYLE}"/><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f'<w:jc w:val="center"/><w:tblLayout w:type="fixed"/></w:tblPr><w:tblGrid>{grid}</w:tblGrid>'
        f"{_format_header(table, widths)}{''.join(body)}</w:tbl>"
        + (format_paragraph("TableNote", format_spans([table.note])) if table.note else "")
    )


def _format_header(table: TextTable, widths: Sequence[int]) -> str:
    """With spanners, the heading of a column without one is merged across both header rows."""
    stub_count = len(widths) - sum(count for _, count in table.spanners) if table.spanners else 0
    top_borders = f"<w:tcBorders><w:top {THICK_RULE}/><w:bottom {THIN_RULE}/></w:tcBorders>"
    borders = f"<w:tcBorders><w:bottom {THIN_RULE}/></w:tcBorders>" if table.spanners else top_borders
    upper_cells, lower_cells = [], []
    for index, (column, width) in enumerate(zip(table.columns, widths, strict=True)):
        alignment = f'<w:jc w:val="{"left" if column.align == "left" else "center"}"/>'
        if index < stub_count:
            merge = '<w:vMerge w:val="restart"/>'
            upper_cells.append(_format_cell(column.heading, width, alignment, True, merge + top_borders))
            lower_cells.append(_format_cell("", width, alignment, True, "<w:vMerge/>" + borders))
        else:
            lower_cells.append(_format_cell(column.heading, width, alignment, True, borders))
    start = stub_count
    for heading, count in table.spanners:
        width, properties = sum(widths[start : start + count]), f'<w:gridSpan w:val="{count}"/>{top_borders}'
        upper_cells.append(_format_cell(heading, width, '<w:jc w:val="center"/>', True, properties))
        start += count
    return "".join(_format_row(cells, "<w:tblHeader/>") for cells in (upper_cells, lower_cells) if cells)


def _format_alignment(column: TextColumn) -> str:
    """Numbers are right-aligned, so that their decimal points line up, and indented to be under their heading."""
    indent = max(0, (column.width - column.text_width) / 2 - CELL_PADDING - 2) if column.align == "right" else 0
    return f'<w:ind w:right="{round(indent * TWIPS_PER_POINT)}"/><w:jc w:val="{column.align}"/>'


def _format_row(cells: Iterable[str], properties: str = "") -> str:
    return f"<w:tr><w:trPr><w:cantSplit/>{properties}</w:trPr>{''.join(cells)}</w:tr>"


def _format_cell(text: str, width: int, alignment: str, keep_next: bool, properties: str = "") -> str:
    paragraph = format_paragraph("TableText", format_spans([text]), "<w:keepNext/>" * keep_next + alignment)
    cell_properties = f'<w:tcW w:w="{width}" w:type="dxa"/>{properties}<w:vAlign w:val="center"/>'
    return f"<w:tc><w:tcPr>{cell_properties}</w:tcPr>{paragraph}</w:tc>"


def _format_span(span: Span) -> str:
    if isinstance(span, Label):
        return format_field(f"REF _Ref{_get_bookmark_id(span)} \\h", f"{span.prefix}{span.number}")
    if isinstance(span, StyledText):
        return _format_run(span.text, f'<w:rStyle w:val="{span.style}"/>')
    parts = _SPECIAL_TEXT.split(span)
    runs = [_format_run(part) for part in parts]
    runs[1::2] = [
        _format_run(part, '<w:rStyle w:val="Emphasis"/>' if part == "p" else '<w:rFonts w:hint="eastAsia"/>')
        for part in parts[1::2]
    ]
    return "".join(runs)


def _format_run(text: str, properties: str = "") -> str:
    content = f'<w:t xml:space="preserve">{escape(sanitize_text(text))}</w:t>'
    return f"<w:r>{properties and f'<w:rPr>{properties}</w:rPr>'}{content}</w:r>" if text else ""


def _get_bookmark_id(label: Label) -> int:
    return (100_000 if label.kind == "Table" else 200_000) + label.number
