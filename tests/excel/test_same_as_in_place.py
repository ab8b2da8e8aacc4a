"""The ribbon and `--in-place` write the same workbook, and each can rerun on the other's output."""

import shutil
from copy import copy
from datetime import datetime, time, timedelta
from types import SimpleNamespace

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Border, PatternFill, Side
from openpyxl.utils.datetime import MAC_EPOCH
from openpyxl.worksheet.datavalidation import DataValidation

from tests.excel.live import (
    assert_scores,
    diff_snapshots,
    make_measurements,
    make_table_rows,
    make_workbook,
    run_in_place,
    set_parameters,
    snapshot_workbook,
    write_rows,
)
from tests.fake_excel.objects import read_sizes
from xl_tsvd.config.methods import METHODS
from xl_tsvd.data.samples import SAMPLES


@pytest.fixture
def run_both_writers(excel, tmp_path):
    """Run both writers on `book` (default: the open workbook), compare their output, and return the message."""

    def run(book=None, *flags, action="run", argument="", cells="A1", lang="en"):
        ribbon_path, cli_path = tmp_path / "live.xlsx", tmp_path / "file.xlsx"
        book.save(ribbon_path) if book else excel.save(ribbon_path)
        shutil.copy(ribbon_path, cli_path)
        excel.open(ribbon_path)
        excel.select("Data", cells)
        message = excel.click(action, argument, lang)
        assert not message.is_error, message.text
        cli_book = run_in_place(cli_path, "--sheet", "Data", "--lang", lang, *flags, command=action)
        assert (
            diff_snapshots(
                snapshot_workbook(openpyxl.load_workbook(excel.save(ribbon_path))), snapshot_workbook(cli_book)
            )
            == {}
        )
        for ws in cli_book.worksheets:
            widths = {letter: width for letter, width in read_sizes(excel.book[ws.title])[0].items() if width != 8}
            assert widths == read_sizes(ws)[0], ws.title  # 8 is the default, which Excel does not store
        return message.text

    return run


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_first_run_matches_in_place(excel, run_both_writers, lang):
    message = run_both_writers(make_workbook(), lang=lang)
    assert_scores(excel.book["Embedding"], make_measurements())
    assert "Data!A1:D13" in message and "80%" in message
    assert excel.selection_address == "Embedding!A1"
    assert [picture.AlternativeText != "" for picture in excel.sheet("Charts").shapes] == [True, True]


@pytest.mark.parametrize("method", [method for method in METHODS if method != "tsvd"])
def test_method_matches_in_place_and_reruns(excel, run_both_writers, method):
    rows = [[*row, "Group" if number == 0 else "abc"[number % 3]] for number, row in enumerate(make_table_rows(24))]
    if method == "mca":
        rows[1:] = [[int(cell * 7) % 3 if isinstance(cell, float) else cell for cell in row] for row in rows[1:]]
    book = make_workbook(rows)
    write_rows(book.create_sheet("Parameters"), [["group_col", "Group"], ["n_components", 2]])
    run_both_writers(book, "--method", method, argument=method, lang="zh" if excel.is_mac else "en")
    sheets = excel.book.sheetnames
    assert not excel.click("run", method, "en" if excel.is_mac else "zh").is_error
    assert excel.book.sheetnames == sheets


@pytest.mark.parametrize(("key", "job"), [("ratings", "recommend"), ("text", "run"), ("table", "compare")])
def test_job_matches_in_place_and_reruns(excel, run_both_writers, monkeypatch, key, job):
    lang = "en" if excel.is_mac else "zh"
    monkeypatch.setattr("xl_tsvd.service.comparison.time", SimpleNamespace(perf_counter=float))
    book = make_workbook(SAMPLES[key].build_rows(lang)[:: 3 if job == "compare" else 1])
    write_rows(book.create_sheet("Parameters"), SAMPLES[key].get_options(lang).items())
    run_both_writers(book, action=job, lang=lang)
    sheets = excel.book.sheetnames
    assert not excel.click(job, lang=lang).is_error
    assert excel.book.sheetnames == sheets


