"""A rerun preserves the user's edits."""

import re
from dataclasses import replace

import openpyxl
import pytest
from openpyxl.chart import BarChart
from openpyxl.comments import Comment
from openpyxl.formatting.rule import ColorScaleRule
from openpyxl.styles import Border, Font, PatternFill, Side
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

from tests import needs
from tests.io.xlsx.builders import (
    LABELS,
    RESULT_SHEETS,
    build_embedding_rows,
    build_results,
    build_score_sheet,
    count_schema_errors,
    edit_workbook,
    encode_png,
    find_losses,
    make_sheet,
    patch_part,
    read_cells,
    read_parts,
    read_sheet_names,
    write_parts,
    write_user_workbook,
)
from xl_tsvd.datatypes import CellError
from xl_tsvd.io.xlsx import add_results_to_file
from xl_tsvd.report.table import GENERAL, Column
from xl_tsvd.worksheets.sheet import Picture

FIRST_RUN = ["Data", *RESULT_SHEETS, "Parameters"]
EMBEDDING, SCORE = "xl/worksheets/sheet2.xml", "xl/worksheets/sheet5.xml"


@pytest.fixture
def path(tmp_path):
    """A workbook after a first run."""
    path = write_user_workbook(tmp_path / "book.xlsx")
    assert add_results_to_file(path, build_results(3)) == []
    return path


@pytest.fixture
def score_workbook_path(tmp_path):
    path = write_user_workbook(tmp_path / "book.xlsx")
    add_results_to_file(path, build_results(more=[build_score_sheet(1)]))
    return path


def read_pictures(path):
    return sorted(content for name, content in read_parts(path).items() if name.endswith(".png"))


def test_name_conflict_adds_suffix_to_result_sheet(tmp_path):
    path = write_user_workbook(tmp_path / "book.xlsx", "METRICS", "Parameters")
    before = read_parts(path)
    notes = add_results_to_file(path, build_results(3))
    assert notes == [
        f"The workbook already has a sheet called '{name}', so the new sheet is called '{name}_2'."
        for name in ("Metrics", "Parameters")
    ]
    assert add_results_to_file(path, build_results(2)) == []
    assert read_sheet_names(path) == [
        "Data",
        "METRICS",
        "Parameters",
        "Embedding",
        "Charts",
        "Metrics_2",
        "Parameters_2",
    ]
    assert all(read_parts(path)[name] == content for name, content in before.items() if "worksheets/" in name)
    assert read_cells(path, "Metrics_2")[1] == ["m0", 2]


def test_rerun_replaces_results_and_preserves_references(path, tmp_path):
    edit_workbook(path, lambda book: book["Data"].cell(1, 9, "=Metrics!B2*10"))
    assert add_results_to_file(path, build_results(2)) == []
    assert read_sheet_names(path) == FIRST_RUN
    (calculated,) = needs.convert_with_libreoffice([path], "xlsx", tmp_path / "out")
    assert read_cells(calculated, "Data")[0][8] == 20


def test_rerun_leaves_no_stale_numbers_or_charts(path):
    add_results_to_file(path, build_results(3, more=[make_sheet("Loadings", Column("A", [1.5], GENERAL))]))
    notes = add_results_to_file(path, build_results(1))
    assert notes == ["This run has no results for the sheet 'Loadings', so it was emptied."]
    assert read_cells(path, "Embedding") == build_embedding_rows(1)
    assert read_cells(path, "Metrics") == [["Label", "Value"], ["m0", 1]]
    assert read_cells(path, "Loadings") == [["The latest run has no results for this sheet."]]
    assert read_pictures(path) == [encode_png(10)]
    assert add_results_to_file(path, build_results(1)) == []


def test_other_table_or_method_creates_new_sheet_set(path):
    assert "end in '_PCA'" in add_results_to_file(path, build_results(2, kind="pca"))[0]
    assert "end in '_2'" in add_results_to_file(path, build_results(1, source="Data!H1:K9"))[0]
    assert add_results_to_file(path, build_results(4, kind="pca")) == []
    assert read_sheet_names(path) == [
        *FIRST_RUN,
        *(name + suffix for suffix in ("_PCA", "_2") for name in RESULT_SHEETS),
    ]
    assert [read_cells(path, "Embedding" + suffix) for suffix in ("", "_PCA", "_2")] == [
        build_embedding_rows(k) for k in (3, 4, 1)
    ]


