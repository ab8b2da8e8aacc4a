"""The Tables view: each result table, paged and sortable."""

import numpy as np
from nicegui import ui
from nicegui.events import GenericEventArguments

from xl_tsvd.datatypes import Indices
from xl_tsvd.i18n import translate_text
from xl_tsvd.report.report import Report
from xl_tsvd.report.table import Column, Entry, NumberBlock, StyledCell, Table
from xl_tsvd.webapp.grid import GridItems, PagedGrid, format_cell
from xl_tsvd.webapp.session import Session


def show_tables(session: Session, report: Report) -> None:
    # A table with an input area consists of worksheet formulas.
    tables = {name: table for name, table in report.tables.items() if name != "Summary" and not table.input_area}

    def show_table(name: str) -> None:
        session.table_name = name
        with container.clear():
            SortableTable(tables[name], session.lang)

    initial_name = session.table_name if session.table_name in tables else next(iter(tables))
    with ui.tabs(on_change=lambda event: show_table(str(event.value))).classes("sheet-tabs") as tabs:
        for name in tables:
            ui.tab(name)
    container = ui.element().classes("card grid-card result-table")
    tabs.props("dense no-caps align=left outside-arrows").set_value(initial_name)


class SortableTable:
    """The first column is on every page."""

    def __init__(self, table: Table, lang: str) -> None:
        self._lang, self._headings = lang, table.headings
        self._columns = [(block, index) for block in table.blocks for index in range(len(block.headings))]
        self._row_order = np.arange(table.row_count)
        self._sort_column: int | None = None
        self._is_descending = False
        self._grid = PagedGrid((table.row_count, len(self._columns)), self._build_page, lang)
        self._grid.element.on("column", self._sort_rows)

    def _sort_rows(self, event: GenericEventArguments) -> None:
        column = sorted({0, *self._grid.columns.indices})[event.args[0]]
        self._is_descending = column == self._sort_column and not self._is_descending
        self._sort_column, self._grid.rows.page_index = column, 0
        block, index = self._columns[column]
        self._row_order = compute_row_order(block, index, self._is_descending, self._lang)
        self._grid.render_page()

    def _build_page(self, rows: range, columns: range) -> tuple[GridItems, GridItems]:
        indices = sorted({0, *columns})
        cells = [[self._format_entry(row, column) for column in indices] for row in self._row_order[rows].tolist()]
        sort_class = "descending" if self._is_descending else "ascending"
        headings = [
            {
                "heading": translate_text(self._headings[column], self._lang),
                "classes": {sort_class: column == self._sort_column, "number": "number" in cell_classes},
            }
            for column, (_, cell_classes) in zip(indices, cells[0] if cells else [("", "")] * len(indices), strict=True)
        ]
        return headings, [{"cells": row} for row in cells]

    def _format_entry(self, row: int, column: int) -> tuple[str, str]:
        block, index = self._columns[column]
        entry: Entry
        if isinstance(block, NumberBlock):
            entry = float(block.values[row, index]) if np.isfinite(block.values[row, index]) else None
        else:
            entry = block.values[row]
        value, style = (entry.value, entry.style) if isinstance(entry, StyledCell) else (entry, block.style)
        is_number = isinstance(block, NumberBlock) or (isinstance(value, float) and style.align != "left")
        classes = {"number": is_number, "strong": style.bold, "prose": style.wrap}
        return format_cell(value, self._lang, style.number_format), " ".join(filter(classes.get, classes))


def compute_row_order(block: NumberBlock | Column, index: int, is_descending: bool, lang: str) -> Indices:
    """Sort by column `index` of `block`: numbers, then text, then blanks. Ties keep their order."""
    if isinstance(block, NumberBlock):
        return np.argsort(block.values[:, index] * (-1 if is_descending else 1), kind="stable")
    keys = [
        (0, value, "") if isinstance(value, float) else (1, 0.0, format_cell(value, lang).casefold())
        for value in block.get_values()
    ]
    order = sorted(range(len(keys)), key=keys.__getitem__, reverse=is_descending)
    return np.array(sorted(order, key=lambda row: keys[row] == (1, 0.0, "")), np.intp)
