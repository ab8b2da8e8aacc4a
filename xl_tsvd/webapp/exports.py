"""The ways to keep a result. Each function blocks, and writes downloads into a new temporary directory."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from xl_tsvd import plotting, service
from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.options import Options, resolve_settings
from xl_tsvd.config.parameters import LANG
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import DisplayText, Message
from xl_tsvd.webapp.session import Outcome, Session, list_applicable_parameters
from xl_tsvd.webapp.sources import InputFile, WriteBack, read_saved_options


@dataclass(frozen=True)
class ExportResult:
    download_path: Path | None = None
    lines: Sequence[DisplayText] = ()


@dataclass(frozen=True)
class Export:
    title: Message
    help: Message
    icon: str
    write: Callable[[Outcome, Path], ExportResult]  # takes the temporary directory


def list_exports(session: Session) -> list[Export]:
    exports = []
    if session.input and session.input.write_back:
        title = Message("Write to the workbook")
        help_text = Message("Adds the result sheets to the workbook that is open in Excel.")
        exports.append(Export(title, help_text, "post_add", partial(_write_back, session.input.write_back)))
    if (file := session.file) and file.accepts_sheets:
        if file.is_temporary:
            title = Message("Download your workbook with the results")
            help_text = Message("A copy of {}, with the result sheets added.")
        else:
            title = Message("Add the sheets to your workbook")
            help_text = Message("Writes into {}. Your own sheets are not changed.")
        exports.append(Export(title, help_text.format(file.path.name), "post_add", partial(_add_sheets, file)))
    return [
        *exports,
        Export(
            Message("Download the results workbook"),
            Message("Every table and chart, with the data and your choices. Open it here to continue."),
            "table_view",
            _write_workbook,
        ),
        Export(
            Message("Download the Word report"),
            Message("Paragraphs, tables and figures for a paper.", context="page"),
            "description",
            lambda outcome, directory: ExportResult(service.export_document(outcome.report, directory)),
        ),
        Export(
            Message("Download the charts"),
            Message("PNG at 300 dpi and SVG, in a zip file."),
            "image",
            _write_charts,
        ),
        Export(
            Message("Download everything"),
            Message("The workbook, the charts and a script that reproduces them, in a zip file."),
            "folder_zip",
            _write_directory,
        ),
    ]


def _write_back(write_back: WriteBack, outcome: Outcome, _: Path) -> ExportResult:
    lines, saved_options = write_back(outcome.report, outcome.settings)
    confirmation = Message("The result sheets were added in Excel.")
    return ExportResult(lines=[confirmation, *lines, *_list_unsaved_options(saved_options, outcome.settings)])


def _add_sheets(file: InputFile, outcome: Outcome, directory: Path) -> ExportResult:
    if file.is_temporary:
        path = Path(shutil.copy(file.path, directory))
        target = service.prepare_output("in_place", path)
    else:  # the results describe the file as it was read, so any later change is an error
        path = file.path
        target = replace(service.prepare_output("in_place", path), file_state=file.file_state)
    result = service.export_report(outcome.report, target, requested_settings=outcome.settings)
    file.file_state = file.path.stat()
    displayed_lines = {line.translate(outcome.settings[LANG]) for line in outcome.report.message}
    confirmation = Message("The result sheets were added to {}.", context="page").format(path.name)
    lines: list[DisplayText] = [
        confirmation.translate(outcome.settings[LANG]),
        *(line for line in result.lines if line not in displayed_lines),
    ]
    lines += _list_unsaved_options(read_saved_options(path), outcome.settings)
    return ExportResult(path if file.is_temporary else None, lines)


def _list_unsaved_options(saved_options: Options, settings: Settings) -> list[Message]:
    """An existing Parameters sheet is never overwritten, so it may differ from `settings`."""
    saved_settings = Settings()
    with suppress(InputError):
        saved_settings = resolve_settings(saved_options, {LANG.key: settings[LANG]})
    assignments = [
        f"{parameter.key}={settings.format_value(parameter)}"
        for parameter in list_applicable_parameters(settings)
        if saved_settings[parameter] != settings[parameter]
    ]
    message = Message("Your Parameters sheet was not changed. To repeat this run later, enter there: {}")
    return [message.format("; ".join(assignments))] if assignments else []


def _write_workbook(outcome: Outcome, directory: Path) -> ExportResult:
    from xl_tsvd.io.export import WORKBOOK_NAME

    target = service.prepare_output("workbook", directory / WORKBOOK_NAME)
    return ExportResult(service.export_report(outcome.report, target).path)


def _write_charts(outcome: Outcome, directory: Path) -> ExportResult:
    (chart_directory := directory / "plots").mkdir()
    for chart in outcome.report.charts:
        for file_format in ("png", plotting.VECTOR_FORMAT):
            content = plotting.render_chart(chart.plot, outcome.settings[LANG], file_format)
            (chart_directory / f"{chart.name}.{file_format}").write_bytes(content)
    return _create_archive(chart_directory)


def _write_directory(outcome: Outcome, directory: Path) -> ExportResult:
    target = service.prepare_output("directory", directory / "tsvd_results")
    return _create_archive(service.export_report(outcome.report, target).path)


def _create_archive(directory: Path) -> ExportResult:
    return ExportResult(Path(shutil.make_archive(str(directory), "zip", directory)))