def test_rerun_clears_stale_cells_and_keeps_references(excel, run_both_writers):
    run_both_writers(make_workbook(make_table_rows(20)))
    write_rows(excel.book.create_sheet("Mine"), [["=Embedding!B2"]])
    excel.book["Data"].delete_rows(14, 10)
    set_parameters(excel.book, n_components="1")
    sheets = excel.book.sheetnames
    run_both_writers()
    assert excel.book.sheetnames == sheets
    assert excel.book["Mine"]["A1"].value == "=Embedding!B2"
    assert excel.sheet("Embedding").UsedRange.Address == "$A$1:$B$13"
    assert [picture.Name for picture in excel.sheet("Charts").shapes] == ["explained_variance"]


@pytest.mark.parametrize("excel", ["mac"], indirect=True)
def test_rerun_adds_no_sheets_when_mixed_bold_is_unreported(excel):
    excel.mixed_values = {"bold": True}
    excel.open(make_workbook())
    excel.click("run")
    sheets = excel.book.sheetnames
    excel.click("run")
    assert excel.book.sheetnames == sheets


def test_hidden_result_sheet_stays_hidden(excel, run_both_writers):
    run_both_writers(make_workbook())
    excel.select("Data")
    excel.book["Embedding"].sheet_state = "hidden"
    write_rows(excel.book["Data"], make_table_rows(seed=2))
    run_both_writers()
    assert (excel.book["Embedding"].sheet_state, excel.selection_address) == ("hidden", "Charts!A1")
    assert_scores(excel.book["Embedding"], make_measurements(seed=2))


def test_ribbon_replaces_in_place_results(excel, tmp_path):
    make_workbook().save(path := tmp_path / "book.xlsx")
    sheets = run_in_place(path).sheetnames
    excel.open(path)["Data"]["B2"] = 23.5
    excel.select("Metrics")
    excel.click("run")
    assert excel.book.sheetnames == sheets
    assert_scores(excel.book["Embedding"], [row[1:] for row in list(excel.book["Data"].values)[1:]])


def test_name_collision_preserves_user_sheets(excel, run_both_writers):
    book = make_workbook()
    for name in "metrics", "Parameters", "Charts", "xl-tsvd undo 0.0":
        write_rows(book.create_sheet(name), [["mine", 1], ["also mine", 2]])
    book["Charts"].sheet_state = "hidden"
    message = run_both_writers(book)
    assert "Metrics_2" in message and "Parameters_2" in message
    sheets = excel.book.sheetnames
    run_both_writers()
    assert excel.book.sheetnames == sheets
    assert {excel.book[name]["A1"].value for name in sheets[1:5]} == {"mine"}


def test_different_method_uses_suffixed_sheets(excel, run_both_writers):
    run_both_writers(make_workbook())
    assert "_PCA" in run_both_writers(None, "--method", "pca", argument="pca")


def set_bold(ws):
    ws["B3"].font = copy(ws["B3"].font) + openpyxl.styles.Font(b=True)


def update_style(ws, area, part, **changes):
    for row in ws[area]:
        for cell in row:
            style = copy(getattr(cell, part))
            for name, value in changes.items():
                setattr(style, name, value)
            setattr(cell, part, style)


