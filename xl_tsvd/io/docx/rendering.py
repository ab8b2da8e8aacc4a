"""Renders a `Document` to the content of a .docx file."""

import io
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document as WordDocument
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt

from xl_tsvd import plotting
from xl_tsvd.io.docx import markup
from xl_tsvd.io.docx.styles import build_styles_markup
from xl_tsvd.report.paper.document import TEXT_WIDTH, Document, Figure, Paragraph, TextTable

_MAX_FIGURE_HEIGHT = 600  # points; leaves room for the caption
_FIGURE_SCALE = 0.85  # two typical figures fit on a page
_SETTINGS = (
    '<w:characterSpacingControl w:val="compressPunctuation"/><w:compat><w:compatSetting w:name="compatibilityMode" '
    'w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat><w:doNotAutoCompressPictures/>'
)
_USED_RELATIONSHIPS = {
    RELATIONSHIP_TYPE.OFFICE_DOCUMENT,
    RELATIONSHIP_TYPE.CORE_PROPERTIES,
    RELATIONSHIP_TYPE.STYLES,
    RELATIONSHIP_TYPE.SETTINGS,
    RELATIONSHIP_TYPE.THEME,
    RELATIONSHIP_TYPE.FONT_TABLE,
}


def render_document(document: Document, png_renderers: Mapping[str, Callable[[], bytes]]) -> bytes:
    """`png_renderers` return the cached pictures of a workbook, by chart name. Other charts are rendered here."""
    word_document = _create_empty_document(document)
    section_properties = word_document.element.body.sectPr
    for element in document.elements:
        match element:
            case Paragraph():
                content = markup.format_paragraph(element.style, markup.format_spans(element.spans))
            case TextTable():
                content = markup.format_caption(element.label, element.caption, document.lang)
                content += markup.format_table(element)
            case Figure(chart=chart):
                render_png = png_renderers.get(chart.name)
                png = render_png() if render_png else plotting.render_chart(chart.plot, document.lang)
                _add_picture(word_document, element, png)
                content = markup.format_caption(element.label, element.caption, document.lang)
        for child in _parse_elements(content):
            section_properties.addprevious(child)
    word_document.save(output := io.BytesIO())
    return output.getvalue()


def _create_empty_document(document: Document) -> WordDocument:
    """Replace the styles, settings and metadata of python-docx's template."""
    word_document = docx.Document()
    for relationships in (word_document.part.rels, word_document.part.package.rels):
        for key in [key for key, value in relationships.items() if value.reltype not in _USED_RELATIONSHIPS]:
            del relationships[key]
    word_document.styles.element[:] = _parse_elements(build_styles_markup(document.lang))
    word_document.settings.element[:] = _parse_elements(_SETTINGS)
    properties = word_document.core_properties
    properties.title, properties.author, properties.comments = document.title, "", ""
    properties.created = properties.modified = datetime.now(UTC)
    section = word_document.sections[0]
    section.page_width, section.page_height = Mm(210), Mm(297)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Mm(25)
    section.footer.paragraphs[0]._p.extend(_parse_elements(markup.format_field("PAGE", "1")))
    return word_document


def _add_picture(word_document: WordDocument, figure: Figure, png: bytes) -> None:
    width, height = plotting.get_figure_size(figure.chart.plot)
    scale = min(_FIGURE_SCALE, TEXT_WIDTH / width, _MAX_FIGURE_HEIGHT / height)
    picture = word_document.add_paragraph(style="Figure").add_run().add_picture(io.BytesIO(png), Pt(width * scale))
    picture._inline.docPr.set("descr", markup.sanitize_text(figure.caption))


def _parse_elements(content: str) -> list[Any]:
    return list(parse_xml(f"<w:body {nsdecls('w')}>{content}</w:body>"))
