"""Jobs: each turns a table and its settings into a report."""

from collections.abc import Callable
from dataclasses import replace

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.parameters import LANG, N_COMPONENTS
from xl_tsvd.data.description import summarize_columns
from xl_tsvd.errors import use_language
from xl_tsvd.i18n import Message, ProgressCallback, ignore_progress
from xl_tsvd.report.report import Report
from xl_tsvd.report.sections import Narrative
from xl_tsvd.service.analysis import Analysis
from xl_tsvd.service.holdout import add_precision, fit_with_selection
from xl_tsvd.service.loading import InputTable, TableData
from xl_tsvd.service.recommendation import recommend_for_all_users, resolve_recommendation_layout


def fit_model(table: InputTable, settings: Settings, on_progress: ProgressCallback = ignore_progress) -> Analysis:
    """Fit the method in `settings`, without building tables or charts."""
    with use_language(settings[LANG]):
        return fit_with_selection(table.data, settings, on_progress)


def run_job(
    job: str,
    table: InputTable,
    settings: Settings,
    new_rows: InputTable | None = None,
    on_progress: ProgressCallback = ignore_progress,
) -> Report:
    """Run `job`, a key of JOBS. With `new_rows`, the job is `run`, and the report includes their scores."""
    with use_language(settings[LANG]):
        if new_rows:
            report = run_projection(table.data, new_rows.data, settings, on_progress)
        else:
            report = JOBS[job](table.data, settings, on_progress)
    return replace(report, message=[*summarize_columns(report.dataset), *report.message])


def build_report(analysis: Analysis) -> Report:
    findings = analysis.findings
    tables, message = analysis.build_tables(), [*findings.conclusions, *analysis.notes]
    settings = analysis.settings
    # If the default of 2 was reduced, only n_components=auto reproduces the run.
    if settings[N_COMPONENTS] is None and len(analysis.model.axes) == 2:
        settings = settings.replace_value(N_COMPONENTS, 2)
    scaled_values, optional_tables = analysis.problem.scaled.values, analysis.get_optional_tables()
    return Report(
        "run",
        analysis.dataset,
        scaled_values,
        settings,
        tables,
        analysis.charts,
        message,
        optional_tables=optional_tables,
        narrative=Narrative(findings.procedure, findings.outcome, analysis.notes, analysis.build_sections),
    )


def run_analysis(data: TableData, settings: Settings, on_progress: ProgressCallback = ignore_progress) -> Report:
    return build_report(fit_with_selection(data, settings, on_progress))


def run_projection(
    data: TableData, new_rows: TableData, settings: Settings, on_progress: ProgressCallback = ignore_progress
) -> Report:
    analysis = fit_with_selection(data, settings, on_progress)
    new, table = analysis.project_new_rows(new_rows)
    report = build_report(analysis)
    notes = [Message("New rows: {}").format(note) for note in new.notes]
    return replace(
        report,
        tables={"NewRows": table, **report.tables},
        message=[*report.message, *notes],
        new_rows=new,
        narrative=replace(report.narrative, notes=[*report.narrative.notes, *notes]),
    )


def _run_comparison(data: TableData, settings: Settings, on_progress: ProgressCallback) -> Report:
    from xl_tsvd.service.comparison import compare_methods

    return compare_methods(data, settings, on_progress)


def _run_recommendation(data: TableData, settings: Settings, on_progress: ProgressCallback) -> Report:
    analysis = fit_with_selection(data, resolve_recommendation_layout(settings), on_progress)
    return add_precision(recommend_for_all_users(analysis, on_progress=on_progress), analysis)


JOBS: dict[str, Callable[[TableData, Settings, ProgressCallback], Report]] = {
    "run": run_analysis,
    "compare": _run_comparison,
    "recommend": _run_recommendation,
}