USER_EDITS = {
    "a centred column": lambda ws: update_style(ws, "B2:B13", "alignment", horizontal="center"),
    "a right-aligned label": lambda ws: update_style(ws, "A3:A3", "alignment", horizontal="right"),
    "a vertical alignment": lambda ws: update_style(ws, "A1:C1", "alignment", vertical="center"),
    "an indent": lambda ws: update_style(ws, "A2:A4", "alignment", indent=2),
    "a typeface": lambda ws: update_style(ws, "B2:C13", "font", name="Times New Roman"),
    "a font size": lambda ws: update_style(ws, "A1:C13", "font", sz=14),
    "an underline": lambda ws: update_style(ws, "B3:B3", "font", u="single"),
    "a note": lambda ws: write_rows(ws, [["mine"]], 4, 7),
    "a formula": lambda ws: write_rows(ws, [["=B2*2"]], 1, 3),
    "an error": lambda ws: write_rows(ws, [["#N/A"]], 1, 3),
    "a changed number": lambda ws: write_rows(ws, [[0.5]], 2, 1),
    "a comment": lambda ws: setattr(ws["B2"], "comment", Comment("odd", "me")),
    "a link": lambda ws: setattr(ws["A2"], "hyperlink", "#Data!A2"),
    "a highlight": lambda ws: setattr(ws["C9"], "fill", PatternFill("solid", "FFFFFF00")),
    "a recoloured heading": lambda ws: setattr(ws["B1"], "fill", PatternFill("solid", "FFFF0000")),
    "bold": set_bold,
    "more decimals": lambda ws: setattr(ws["B3"], "number_format", "0.000000"),
    "a heading's style": lambda ws: setattr(ws["B3"], "_style", copy(ws["B1"]._style)),
    "a border": lambda ws: setattr(ws["B5"], "border", Border(bottom=Side("thin"))),
    "a filter": lambda ws: setattr(ws.auto_filter, "ref", "A1:C13"),
    "a rule": lambda ws: ws.conditional_formatting.add("B2:B9", CellIsRule("lessThan", ["0"])),
    "a list": lambda ws: ws.add_data_validation(DataValidation("list", '"a,b"', sqref="A2")),
    "protection": lambda ws: ws.protection.enable(),
}


@pytest.mark.parametrize("edit", USER_EDITS)
def test_edited_result_sheet_is_preserved(excel, run_both_writers, edit):
    excel.open(make_workbook())
    excel.click("run")
    USER_EDITS[edit](excel.book["Embedding"])
    before = list(excel.book["Embedding"].values)
    excel.book["Data"]["B2"] = 23.5
    assert "your own changes" in run_both_writers()
    assert [row[0] for row in excel.book["Embedding"].values] == [row[0] for row in before]
    assert excel.book["Embedding"]["B2"].value == pytest.approx(before[1][1], rel=1e-14)
    assert excel.book["Embedding_2"]["B2"].value != pytest.approx(before[1][1])


def test_rows_pasted_into_score_are_preserved(excel, run_both_writers):
    from xl_tsvd.worksheets.records import get_input_areas

    excel.open(make_workbook())
    excel.click("run")
    input_area = get_input_areas({key: name.value for key, name in excel.book.defined_names.items()})["Score"]
    write_rows(excel.book["Score"], [[1.5, 2.5]], input_area.top, input_area.right - 2)
    excel.book["Score"].cell(input_area.top + 1, input_area.right).fill = PatternFill("solid", "FF00FF00")
    excel.book["Data"]["B2"] = 23.5
    assert "your own changes" not in run_both_writers()
    assert excel.book["Score"].cell(input_area.top + 1, input_area.right).value == 2.5


def test_text_stays_text(excel, run_both_writers):
    labels = ["=1+1", "000001", "1-2", "+86", "@x", "NA", "TRUE", "'quoted", "12%", "#N/A", "<b>&", "样本" * 200]
    book = make_workbook()
    for cell, label in zip(book["Data"]["A"][1:], labels, strict=True):
        cell.value, cell.data_type = label, "s"
    book["Data"]["B1"], book["Data"]["B1"].data_type = "=Length", "s"
    write_rows(book.create_sheet("Parameters"), [["label_col", "Name"]])
    run_both_writers(book)
    assert [(cell.value, cell.data_type) for cell in excel.book["Embedding"]["A"][1:]] == [(x, "s") for x in labels]
    assert (excel.book["Components"]["B1"].value, excel.book["Components"]["B1"].data_type) == ("=Length", "s")


@pytest.mark.parametrize("epoch", [None, MAC_EPOCH])
def test_currency_keeps_precision_and_dates_are_excluded(excel, run_both_writers, epoch):
    book = make_workbook([[*row, datetime(2024, 1, n) if n else "Day"] for n, row in enumerate(make_table_rows())])
    book.epoch = epoch or book.epoch
    for cell in book["Data"]["B"][1:]:
        cell.number_format = '"$"#,##0.00'
    assert "Day" in run_both_writers(book)
    assert_scores(excel.book["Embedding"], make_measurements())


