import subprocess
import sys

import numpy as np
import openpyxl
import pytest

from tests.excel.live import (
    HEADER,
    assert_scores,
    make_measurements,
    make_table_rows,
    make_workbook,
    read_scores,
    set_parameters,
    snapshot_excel,
    write_rows,
)
from tests.fake_excel import ExcelRuntimeError
from xl_tsvd import udfs
from xl_tsvd.data.samples import SAMPLES
from xl_tsvd.service import jobs


def test_parameters_are_created_once_and_never_overwritten(excel):
    excel.open(make_workbook())
    assert excel.click("parameters") is None
    assert excel.selection_address == "Parameters!A1"
    assert excel.book.defined_names["TSVD_OPTIONS"].value.startswith("Parameters!$A$2:$B$")
    assert any("tsvd,pca" in rule.formula1 for rule in excel.book["Parameters"].data_validations.dataValidation)
    set_parameters(excel.book, method="pca")
    excel.select("Data")
    excel.book["Parameters"].sheet_state = "hidden"
    excel.click("parameters")
    assert (excel.book.sheetnames, excel.selection_address) == (["Data", "Parameters"], "Parameters!A1")
    assert excel.click("run").code == "invalid_selection"
    excel.select("Data")
    excel.click("run")
    assert excel.book["Embedding"]["B1"].value == "PC1"


def test_menu_overrides_sheet_and_sheet_overrides_ribbon_language(excel):
    write_rows(excel.open(make_workbook()).create_sheet("Parameters"), [["method", "pca"], ["lang", "zh"]])
    excel.open(excel.book)
    assert "数据：Data!A1:D13" in excel.click("run", "tsvd", "en").text
    assert excel.book["Embedding"]["B1"].value == "TSVD1"


@pytest.mark.parametrize(
    ("row", "code", "expected_text"),
    [(["normalize", "zscroe"], "invalid_value", "zscroe"), (["normalise", "none"], "unknown_parameter", "normalize")],
)
def test_invalid_parameter_cell_is_selected(excel, row, code, expected_text):
    book = make_workbook()
    write_rows(book.create_sheet("Parameters"), [["method", "pca"], ["k", 2], row], 1, 1)
    excel.open(book)
    message = excel.click("run")
    assert (message.code, message.error.cell) == (code, "C4")
    assert message.is_error and expected_text in message.text
    assert excel.selection_address == "Parameters!C4"


@pytest.mark.parametrize("action", ["run", "export", "parameters", "project", "compare", "recommend"])
def test_action_without_workbook_reports_error(excel, action):
    message = excel.click(action, lang="zh")
    assert message.code == "no_workbook" and "工作簿" in message.text


def test_help_needs_no_workbook(excel):
    assert "=TSVD_EMBED(" in excel.click("help").text


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("key", SAMPLES)
def test_sample_runs_regardless_of_parameters(excel, key, lang):
    book = make_workbook()
    user_parameters = [["label_col", "Name"], ["features", "Length, Width"], ["layout", "long"], ["header", 2]]
    write_rows(book.create_sheet("Parameters"), user_parameters)
    excel.open(book)
    excel.click("sample", key, lang)
    assert [list(row) for row in excel.book[f"Sample_{key}"].values] == SAMPLES[key].build_rows(lang)
    for _ in range(2):  # then from the result sheet
        message = excel.click("run", lang=lang)
        assert not message.is_error, message.text
        assert all(f"{name}={value}" in message.text for name, value in SAMPLES[key].get_options(lang).items())
    assert [list(row) for row in book["Parameters"].values] == user_parameters


def test_sample_creates_workbook_and_uses_applicable_parameters(excel):
    excel.click("sample", "table")
    excel.click("run")
    assert excel.book["Embedding"]["D1"].value == "Type"
    set_parameters(excel.book, n_components="1", features="Caffeine (%), Fibre (%)")
    excel.click("run")
    assert next(excel.book["Components"].values)[1:] == ("Caffeine (%)", "Fibre (%)")


def test_renamed_parameters_sheet_is_used(excel):
    excel.open(make_workbook())
    excel.click("parameters")
    set_parameters(excel.book, method="pca")
    excel.book["Parameters"].title = "Settings"
    options_name = excel.book.defined_names["TSVD_OPTIONS"]
    options_name.value = options_name.value.replace("Parameters", "Settings")
    excel.select("Data")
    excel.click("run")
    assert excel.book["Embedding"]["B1"].value == "PC1"


def test_data_pasted_over_sample_ignores_sample_options(excel):
    excel.open(make_workbook(title="Sample_table"))
    assert "sample" not in excel.click("run").text
    assert_scores(excel.book["Embedding"], make_measurements())


