"""Converts a report to result sheets."""

from dataclasses import replace
from functools import partial

from xl_tsvd import plotting
from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.methods import METHOD
from xl_tsvd.config.parameters import CHARTS, LANG
from xl_tsvd.report.report import Report
from xl_tsvd.worksheets.charts.sheets import build_chart_sheets, list_limit_notes
from xl_tsvd.worksheets.parameters import build_parameters_sheet
from xl_tsvd.worksheets.sheet import ResultSheets, Sheet, build_sheet


def build_results(report: Report, requested: Settings | None = None) -> ResultSheets:
    """`requested` is for a new Parameters sheet. It defaults to the method, the only value that the ribbon supplies.

    `report.settings` would also pin what `auto`, a sample or the job derived, which is wrong for the next run.
    """
    lang = report.settings[LANG]
    sheets = [build_sheet(name, table, lang) for name, table in report.tables.items()]
    chart_sheets = build_chart_sheets(report)
    sheets = [*sheets[:1], *chart_sheets[:1], *sheets[1:], *chart_sheets[1:]]
    kind = report.settings[METHOD] if report.job == "run" else report.job
    requested = requested or Settings({METHOD: report.settings[METHOD]})
    parameters = build_parameters_sheet(lang, requested.replace_value(LANG, LANG.default_value))

    def build_optional_sheet(name: str) -> Sheet:
        return build_sheet(name, report.optional_tables[name](), lang)

    optional_sheets = {name: partial(build_optional_sheet, name) for name in report.optional_tables}
    with_images = replace(report, settings=report.settings.replace_value(CHARTS, "images"))
    return ResultSheets(
        kind,
        report.dataset.source,
        lang,
        sheets,
        parameters,
        format_report_message(report),
        optional_sheets,
        partial(build_results, with_images, requested),
    )


def format_report_message(report: Report) -> list[str]:
    lang = report.settings[LANG]
    notes = [
        *report.message,
        *list_limit_notes(report),
        *plotting.list_font_warnings([chart.plot for chart in report.charts], lang),
    ]
    return [note.translate(lang) for note in notes]
