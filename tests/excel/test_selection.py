from datetime import datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.table import Table

from tests.excel.live import (
    HEADER,
    assert_scores,
    make_measurements,
    make_table_rows,
    make_workbook,
    set_parameters,
    snapshot_excel,
    write_rows,
)
from tests.fake_excel.calculator import GERMAN_LCID
from tests.fake_excel.objects import Shape
from xl_tsvd.datatypes import Area, CellError
from xl_tsvd.excel.areas import count_cells, get_difference
from xl_tsvd.excel.native import get_calling_app
from xl_tsvd.excel.reading.structure import find_hidden_columns
from xl_tsvd.excel.reading.values import read_values

VALUES = make_measurements()


def select_and_run(excel, cells, book=None, sheet="Data"):
    if book:
        excel.open(book)
    excel.select(sheet, cells)
    return excel.click("run")


@pytest.mark.parametrize("cells", ["C5", "B3:E15", "B:E", "3:15", "1:1048576", "A1:Z99", "F5", "K40"])
def test_any_selection_resolves_to_table(excel, cells):
    assert "Data!B3:E15" in select_and_run(excel, cells, make_workbook(top=2, left=1)).text
    assert_scores(excel.book["Embedding"], VALUES)


def test_entire_columns_read_only_used_range(excel):
    select_and_run(excel, "A:D", make_workbook())
    assert excel.wire.cells < 20_000


@pytest.mark.parametrize("protected", [False, True])
@pytest.mark.parametrize(("top", "left"), [(14, 0), (0, 5), (30, 30)])
def test_single_cell_selects_containing_table(excel, protected, top, left):
    book = make_workbook()
    write_rows(book["Data"], make_table_rows(seed=2), top, left)
    book["Data"].protection.sheet = protected
    select_and_run(excel, "B3", book)
    assert_scores(excel.book["Embedding"], VALUES)
    select_and_run(excel, book["Data"].cell(top + 3, left + 2).coordinate)
    assert_scores(excel.book["Embedding_2"], make_measurements(seed=2))


@pytest.mark.parametrize("cells", ["A1", "A4", "C4", "B10", "E16"])
def test_table_spans_empty_rows_and_columns(excel, cells):
    rows = [[*row[:3], None, row[3]] for row in make_table_rows()]
    assert (
        "Data!A1:E17"
        in select_and_run(
            excel, cells, make_workbook([rows[0], [], *rows[1:6], [], [], *rows[6:10], [], *rows[10:]])
        ).text
    )
    assert_scores(excel.book["Embedding"], VALUES)


def test_adjacent_formulas_are_excluded(excel):
    excel.wire.should_fail = lambda _, name: name == "special_cells"
    book = make_workbook()
    write_rows(book["Data"], [["=TSVD_EMBED(B1:D13)"], *[[float(n)] for n in range(12)]], 0, 5)
    select_and_run(excel, "B2", book)
    assert_scores(excel.book["Embedding"], VALUES)


def test_adjacent_table_with_year_header_is_excluded(excel):
    book = make_workbook()
    write_rows(book["Data"], [["Name", 2021, 2022, 2023], *make_table_rows(seed=2)[1:]], 14)
    select_and_run(excel, "B2", book)
    assert_scores(excel.book["Embedding"], VALUES)


def test_excel_table_bounds_are_used(excel):
    book = make_workbook([[*row, n or "Other"] for n, row in enumerate(make_table_rows())])
    book["Data"].add_table(Table(displayName="Mine", ref="A1:D13"))
    select_and_run(excel, "B2", book)
    assert_scores(excel.book["Embedding"], VALUES)


def test_merged_title_is_treated_as_single_cell(excel):
    book = make_workbook([["Survey"], [], *make_table_rows()])
    book["Data"].merge_cells("A1:D1")
    select_and_run(excel, "A1:D1", book)
    assert_scores(excel.book["Embedding"], VALUES)


def test_multi_area_selection_persists_until_next_selection(excel):
    select_and_run(excel, "D:D,A:B", make_workbook())
    assert_scores(excel.book["Embedding"], VALUES[:, [0, 2]])
    for sheet in "Parameters", "Metrics":
        select_and_run(excel, "B3", sheet=sheet)
        assert_scores(excel.book["Embedding"], VALUES[:, [0, 2]])
    select_and_run(excel, "B2")
    select_and_run(excel, "B3", sheet="Parameters")
    assert_scores(excel.book["Embedding"], VALUES)
    assert not [name for name in excel.book.defined_names if "part" in name]