def add_drop_down(result_sheet):
    result_sheet.add_data_validation(DataValidation("list", '"a,b"', sqref="F2"))


ADDITIONS = {
    "a note beside the table": lambda result_sheet: result_sheet.cell(2, 9, "mine"),
    "a cell in the far corner": lambda result_sheet: result_sheet.cell(1_048_576, 16_384, 1),
    "a formula": lambda result_sheet: result_sheet.cell(9, 2, "=SUM(B2:B7)"),
    "a changed number": lambda result_sheet: result_sheet.cell(2, 2, result_sheet["B2"].value * (1 + 1e-9)),
    "a changed label": lambda result_sheet: result_sheet.cell(2, 1, "renamed"),
    "a deleted row": lambda result_sheet: result_sheet.delete_rows(3),
    "a comment": lambda result_sheet: setattr(result_sheet["B2"], "comment", Comment("look", "me")),
    "a link": lambda result_sheet: setattr(result_sheet["A2"], "hyperlink", "notes.txt"),
    "a highlight": lambda result_sheet: setattr(result_sheet["B2"], "fill", PatternFill("solid", "FFFF00")),
    "a highlighted column": lambda result_sheet: setattr(
        result_sheet.column_dimensions["H"], "fill", PatternFill("solid", "FFFF00")
    ),
    "red text": lambda result_sheet: setattr(result_sheet["B2"], "font", Font(color="FF0000")),
    "bold text": lambda result_sheet: setattr(result_sheet["B2"], "font", Font(b=True)),
    "the header's look on another cell": lambda result_sheet: setattr(
        result_sheet["B2"], "_style", result_sheet["B1"]._style
    ),
    "fewer decimals": lambda result_sheet: setattr(result_sheet["B2"], "number_format", "0.00"),
    "more decimals": lambda result_sheet: setattr(result_sheet["B2"], "number_format", "0.000000_ "),
    "a border": lambda result_sheet: setattr(result_sheet["B7"], "border", Border(bottom=Side("thin"))),
    "a chart": lambda result_sheet: result_sheet.add_chart(BarChart(), "H2"),
    "a table": lambda result_sheet: result_sheet.add_table(Table(displayName="Mine", ref="A1:D7")),
    "a filter": lambda result_sheet: setattr(result_sheet.auto_filter, "ref", "A1:D7"),
    "merged cells": lambda result_sheet: result_sheet.merge_cells("H1:I1"),
    "a colour scale": lambda result_sheet: result_sheet.conditional_formatting.add(
        "B2:B7", ColorScaleRule("min", end_type="max")
    ),
    "a drop-down list": add_drop_down,
    "protection": lambda result_sheet: result_sheet.protection.enable(),
}


@pytest.mark.parametrize("addition", ADDITIONS)
def test_rerun_preserves_edited_result_sheet(path, addition):
    edit_workbook(path, lambda book: ADDITIONS[addition](book["Embedding"]))
    user_content = read_parts(path)[EMBEDDING]
    expected_notes = [
        "The sheet 'Embedding' holds your own changes, so it was left as it is, with the earlier results. "
        "The new results are in 'Embedding_2'."
    ]
    for k in 2, 1:
        assert add_results_to_file(path, build_results(k)) == expected_notes
        assert read_cells(path, "Metrics")[k + 1 :] == [["Sheet with earlier results", *expected_notes]]
    assert read_parts(path)[EMBEDDING] == user_content
    assert read_sheet_names(path) == [*FIRST_RUN, "Embedding_2"]
    assert read_cells(path, "Embedding_2") == build_embedding_rows(1)


def test_failed_run_modifies_nothing(path):
    before = path.read_bytes()
    broken = make_sheet("Late", Column("A", []), pictures=[Picture("p", "", 1, 9, 9, lambda: 1 / 0)])
    with pytest.raises(ZeroDivisionError):
        add_results_to_file(path, build_results(2, more=[broken]))
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_user_text_is_written_as_text(path):
    column = openpyxl.load_workbook(path)["Embedding"]["A"][1:]
    assert [(cell.data_type, cell.value) for cell in column] == [("s", label) for label in LABELS]


