"""A table element that sends the browser one page of rows and columns at a time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import partial
from typing import Any

from nicegui import ui

from xl_tsvd.datatypes import Cell, CellError, Formula
from xl_tsvd.i18n import Message, translate_text
from xl_tsvd.report.table import P_VALUE

_PAGE_ROW_COUNT, _PAGE_COLUMN_COUNT = 50, 30
_MAX_CELL_LENGTH = 2_000

GridItems = Sequence[dict[str, Any]]  # column or row objects, as static/grid.js reads them


class GridElement(ui.element, component="static/grid.js"):
    pass


@dataclass
class Pager:
    count: int
    page_size: int
    caption: Message
    page_index: int = 0

    @property
    def indices(self) -> range:
        return range(self.count)[self.page_index * self.page_size :][: self.page_size]

    @property
    def last_page_index(self) -> int:
        return max(self.count - 1, 0) // self.page_size

    def move_page(self, offset: int) -> None:
        self.page_index = min(max(self.page_index + offset, 0), self.last_page_index)


class PagedGrid:
    def __init__(
        self,
        shape: tuple[int, int],
        build_page: Callable[[range, range], tuple[GridItems, GridItems]],
        lang: str,
        initial_cell: tuple[int, int] = (0, 0),
    ) -> None:
        """`build_page` takes row and column indices, and returns the columns and the rows."""
        row_caption = Message("Rows {:,}–{:,} of {:,}")
        column_caption = Message("Columns {:,}–{:,} of {:,}")
        self.rows = Pager(shape[0], _PAGE_ROW_COUNT, row_caption, initial_cell[0] // _PAGE_ROW_COUNT)
        self.columns = Pager(shape[1], _PAGE_COLUMN_COUNT, column_caption, initial_cell[1] // _PAGE_COLUMN_COUNT)
        for pager in (self.rows, self.columns):
            pager.move_page(0)
        self._build_page, self._lang = build_page, lang
        self.element = GridElement()
        with ui.element().classes("pagers"):
            self._captions = [
                (pager, self._add_pager(pager)) for pager in (self.rows, self.columns) if pager.last_page_index > 0
            ]
        self.render_page()

    def render_page(self) -> None:
        columns, rows = self._build_page(self.rows.indices, self.columns.indices)
        self.element.props.update(columns=tuple(columns), rows=tuple(rows))  # NiceGUI does not observe tuples
        for pager, label in self._captions:
            label.text = pager.caption.format(pager.indices[0] + 1, pager.indices[-1] + 1, pager.count).translate(
                self._lang
            )

    def _add_pager(self, pager: Pager) -> ui.label:
        def move_page(offset: int) -> None:
            pager.move_page(offset)
            self.render_page()

        buttons = [
            ("first_page", -pager.count, Message("First page")),
            ("chevron_left", -1, Message("Previous page")),
            ("chevron_right", 1, Message("Next page")),
            ("last_page", pager.count, Message("Last page")),
        ]
        with ui.element().classes("pager"):
            label = ui.label()
            for icon, offset, title in buttons:
                button = ui.button(icon=icon, on_click=partial(move_page, offset)).props("flat dense round size=sm")
                button.props["aria-label"] = title.translate(self._lang)
        return label


def format_cell(value: Cell | Message, lang: str, number_format: str = "General") -> str:
    """Approximate Excel's display of `value`, for the number formats that result tables use."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float() | int() if number_format == P_VALUE.number_format:
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        case float() | int():
            if parts := re.fullmatch(r"(#,##)?0(?:\.(0+))?(%|E\+00)?", number_format):
                separator, decimals, suffix = parts.groups("")
                return f"{value:z{',' * bool(separator)}.{len(decimals)}{suffix[:1] or 'f'}}"
            return f"{value:.11g}"
        case CellError():
            return value.code
        case Formula():
            return f"={value.text}"
        case datetime() if value.time() == time():
            return str(value.date())
        case Message() | str():
            text = translate_text(value, lang)
            return text if len(text) <= _MAX_CELL_LENGTH else f"{text[:_MAX_CELL_LENGTH]}…"
    return str(value)