def test_areas_beyond_address_limit_are_not_dropped(excel):
    message = select_and_run(
        excel, ",".join(f"A{row}:D{row}" for row in range(1, 82, 2)), make_workbook(make_table_rows(80))
    )
    if excel.is_mac:
        assert (message.code, message.error.parameter) == ("invalid_selection", "features")
    else:
        assert_scores(excel.book["Embedding"], make_measurements(80)[1::2])


@pytest.mark.parametrize(
    ("sheet", "cells"), [("Parameters", "B3"), ("Embedding", "A1:C13"), ("Charts", None), ("Data", None)]
)
def test_generated_sheet_or_chart_reuses_last_source(excel, sheet, cells):
    select_and_run(excel, "A1:D9", make_workbook())
    set_parameters(excel.book, n_components="3")
    message = select_and_run(excel, cells, sheet=sheet)
    assert excel.book["Embedding"]["D1"].value == "TSVD3"
    assert_scores(excel.book["Embedding"], VALUES[:8])
    assert "directly below A1:D9" in message.text


def test_result_sheet_reuses_renamed_source(excel):
    book = make_workbook()
    write_rows(book.create_sheet("Other"), make_table_rows(seed=2))
    select_and_run(excel, "A1", book)
    select_and_run(excel, "A1", sheet="Other")
    excel.sheet("Data").Name = "It's 数据 (1)"
    assert "It's 数据 (1)!A1:D13" in select_and_run(excel, "A1", sheet="Metrics").text


def test_deleted_source_sheet_raises_error(excel):
    select_and_run(excel, "A1", make_workbook())
    excel.application.DisplayAlerts = False
    excel.sheet("Data").Delete()
    assert select_and_run(excel, "A1", sheet="Metrics").code == "unknown_sheet"


@pytest.mark.parametrize("sheet", ["Data", "Plot"])
def test_selected_chart_raises_error(excel, sheet):
    book = make_workbook()
    book.create_chartsheet("Plot").add_chart(BarChart())
    assert select_and_run(excel, None, book, sheet).code == "invalid_selection"


def test_sheets_are_appended_once_despite_hidden_or_grouped_sheets(excel):
    book = make_workbook()
    book.create_chartsheet("Plot", 0).add_chart(BarChart())
    book.create_sheet("Other")
    book.create_sheet("Secret").sheet_state = "veryHidden"
    excel.open(book)
    excel.select("Data")
    excel.application.ActiveWorkbook.selected_sheets.append(excel.sheet("Other"))
    excel.click("run")
    assert book.sheetnames[:5] == ["Plot", "Data", "Other", "Secret", "Embedding"]
    assert not [name for name in book.sheetnames if name.startswith("Sheet")]


def test_user_chart_on_result_sheet_is_preserved(excel):
    select_and_run(excel, "A1", make_workbook())
    Shape(excel.sheet("Embedding"), "Chart 1")
    assert "your own changes" in excel.click("run").text


@pytest.mark.parametrize("value", ["#N/A", "#DIV/0!", "#SPILL!", "1.2.3", None])
def test_invalid_cell_is_reported_and_selected(excel, value):
    book = make_workbook(top=2, left=1)
    book["Data"]["D7"] = value
    book["Data"]["D7"].data_type = "e" if value == "#SPILL!" else book["Data"]["D7"].data_type
    excel.open(book)
    before = snapshot_excel(excel)
    message = select_and_run(excel, "B3")
    assert message.error.cell == "D7" and "D7" in message.text and (value or "") in message.text
    assert excel.selection_address == "Data!D7"
    assert snapshot_excel(excel) == before


@pytest.mark.parametrize("excel", ["windows"], indirect=True)
def test_out_of_range_date_does_not_affect_other_cells(excel):
    days = ["Day", *(datetime(2024, 1, day) for day in range(1, 13))]
    book = make_workbook([[*row, day] for row, day in zip(make_table_rows(), days, strict=True)])
    book["Data"]["E3"], book["Data"]["B4"] = 20240131, 20240131
    book["Data"]["B4"].number_format = "yyyy-mm-dd"
    assert "Day" in select_and_run(excel, "A1", book).text
    assert_scores(excel.book["Embedding"], np.where(np.equal(VALUES, VALUES[2, 0]), 20240131, VALUES))


