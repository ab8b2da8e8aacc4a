import re
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from tests.io.readers.builders import (
    MAIN_NAMESPACE,
    build_sheet_xml,
    build_xlsx_parts,
    get_non_empty_cells,
    get_read_error,
    read_cells,
    write_xlsx,
    write_zip,
)
from xl_tsvd.datatypes import Area, CellError, Formula, format_address
from xl_tsvd.errors import InputError
from xl_tsvd.io.readers import read_file


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.xlsx"


NUMBERS = st.floats(-1e300, 1e300).map(lambda number: float(f"{number:.15g}"))  # the precision that writers preserve
TEXTS = st.text(st.characters(codec="utf-8"), min_size=1) | st.sampled_from(
    ["_x0041_", "_x005F_", "000001", "1.50", "=1+1", "#N/A", ' r="B9" t="s"', "</row>", "<!--", " a\r\nb ", "xmlns"]
)
POSITIONS = st.tuples(st.integers(0, 30), st.sampled_from([0, 1, 2, 25, 26, 701, 702]))
DATETIMES = st.datetimes(datetime(1904, 1, 2)).map(lambda timestamp: timestamp.replace(second=1, microsecond=0))


def attach_types(cells):
    return {position: (type(cell), cell) for position, cell in cells.items()}


@given(
    st.dictionaries(POSITIONS, NUMBERS | TEXTS | st.booleans() | DATETIMES, min_size=1), st.booleans(), st.booleans()
)
def test_xlsxwriter_output_round_trips(path, small_blocks, cells, inline, from_1904):
    options = {"constant_memory": inline, "date_1904": from_1904, "default_date_format": "yyyy-mm-dd hh:mm"}
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        for position, cell in sorted(cells.items()):
            (sheet.write_string if isinstance(cell, str) else sheet.write)(*position, cell)
    assert attach_types(read_cells(path)) == attach_types(
        {format_address(*position): cell for position, cell in cells.items()}
    )


def build_substitution(pattern, replacement):
    return lambda xml: re.sub(pattern, replacement, xml)


XML_VARIANTS = {
    "single quotes": build_substitution(r' (\w+)="(\w+)"', r" \1='\2'"),
    "spaces around equals": build_substitution(r' ([rt])="', r' \1 = "'),
    "line breaks in tags": build_substitution(r" ([rt]=)", r"\n\1"),
    "spaces in tags": build_substitution(r"(</?(?:c|v|f|row|si|t|is))>", r"\1 >"),
    "indented": build_substitution(r"(<(?:c|v|f|row|si|t|is|/row|/c)[ >])", r"\r\n\t\1"),
    "attributes swapped": build_substitution(r'( r="\w+")( t="\w+")', r"\2\1"),
    "more attributes": build_substitution(r"<(c|row) ", r'<\1 ph="1" s="0" '),
    "no cell addresses": build_substitution(r' r="[A-Z]\d+"', ""),
    "some cell addresses": build_substitution(r' r="[AC]\d+"', ""),
    "no row numbers": build_substitution(r' r="\d+"', ""),
    "character references": build_substitution(r'(<v>|r=")1', r"\1&#49;"),
    "padded numbers": build_substitution(r"<v>([02-9][\d.]*)</v>", r"<v> +\1 </v>"),
    "text like an attribute": build_substitution(r'(<c r="B\d+">)', r'\1 r="Z9" '),
    "phonetic settings": build_substitution("</t>", '</t><phoneticPr fontId="1" type="noConversion"/>'),
    "text with a format": build_substitution("(<t>[^<]*</t>)", r"<r><rPr><i/></rPr>\1</r>"),
    "comments": build_substitution(r"(</c>|</si>)", r'\1<!-- <si><c r="Z9"><v>9</v></c></row></sheetData> -->'),
    "comment in a number": build_substitution(r"(<v>\d\.)", r"\1<!---->"),
    "instructions": build_substitution("(</row>|</si>)", r"\1<?note <si><c><v>9</v></c> ?>"),
    "cdata": build_substitution(r"<(v|t)>([\w.]+)<", r"<\1><![CDATA[\2]]><"),
    "extensions": build_substitution("</row>", '<extLst><ext><c xmlns="urn:x"><v>9</v></c></ext></extLst></row>'),
    "second prefix": lambda xml: re.sub(r"<(/?)(v|t)\b", r"<\1y:\2", xml).replace(
        ">", f' xmlns:y="{MAIN_NAMESPACE}">', 1
    ),
    "prefixed": lambda xml: re.sub(r"<(/?)(\w+)(?=[\s/>])", r"<\1x:\2", xml).replace("xmlns=", "xmlns:x=", 1),
    "strict": lambda xml: xml.replace(MAIN_NAMESPACE, "http://purl.oclc.org/ooxml/spreadsheetml/main"),
}
ROW = (
    '<row r="{0}"><c r="A{0}" t="s"><v>{1}</v></c><c r="B{0}"><v>1.{0}</v></c><c r="C{0}"/>'
    '<c r="D{0}" t="inlineStr"><is><t>é{0}</t></is></c><c r="E{0}" t="e"><f>NA()</f><v>#N/A</v></c>'
    '<c r="F{0}"><f>A1=1</f></c><c r="G{0}" t="n"><f t="shared" si="0"/><v>7</v></c>'
    '<c r="H{0}" t="b"><v>1</v></c></row>'
)


