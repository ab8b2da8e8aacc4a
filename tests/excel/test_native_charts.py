"""Native charts from the ribbon."""

import numpy as np
import pytest

from tests.excel.live import make_table_rows, make_workbook, set_parameters, snapshot_excel
from tests.fake_excel.charts import ChartObject
from tests.fake_excel.ranges import Record

CHART_NAMES = [f"native_{name}" for name in ("embedding_scatter", "explained_variance", "scree", "biplot")]


@pytest.fixture
def charted(excel):
    rows = [[*row, "Group" if index == 0 else ["=1+1", "b"][index % 2]] for index, row in enumerate(make_table_rows())]
    rows[1][0] = "=A1"
    book = make_workbook(rows)
    for row in book.active.iter_rows():
        row[0].data_type = row[-1].data_type = "s"
    for row in [["charts", "native"], ["method", "pca"], ["n_components", 2], ["group_col", "Group"]]:
        (book["Parameters"] if "Parameters" in book else book.create_sheet("Parameters")).append(row)
    excel.open(book)
    run_analysis(excel)
    return excel


def run_analysis(excel):
    excel.select("Data")
    message = excel.click("run")
    assert not message.is_error, message.text
    return message.text


def get_chart(excel, name="embedding_scatter", sheet="Charts"):
    return excel.sheet(sheet).ChartObjects().Item(f"native_{name}")


def read_cells(excel, reference):
    sheet, _, address = reference[1:].rpartition("!")
    cells = excel.book[sheet.strip("'")][address.replace("$", "")]
    return [row[0].value for row in cells] if ":" in address else cells.value


def assert_series_match_embedding(excel, sheet="Charts"):
    rows = list(excel.book["Embedding"].iter_rows(min_row=2, values_only=True))
    all_series = get_chart(excel, sheet=sheet).Chart.series
    assert [read_cells(excel, series.Name) for series in all_series] == ["b", "=1+1"]
    for series in all_series:
        expected = [row[1:3] for row in rows if row[3] == read_cells(excel, series.Name)]
        actual = np.transpose([read_cells(excel, series.XValues), read_cells(excel, series.Values)])
        np.testing.assert_array_equal(actual, expected)


def test_rerun_refreshes_untouched_charts(charted):
    assert_series_match_embedding(charted)
    assert " =A1" in [point.label.Text for point in get_chart(charted).Chart.series[0].points.values()]
    sheet_names = charted.book.sheetnames
    charted.book["Data"]["B2"] = 23.5
    run_analysis(charted)
    assert charted.book.sheetnames == sheet_names
    assert [shape.Name for shape in charted.sheet("Charts").shapes] == [*CHART_NAMES, "native_loadings_heat_map"]
    assert_series_match_embedding(charted)


EDITS = {
    "marker": lambda shape: setattr(shape.Chart.series[1], "MarkerBackgroundColor", 255),
    "font": lambda shape: setattr(shape.Chart.ChartArea.Font, "Name", "Times New Roman"),
    "axis": lambda shape: setattr(shape.Chart.axes[1], "MaximumScale", 50.0),
    "trendline": lambda shape: shape.Chart.series[0].trendlines.append(Record()),
    "size": lambda shape: setattr(shape, "Width", 300),
}


@pytest.mark.parametrize("edit", EDITS)
def test_restyled_chart_is_kept_with_its_data(charted, edit):
    EDITS[edit](shape := get_chart(charted))
    old_data = list(charted.book["ChartData"].values)
    charted.book["Data"]["B2"] = 23.5
    assert "could not be inspected" not in run_analysis(charted)
    assert get_chart(charted) is shape and list(charted.book["ChartData"].values) == old_data
    assert_series_match_embedding(charted, "Charts_2")


def test_failure_restores_previous_charts(charted):
    charted.select("Data")
    charted.book["Data"]["B2"] = 23.5
    expected, shapes = snapshot_excel(charted), list(charted.sheet("Charts").shapes)
    failures = []

    def fail_first_name_deletion(_, name):  # names are updated after the charts were added
        has_new_charts = sum(isinstance(shape, ChartObject) for shape in charted.sheet("Charts").shapes) == 10
        is_complete = has_new_charts and charted.sheet("Charts").shapes[-1].AlternativeText
        failures.append(bool(is_complete and name.lower() == "delete" and not any(failures)))
        return failures[-1]

    charted.wire.should_fail = fail_first_name_deletion
    assert charted.click("run").is_error
    assert snapshot_excel(charted) == expected and charted.sheet("Charts").shapes == shapes


def test_rejected_chart_falls_back_to_images(charted):
    charted.wire.should_fail = lambda _, name: name in ("MarkerSize=", "marker_size.set")
    run_analysis(charted)
    assert [bool(shape.png) for shape in charted.sheet("Charts").shapes] == [True] * 5
    charted.wire.should_fail = lambda *_: False
    set_parameters(charted.book, charts="none")
    run_analysis(charted)
    assert charted.sheet("Charts").shapes == [] and "Charts_2" not in charted.book