def test_too_many_error_areas_raise_error_on_mac(excel, monkeypatch):
    book = make_workbook([[*row, "#N/A" if n % 2 else "ok"] for n, row in enumerate(make_table_rows())])
    monkeypatch.setattr("xl_tsvd.excel.reading.values.MAX_ERROR_AREAS", 3)
    assert (select_and_run(excel, "A1", book).code == "error_cell") == excel.is_mac


@pytest.mark.parametrize("excel", ["mac"], indirect=True)
@pytest.mark.parametrize("protected", [False, True])
@settings(max_examples=25)
@given(error_cells=st.sets(st.tuples(st.integers(0, 4), st.integers(0, 3))))
def test_error_cells_are_located_without_special_cells(excel, protected, error_cells):
    expected = [
        tuple(CellError("#N/A") if (row, column) in error_cells else row + column / 8 for column in range(4))
        for row in range(5)
    ]
    book = make_workbook([[getattr(value, "code", value) for value in row] for row in expected], top=2, left=1)
    book["Data"].protection.sheet = protected
    excel.open(book)
    excel.wire.should_fail = lambda _, name: name == "special_cells"
    assert read_values(get_calling_app().books.active.sheets["Data"], Area(2, 1, 7, 5)).to_rows() == expected


@pytest.mark.parametrize("excel", ["mac"], indirect=True)
@pytest.mark.parametrize("protected", [False, True])
def test_error_cells_are_never_read_when_evaluate_fails(excel, protected):
    book = make_workbook([[*row, "#N/A" if n % 2 else "ok"] for n, row in enumerate(make_table_rows())])
    book["Data"].protection.sheet = protected
    excel.application.calculator.user_lcid = GERMAN_LCID
    assert select_and_run(excel, "A1", book).is_error == protected


def test_manually_hidden_table_rows_are_never_dropped_in_another_locale(excel):
    book = make_workbook()
    book["Data"].add_table(Table(displayName="Mine", ref="A1:D13"))
    for row in 3, 5, 7:
        book["Data"].row_dimensions[row].hidden = True
    excel.application.calculator.user_lcid = GERMAN_LCID
    message = select_and_run(excel, "A1", book)
    if excel.is_mac:  # AppleScript has no LCID argument
        assert message.code == "excel_error"
    else:
        assert_scores(book["Embedding"], VALUES)


@pytest.mark.parametrize("excel", ["windows"], indirect=True)
def test_formatted_empty_cells_are_trimmed_in_another_locale(excel):
    book = make_workbook()
    book["Data"]["XFD900000"].number_format = "0.00"
    excel.application.calculator.user_lcid = GERMAN_LCID
    assert "Data!A1:D13" in select_and_run(excel, "1:1048576", book).text


@pytest.mark.parametrize("excel", ["mac"], indirect=True)
def test_visible_rows_are_never_dropped_when_special_cells_fails_midway(excel):
    book = make_workbook(make_table_rows(90))
    book["Data"].auto_filter.ref = "A1:D91"
    book["Data"].auto_filter.add_filter_column(0, ["some"])
    for row in range(3, 92, 2):
        book["Data"].row_dimensions[row].hidden = True
    excel.application.calculator.returns_arrays = False
    excel.wire.should_fail = lambda _, name: name == "special_cells" and excel.wire.calls.count(name) > 1
    assert select_and_run(excel, "A1", book).code == "excel_error"


@pytest.mark.parametrize("returns_arrays", [True, False])
@pytest.mark.parametrize("in_table", [False, True])
def test_filtered_rows_are_excluded_by_default(excel, returns_arrays, in_table):
    """Also covers an Evaluate that returns no array, more spans than one address holds, and the R1C1 style."""
    book = make_workbook(make_table_rows(90))
    ws = book["Data"]
    if in_table:
        ws.add_table(Table(displayName="Mine", ref="A1:D91", autoFilter=type(ws.auto_filter)()))
    auto_filter = ws.tables["Mine"].autoFilter if in_table else ws.auto_filter
    auto_filter.ref = "A1:D91"
    auto_filter.add_filter_column(0, ["some"])
    for row in range(3, 92, 2):
        ws.row_dimensions[row].hidden = True
    excel.application.calculator.returns_arrays, excel.application.ReferenceStyle = returns_arrays, -4150
    assert "45" in select_and_run(excel, "A1", book).text
    assert_scores(excel.book["Embedding"], make_measurements(90)[::2])
    assert excel.application.ReferenceStyle == -4150
    set_parameters(excel.book, hidden_rows="include")
    excel.click("run")
    assert_scores(excel.book["Embedding"], make_measurements(90))


