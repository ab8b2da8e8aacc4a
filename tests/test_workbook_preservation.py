"""End-to-end tests of docs/results-in-your-workbook.md through the command line."""

import shutil

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from openpyxl.utils import get_column_letter

from tests import needs
from tests.io.xlsx.builders import count_schema_errors, patch_part, read_cells, read_parts, read_sheet_names
from tests.io.xlsx.resaving import DIGITS, save_as
from xl_tsvd.cli import main

LABELS = ["=1+1", "000001", "NA", "1-2", *(f"样本 {number}" for number in range(20))]
NUMBERS = np.random.default_rng(5).normal(50, 9, (len(LABELS), 4)).round(2)


def write_source_workbook(path):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        for name, numbers in ("Data", NUMBERS), ("More", NUMBERS[::-1] ** 2):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["name", "a", "b", "c", "d"])
            for row, (label, values) in enumerate(zip(LABELS, numbers.tolist(), strict=True), 1):
                sheet.write_row(row, 0, [label, *values])
        user_sheet = book.add_worksheet("Metrics")
        user_sheet.write_formula(
            "A1", "=Embedding!B2*2", value=""
        )  # LibreOffice calculates only what has no saved value
    return path


def run_in_place(path, *flags, status=0):
    assert main(["run", str(path), "--in-place", *flags]) == status


def read_user_parts(path):
    return [read_parts(path)[f"xl/worksheets/sheet{number}.xml"] for number in (1, 2, 3)]


@pytest.fixture(scope="module")
def initial_run(tmp_path_factory):
    path = write_source_workbook(tmp_path_factory.mktemp("harm") / "book.xlsx")
    run_in_place(path, "-k", "3")
    return path


@pytest.fixture
def path(initial_run, tmp_path):
    return shutil.copyfile(initial_run, tmp_path / "book.xlsx")


def test_name_conflict_adds_suffix_to_result_sheet(path, tmp_path):
    assert read_user_parts(path) == read_user_parts(write_source_workbook(tmp_path / "original.xlsx"))
    assert read_sheet_names(path)[2] == "Metrics"
    assert len(read_cells(path, "Metrics_2")) > 5


def test_rerun_replaces_results_and_preserves_references(path, tmp_path):
    names, before, first = read_sheet_names(path), read_user_parts(path), read_cells(path, "Embedding")[1][1]
    run_in_place(path, "--normalize", "none")
    assert (read_sheet_names(path), read_user_parts(path)) == (names, before)
    (calculated,) = needs.convert_with_libreoffice([path], "xlsx", tmp_path / "out")
    assert read_cells(calculated, "Metrics")[0][0] == pytest.approx(2 * read_cells(path, "Embedding")[1][1])
    assert read_cells(path, "Embedding")[1][1] != first


def test_rerun_leaves_no_stale_numbers_or_charts(path, tmp_path):
    run_in_place(fresh := write_source_workbook(tmp_path / "fresh.xlsx"), "-k", "1", "--sheet", "Data")
    run_in_place(path, "-k", "1", "--sheet", "Data")
    for name in set(read_sheet_names(path)) - {"Parameters"}:  # which holds the flags of the first run
        assert read_cells(path, name) == read_cells(fresh, name)
    result_sheet, expected = (
        {part for name, part in read_parts(file).items() if name.endswith(".png")} for file in (path, fresh)
    )
    assert result_sheet == expected


@pytest.mark.parametrize(("flags", "suffix"), [(["--sheet", "More"], "_3"), (["--method", "pca"], "_PCA")])
def test_other_table_or_method_creates_new_sheet_set(path, flags, suffix):
    before = {name: read_cells(path, name) for name in read_sheet_names(path)}
    run_in_place(path, *flags)
    assert {name: read_cells(path, name) for name in before} == before
    added = read_sheet_names(path)[len(before) :]
    assert f"Embedding{suffix}" in added
    assert all(name.endswith(suffix) for name in added)


def test_rerun_preserves_and_reports_edited_sheet(path, capsys):
    user_sheet = b'<row r="40"><c r="H40"><v>7</v></c></row></sheetData>'
    patch_part(path, "xl/worksheets/sheet4.xml", b"</sheetData>", user_sheet)
    before = read_cells(path, "Embedding")
    run_in_place(path)
    assert read_cells(path, "Embedding") == before
    assert read_cells(path, "Embedding_2")[0] == ["name", "TSVD1", "TSVD2", "TSVD3"]
    assert "'Embedding' holds your own changes" in capsys.readouterr().out


def test_failed_run_modifies_nothing(path):
    before = path.read_bytes()
    run_in_place(path, "-k", "9", status=2)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_oversized_result_modifies_nothing(path, monkeypatch, capsys):
    before = path.read_bytes()
    monkeypatch.setattr("xl_tsvd.worksheets.sheet.MAX_SHEET_ROWS", len(LABELS))
    run_in_place(path, status=2)
    assert "Embedding would have 25 rows" in capsys.readouterr().err
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_user_text_is_written_as_text(path):
    column = openpyxl.load_workbook(path)["Embedding"]["A"][1:]
    assert [(cell.data_type, cell.value) for cell in column] == [("s", label) for label in LABELS]


def test_extended_table_replaces_its_results(path):
    names = read_sheet_names(path)
    row = "".join(f'<c r="{get_column_letter(column)}26"><v>{40 + column}</v></c>' for column in range(2, 6))
    row = f'<row r="26"><c r="A26" t="inlineStr"><is><t>late</t></is></c>{row}</row></sheetData>'
    patch_part(path, "xl/worksheets/sheet1.xml", b"</sheetData>", row.encode())
    run_in_place(path)
    assert read_sheet_names(path) == names
    assert [row[0] for row in read_cells(path, "Embedding")[1:]] == [*LABELS, "late"]


@pytest.mark.parametrize("program", [*DIGITS, "LibreOffice"])
def test_results_are_replaced_after_a_save_in_another_program(path, program, tmp_path):
    runs = [["--lang", "en"], ["--method", "pca", "--lang", "zh"]]
    run_in_place(path, *runs[1])
    if program == "LibreOffice":
        (path,) = needs.convert_with_libreoffice([path], "xlsx", tmp_path / "out")
    else:
        save_as(program, path)
    names, known = read_sheet_names(path), count_schema_errors(path)
    for flags in runs:
        run_in_place(path, "-k", "1", *flags)
    assert read_sheet_names(path) == names
    assert [read_cells(path, name)[0][1:] for name in ("Embedding", "Embedding_PCA")] == [["TSVD1"], ["PC1"]]
    assert count_schema_errors(path) - known == {}