def test_rerun_preserves_parameters_sheet(path):
    edit_workbook(path, lambda book: book["Parameters"].cell(2, 2, "pca"))
    add_results_to_file(path, build_results(2))
    assert read_sheet_names(path) == FIRST_RUN
    assert read_cells(path, "Parameters")[1][:2] == ["method", "pca"]


def test_rerun_preserves_view_and_page_settings(path):
    def set_view_options(book):
        result_sheet = book["Embedding"]
        result_sheet.sheet_view.zoomScale, result_sheet.oddFooter.center.text, result_sheet.sheet_state = (
            150,
            "Mine",
            "hidden",
        )
        result_sheet.sheet_properties.tabColor, result_sheet.sheet_properties.codeName = "FF0000", "Sheet9"
        book.move_sheet("Embedding", 2)

    edit_workbook(path, set_view_options)
    assert add_results_to_file(path, build_results(2)) == []
    result_sheet = openpyxl.load_workbook(path).worksheets[3]
    assert (result_sheet.sheet_view.zoomScale, result_sheet.oddFooter.center.text, result_sheet.sheet_state) == (
        150,
        "Mine",
        "hidden",
    )
    assert (result_sheet.sheet_properties.tabColor.rgb, result_sheet.sheet_properties.codeName) == (
        "00FF0000",
        "Sheet9",
    )
    assert read_cells(path, result_sheet.title) == build_embedding_rows(2)


def test_rerun_preserves_image_of_copied_picture(path):
    contents = read_parts(path)
    for pattern in "xl/drawings/drawing{}.xml", "xl/drawings/_rels/drawing{}.xml.rels":
        contents[pattern.format(9)] = contents[pattern.format(1)]
    links = contents["xl/worksheets/_rels/sheet3.xml.rels"]
    write_parts(path, contents | {"xl/worksheets/_rels/sheet1.xml.rels": links.replace(b"drawing1", b"drawing9")})
    add_results_to_file(path, build_results(1))
    assert read_pictures(path) == sorted(map(encode_png, [10, 30, 31, 32]))


def test_rerun_removes_calc_chain_and_requests_recalculation(tmp_path):
    original = needs.require_corpus() / "workbooks" / "poi_simple-monthly-budget.xlsx"
    path = tmp_path / original.name
    path.write_bytes(original.read_bytes())
    result_sheets = build_results(source=f"{read_sheet_names(path)[0]}!A1:D7", more=[build_score_sheet(1)])
    add_results_to_file(path, result_sheets)
    assert "xl/calcChain.xml" in read_parts(path)
    assert b"fullCalcOnLoad" not in read_parts(path)["xl/workbook.xml"]
    add_results_to_file(path, result_sheets)
    assert not any(b"calcChain" in content or "calcChain" in name for name, content in read_parts(path).items())
    assert b'fullCalcOnLoad="1"' in read_parts(path)["xl/workbook.xml"]


def test_rerun_does_not_increase_file_size(path):
    before = read_parts(path)
    for _ in range(3):
        add_results_to_file(path, build_results(3))
    after = read_parts(path)
    assert after.keys() == before.keys()
    assert after["xl/styles.xml"] == before["xl/styles.xml"]
    assert after["xl/workbook.xml"].count(b"<definedName ") == before["xl/workbook.xml"].count(b"<definedName ")


def paste_rows(book):
    score = book["Score"]
    score["A2"], score["B2"], score["A3"], score["B4"] = 1.5, "=A2*2", "note", 7
    score["A2"].font, score["A2"].fill = Font(i=True), PatternFill("solid", "00FF00")


def test_rerun_preserves_input_rows(score_workbook_path, tmp_path):
    edit_workbook(score_workbook_path, paste_rows)
    for factor in 5, 10:
        assert add_results_to_file(score_workbook_path, build_results(more=[build_score_sheet(factor)])) == []
    assert openpyxl.load_workbook(score_workbook_path)["Score"]["A2"].font.i
    (calculated,) = needs.convert_with_libreoffice([score_workbook_path], "xlsx", tmp_path / "out")
    assert read_cells(calculated, "Score")[1:] == [[1.5, 3, 45], ["note", "", ""], ["", 7, 70]]


def test_changed_headings_keep_old_score_sheet(score_workbook_path):
    edit_workbook(score_workbook_path, paste_rows)
    assert (
        "Score_2" in add_results_to_file(score_workbook_path, build_results(more=[build_score_sheet(1, ["y", "x"])]))[0]
    )
    assert read_cells(score_workbook_path, "Score")[1][0] == 1.5