def write_variant(path, variants, encoding="utf-8"):
    parts = build_sheet_xml("".join(ROW.format(row + 1, row) for row in range(11)))
    parts = parts, f'<sst xmlns="{MAIN_NAMESPACE}">{"".join(f"<si><t>s{row}</t></si>" for row in range(11))}</sst>'
    for name in sorted(variants, key=list(XML_VARIANTS).index):
        parts = list(map(XML_VARIANTS[name], parts))
    declaration = f'<?xml version="1.0" encoding="{encoding}"?>'
    return write_zip(path, build_xlsx_parts(*((declaration + part).encode(encoding) for part in parts)))


EXPECTED = [
    (f"s{n - 1}", float(f"1.{n}"), None, f"é{n}", CellError("#N/A"), Formula("A1=1"), 7, True) for n in range(1, 12)
]


@pytest.mark.parametrize("variant", XML_VARIANTS)
def test_xml_variant_gives_same_cells(path, variant):
    assert read_file(write_variant(path, [variant])).grid.to_rows() == EXPECTED


@given(st.sets(st.sampled_from(list(XML_VARIANTS)), max_size=4), st.sampled_from(["utf-8", "utf-16", "iso-8859-1"]))
def test_combined_xml_variants_and_encodings_give_same_cells(path, small_blocks, variants, encoding):
    assert read_file(write_variant(path, variants, encoding)).grid.to_rows() == EXPECTED


@given(st.data())
def test_corrupt_xml_gives_grid_or_input_error(path, small_blocks, data):
    with zipfile.ZipFile(write_variant(path, [])) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    name = data.draw(st.sampled_from(sorted(parts)))
    start = data.draw(st.integers(0, len(parts[name])))
    inserted = data.draw(st.binary(max_size=3) | st.sampled_from([b"<c>", b'"', b"=", b"<row ", b"9" * 30, b"<si"]))
    parts[name] = parts[name][:start] + inserted + parts[name][start + data.draw(st.integers(0, 9)) :]
    try:
        assert get_non_empty_cells(read_file(write_zip(path, parts)).grid)
    except InputError as error:
        assert error.code in ("file_corrupt", "unsupported_format", "empty_data", "limit_exceeded")


def test_rich_text_is_joined_without_phonetic_guide(path):
    strings = '<si/><si><r><rPr><b/></rPr><t xml:space="preserve">東 </t></r><r><t/></r><r><t>京&amp;</t></r>'
    strings += '<rPh sb="0" eb="1"><t>トウ</t></rPh></si><si><t>_xD83D__xDE00__x005F_x0041__xD800_</t></si>'
    cells = "".join(f'<c t="s"><v>{index}</v></c>' for index in range(3))
    assert read_cells(write_xlsx(path, f'<row r="1">{cells}</row>', strings=strings)) == {
        "B1": "東 京&",
        "C1": "😀_x0041_\ufffd",
    }


def test_formula_with_empty_text_result_is_blank(path):
    assert read_cells(write_xlsx(path, '<row r="1"><c t="str"><f>""</f><v></v></c><c><v>1</v></c></row>')) == {"B1": 1}


def test_formula_without_cached_value_is_uncalculated(path):
    book = openpyxl.Workbook()
    book.active.append([1, "=A1<2", "#DIV/0!", "text"])
    book.save(path)
    assert read_cells(path) == {"A1": 1, "B1": Formula("A1<2"), "C1": CellError("#DIV/0!"), "D1": "text"}


