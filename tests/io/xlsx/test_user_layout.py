"""A rerun keeps the sizes that the user set, and leaves a sheet alone if it would overwrite their formatting."""

from dataclasses import replace

import openpyxl
import pytest
from openpyxl.styles import Font

from tests import needs
from tests.fake_excel.objects import read_sizes, split_column_groups
from tests.io.xlsx.builders import (
    build_embedding_rows,
    build_results,
    edit_workbook,
    patch_part,
    read_cells,
    read_parts,
    write_user_workbook,
)
from tests.io.xlsx.resaving import save_as
from xl_tsvd.io.xlsx import add_results_to_file


@pytest.fixture
def path(tmp_path):
    path = write_user_workbook(tmp_path / "book.xlsx")
    add_results_to_file(path, build_results(3))
    return path


def build_wider_results(k):
    base = build_results(k)
    return replace(base, sheets=[replace(sheet, widths=[20] * len(sheet.widths)) for sheet in base.sheets])


def set_sizes(book):
    ws = book["Embedding"]
    split_column_groups(ws)
    ws.column_dimensions["A"].width, ws.column_dimensions["C"].hidden = 40 + 5 / 7, True
    ws.row_dimensions[2].height, ws.row_dimensions[4].hidden = 45, True


@pytest.mark.parametrize("program", ["openpyxl", "WPS", "LibreOffice"])
def test_user_sizes_are_kept_and_other_columns_fit_after_a_resave(path, tmp_path, program):
    if program == "WPS":  # first, since `save_as` needs the shared strings that openpyxl drops
        save_as(program, path)
    edit_workbook(path, set_sizes)
    if program == "LibreOffice":
        (path,) = needs.convert_with_libreoffice([path], "xlsx", tmp_path / "out")
    assert not any("your own changes" in note for note in add_results_to_file(path, build_wider_results(4)))
    assert read_cells(path, "Embedding") == build_embedding_rows(4)
    widths, heights = read_sizes(openpyxl.load_workbook(path)["Embedding"])
    assert [widths[letter] for letter in "ABCDE"] == [40, 20, 0, 20, 20]
    assert heights == {2: 45, 4: 0}


def test_sizes_are_kept_in_a_workbook_that_has_no_layout_names(path):
    def remove_layout_names(book):
        set_sizes(book)
        book["Embedding"].column_dimensions["D"].width = 5 + 5 / 7
        for name in [name for name in book.defined_names if "_layout_" in name]:
            del book.defined_names[name]

    edit_workbook(path, remove_layout_names)
    assert add_results_to_file(path, build_wider_results(4)) == []
    expected = {"A": 40, "B": 20, "C": 0, "D": 5, "E": 20}, {2: 45, 4: 0}
    assert read_sizes(openpyxl.load_workbook(path)["Embedding"]) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"<xdr:col>0<", b"<xdr:col>3<"),
        (b"<xdr:row>2<", b"<xdr:row>4<"),
        (b"<xdr:rowOff>0<", b"<xdr:rowOff>127000<"),
        (b'cx="1016000"', b'cx="2032000"'),
    ],
)
def test_moved_or_resized_picture_is_preserved(path, old, new):
    patch_part(path, "xl/drawings/drawing1.xml", old, new)
    drawing = read_parts(path)["xl/drawings/drawing1.xml"]
    assert "'Charts' holds your own changes" in add_results_to_file(path, build_results(3))[0]
    assert read_parts(path)["xl/drawings/drawing1.xml"] == drawing


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize(
    ("properties", "is_edit"),
    [
        (b"<i/>", True),
        (b'<vertAlign val="subscript"/>', True),
        (b'<sz val="20"/>', True),
        (b'<sz val="11"/><color theme="1"/><rFont val="SimSun"/>', False),
    ],
)
def test_partly_formatted_text_is_an_edit_and_a_substituted_typeface_is_not(path, is_shared, properties, is_edit):
    if is_shared:
        save_as("Excel", path)
    part = "xl/sharedStrings.xml" if is_shared else "xl/worksheets/sheet2.xml"
    patch_part(
        path, part, b'<t xml:space="preserve">NA</t>', b"<r><t>N</t></r><r><rPr>%b</rPr><t>A</t></r>" % properties
    )
    add_results_to_file(path, build_results(2))
    assert read_cells(path, "Embedding")[0] == build_embedding_rows(3 if is_edit else 2)[0]


@pytest.mark.parametrize(("area", "is_edit"), [("A6:A6", False), ("A1:D7", True)])
def test_another_typeface_on_a_chinese_sheet_is_an_edit_only_if_every_cell_has_it(path, area, is_edit):
    def set_typeface(book):
        for row in book["Embedding"][area]:
            for cell in row:
                cell.font = Font(name="SimSun", sz=11, b=cell.font.b, color=cell.font.color)

    edit_workbook(path, set_typeface)
    add_results_to_file(path, build_results(2))
    assert read_cells(path, "Embedding")[0] == build_embedding_rows(3 if is_edit else 2)[0]