@pytest.mark.parametrize(
    ("code", "cell"),
    [
        ("h:mm", lambda n: time(n, 7 * n % 60)),
        ("[h]:mm:ss", lambda n: timedelta(hours=7 * n)),  # evenly spaced: other durations are features
        ("000000", lambda n: n * n),
        ("yyyy-mm-dd", lambda n: datetime(2024, 1, n)),
        ("yyyy-mm-dd hh:mm", lambda n: datetime(2024, 1, n, n - 1)),
    ],
)
def test_times_and_ids_are_not_features(excel, run_both_writers, code, cell):
    book = make_workbook([[cell(n) if n else "Mark", *row[1:]] for n, row in enumerate(make_table_rows())])
    for id_cell in book["Data"]["A"][1:]:
        id_cell.number_format = code
    run_both_writers(book)
    assert_scores(excel.book["Embedding"], make_measurements())


def test_errors_outside_features_are_ignored(excel, run_both_writers):
    book = make_workbook(
        [[*row, ["ok", "#N/A", "#DIV/0!"][n % 3] if n else "Remark"] for n, row in enumerate(make_table_rows())]
    )
    run_both_writers(book)
    assert_scores(excel.book["Embedding"], make_measurements())


def test_single_feature_matches_in_place(excel, run_both_writers):
    run_both_writers(make_workbook([row[1:2] for row in make_table_rows()]))
    assert excel.sheet("Embedding").UsedRange.Address == "$A$1:$B$13"


def test_filtered_rows_are_excluded(excel, run_both_writers):
    book = make_workbook()
    book["Data"].auto_filter.ref = "A1:D13"
    book["Data"].auto_filter.add_filter_column(0, [f"s{n}" for n in range(1, 13) if n not in (2, 3, 8)])
    for row in 3, 4, 9:
        book["Data"].row_dimensions[row].hidden = True
    run_both_writers(book)
    assert_scores(excel.book["Embedding"], [row for n, row in enumerate(make_measurements(), 1) if n not in (2, 3, 8)])


def test_title_and_merged_header_are_detected(excel, run_both_writers):
    rows = [
        ["Survey of 2024"],
        [],
        ["Name", "Size", None, "Weight"],
        [None, "Length", "Width", "kg"],
        *make_table_rows()[1:],
    ]
    book = make_workbook(rows)
    for cells in "A1:D1", "B3:C3", "A3:A4":
        book["Data"].merge_cells(cells)
    run_both_writers(book)
    run_both_writers(None, "--range", "A3:D16", cells="C8")
    assert_scores(excel.book["Embedding"], make_measurements())
    assert "Size" in excel.book["Components"]["C1"].value


def test_merged_groups_are_read_when_partial_merge_is_unreported(excel, run_both_writers):
    excel.mixed_values = {"merge_cells": False}
    book = make_workbook(
        [[*row, {0: "Group", 1: "a", 5: "b", 9: "a"}.get(n)] for n, row in enumerate(make_table_rows())]
    )
    for cells in "E2:E5", "E6:E9", "E10:E13":
        book["Data"].merge_cells(cells)
    write_rows(book.create_sheet("Parameters"), [["group_col", "Group"]])
    run_both_writers(book)
    assert "".join(cell.value for cell in excel.book["Embedding"]["D"][1:]) == "aaaabbbbaaaa"


def read_parameters(book):
    return {key: value for key, value, _ in book["Parameters"].values}


def test_new_parameters_sheet_stores_flags_and_reproduces_run(tmp_path, excel):
    make_workbook().save(path := tmp_path / "book.xlsx")
    first = run_in_place(path, "--method", "pca", "-k", "1", "--normalize", "minmax", "--features", "Length,Weight")
    expected = {"method": "pca", "n_components": "1", "normalize": "minmax", "features": "Length, Weight"}
    assert expected.items() <= read_parameters(first).items()
    second = run_in_place(path)
    assert second.sheetnames == first.sheetnames
    assert list(second["Embedding"].values) == list(first["Embedding"].values)


def test_new_parameters_sheet_stores_no_derived_values(excel, run_both_writers):
    run_both_writers(make_workbook(), "--method", "pca", argument="pca")
    expected = {"method": "pca", "n_components": "auto", "normalize": "auto", "lang": "auto"}
    assert expected.items() <= read_parameters(excel.book).items()


