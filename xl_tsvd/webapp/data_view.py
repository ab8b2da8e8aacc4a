"""The Data view: the cells as they were read, with the role of each row and column."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from nicegui import ui

from xl_tsvd.config.options import PARAMETERS
from xl_tsvd.data.description import TableDescription
from xl_tsvd.data.grid import Grid
from xl_tsvd.datatypes import Area, Cell, format_column
from xl_tsvd.i18n import EMPTY_MESSAGE, LIST_SEPARATOR, Message, choose_plural, join_messages
from xl_tsvd.webapp.grid import GridItems, PagedGrid, format_cell
from xl_tsvd.webapp.results_view import ChangeOptions
from xl_tsvd.webapp.roles import ROLE_KEYS, SINGLE_COLUMN_ROLES, build_role_options, build_row_options
from xl_tsvd.webapp.session import Session, list_applicable_parameters
from xl_tsvd.webapp.sources import InputFile, get_grid_area

_ROLE_TITLES = {
    "feature": Message("Feature", context="grid role"),
    "label": Message("Name", context="grid role"),
    "group": Message("Group", context="grid role"),
    "period": Message("Period", context="grid role"),
    "supplementary": Message("Supplementary", context="grid role"),
    "ignored": Message("Not used", context="grid role"),
}


def show_file_controls(session: Session, file: InputFile, change_file: Callable[..., None]) -> None:
    def add_text_field(name: str, title: Message, placeholder: str) -> None:
        def submit_text() -> None:
            if (text := (text_field.value or "").strip() or None) != getattr(file, name):
                change_file(**{name: text})

        text_field = ui.input(session.translate(title), value=getattr(file, name) or "", placeholder=placeholder)
        text_field.props("dense outlined stack-label").on("keydown.enter", submit_text).on("blur", submit_text)

    grid = session.input.table.data if session.input else None
    with ui.element().classes("toolbar"):
        if file.sheet_names:
            sheet = grid.sheet if grid else file.sheet
            ui.select(
                list(file.sheet_names),
                label=session.translate(Message("Sheet", context="control")),
                value=sheet if sheet in file.sheet_names else None,
                on_change=lambda event: change_file(sheet=event.value, cell_range=None),
            ).props("dense outlined options-dense")
        else:
            add_text_field("encoding", Message("Encoding", context="control"), "auto")
        add_text_field("cell_range", Message("Range", context="control"), str(get_grid_area(grid)) if grid else "")
        if not file.is_temporary:
            title = session.translate(Message("Read the file again"))
            ui.button(title, icon="refresh", on_click=lambda: change_file()).props("flat dense no-caps")


@dataclass
class Selection:
    indices: set[int] = field(default_factory=set)
    anchor: int | None = None

    def toggle_index(self, index: int, extends: bool) -> None:
        if extends and self.anchor is not None:
            self.indices |= set(range(min(self.anchor, index), max(self.anchor, index) + 1))
        else:
            self.indices ^= {index}
        self.anchor = index


class DataGrid:
    """Row and column headings select; the toolbar then offers what can be done with the selection."""

    def __init__(self, session: Session, grid: Grid, change_options: ChangeOptions) -> None:
        self._session, self._change_options = session, change_options
        self._description = session.description or TableDescription(grid, (), None, np.zeros(grid.numbers.shape, bool))
        self._grid = grid = self._description.grid
        self._columns = {column.index: column for column in self._description.columns}
        self._selected_rows, self._selected_columns = Selection(), Selection()
        self._error_cell = _locate_cell(grid, session.error.cell) if session.error and session.error.cell else None
        self._toolbar = ui.element().classes("toolbar selection-toolbar")
        with ui.element().classes("card grid-card data-grid"):
            self._paged = PagedGrid(
                grid.numbers.shape, self._build_page, session.lang, self._error_cell or session.grid_position
            )
        self._paged.element.on("column", lambda event: self._select_column(*event.args))
        self._paged.element.on("row", lambda event: self._select_row(*event.args))
        self._render_toolbar()

    def _select_column(self, page_index: int, extends: bool) -> None:
        self._selected_rows = Selection()
        if page_index == 0:  # the corner cell
            self._selected_columns = Selection(set() if self._selected_columns.indices else set(self._columns))
        else:
            self._selected_columns.toggle_index(self._paged.columns.indices[page_index - 1], extends)
        self._paged.render_page()
        self._render_toolbar()

    def _select_row(self, page_index: int, extends: bool) -> None:
        self._selected_columns = Selection()
        self._selected_rows.toggle_index(self._paged.rows.indices[page_index], extends)
        self._paged.render_page()
        self._render_toolbar()

    def _render_toolbar(self) -> None:
        translate, description, settings = (
            self._session.translate,
            self._description,
            self._session.parse_valid_options(),
        )
        columns, rows = self._selected_columns.indices & self._columns.keys(), self._selected_rows.indices

        def add_button(title: Message, build_options: Callable[[], dict[str, str]]) -> None:
            ui.button(translate(title), on_click=lambda: self._change_options(build_options())).props(
                "outline dense no-caps"
            )

        with self._toolbar.clear():
            if columns:
                prompt = choose_plural("Use {:,} column as:", "Use {:,} columns as:", len(columns))
                ui.label(translate(prompt.format(len(columns))))
                applicable = list_applicable_parameters(settings)
                for role, key in ROLE_KEYS.items():
                    if PARAMETERS.get(key) in applicable and (len(columns) == 1 or role not in SINGLE_COLUMN_ROLES):
                        add_button(
                            _ROLE_TITLES[role],
                            partial(build_role_options, description.columns, columns, role, settings),
                        )
            elif rows:
                ui.label(
                    translate(choose_plural("{:,} row selected:", "{:,} rows selected:", len(rows)).format(len(rows)))
                )
                add_button(
                    Message("Leave out", context="button"),
                    partial(build_row_options, description, rows, False, settings),
                )
                add_button(
                    Message("Include", context="button"), partial(build_row_options, description, rows, True, settings)
                )
            elif description.columns:
                ui.label(translate(_summarize_description(description))).classes("card-title")
                hint = Message("Click column headings or row numbers to change their use. Shift-click selects a span.")
                ui.label(translate(hint)).classes("help")

    def _build_page(self, rows: range, columns: range) -> tuple[GridItems, GridItems]:
        self._session.grid_position = rows.start, columns.start
        corner = {"heading": "◢", "tooltip": self._session.translate(Message("Select all columns"))}
        cells = [_read_cells(self._grid, rows, column) for column in columns]
        return (
            [corner, *map(self._build_column, columns)],
            [
                self._build_row(row, columns, row_cells)
                for row, row_cells in zip(rows, zip(*cells, strict=True), strict=True)
            ],
        )

    def _build_column(self, index: int) -> dict[str, object]:
        translate, position = self._session.translate, self._grid.left + index
        item: dict[str, object] = {"letter": position + 1 if self._grid.is_transposed else format_column(position)}
        if column := self._columns.get(index):
            missing = (
                Message("{:,} missing", context="grid").format(column.missing_count)
                if column.missing_count
                else EMPTY_MESSAGE
            )
            reason = translate(join_messages([missing, column.reason], " · "))
            item |= {
                "heading": column.name,
                "role": translate(_ROLE_TITLES[column.role]),
                "reason": reason,
                "tooltip": f"{column.name}\n{reason}",
                "classes": f"role-{column.role}",
                "isSelected": index in self._selected_columns.indices,
            }
        return item

    def _build_row(self, row: int, columns: range, cells: tuple[Cell, ...]) -> dict[str, object]:
        description, lang = self._description, self._session.lang

        def format_classes(column: int, cell: Cell) -> str:
            classes = {
                "number": isinstance(cell, float),
                "missing": description.missing_mask[row, column],
                "error": (row, column) == self._error_cell,
                "selected": column in self._selected_columns.indices and column in self._columns,
                "role-ignored": column in self._columns and self._columns[column].role == "ignored",
            }
            return " ".join(name for name, is_set in classes.items() if is_set)

        reason, is_selected = description.excluded_rows.get(row), row in self._selected_rows.indices
        return {
            "number": self._grid.top + row + 1,
            "classes": {
                "header": row in description.header_rows,
                "excluded": reason is not None,
                "selected": is_selected,
            },
            "reason": reason and reason.translate(lang),
            "isSelected": is_selected,
            "cells": [
                (format_cell(cell, lang), format_classes(column, cell))
                for column, cell in zip(columns, cells, strict=True)
            ],
        }


def _summarize_description(description: TableDescription) -> Message:
    row_count, excluded_count = description.row_count, len(description.excluded_rows)
    feature_count = sum(column.role == "feature" for column in description.columns)
    parts = [
        choose_plural("{:,} row", "{:,} rows", row_count).format(row_count),
        choose_plural("{:,} feature", "{:,} features", feature_count).format(feature_count),
        Message("{:,} left out", context="grid").format(excluded_count) if excluded_count else EMPTY_MESSAGE,
    ]
    return join_messages(parts, LIST_SEPARATOR)


def _read_cells(grid: Grid, rows: range, column: int) -> list[Cell]:
    numbers = grid.numbers[rows.start : rows.stop, column].tolist()
    cells: list[Cell] = [None if np.isnan(number) else number for number in numbers]
    if non_numeric := grid.non_numeric.get(column):
        for index in range(*non_numeric.rows.searchsorted([rows.start, rows.stop])):
            cells[non_numeric.rows[index] - rows.start] = non_numeric.cells[index]
    return cells


def _locate_cell(grid: Grid, address: str) -> tuple[int, int]:
    """Return the grid row and column of a sheet address."""
    area = Area.parse(address.rpartition("!")[2])
    row, column = (area.left, area.top) if grid.is_transposed else (area.top, area.left)
    return row - grid.top, column - grid.left
