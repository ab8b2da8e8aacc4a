"""The page: its layout, and the flow from a changed input or option to new results."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from nicegui import background_tasks, ui
from nicegui.events import UploadEventArguments

from xl_tsvd import service
from xl_tsvd.config.options import PARAMETERS
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.webapp.controls import OptionsPanel
from xl_tsvd.webapp.data_view import DataGrid, show_file_controls
from xl_tsvd.webapp.guard import MAX_UPLOAD_BYTES
from xl_tsvd.webapp.open_view import format_upload_call, show_open_view
from xl_tsvd.webapp.results_view import show_results
from xl_tsvd.webapp.save_view import show_save_view
from xl_tsvd.webapp.session import Session, compute_outcome
from xl_tsvd.webapp.sources import InputFile, PageInput, load_sample_input
from xl_tsvd.webapp.tables_view import show_tables
from xl_tsvd.webapp.worker import run_in_worker

_VIEWS = {
    "open": (Message("Open", context="view"), "folder_open"),
    "data": (Message("Data", context="view"), "grid_on"),
    "results": (Message("Results", context="view"), "insights"),
    "tables": (Message("Tables", context="view"), "table_rows"),
    "save": (Message("Save", context="view"), "save_alt"),
}
_LANGUAGE_NAMES = {"en": "English", "zh": "中文"}


class Page:
    """At most one task runs at a time: a new change cancels the task of the previous one."""

    def __init__(self, session: Session) -> None:
        self._session, self._client = session, ui.context.client
        self._task: asyncio.Task[None] | None = None
        self._upload = ui.upload(
            auto_upload=True,
            max_file_size=MAX_UPLOAD_BYTES,
            on_upload=self._open_upload,
            on_rejected=self._reject_upload,
        ).classes("uploader")
        add_files = format_upload_call(self._upload, "addFiles([...event.dataTransfer.files])")
        self._root = ui.element().classes("page")
        self._root.on("dragover", js_handler="event => event.preventDefault()")
        self._root.on("drop", js_handler=f"event => {{ event.preventDefault(); {add_files}; }}")
        self._client.on_delete(self._cancel_task)
        self._build_layout()

    def open_input(self, source: PageInput | InputFile | Path) -> None:
        session = self._session
        source = InputFile(source.absolute()) if isinstance(source, Path) else source
        session.file = source if isinstance(source, InputFile) else None
        session.input = session.description = None
        session.options, session.has_adopted_options, session.view = {}, False, "data"
        session.grid_position = 0, 0
        if isinstance(source, PageInput):
            session.set_input(source)
            session.view = "results" if source.sample_key else "data"
        self._start_update()
        self._build_layout()

    def resume_session(self) -> None:
        session = self._session
        if (session.file or session.input) and not (session.outcome or session.error):
            self._start_update()

    def _build_layout(self) -> None:
        session = self._session
        self._lang = session.lang
        with self._root.clear():
            self._root.props["lang"] = session.lang
            with ui.element("header"):
                ui.label("xl-tsvd").classes("brand")
                self._input_name = ui.label().classes("input-name")
                with ui.tabs().props("dense no-caps inline-label") as self._tabs:
                    for name, (title, icon) in _VIEWS.items():
                        ui.tab(name, session.translate(title), icon).set_enabled(name == "open" or self._has_source)
                self._tabs.set_value(session.view)
                self._tabs.on_value_change(lambda event: self._select_view(str(event.value)))
                toggle = ui.toggle(_LANGUAGE_NAMES, value=session.lang).props("dense flat no-caps toggle-color=white")
                toggle.on_value_change(lambda event: self._select_language(event.value))
            with ui.element("aside") as self._sidebar:
                self._panel = OptionsPanel(session, self._change_options, self._select_purpose)
            with ui.element().classes("progress").props("role=status") as self._progress:
                ui.spinner(size="sm")
                self._progress_label = ui.label()
                cancel_title = session.translate(Message("Cancel", context="button"))
                ui.button(cancel_title, on_click=self._cancel_update).props("flat dense no-caps")
            self._content = ui.element().classes("content")
        self._render_state()

    @property
    def _has_source(self) -> bool:
        return bool(self._session.file or self._session.input)

    def _select_view(self, view: str) -> None:
        self._session.view = view
        self._render_state()

    def _select_language(self, lang: str) -> None:
        self._session.lang = lang
        if self._has_source:
            self._start_update()
        self._build_layout()

    def _select_purpose(self, key: str) -> None:
        self._session.select_purpose(key)
        self._start_update()
        self._tabs.set_value("results")

    def _change_options(self, options: Mapping[str, object]) -> None:
        self._session.update_options(options)
        self._start_update()

    def _change_file(self, **changes: Any) -> None:
        session = self._session
        session.file = session.file and replace(session.file, **changes)
        session.input = session.description = None
        self._start_update()

    async def _open_upload(self, event: UploadEventArguments) -> None:
        path = self._session.create_directory() / (event.file.name or "table")
        await event.file.save(path)
        self._upload.reset()
        self.open_input(InputFile(path, is_temporary=True))

    def _reject_upload(self) -> None:
        message = Message("The limit is one file of {} MB. Open a larger file with: xl-tsvd app FILE")
        ui.notify(self._session.translate(message.format(MAX_UPLOAD_BYTES // 10**6)), type="negative")

    def _start_update(self) -> None:
        self._cancel_task()
        self._session.outcome = self._session.error = None
        self._task = background_tasks.create(self._update_results())
        self._progress_label.text = self._session.translate(Message("Checking the data"))
        self._render_controls()

    def _cancel_task(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = None

    def _cancel_update(self) -> None:
        self._cancel_task()
        self._render_state()

    async def _update_results(self) -> None:
        session = self._session
        try:
            if (file := session.file) and not session.input:
                self._show_progress(Message("Reading {}").format(file.path.name))
                session.set_input(await run_in_worker(lambda _: file.load_input(), self._show_progress))
            assert session.input
            table, settings = session.input.table, session.resolve_settings()
            session.description = await run_in_worker(
                lambda _: service.describe_table(table, settings), self._show_progress
            )
            if session.view == "data":
                self._render_state()
            session.outcome = await run_in_worker(
                partial(compute_outcome, session.job, table, settings), self._show_progress
            )
        except InputError as error:
            session.error = error
        self._task = None
        if session.lang != self._lang:  # set by the stored options
            self._build_layout()
        elif session.view == "data" and session.outcome:  # keeps the grid's selection and scroll position
            self._render_controls()
        else:
            self._render_state()

    def _show_progress(self, step: Message) -> None:
        self._progress_label.text = self._session.translate(step)

    def _render_controls(self) -> None:
        session = self._session
        self._input_name.text = session.translate(session.input.name) if session.input else ""
        self._sidebar.visible = session.input is not None and session.view != "open"
        self._progress.visible = self._task is not None
        self._content.props["aria-busy"] = str(self._task is not None).lower()
        self._panel.synchronize()

    def _render_state(self) -> None:
        session = self._session
        self._render_controls()
        self._content.props["data-view"] = session.view
        with self._content.clear():
            if session.view == "open":
                show_open_view(session, self._upload, lambda key: self.open_input(load_sample_input(key, session.lang)))
                return
            if session.view == "data" and session.file:
                show_file_controls(session, session.file, self._change_file)
            if session.error:
                self._show_errors(session.error)
            elif not (session.outcome or self._task):
                with ui.element().classes("card toolbar"):
                    ui.label(session.translate(Message("Cancelled. Change an option, or run again.")))
                    self._add_button(Message("Run again"), self._start_update)
            if session.view == "data" and session.input:
                DataGrid(session, session.input.table.data, self._change_options)
            elif session.outcome and session.input:
                if session.view == "results":
                    show_results(session, session.outcome, self._change_options)
                elif session.view == "tables":
                    show_tables(session, session.outcome.report)
                else:
                    show_save_view(session, session.input, session.outcome)

    def _show_errors(self, run_error: InputError) -> None:
        """Show each open question separately; otherwise, the error that stopped the run."""
        session = self._session
        questions = session.description.questions if session.description else ()
        for error in questions if questions and run_error.choices else [run_error]:
            with ui.element().classes("card question" if error.choices else "card failure").props("role=alert") as card:
                card.props["data-code"] = error.code
                ui.label(session.translate(error.message))
                with ui.element().classes("toolbar"):
                    self._show_resolutions(error)

    def _show_resolutions(self, error: InputError) -> None:
        session, key = self._session, error.parameter or ""
        for choice in error.choices:
            self._add_button(choice.label, partial(self._change_options, choice.options))
        if not error.choices and (parameter := PARAMETERS.get(key)):
            for value in parameter.value_type.choices:
                if value != session.options.get(key, parameter.default):
                    self._add_button(f"{key} = {value}", partial(self._change_options, {key: value}))
        if not error.choices and key in session.options:
            self._add_button(Message("Reset {}").format(key), partial(self._change_options, {key: ""}))
        if error.cell and session.view != "data":
            self._add_button(Message("Show cell {}").format(error.cell), lambda: self._tabs.set_value("data"))
        if not session.input:
            self._add_button(Message("Open another file"), lambda: self._tabs.set_value("open"))

    def _add_button(self, title: Message | str, on_click: Callable[[], object]) -> None:
        ui.button(self._session.translate(title), on_click=on_click).props("outline dense no-caps")