def test_shared_formulas_are_expanded(score_workbook_path):
    text = read_parts(score_workbook_path)[SCORE].decode()
    first, *others = re.findall("<f>.*?</f>", text)
    text = text.replace(first, first.replace("<f>", '<f t="shared" si="0" ref="C2:C4">'))
    for formula in others:
        text = text.replace(formula, '<f t="shared" si="0"/>')
    text = re.sub('<c r="A2"[^>]*>', '<c r="A2"><f t="shared" si="1" ref="A2:A3">Data!B2</f><v>1</v></c>', text)
    text = re.sub('<c r="A3"[^>]*>', '<c r="A3"><f t="shared" si="1"/><v>2</v></c>', text)
    write_parts(score_workbook_path, read_parts(score_workbook_path) | {SCORE: text})
    assert add_results_to_file(score_workbook_path, build_results(more=[build_score_sheet(2)])) == []
    assert [cell.value for cell in openpyxl.load_workbook(score_workbook_path)["Score"]["A"][1:3]] == [
        "=Data!B2",
        "=Data!B3",
    ]


def test_rerun_works_after_libreoffice_save(tmp_path):
    odd = make_sheet("Odd", Column("A", [True, CellError("#N/A"), "a\r\nb\1", "_x0041_", " ", 1e-300, 1 / 3], GENERAL))
    runs = {
        "en": build_results(3, more=[build_score_sheet(1), odd]),
        "zh": build_results(3, more=[odd, build_score_sheet(1)], lang="zh"),
    }
    for lang, result_sheets in runs.items():
        add_results_to_file(write_user_workbook(tmp_path / f"{lang}.xlsx"), result_sheets)
    edit_workbook(tmp_path / "zh.xlsx", paste_rows)
    for path in needs.convert_with_libreoffice(sorted(tmp_path.glob("*.xlsx")), "xlsx", tmp_path / "out"):
        before, known = read_sheet_names(path), count_schema_errors(path)
        (note,) = add_results_to_file(path, build_results(1, more=[build_score_sheet(2), odd]))
        assert "Ctrl+Shift+F9" in note
        assert read_sheet_names(path) == before
        assert read_cells(path, "Embedding") == build_embedding_rows(1)
        assert read_pictures(path) == [encode_png(10)]
        assert count_schema_errors(path) - known == {}
        assert all(name.hidden for key, name in openpyxl.load_workbook(path).defined_names.items() if key[0] == "_")
    assert read_cells(path, "Score")[1][0] == 1.5


def test_rerun_accepts_prefixes_and_missing_styles(tmp_path):
    original = write_user_workbook(tmp_path / "original.xlsx")
    contents = {name: re.sub(b"<[^<]*styles.xml[^>]*>", b"", content) for name, content in read_parts(original).items()}
    del contents["xl/styles.xml"]
    write_parts(original, contents)

    def use_prefixes(path, part):
        text = re.sub(rb"<(/?)(\w+[ />])", rb"<\1x:\2", read_parts(path)[part]).replace(b"xmlns=", b"xmlns:x=")
        write_parts(path, read_parts(path) | {part: text})

    use_prefixes(original, "xl/workbook.xml")
    path = tmp_path / "book.xlsx"
    path.write_bytes(original.read_bytes())
    add_results_to_file(path, build_results(3))
    use_prefixes(path, EMBEDDING)
    assert add_results_to_file(path, build_results(2)) == []
    assert find_losses(original, path) == []
    assert openpyxl.load_workbook(path)["Embedding"]["B2"].number_format == "0.0000"
    assert read_cells(path, "Embedding") == build_embedding_rows(2)


def test_renamed_sheet_keeps_its_results(path):
    earlier = read_cells(path, "Embedding")
    patch_part(path, "xl/workbook.xml", b'name="Embedding"', 'name="得分"'.encode())
    patch_part(path, "xl/workbook.xml", b"'Embedding'!", "得分!".encode())
    (note,) = add_results_to_file(path, replace(build_results(2), lang="zh"))
    assert "“得分”" in note and "“Embedding”" in note
    assert "'得分'" in add_results_to_file(path, build_results(1))[0]
    assert (read_cells(path, "得分"), read_cells(path, "Embedding")) == (earlier, build_embedding_rows(1))
