"""Compares every sheet of public workbooks with independent readers."""

import shutil
from datetime import date, datetime, time

import openpyxl
import pytest

from tests import needs
from tests.io.readers.builders import read_cells
from xl_tsvd.datatypes import CellError
from xl_tsvd.errors import InputError
from xl_tsvd.io.readers import read_file

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # openpyxl lists what it would lose on saving


def normalize_cell(cell):
    if isinstance(cell, CellError):
        return cell.code
    return datetime.combine(cell, time()) if type(cell) is date else cell


def read_with_openpyxl(path):
    book = openpyxl.load_workbook(path, data_only=True, read_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()
    return {
        sheet.title: {cell.coordinate: cell.value for row in sheet for cell in row if cell.value not in (None, "")}
        for sheet in book.worksheets
    }


def read_normalized_cells(path, sheet):
    try:
        return {address: normalize_cell(cell) for address, cell in read_cells(path, sheet=sheet).items()}
    except InputError as error:
        assert error.code == "empty_data"
        return {}


def test_xlsx_and_xlsm_match_openpyxl():
    paths = [path for path in sorted(needs.require_corpus().glob("workbooks/*.xls[xm]")) if "strict" not in path.name]
    assert len(paths) > 20
    for path in paths:
        for sheet, expected in read_with_openpyxl(path).items():
            assert read_normalized_cells(path, sheet) == expected, (path.name, sheet)


def test_other_formats_match_libreoffice(tmp_path):
    paths = [
        path
        for extension in ("xls", "xlsb", "ods", "strict.xlsx")
        for path in needs.require_corpus().glob(f"workbooks/*.{extension}")
    ]
    assert len(paths) > 7
    copies = [shutil.copy(path, tmp_path / f"{index}{path.suffix}") for index, path in enumerate(paths)]
    for path, converted in zip(paths, needs.convert_with_libreoffice(copies, "xlsx", tmp_path / "out"), strict=True):
        for sheet, expected in read_with_openpyxl(converted).items():
            actual = read_normalized_cells(path, sheet)
            # LibreOffice recalculates error cells
            expected |= {address: actual[address] for address in actual if str(actual[address]).startswith("#")}
            assert actual.keys() == expected.keys(), (path.name, sheet)
            for address, cell in expected.items():  # LibreOffice keeps 15 digits
                assert actual[address] == (pytest.approx(cell, rel=1e-14) if type(cell) is float else cell), path.name


def test_filtered_rows_match_openpyxl():
    path = needs.require_corpus() / "workbooks/closedxml_AutoFilterWithThousandsSeparator.xlsx"
    grid = read_file(path).grid
    expected = [
        row for row, dimension in openpyxl.load_workbook(path)[grid.sheet].row_dimensions.items() if dimension.hidden
    ]
    assert (grid.hidden_rows.nonzero()[0] + grid.top + 1).tolist() == expected


@pytest.mark.parametrize(
    ("name", "sheet"),
    [
        ("calamine_pivots.xlsx", "DataSheet"),
        ("oxd_mtcars_chart.xlsx", "test"),
        ("poi_WithChartSheet.xlsx", "Sheet1"),
    ],
)
def test_data_sheet_is_preferred_to_pivot_tables_and_charts(name, sheet):
    assert read_file(needs.require_corpus() / "workbooks" / name).grid.sheet == sheet
