import zipfile

import pytest
import xlsxwriter

from tests.io.readers.builders import get_read_error, write_zip
from xl_tsvd.cli import main
from xl_tsvd.datatypes import Area, Source
from xl_tsvd.io.readers import read_file
from xl_tsvd.worksheets.records import RunRecord, SheetRecord

DATA = [["name", "x", "y"], ["a", 1.5, 2], ["b", 3, 4], ["c", 5, 7]]
LARGER = [*DATA, *DATA[1:] * 9]
COVER = [["Survey of things"], [], ["Year", 2024], ["Version", 1.2], ["Contact", "The office"]]
CODEBOOK = [["No.", "Variable", "Meaning"], *([n, f"x{n}", "something"] for n in range(1, 60))]
PARAMETERS = [["Parameter", "Value"], ["method", "pca"], ["n_components", 3]]


@pytest.fixture
def write_workbook(tmp_path):
    def write_workbook(names=(), **sheets):
        with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as workbook:
            for name, rows in sheets.items():
                sheet = workbook.add_chartsheet(name) if name == "Chart" else workbook.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(index, 0, row)
                if name == "Chart":
                    chart = workbook.add_chart({"type": "line"})
                    chart.add_series({"values": "=Data!B2:B4"})
                    sheet.set_chart(chart)
                sheet.hide() if name == "Hidden" else sheet.activate()
            for name, refers_to in names:
                workbook.define_name(name, refers_to)
        return path

    return write_workbook


@pytest.mark.parametrize(
    "first",
    [
        {"Hidden": LARGER},
        {"Chart": []},
        {"Empty": []},
        {"Cover": COVER},
        {"Codes": CODEBOOK},
        {"Parameters": PARAMETERS},
    ],
)
def test_first_numeric_sheet_is_selected_with_note(write_workbook, first):
    grid = read_file(write_workbook(**first, Data=DATA, Later=LARGER)).grid
    assert (grid.sheet, grid.to_rows()[1]) == ("Data", ("a", 1.5, 2))
    assert "'Data'" in grid.notes[0].translate("en")


@pytest.mark.parametrize(
    "data",
    [
        [[str(cell) for cell in row] for row in DATA],
        [["who", "what", "rating"], *(["Ann", f"film {n}", 1 + n % 5] for n in range(30))],
        [["text"], *([f"document {n}"] for n in range(30))],
    ],
)
def test_text_and_long_data_are_preferred_to_cover_sheet(write_workbook, data):
    assert read_file(write_workbook(Cover=COVER, Data=data, Notes=COVER)).grid.sheet == "Data"


def test_single_data_sheet_has_no_note(write_workbook):
    assert read_file(write_workbook(Data=DATA, Parameters=PARAMETERS)).grid.notes == []


def test_last_run_source_is_selected_instead_of_results(write_workbook):
    record = SheetRecord("Embedding", "a1", "0x0", (0, 0, 0), None, "Embedding").to_defined_name()
    run = RunRecord("a1", 1, Source("Later", Area(0, 0, 4, 3)), "", "tsvd").to_defined_name()
    path = write_workbook([record, run], Embedding=LARGER, Data=DATA, Later=DATA)
    assert read_file(path).grid.sheet == "Later"
    assert read_file(path, sheet="Embedding").grid.sheet == "Embedding"
    assert read_file(write_workbook([record, (run[0], "=#REF!")], Embedding=LARGER, Data=DATA)).grid.sheet == "Data"


def test_output_workbooks_resolve_to_source_data(write_workbook, tmp_path):
    path = write_workbook(Data=LARGER, Later=DATA)
    assert main(["run", str(path), "--sheet", "Later", "--in-place"]) == 0
    assert read_file(path).grid.sheet == "Later"
    assert main(["run", str(path), "--normalize", "none", "--out", str(tmp_path / "out")]) == 0
    grid, options = read_file(tmp_path / "out/tsvd_results.xlsx")
    assert (grid.sheet, grid.to_rows(), options["normalize"]) == ("RawData", list(map(tuple, DATA)), "none")


def test_only_valid_parameters_sheet_sets_options(write_workbook):
    assert read_file(write_workbook(Data=DATA, Parameters=PARAMETERS)).options == {"method": "pca", "n_components": 3}
    grid, options = read_file(write_workbook(Parameters=DATA, Parameters_2=PARAMETERS))
    assert (grid.sheet, options["method"]) == ("Parameters", "pca")
    assert read_file(write_workbook(Data=DATA, Parameters=DATA)).options == {}


@pytest.mark.parametrize(
    ("renamed", "other", "method"),
    [("参数", "Notes", "pca"), ("Parameters_3", "Parameters_2", "pca"), ("Old", "Parameters", "ica")],
)
def test_renamed_parameters_sheet_is_used_unless_default_name_exists(write_workbook, renamed, other, method):
    sheets = {"Data": DATA, other: [["method", "ica"]], renamed: PARAMETERS}
    assert read_file(write_workbook([("TSVD_OPTIONS", f"={renamed}!$A$2:$B$28")], **sheets)).options["method"] == method


def test_options_range_in_data_sheet_is_not_a_parameters_sheet(write_workbook):
    rows = [[*(PARAMETERS[index] if index < 3 else [None, None]), None, *row] for index, row in enumerate(DATA)]
    grid, options = read_file(write_workbook([("TSVD_OPTIONS", "=Data!$A$2:$B$3")], Data=rows))
    assert (grid.sheet, options) == ("Data", {})


def test_named_sheet_matches_case_insensitively_when_hidden(write_workbook):
    assert read_file(write_workbook(Data=DATA, Hidden=LARGER), sheet=" hidden").grid.sheet == "Hidden"


@pytest.mark.parametrize(
    ("options", "code", "fragments"),
    [
        ({"sheet": "Date"}, "unknown_sheet", ["'Date'", "Data, Empty."]),
        ({"sheet": "Chart"}, "unknown_sheet", ["'Chart'", "Data, Empty."]),
        ({"sheet": "Empty"}, "empty_data", ["'Empty'"]),
        ({"area": Area.parse("F1:G9")}, "empty_data", ["F1:G9", "'Data'"]),
    ],
)
def test_invalid_sheet_or_range_raises_error(write_workbook, options, code, fragments):
    error = get_read_error(write_workbook(Data=DATA, Chart=[], Empty=[]), **options)
    assert error.code == code
    assert all(fragment in str(error) for fragment in fragments)


def test_hidden_sheet_is_listed_but_not_selected(write_workbook):
    error = get_read_error(write_workbook(Empty=[], Hidden=DATA))
    assert (error.code, error.parameter) == ("empty_data", "sheet")
    assert "Hidden" in str(error)


def test_unrecorded_result_sheets_are_inferred_from_order(write_workbook):
    words = [["text"], ["one document"], ["another"]]
    assert (
        read_file(write_workbook(Data=words, Parameters=PARAMETERS, Embedding=LARGER, Metrics=DATA)).grid.sheet
        == "Data"
    )
    assert read_file(write_workbook(Embedding=DATA, Metrics=LARGER)).grid.sheet == "Embedding"  # no Parameters sheet


def test_sheets_after_data_sheet_are_not_parsed(write_workbook):
    path = write_workbook(Data=DATA, Later=LARGER)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert read_file(write_zip(path, parts | {"xl/worksheets/sheet2.xml": "not XML"})).grid.sheet == "Data"
    assert get_read_error(path, sheet="Later").code == "file_corrupt"
