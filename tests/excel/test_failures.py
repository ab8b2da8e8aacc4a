"""After any failure, the workbook has all the new results or is unchanged, and Excel's settings are restored."""

import pytest
from openpyxl.workbook.protection import WorkbookProtection

from tests.excel.live import (
    assert_scores,
    diff_snapshots,
    make_measurements,
    make_table_rows,
    make_workbook,
    read_app_settings,
    set_parameters,
    snapshot_excel,
    write_rows,
)
from tests.fake_excel import values
from tests.fake_excel.wire import ExcelRuntimeError
from xl_tsvd import plotting
from xl_tsvd.service import jobs


def prepare_run(excel, rerun):
    excel.wire.should_fail = lambda *_: False
    excel.open(make_workbook(make_table_rows(seed=2)))
    if rerun:
        excel.click("run")
        set_parameters(excel.book, n_components="3")
        write_rows(excel.book["Data"], [["=Embedding!B2"]], 30)
    write_rows(excel.book["Data"], make_table_rows())
    excel.select("Data")
    return snapshot_excel(excel)


def check_failing_call(excel, before, call_number):
    """Fail call `call_number`, and return True if the run succeeded regardless."""
    excel.wire.should_fail = lambda call, _: call == call_number
    message = excel.click("run")
    assert read_app_settings(excel) == before["settings"], excel.wire.calls[call_number - 1]
    if message.is_error:
        assert diff_snapshots(snapshot_excel(excel), before) == {}, excel.wire.calls[call_number - 1]
    else:
        assert_scores(excel.book[excel.application.ActiveSheet.Name], make_measurements())
    return not message.is_error