@pytest.mark.parametrize(("values", "expected"), [((0, 0), (Formula("A1+1"), Formula("A1*0"))), ((3, 0), (3, 0))])
def test_placeholder_zeros_are_uncalculated_formulas(path, values, expected):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 2)
        sheet.write_formula("B1", "=A1+1", value=values[0])
        sheet.write_formula("C1", "=A1*0", value=values[1])
    assert read_file(path).grid.to_rows() == [(2, *expected)]


@pytest.mark.parametrize(
    ("code", "number", "expected"),
    [
        (14, 45292, date(2024, 1, 1)),
        (31, 45292, date(2024, 1, 1)),
        (14, 59, date(1900, 2, 28)),
        (14, 61, date(1900, 3, 1)),
        (14, -1, -1),
        (14, 1e9, 1e9),
        ('[$-804]yyyy"年"m"月";@', 45292.75, datetime(2024, 1, 1, 18)),
        ("mm:ss.00", 0.5, time(12)),
        ("[h]:mm", 1.5, timedelta(hours=36)),
        ("000000", 1, "000001"),
        ("000000", 1.5, 1.5),
        *(
            (code, 0.123456789012345, 0.123456789012345)
            for code in ["0%", "0.00E+00", '0.0" days"', r"0\m", "[Red]0.0", "[$¥-804]#,##0.00", "General", "0_s", "@"]
        ),
    ],
)
def test_number_format_determines_cell_type(path, code, number, expected):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write(0, 0, number, book.add_format({"num_format": code}))
    assert read_cells(path) == {"A1": expected}


def test_strict_iso_dates_are_parsed(path):
    cells = "".join(f'<c t="d"><v>{text}</v></c>' for text in ("2024-01-02", "2024-01-02T03:04:05Z", "03:04:05"))
    rows = read_file(write_xlsx(path, f'<row r="1">{cells}</row>')).grid.to_rows()
    assert rows == [(date(2024, 1, 2), datetime(2024, 1, 2, 3, 4, 5), time(3, 4, 5))]


@pytest.mark.parametrize(
    ("filtering", "hidden"),
    [("none", []), ("buttons", []), ("sheet", [5, 9]), ("table", [5]), ("unfiltered table", [])],
)
def test_only_filtered_rows_are_marked_hidden(path, filtering, hidden):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row in range(1, 10):
            sheet.write_row(row, 1, [row, row])
            sheet.set_row(row, options={"hidden": row + 1 in (2, 5, 9)})
        if "table" in filtering:
            sheet.add_table("B3:C7")
        elif filtering != "none":
            sheet.autofilter("B3:C7")
        if filtering == "sheet":
            sheet.filter_column("B", "x != 4")
    if filtering == "table":
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        criteria = b'><filterColumn colId="0"><filters><filter val="3"/></filters></filterColumn></autoFilter><tableC'
        write_zip(path, {name: part.replace(b"/><tableColumns", criteria + b"olumns") for name, part in parts.items()})
    grid = read_file(path).grid
    assert ([] if grid.hidden_rows is None else (grid.hidden_rows.nonzero()[0] + grid.top + 1).tolist()) == hidden


def test_merged_areas_are_relative_to_grid(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:D1", "Title")
        sheet.merge_range("C3:F3", "Size")
        sheet.write_row("B4", ["name", "x", "y"])
    grid = read_file(path, area=Area.parse("B3:D9")).grid
    assert (grid.format_address(0, 0), grid.merged_areas) == ("B3", [Area(0, 1, 1, 3)])


@pytest.mark.parametrize(
    "rows",
    [
        '<row r="1"><c r="A1"><v>1</v></c><c r="A1"><v>2</v></c></row>',
        '<row r="1"><c t="s"><v>5</v></c></row>',
        '<row r="1"><c t="what"><v>5</v></c></row>',
        '<row r="1048577"><c><v>1</v></c></row>',
        '<row r="1"><c r="XFE1"><v>1</v></c></row>',
        "<c><v>1</v></c>",
    ],
)
def test_invalid_cells_are_corrupt(path, rows):
    assert get_read_error(write_xlsx(path, rows)).code == "file_corrupt"


def test_uncompressed_parts_with_uppercase_names_are_read(path):
    parts = build_xlsx_parts(build_sheet_xml('<row r="1"><c><v>1</v></c></row>'))
    assert read_cells(write_zip(path, {name.upper(): part for name, part in parts.items()}, zipfile.ZIP_STORED)) == {
        "A1": 1
    }
