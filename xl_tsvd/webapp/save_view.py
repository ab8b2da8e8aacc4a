"""The Save view: the exports, and the equivalent formula and command."""

import os
from functools import partial

from nicegui import ui

from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, ignore_progress
from xl_tsvd.webapp.equivalents import format_command, format_formula, has_equivalent_formula
from xl_tsvd.webapp.exports import Export, list_exports
from xl_tsvd.webapp.open_view import PASTED_FILE_NAME
from xl_tsvd.webapp.session import Outcome, Session
from xl_tsvd.webapp.sources import PageInput
from xl_tsvd.webapp.worker import run_in_worker


def show_save_view(session: Session, page_input: PageInput, outcome: Outcome) -> None:
    with ui.element().classes("card exports"):
        for export in list_exports(session):
            button = ui.button(session.translate(export.title), icon=export.icon).props("outline no-caps align=left")
            with ui.element():
                ui.label(session.translate(export.help)).classes("help")
                status = ui.label().classes("export-status").props("role=status")
            button.on_click(partial(_run_export, session, export, outcome, button, status))
    if has_equivalent_formula(page_input, outcome.report):
        title = Message("The same scores as a formula, in Excel for Windows with the add-in")
        _show_code(session, "formula", title, format_formula(page_input.table.data, outcome.settings))
    file = session.file if page_input.name != PASTED_FILE_NAME else None
    if command := format_command(session.job, page_input, file, outcome.settings):
        title = Message("The same run as a command, in {}").format("PowerShell" if os.name == "nt" else "Terminal")
        _show_code(session, "command", title, command)


async def _run_export(session: Session, export: Export, outcome: Outcome, button: ui.button, status: ui.label) -> None:
    client = button.client
    button.props("loading")
    status.text = ""
    try:
        result = await run_in_worker(lambda _: export.write(outcome, session.create_directory()), ignore_progress)
    except InputError as error:
        status.classes("failed").set_text(session.translate(error.message))
    else:
        status.classes(remove="failed").set_text("\n".join(map(session.translate, result.lines)))
        if result.download_path:
            with client:
                ui.download.file(result.download_path, result.download_path.name)
    button.props(remove="loading")
    if status.is_deleted and status.text:  # the user changed the view meanwhile
        with client:
            ui.notify(status.text, multi_line=True, close_button=True, timeout=0)


def _show_code(session: Session, name: str, title: Message, code: str) -> None:
    with ui.element().classes(f"card equivalent {name}"):
        ui.label(session.translate(title)).classes("card-title")
        ui.label(code).classes("code")
        copy_title = session.translate(Message("Copy", context="button"))
        ui.button(copy_title, icon="content_copy", on_click=lambda: ui.clipboard.write(code)).props(
            "flat dense no-caps"
        )