@pytest.mark.parametrize("rows", [[[]], [[5.0]], [HEADER], [[1.0, 2.0, 3.0]]])
def test_insufficient_data_raises_input_error(excel, rows):
    message = select_and_run(excel, "A1", make_workbook(rows))
    assert message.is_error and message.error is not None
    assert excel.book.sheetnames == ["Data"]


@pytest.mark.parametrize("cells", ["B5", "A1", "A:D", "1:1048576"])
def test_formatted_empty_cells_are_not_read(excel, cells):
    book = make_workbook([["Survey"], [], *make_table_rows()])
    book["Data"]["XFD900000"].number_format = "0.00"
    assert "Data!A3:D15" in select_and_run(excel, cells, book).text
    assert_scores(excel.book["Embedding"], VALUES)
    assert excel.wire.cells < 20_000


def test_oversized_used_range_is_rejected_before_reading(excel):
    book = make_workbook()
    book["Data"]["XFD900000"] = "stray"
    assert select_and_run(excel, "1:1048576", book).code == "limit_exceeded"
    assert excel.wire.cells == 0
    assert not select_and_run(excel, "B2").is_error


@pytest.mark.parametrize("protected", [False, True])
@pytest.mark.parametrize("cells", ["D5", "B:E", "B:C,D:E"])
@pytest.mark.parametrize(("heading", "template"), [("Name", "person{}@example.org"), ("ID", 73910400)])
def test_hidden_column_is_not_exported_as_label(excel, protected, cells, heading, template):
    labels = [template.format(n) if heading == "Name" else template + n for n in range(12)]
    book = make_workbook([[heading, *HEADER[1:]], *zip(labels, *VALUES.T.tolist(), strict=True)], top=2, left=1)
    book["Data"].protection.sheet = protected
    excel.open(book)
    excel.select("Data", cells)
    for is_hidden in False, True:
        book["Data"].column_dimensions["B"].hidden = is_hidden
        assert not excel.click("export").is_error
        exported = openpyxl.load_workbook(excel.opened_directories[-1] / "tsvd_results.xlsx")
        assert any(str(labels[3]) in str(list(ws.values)) for ws in exported) != is_hidden
        assert_scores(exported["Embedding"], VALUES)


@settings(max_examples=15)
@given(hidden_columns=st.sets(st.integers(0, 39)))
@example(hidden_columns=set(range(40)))
def test_find_hidden_columns_returns_grid_indices(excel, hidden_columns):
    book = make_workbook([["text"] * 40] * 3, left=2)
    for column in hidden_columns:
        book["Data"].column_dimensions[get_column_letter(column + 3)].hidden = True
    excel.open(book)
    sheet = get_calling_app().books.active.sheets["Data"]
    assert find_hidden_columns(sheet, read_values(sheet, Area(0, 2, 3, 42))) == hidden_columns


def test_find_hidden_columns_call_count_is_independent_of_column_count(excel):
    excel.open(make_workbook([["text"] * 500] * 3))
    sheet = get_calling_app().books.active.sheets["Data"]
    grid = read_values(sheet, Area(0, 0, 3, 500))
    excel.wire.calls.clear()
    assert not find_hidden_columns(sheet, grid)
    assert len(excel.wire.calls) < 30


AREAS = st.tuples(*[st.integers(0, 6)] * 2, *[st.integers(1, 6)] * 2).map(
    lambda a: Area(*a[:2], a[0] + a[2], a[1] + a[3])
)


@given(AREAS, AREAS)
def test_get_difference_covers_remaining_cells_once(area, excluded):
    coverage = np.zeros((12, 12), int)
    for part in get_difference(area, excluded):
        assert count_cells(part)
        coverage[part.top : part.bottom, part.left : part.right] += 1
    assert coverage.tolist() == [
        [area.contains_cell(r, c) and not excluded.contains_cell(r, c) for c in range(12)] for r in range(12)
    ]