def test_projection_uses_last_model(excel):
    book = make_workbook()
    write_rows(book.create_sheet("New"), [row[::-1] for row in make_table_rows()[:4]])
    excel.open(book)
    assert excel.click("project").code == "no_model"
    excel.click("run", "pca")
    for sheet in "Embedding", "Data":
        excel.select(sheet)
        assert excel.click("project").code == "invalid_selection"
    excel.select("New", "B2")
    assert not excel.click("project").is_error
    assert (excel.selection_address, excel.book["NewRows"]["B1"].value) == ("NewRows!A1", "PC1")
    np.testing.assert_allclose(read_scores(excel.book["NewRows"]), read_scores(excel.book["Embedding"])[:3], atol=1e-12)


def test_projection_excludes_adjacent_new_rows_from_fit(excel):
    excel.open(make_workbook())
    excel.click("run")
    write_rows(excel.book["Data"], make_table_rows()[2:3], 13)
    excel.select("Data", "A14:D14")
    assert "directly below" not in excel.click("project").text
    assert_scores(excel.book["Embedding"], make_measurements())
    np.testing.assert_allclose(
        read_scores(excel.book["NewRows"]), read_scores(excel.book["Embedding"])[1:2], atol=1e-12
    )


@pytest.mark.parametrize("invalid_sheet", ["Data", "New"])
def test_projection_selects_error_cell_on_correct_sheet(excel, invalid_sheet):
    book = make_workbook()
    write_rows(book.create_sheet("New"), [HEADER, *make_table_rows(4, seed=3)[1:]])
    excel.open(book)
    excel.click("run")
    book[invalid_sheet]["C3"] = "#N/A"
    excel.select("New")
    assert excel.click("project").is_error
    assert excel.selection_address == f"{invalid_sheet}!C3"


def test_compare_keeps_last_model_for_projection(excel):
    book = make_workbook(make_table_rows(24))
    write_rows(book.create_sheet("New"), make_table_rows(2, seed=3))
    excel.open(book)
    excel.click("run")
    message = excel.click("compare")
    assert not message.is_error, message.text
    assert "PCA" in str(list(excel.book[excel.application.ActiveSheet.Name].values)).upper()
    assert_scores(excel.book["Embedding"], make_measurements(24))
    excel.select("New")
    assert not excel.click("project").is_error


def test_recommend_reads_blanks_as_not_rated(excel):
    ratings = [["User", "A", "B", "C"], ["Ann", 5, 4, None], ["Bo", 4, 5, 2], ["Cy", 1, None, 5], ["Di", 5, 5, 1]]
    excel.open(make_workbook(ratings))
    message = excel.click("recommend")
    assert not message.is_error, message.text
    rows = list(excel.book["Recommendations"].values)[1:]
    assert {(row[0], item) for row in rows for item in "ABC" if item in row} == {("Ann", "C"), ("Cy", "B")}


@pytest.mark.parametrize("name", ["Book1", "https://d.docs.live.net/1f/文档/数据 (1).xlsx", "saved"])
def test_export_saves_results_without_modifying_workbook(excel, tmp_path, name):
    excel.open(make_workbook(), str(tmp_path / "数据 (1).xlsx") if name == "saved" else name)
    before = snapshot_excel(excel)
    message = excel.click("export")
    (output_directory,) = excel.opened_directories
    assert str(output_directory) in message.text
    assert output_directory.parent == (
        tmp_path / "results" if name == "saved" else excel.home / "Documents/xl-tsvd results"
    )
    assert_scores(openpyxl.load_workbook(output_directory / "tsvd_results.xlsx")["Embedding"], make_measurements())
    assert snapshot_excel(excel) == before
    assert not excel.click("run").is_error


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX file modes")
@pytest.mark.parametrize("mode", [0o600, 0o644])
def test_export_inherits_workbook_file_mode(excel, tmp_path, mode):
    path = tmp_path / "data.xlsx"
    make_workbook().save(path)
    path.chmod(mode)
    excel.open(path)
    excel.click("export")
    (reference := tmp_path / "reference").touch(mode)  # applies the umask
    assert (
        excel.opened_directories[0] / "tsvd_results.xlsx"
    ).stat().st_mode & 0o755 == reference.stat().st_mode & 0o755


@pytest.mark.parametrize(("button", "sheet"), [(("run", "pca"), "Loadings"), (("compare",), "Comparison")])
def test_export_from_result_sheet_uses_its_job(excel, button, sheet):
    excel.open(make_workbook(make_table_rows(24)))
    excel.click(*button)
    excel.click("export")
    assert sheet in openpyxl.load_workbook(excel.opened_directories[0] / "tsvd_results.xlsx")