@pytest.mark.parametrize(("sample", "action"), [("text", "run"), ("ratings", "recommend")])
def test_sample_or_job_layout_does_not_apply_to_next_table(excel, sample, action):
    excel.open(make_workbook())
    excel.click("sample", sample)
    assert not excel.click(action).is_error
    excel.select("Data")
    assert not excel.click("run").is_error
    assert_scores(excel.book[excel.application.ActiveSheet.Name], make_measurements())


def test_preserved_sheet_is_reported_on_every_run(excel, run_both_writers):
    run_both_writers(make_workbook())
    excel.book["Embedding"]["H1"] = "mine"
    for method, metrics in ("tsvd", "Metrics"), ("tsvd", "Metrics"), ("pca", "Metrics_PCA"):
        assert "'Embedding' holds your own changes" in run_both_writers(None, "--method", method, argument=method)
        assert sum("'Embedding' holds" in str(value) for _, value in excel.book[metrics].values) == 1
    excel.application.DisplayAlerts = False
    excel.sheet("Embedding").Delete()
    assert "your own changes" not in run_both_writers()
    assert not any("your own changes" in str(value) for _, value in excel.book["Metrics"].values)


def test_rerun_updates_existing_ranking_sheet(excel, run_both_writers):
    run_both_writers(make_workbook(), "--method", "pca", argument="pca")
    assert "Ranking" not in excel.book
    set_parameters(excel.book, ranking="components")
    run_both_writers()
    set_parameters(excel.book, ranking="none")
    write_rows(excel.book["Data"], make_table_rows(20))
    run_both_writers()
    assert excel.book["Ranking"].max_row == 21


def test_rerun_keeps_user_sizes_and_resizes_other_columns(excel, run_both_writers):
    run_both_writers(make_workbook())
    embedding, metrics = excel.sheet("Embedding"), excel.sheet("Metrics")
    embedding.Range("B1").ColumnWidth, embedding.Range("D1").ColumnWidth = 30, 6
    embedding.Range("A3").RowHeight, metrics.Range("A2").RowHeight = 45, 60
    embedding.ws.column_dimensions["C"].hidden = embedding.ws.row_dimensions[5].hidden = True
    excel.sheet("Components").Range("C1").ColumnWidth = 7
    write_rows(excel.book["Data"], [["Name", *(letter * 20 for letter in "xyz")], ["n" * 25]])
    for k in "3", "1":
        set_parameters(excel.book, n_components=k)
        assert "your own changes" not in run_both_writers()
        assert read_sizes(excel.book["Embedding"]) == ({"A": 27, "B": 30, "C": 0, "D": 6}, {3: 45, 5: 0})
        assert [read_sizes(excel.book["Components"])[0][letter] for letter in "BCD"] == [24, 7, 24]
        assert read_sizes(excel.book["Metrics"])[1][2] == 60
        assert list(read_sizes(excel.book["Score"])[1].values()) == [0] * (10 - int(k))


@pytest.mark.parametrize("attribute", ["Left", "Top", "Width", "Height"])
def test_moved_or_resized_picture_is_preserved(excel, attribute):
    excel.open(make_workbook())
    excel.click("run")
    picture = excel.sheet("Charts").shapes[0]
    setattr(picture, attribute, getattr(picture, attribute) + 50)
    assert "'Charts' holds your own changes" in excel.click("run").text
    assert picture in excel.sheet("Charts").shapes


def test_automatic_wrapping_is_not_treated_as_edit(excel, run_both_writers):
    book = make_workbook()
    book["Data"]["A3"] = "two\nlines"
    run_both_writers(book)
    update_style(excel.book["Embedding"], "A3:A3", "alignment", wrap_text=True)
    assert "your own changes" not in run_both_writers()


def test_precision_as_displayed_does_not_round_the_results(excel, run_both_writers):
    book = make_workbook()
    book.calculation.fullPrecision = False
    run_both_writers(book)
    assert "your own changes" not in run_both_writers()
    assert_scores(excel.book["Embedding"], make_measurements())