@pytest.mark.parametrize("rerun", [False, True])
def test_failure_of_any_call_is_atomic(excel, rerun):
    prepare_run(excel, rerun)
    excel.click("run")
    calls = excel.wire.calls
    mutating_calls = [
        n for n, name in enumerate(calls, 1) if name in ("Value=", "value.set", "Add", "make", "Delete", "delete")
    ]
    before, outcomes = prepare_run(excel, rerun), set()
    for call_number in sorted(
        {*range(20, len(calls) - 12, len(calls) // 8), *mutating_calls[:: len(mutating_calls) // 8]}
    ):
        if succeeded := check_failing_call(excel, before, call_number):
            before = prepare_run(excel, rerun)
        outcomes.add(succeeded)
    assert False in outcomes


@pytest.mark.parametrize("rerun", [False, True])
def test_rendering_failure_rolls_back_written_cells(excel, monkeypatch, rerun):
    before = prepare_run(excel, rerun)
    monkeypatch.setattr(plotting, "render_chart", lambda *_: 1 / 0)
    message = excel.click("run")
    assert message.is_error and "ZeroDivisionError" in message.text
    assert {"Value=", "value.set"} & set(excel.wire.calls)
    assert diff_snapshots(snapshot_excel(excel), before) == {}


def test_app_settings_are_restored(excel):
    app = excel.application
    app.Calculation, app.EnableEvents, app.ReferenceStyle = 2, False, -4150
    before = prepare_run(excel, False)["settings"]
    assert not excel.click("run").is_error
    assert read_app_settings(excel) == before
    stages = [status.split()[1].rstrip(":") for status in app.status_history[1:-1]]
    assert (stages[0], stages[-1]) == ("Reading", "Writing") and len(set(stages)) >= 4


def test_calculation_and_redrawing_are_disabled_during_write(excel):
    prepare_run(excel, False)
    observed_settings = set()

    def record_settings(_, name):
        if name in ("Value=", "value.set"):
            observed_settings.add(tuple(read_app_settings(excel).values())[:4])

    excel.wire.should_fail = record_settings
    excel.click("run")
    assert observed_settings == {(False, False, False, -4135)}


def test_rejected_formats_keep_results(excel):
    prepare_run(excel, False)
    excel.wire.should_fail = lambda _, name: name in ("ColumnWidth=", "column_width.set")
    assert "failed" in excel.click("run").text.splitlines()[-1]
    assert_scores(excel.book["Embedding"], make_measurements())


def test_rejected_pictures_keep_results(excel):
    prepare_run(excel, False)
    excel.wire.should_fail = lambda _, name: name == "AddPicture"
    excel.sandbox_directory = excel.home / "elsewhere"
    assert "Click Export" in excel.click("run").text
    sheets = excel.book.sheetnames
    assert_scores(excel.book["Embedding"], make_measurements())
    excel.click("run")
    assert excel.book.sheetnames == sheets


def test_rejected_formulas_keep_other_results(excel, monkeypatch):
    def enter_with_semicolons(cell, value, enter=values.enter_value):
        if str(value).startswith("=") and "," in value:
            raise ExcelRuntimeError("There is a problem with this formula")
        enter(cell, value)

    prepare_run(excel, False)
    monkeypatch.setattr(values, "enter_value", enter_with_semicolons)
    for _ in range(2):
        assert "formulas of Score" in excel.click("run").text
        assert_scores(excel.book["Embedding"], make_measurements())
        assert [name for name in excel.book.sheetnames if name.startswith(("Score", "Embedding_", "xl-tsvd"))] == []


def test_uninspectable_sheet_is_not_overwritten(excel):
    prepare_run(excel, True)
    excel.wire.should_fail = lambda _, name: name in ("Borders", "get_border")
    assert "could not be inspected" in excel.click("run").text
    assert_scores(excel.book["Embedding"], make_measurements(seed=2))
    assert_scores(excel.book["Embedding_2"], make_measurements())


def test_rollback_keeps_sheet_added_during_computation(excel, monkeypatch):
    def add_sheet_and_run(*arguments):
        excel.application.ActiveWorkbook.Sheets.Add().Name = "Mine"
        return jobs.run_analysis(*arguments)

    prepare_run(excel, False)
    monkeypatch.setitem(jobs.JOBS, "run", add_sheet_and_run)
    monkeypatch.setattr(plotting, "render_chart", lambda *_: 1 / 0)
    assert excel.click("run").is_error
    assert excel.book.sheetnames == ["Mine", "Data"]


def test_protected_view_reports_error_when_settings_are_rejected(excel):
    excel.wire.should_fail = lambda _, name: name.endswith(("=", ".set"))
    assert excel.click("run").code == "no_workbook"


@pytest.mark.parametrize("code", ["workbook_protected", "workbook_shared"])
def test_protected_or_shared_workbook_allows_only_export(excel, code):
    before = prepare_run(excel, False)
    excel.book.security = WorkbookProtection(lockStructure=code == "workbook_protected")
    excel.application.ActiveWorkbook.MultiUserEditing = code == "workbook_shared"
    for action in ("run",), ("parameters",), ("sample", "table"), ("project",):
        assert excel.click(*action).code == code
    assert not excel.click("export").is_error
    assert snapshot_excel(excel) == before


@pytest.mark.parametrize("rerun", [False, True])
@pytest.mark.parametrize("failing_calls", [("AddPicture",), ("Value=", "value.set"), ("Name=", "name.set")])
def test_rollback_keeps_sheets_added_or_renamed_during_write(excel, rerun, failing_calls):
    prepare_run(excel, rerun)
    book = excel.application.ActiveWorkbook
    book.add_user_sheet("Notes", "old note")
    expected_names = [*excel.book.sheetnames[:-1], "Renamed", "Added"]
    excel.sandbox_directory = excel.home / "elsewhere"  # the Mac refuses pictures

    def edit_then_fail(_, name):
        if name in ("Value=", "value.set") and "Added" not in excel.book:
            excel.sheet("Notes").Name = "Renamed"
            book.add_user_sheet("Added", "new note")
        return "Added" in excel.book and name in failing_calls

    excel.wire.should_fail = edit_then_fail
    has_failed = excel.click("run").is_error
    assert (excel.book["Renamed"]["A1"].value, excel.book["Added"]["A1"].value) == ("old note", "new note")
    assert not has_failed or excel.book.sheetnames == expected_names
