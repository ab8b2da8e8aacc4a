"""A translated document, which `xl_tsvd.io.docx` renders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from xl_tsvd.report.chart import Chart

TEXT_WIDTH = 453  # points: A4 with margins of 2.5 cm
TABLE_FONT_SIZE = 9
CELL_PADDING = 4  # points on each side


@dataclass(frozen=True)
class Label:
    """The name of a table or figure. In a paragraph, it is a cross-reference."""

    kind: Literal["Table", "Figure"]
    prefix: str  # the text before the number
    number: int


@dataclass(frozen=True)
class StyledText:
    text: str
    style: Literal["Emphasis", "Citation"]


Span = str | StyledText | Label


@dataclass(frozen=True)
class Paragraph:
    style: Literal["Title", "Heading1", "Heading2", "BodyText", "Bibliography"]
    spans: Sequence[Span]


@dataclass(frozen=True)
class TextColumn:
    heading: str
    cells: Sequence[str]
    align: Literal["left", "center", "right"]
    width: float  # points
    text_width: float  # of the widest cell


@dataclass(frozen=True)
class TextTable:
    label: Label
    caption: str
    columns: Sequence[TextColumn]
    spanners: Sequence[tuple[str, int]]  # headings above the last columns, with their column counts
    note: str


@dataclass(frozen=True)
class Figure:
    label: Label
    caption: str
    chart: Chart


Element = Paragraph | TextTable | Figure


@dataclass(frozen=True)
class Document:
    title: str
    lang: str
    elements: Sequence[Element]
