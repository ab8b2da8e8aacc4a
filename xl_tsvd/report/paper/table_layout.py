"""Formats a result table as text, and truncates it to fit a page."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, time
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from xl_tsvd.i18n import EMPTY_MESSAGE, DisplayText, Message, join_messages, redact_text, translate_text
from xl_tsvd.report.paper.document import CELL_PADDING, TABLE_FONT_SIZE, TEXT_WIDTH, Label, TextColumn, TextTable
from xl_tsvd.report.sections import MAX_ROW_COUNT, TRUNCATED_ROW_COUNT, CaptionedTable
from xl_tsvd.report.table import GENERAL, INTEGER, P_VALUE, SCIENTIFIC, TEXT, Column, Entry, Style, StyledCell, Table

_MAX_TEXT_LENGTH = 120  # characters in a cell
_MAX_UNWRAPPED_WIDTH = 80  # points; wider text wraps before any column is dropped
_MAX_COLUMN_COUNT = 20  # more than can fit; it bounds the formatting work


class _MeasuredColumn(NamedTuple):
    heading: str
    cells: list[str]
    align: Literal["left", "center", "right"]
    text_width: float
    min_width: float
    preferred_width: float  # at which nothing wraps


def export_text(text: DisplayText, lang: str) -> str:
    return translate_text(redact_text(text), lang)


def lay_out_table(source: CaptionedTable, label: Label, lang: str, sheet_names: Collection[str]) -> TextTable:
    """`sheet_names` are the sheets of this run's workbook."""
    table = source.table
    row_count = table.row_count if table.row_count <= MAX_ROW_COUNT else TRUNCATED_ROW_COUNT
    columns = [
        _format_column(*column, lang)
        for _, column in zip(range(_MAX_COLUMN_COUNT), _iter_columns(table, row_count), strict=False)
    ]
    columns = columns[: sum(total <= TEXT_WIDTH for total in accumulate(column.min_width for column in columns))]
    dropped_count = len(table.headings) - len(columns)
    limits = []
    if row_count < table.row_count:
        template = Message("The first {0:,} of {1:,} rows are shown.")
        limits.append(template.format(row_count, table.row_count))
    if dropped_count:
        template = Message("The first {0:,} of {1:,} columns are shown.")
        limits.append(template.format(len(columns), len(table.headings)))
    if source.sheet and (limits or source.is_excerpt):
        limits.append(_describe_sheet(source.sheet, sheet_names))
    note = join_messages([source.note, *limits])
    caption = export_text(source.subject, lang).removeprefix("the ")
    return TextTable(
        label,
        caption[0].upper() + caption[1:],
        [
            TextColumn(column.heading, column.cells, column.align, width, column.text_width)
            for column, width in zip(columns, _distribute_width(columns), strict=True)
        ],
        [(export_text(heading, lang), count) for heading, count in _truncate_spanners(source.spanners, dropped_count)],
        "" if note == EMPTY_MESSAGE else export_text(Message("Note. {}").format(note), lang),
    )


def format_decimal(value: float, style: Style) -> str:
    """Format a finite `value` with three decimals, unless `style` is that of a count, percentage or p value."""
    if style.number_format == P_VALUE.number_format:
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    if style.number_format.endswith("%"):
        text = f"{value:z.2%}"
    elif style.number_format == SCIENTIFIC.number_format or abs(value) >= 1e9:
        text = f"{value:z.3E}"
    elif style.number_format in {INTEGER.number_format, GENERAL.number_format, TEXT.number_format} and value % 1 == 0:
        text = f"{value:z.0f}"
    else:
        text = f"{value:z.3f}"
    return text.replace("-", "−")


def _describe_sheet(sheet: str, sheet_names: Collection[str]) -> Message:
    if sheet in sheet_names:
        return Message("All values are on the sheet {} of the results workbook.").format(sheet)
    return Message("extra_sheets={} writes all values to the results workbook.").format(sheet)


def _iter_columns(table: Table, row_count: int) -> Iterator[tuple[DisplayText, Sequence[Entry], Style]]:
    for block in table.blocks:
        if isinstance(block, Column):
            yield block.heading, block.values[:row_count], block.style
            continue
        for heading, values in zip(block.headings, block.values[:row_count].T, strict=True):
            magnitude = np.abs(np.nan_to_num(values)).max(initial=0)
            loses_digits = block.style.number_format.startswith("0.000") and 1e-12 < magnitude < 0.005
            yield heading, values.tolist(), SCIENTIFIC if loses_digits else block.style


def _format_column(heading: DisplayText, entries: Sequence[Entry], style: Style, lang: str) -> _MeasuredColumn:
    title, cells = _format_entry(heading, style, lang), [_format_entry(entry, style, lang) for entry in entries]
    text_width = max(map(_measure_text, cells), default=0)
    values = [entry.value if isinstance(entry, StyledCell) else entry for entry in entries]
    is_numeric = style.align != "left" and any(isinstance(value, float) for value in values)
    # A heading wraps at spaces, and between ideographs.
    word_width = max(map(_measure_text, re.findall(r"[\u2e80-\uffef]{1,3}|[^\s\u2e80-\uffef]+", title)), default=0)
    min_width = min(max(word_width, text_width), _MAX_UNWRAPPED_WIDTH)
    preferred_width = min(max(_measure_text(title), text_width), TEXT_WIDTH / 2)
    align: Literal["left", "center", "right"] = "center" if style.align == "center" else "left"
    padding = 2 * CELL_PADDING + 1
    return _MeasuredColumn(
        title, cells, "right" if is_numeric else align, text_width, min_width + padding, preferred_width + padding
    )


def _format_entry(entry: Entry, style: Style, lang: str) -> str:
    match entry:
        case None:
            return ""
        case StyledCell():
            return _format_entry(entry.value, entry.style, lang)
        case float():
            return format_decimal(entry, style) if np.isfinite(entry) else ""
        case datetime() if entry.time() == time():
            return str(entry.date())
    text = export_text(entry, lang) if isinstance(entry, Message) else str(entry)
    return text if len(text) <= _MAX_TEXT_LENGTH else text[: _MAX_TEXT_LENGTH - 1] + "…"


def _measure_text(text: str) -> float:
    """Estimate the width in points, in a Times font."""
    return TABLE_FONT_SIZE * sum(map(_measure_character, text))


def _measure_character(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "MW—":
        return 1
    if character in " .,:;'()iljtfr":
        return 0.31
    return 0.8 if character.isupper() or character in "%mw" else 0.57 if character in "−<+" else 0.51


def _distribute_width(columns: Sequence[_MeasuredColumn]) -> list[float]:
    """Fill TEXT_WIDTH: grow the columns towards their preferred widths, then share the remainder equally."""
    min_widths = np.array([column.min_width for column in columns])
    deficits = np.array([column.preferred_width for column in columns]) - min_widths
    widths = min_widths + deficits * min(1, (TEXT_WIDTH - min_widths.sum()) / max(deficits.sum(), 1))
    return (widths + (TEXT_WIDTH - widths.sum()) / len(widths)).tolist()


def _truncate_spanners(
    spanners: Sequence[tuple[DisplayText, int]], dropped_count: int
) -> Iterator[tuple[DisplayText, int]]:
    remaining_count = sum(count for _, count in spanners) - dropped_count
    for heading, count in spanners:
        if remaining_count > 0:
            yield heading, min(count, remaining_count)
        remaining_count -= count
