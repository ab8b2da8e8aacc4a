"""The sheet model that both writers render, and its header styles, column widths and row heights."""

import math
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from xl_tsvd.datatypes import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS, Area, Formula, Source
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.report.table import (
    HEADER,
    NUMBER,
    SCIENTIFIC,
    TEXT,
    TEXT_HEADER,
    Block,
    Column,
    Entry,
    NumberBlock,
    Style,
    StyledCell,
    Table,
)
from xl_tsvd.worksheets.chart_spec import ChartSpec

# In points. It is set on every row of Charts, so that pictures clear their captions whatever the workbook's font.
CHART_ROW_HEIGHT = 20
_HEADER_STYLES = {"left": TEXT_HEADER, "center": replace(HEADER, align="center")}
_SAMPLE_ROW_COUNT = 200  # sample size for estimating a column's width
MIN_COLUMN_WIDTH, _MAX_COLUMN_WIDTH, _MAX_WRAPPED_WIDTH = 11, 56, 96
_LINE_HEIGHT, _MAX_ROW_HEIGHT = 16, 409  # points


@dataclass(frozen=True, eq=False)
class Picture:
    name: str
    description: str  # alternative text
    row: int  # its top left corner is that of this row's first cell
    width: float  # in points
    height: float
    render_png: Callable[[], bytes]  # renders on the first call, so that a writer can do other work concurrently


@dataclass(frozen=True, eq=False)
class NativeChart:
    name: str
    description: str  # alternative text
    row: int  # its top left corner is that of this row's first cell
    width: float  # in points
    height: float
    spec: ChartSpec
    data_sheet: "Sheet"  # the addresses in `spec` refer to it


@dataclass(frozen=True, eq=False)
class Sheet:
    """The table starts in A1, and its header row is frozen."""

    name: str
    table: Table  # in one language; a str is always text, and only a Formula is a formula
    header_styles: Sequence[Style]  # one for each column
    widths: Sequence[float]  # in characters
    heights: Mapping[int, float] = field(default_factory=dict)  # in points, by sheet row
    pictures: Sequence[Picture] = ()
    choices: Mapping[Area, Sequence[str]] = field(default_factory=dict)  # drop-down lists
    names: Mapping[str, Area] = field(default_factory=dict)  # workbook-wide defined names
    gridlines: bool = True
    charts: Sequence[NativeChart] = ()

    @property
    def shapes(self) -> list[Picture | NativeChart]:
        """The pictures and the charts, from top to bottom."""
        shapes: list[Picture | NativeChart] = [*self.pictures, *self.charts]
        return sorted(shapes, key=lambda shape: shape.row)


@dataclass(frozen=True, eq=False)
class ResultSheets:
    """The sheets that a run adds to a user's workbook."""

    kind: str  # the method or job; with `source`, it identifies the sheets to replace
    source: Source
    lang: str
    sheets: Sequence[Sheet]  # the most used first
    parameters: Sheet  # with the requested values; written only where the workbook has none
    message: Sequence[str]  # conclusions and notes, one per line
    # Builders by sheet name. A rerun calls one only to refresh a result sheet that the workbook already has.
    optional_sheets: Mapping[str, Callable[[], Sheet]] = field(default_factory=dict)
    build_with_images: "Callable[[], ResultSheets] | None" = None  # the fallback if Excel rejects a native chart


def build_sheet(name: str, table: Table, lang: str) -> Sheet:
    _check_size(name, table)
    table = table.translate(lang)
    table = replace(table, blocks=list(map(_adjust_style, table.blocks, [None, *table.blocks])))
    headers = [_HEADER_STYLES.get(block.style.align, HEADER) for block in table.blocks for _ in block.headings]
    widths = [width for block in table.blocks for width in _estimate_widths(block)]
    return Sheet(name, table, headers, widths, _estimate_heights(table))


def _check_size(name: str, table: Table) -> None:
    row_count, column_count = table.row_count + 1, len(table.headings)
    if row_count > MAX_SHEET_ROWS or column_count > MAX_SHEET_COLUMNS:
        message = Message("The table {} would have {:,} rows and {:,} columns, but a sheet holds at most {:,} by {:,}.")
        raise InputError(
            message.format(name, row_count, column_count, MAX_SHEET_ROWS, MAX_SHEET_COLUMNS), code="limit_exceeded"
        )


def _estimate_magnitudes(block: NumberBlock) -> list[float]:
    sample = block.values[:: max(1, len(block.values) // _SAMPLE_ROW_COUNT)]
    return np.abs(sample).max(axis=0, initial=0, where=np.isfinite(sample)).tolist()


def _adjust_style(block: Block, previous: Block | None) -> Block:
    if isinstance(previous, NumberBlock) and block.style == TEXT:
        return replace(block, style=replace(TEXT, align="center"))  # left-aligned text would touch the numbers
    if isinstance(block, NumberBlock) and block.style == NUMBER:
        # Four decimals would show very small numbers as zero, and very large ones with too many digits.
        magnitude = max(_estimate_magnitudes(block), default=0)
        if magnitude and not 1e-3 <= magnitude < 1e10:
            return replace(block, style=SCIENTIFIC)
    return block


def _estimate_widths(block: Block) -> Iterator[float]:
    if isinstance(block, Column):
        content_widths = [max((measure_width(entry) for entry in block.values[:_SAMPLE_ROW_COUNT]), default=0)]
    else:
        content_widths = [
            len(f"{magnitude:.4f}") + 2 if magnitude < 1e10 else 12 for magnitude in _estimate_magnitudes(block)
        ]
    for heading, content_width in zip(block.headings, content_widths, strict=True):
        max_width = _MAX_WRAPPED_WIDTH if block.style.wrap else _MAX_COLUMN_WIDTH
        yield min(max_width, max(MIN_COLUMN_WIDTH, content_width + 2, math.ceil(measure_width(heading) * 1.1) + 2))


def _estimate_heights(table: Table) -> dict[int, float]:
    """Some spreadsheet programs do not fit row heights to wrapped text."""
    heights: dict[int, float] = {}
    for block in table.blocks:
        if isinstance(block, Column) and block.style.wrap:
            (width,) = _estimate_widths(block)
            for row, entry in enumerate(block.values, 1):
                if measure_width(entry) > width - 2:
                    heights[row] = max(heights.get(row, 0), estimate_wrapped_height(entry, width))
    return heights


def estimate_wrapped_height(entry: Entry, width: float) -> float:
    return min(_MAX_ROW_HEIGHT, _LINE_HEIGHT * math.ceil(measure_width(entry) / (width - 4)) + 4)


def measure_width(entry: Entry) -> int:
    """Estimate the display width of `entry`, in digit widths."""
    value = entry.value if isinstance(entry, StyledCell) else entry
    if value is None or isinstance(value, Formula):
        return 0
    if isinstance(value, float | int):
        return min(16, len(f"{value:.4f}"))
    text = str(value)
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
