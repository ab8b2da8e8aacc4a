"""The commands. Each imports its dependencies when it runs, so that `--help` and usage errors load no NumPy."""

from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from xl_tsvd.cli.arguments import extract_options
from xl_tsvd.cli.console import Console
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.config.parameters import LANG
from xl_tsvd.errors import use_language
from xl_tsvd.i18n import Message

if TYPE_CHECKING:
    from xl_tsvd.service.output import ExportResult

_DOCUMENT_PATH = Message("Word report: {}")
_RESULTS_PATH = Message("Results: {}")


def run_file_job(arguments: Namespace, console: Console) -> None:
    options = extract_options(arguments)
    resolve_settings(options)  # rejects an invalid flag value before the file is read
    from xl_tsvd import service

    if arguments.in_place:
        target = service.prepare_output("in_place", arguments.file, arguments.report)
    else:
        target = service.prepare_output("directory", arguments.out, arguments.report)
    console.show_progress(Message("Reading {}").format(arguments.file.name))
    table = service.load_table(
        arguments.file, sheet=arguments.sheet, cell_range=arguments.range, encoding=arguments.encoding
    )
    settings = table.resolve_settings(options)
    console.lang = settings[LANG]
    with use_language(console.lang):
        new_rows = service.load_table(path) if (path := getattr(arguments, "new_rows", None)) else None
    report = service.run_job(arguments.command, table, settings, new_rows, console.show_progress)
    console.show_progress(Message("Writing the results"))
    result = service.export_report(report, target, table.origin, new_rows.origin if new_rows else None, settings)
    _print_result(result, console)


def describe_file(arguments: Namespace, console: Console) -> None:
    import json
    from dataclasses import asdict

    from xl_tsvd import service
    from xl_tsvd.report.overview import build_overview, format_description

    table = service.load_table(
        arguments.file, sheet=arguments.sheet, cell_range=arguments.range, encoding=arguments.encoding
    )
    settings = table.resolve_settings(extract_options(arguments))
    console.lang = settings[LANG]
    description = service.describe_table(table, settings)
    if arguments.json:  # ASCII escapes keep the names intact in every console encoding
        console.print_lines(json.dumps(asdict(build_overview(description, console.lang)), indent=2))
    else:
        console.print_lines(*format_description(description, console.lang))


def run_demo(arguments: Namespace, console: Console) -> None:
    from xl_tsvd import service

    target = service.prepare_output("directory", arguments.out, arguments.report)
    job, table = service.load_sample(arguments.sample, console.lang)
    settings = table.resolve_settings(extract_options(arguments))
    result = service.export_report(service.run_job(job, table, settings, on_progress=console.show_progress), target)
    _print_result(result, console)


def run_app(arguments: Namespace, console: Console) -> None:
    from xl_tsvd.webapp import serve_page

    def print_address(url: str) -> None:
        console.print_lines(url, Message("The page is at this address. Press Ctrl+C to stop it."))

    serve_page(
        arguments.file,
        console.lang,
        port=arguments.port,
        open_browser=not arguments.no_browser,
        on_listening=print_address,
    )


def create_template(arguments: Namespace, console: Console) -> None:
    from xl_tsvd.io.template import write_template

    write_template(arguments.file, console.lang)
    console.print_lines(Message("Written: {}").format(arguments.file))


def install_addin(arguments: Namespace, console: Console) -> None:
    from xl_tsvd import udfs
    from xl_tsvd.excel import addin

    console.print_lines(*addin.install_addin(arguments.out, console.lang, udfs.FUNCTIONS))


def uninstall_addin(_: Namespace, console: Console) -> None:
    from xl_tsvd.excel import addin

    console.print_lines(*addin.uninstall_addin(console.lang))


def run_doctor(_: Namespace, console: Console) -> int:
    from xl_tsvd import udfs
    from xl_tsvd.excel import addin

    is_healthy, lines = addin.check_installation(console.lang, udfs.FUNCTIONS)
    console.print_lines(*lines)
    return 0 if is_healthy else 1


def _print_result(result: "ExportResult", console: Console) -> None:
    document_lines = [_DOCUMENT_PATH.format(result.document_path)] if result.document_path else []
    console.print_lines(*result.lines, *document_lines, _RESULTS_PATH.format(result.path))


COMMANDS: dict[str, Callable[[Namespace, Console], int | None]] = {
    "app": run_app,
    "demo": run_demo,
    "run": run_file_job,
    "describe": describe_file,
    "compare": run_file_job,
    "recommend": run_file_job,
    "template": create_template,
    "install": install_addin,
    "uninstall": uninstall_addin,
    "doctor": run_doctor,
}
