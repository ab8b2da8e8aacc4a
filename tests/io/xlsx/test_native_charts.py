"""Native charts from `--in-place`."""

import re
import shutil

import numpy as np
import openpyxl
import pytest

from tests import needs
from tests.excel.live import make_table_rows, make_workbook, run_in_place
from tests.io.xlsx.builders import count_schema_errors, find_losses, read_parts, write_parts
from xl_tsvd.io.xlsx.markup import STRICT, TRANSITIONAL

FLAGS = ["--sheet", "Data", "--method", "pca", "-k", "2", "--group-col", "Group", "--charts", "native"]


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("charts")
    rows = [[*row, "Group" if index == 0 else ["<甲&>", "b"][index % 2]] for index, row in enumerate(make_table_rows())]
    book = make_workbook(rows)
    book.create_sheet("ChartData")["A1"] = "the user's own"
    book.save(directory / "original.xlsx")
    run_in_place(shutil.copy(directory / "original.xlsx", directory / "charted.xlsx"), *FLAGS)
    return directory


@pytest.fixture
def path(template_directory, tmp_path):
    return shutil.copy(template_directory / "charted.xlsx", tmp_path / "book.xlsx")


def test_series_refer_to_the_scores_of_each_group(path):
    book = openpyxl.load_workbook(path)

    def read_cells(reference):
        sheet, cells = reference.f.replace("$", "").split("!")
        return [cell.value for cell in np.ravel(book[sheet.strip("'")][cells])]

    rows = list(book["Embedding"].iter_rows(min_row=2, values_only=True))
    all_series = book["Charts"]._charts[0].series
    assert [read_cells(series.tx.strRef) for series in all_series] == [["b"], ["<甲&>"]]
    for series in all_series:
        expected = [row[1:3] for row in rows if [row[3]] == read_cells(series.tx.strRef)]
        assert list(zip(read_cells(series.xVal.numRef), read_cells(series.yVal.numRef), strict=True)) == expected
        assert [float(point.v) for point in series.yVal.numRef.numCache.pt] == [y for _, y in expected]


def test_workbook_is_valid_and_loses_nothing(template_directory, path):
    assert not count_schema_errors(path) - count_schema_errors(template_directory / "original.xlsx")
    assert not list(find_losses(template_directory / "original.xlsx", path))


def test_strict_workbook_gets_strict_charts(template_directory, path):
    parts = read_parts(template_directory / "original.xlsx")
    for old, new in zip(TRANSITIONAL, STRICT, strict=True):
        parts = {name: content.replace(old.encode(), new.encode()) for name, content in parts.items()}
    write_parts(path, parts)
    from xl_tsvd.cli import main

    for _ in range(2):
        assert not main(["run", str(path), "--in-place", *FLAGS])
    charts = [content for name, content in read_parts(path).items() if name.startswith("xl/charts/")]
    assert len(charts) == 5
    assert all(b"purl.oclc.org/ooxml/drawingml/chart" in chart and b"/2006/" not in chart for chart in charts)


def test_resave_by_libreoffice_is_not_an_edit(path, tmp_path):
    (resaved,) = needs.convert_with_libreoffice([path], "xlsx", tmp_path / "resaved")
    assert run_in_place(resaved, *FLAGS).sheetnames == openpyxl.load_workbook(path).sheetnames


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"E69F00", b"FF0000"),
        (b"Arial", b"Times New Roman"),
        (b'<c:legendPos val="r"/>', b'<c:legendPos val="t"/>'),
        (b'<c:max val="[^"]*"/>', b""),
        (b"<c:dLbls>", b'<c:dPt><c:idx val="0"/><c:marker><c:size val="12"/></c:marker></c:dPt><c:dLbls>'),
    ],
)
def test_restyled_chart_is_kept_with_its_data(path, old, new):
    parts = read_parts(path)
    restyled = parts["xl/charts/chart1.xml"] = re.sub(old, new, parts["xl/charts/chart1.xml"])
    write_parts(path, parts)
    book = run_in_place(path, *FLAGS)
    assert read_parts(path)["xl/charts/chart1.xml"] == restyled
    assert book["Charts_2"]._charts[0].series[0].yVal.numRef.f.startswith("'ChartData_3'!")


@pytest.mark.parametrize(("mode", "chart_count", "image_count"), [("both", 5, 5), ("images", 0, 5), ("none", 0, 0)])
def test_rerun_switches_the_kind_of_charts(path, mode, chart_count, image_count):
    book = run_in_place(path, *FLAGS[:-1], mode)
    assert (len(book["Charts"]._charts), len(book["Charts"]._images)) == (chart_count, image_count)
    assert "Charts_2" not in book


def test_chart_above_the_point_limit_is_an_image(path, monkeypatch, capsys):
    monkeypatch.setattr("xl_tsvd.worksheets.charts.sheets.MAX_POINT_COUNT", 11)
    sheet = run_in_place(path, *FLAGS, "--lang", "en")["Charts"]
    assert (len(sheet._charts), len(sheet._images)) == (3, 2)
    assert "12 points" in "".join(capsys.readouterr())