@pytest.mark.parametrize(
    ("button", "sheet"),
    [(("run",), "Embedding"), (("parameters",), "Parameters"), (("sample", "table"), "Sample_table")],
)
def test_csv_file_is_copied_before_sheets_are_added(excel, button, sheet):
    text_file = excel.open(make_workbook(), "C:\\数据\\Data.CSV")
    assert "copied to this new workbook" in excel.click(*button).text
    assert text_file.sheetnames == ["Data"]
    assert excel.book.sheetnames[:2] == ["Data", sheet]
    assert list(excel.book["Data"].values) == list(text_file["Data"].values)


@pytest.mark.parametrize(("file_format", "is_text"), [(-4158, True), (56, False)])
def test_text_file_with_xls_extension_is_detected(excel, file_format, is_text):
    opened = excel.open(make_workbook(), "C:\\导出\\Table.xls")
    excel.application.ActiveWorkbook.FileFormat = file_format
    excel.click("run")
    assert (opened.sheetnames == ["Data"]) == is_text
    assert_scores(excel.book["Embedding"], make_measurements())


def test_charts_have_alternative_text(excel):
    excel.open(make_workbook())
    assert "failed" not in excel.click("run").text
    assert {bool(shape.AlternativeText) for shape in excel.sheet("Charts").shapes} == {True}


@pytest.mark.parametrize("excel", ["mac"], indirect=True)
def test_rerun_recognizes_formulas_when_special_cells_fails(excel):
    excel.open(make_workbook())
    excel.wire.should_fail = lambda _, name: name == "special_cells"
    excel.click("run")
    expected = excel.book.sheetnames
    assert any(cell.data_type == "f" for cell in excel.book["Score"]._cells.values())
    assert not excel.click("run").is_error
    assert excel.book.sheetnames == expected


@pytest.mark.parametrize("excel", ["mac"], indirect=True)
def test_rerun_ignores_activation_of_another_workbook(excel, monkeypatch):
    def run_and_switch_workbook(*arguments):
        excel.open(make_workbook([["#N/A"] * 3] * 3, "Embedding"), "Other.xlsx")
        return jobs.run_analysis(*arguments)

    book = excel.open(make_workbook(), "It's 数据.xlsx")
    excel.click("run")
    expected = book.sheetnames
    monkeypatch.setitem(jobs.JOBS, "run", run_and_switch_workbook)
    assert not excel.click("run").is_error
    assert book.sheetnames == expected


def test_self_test_passes_without_side_effects(excel):
    excel.application.calculator.add_in_functions = {name: getattr(udfs, name) for name in udfs.FUNCTIONS}
    excel.open(make_workbook())
    before = snapshot_excel(excel)
    text = excel.click("selftest").text
    assert "checks passed" in text, text
    assert all((name in text) != excel.is_mac for name in udfs.FUNCTIONS)
    assert snapshot_excel(excel) == before and len(excel.application.books) == 1


def test_self_test_reports_failed_checks(excel):
    excel.wire.should_fail = lambda _, name: name in ("Value2", "value2.get")
    text = excel.click("selftest").text
    assert "a second run" in (failures := text.partition("Passed")[0]) and ("TSVD_EMBED" in failures) != excel.is_mac
    assert not excel.application.books


def test_self_test_report_locates_handled_errors_without_private_text(excel):
    def reject_marker_size(_, name):
        if name in ("MarkerSize=", "marker_size.set"):
            raise ExcelRuntimeError(f"{excel.home}/Salaries.xlsx is busy")

    excel.open(make_workbook(title="Salaries"), str(excel.home / "Salaries.xlsx"))
    excel.wire.should_fail = reject_marker_size
    text = excel.click("selftest").text
    (path,) = (excel.home / "Documents").rglob("*.txt")
    report = path.read_text("utf-8")
    assert str(path) in text and "Excel 16.0" in report and "PASS rollback" in report
    assert "chart_writer:" in report.partition("FAIL creating native charts")[2]
    assert not set("/\\") & set(report) and "Salaries" not in report


def test_self_test_reports_formula_error_value(excel):
    assert ("TSVD_EIGEN, whole columns in a formula (#NAME?)" in excel.click("selftest").text) != excel.is_mac


def test_ribbon_import_excludes_slow_libraries():
    script = (
        "import sys; from xl_tsvd.server import load_xlwings; load_xlwings();"
        "import xl_tsvd.excel.actions; assert not {'pandas', 'sklearn', 'scipy', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
