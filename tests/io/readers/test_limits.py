"""Size limits. Files are read in a subprocess with limited memory."""

import struct
import subprocess
import sys
import zipfile

import pytest
import xlwt

from tests.io.readers.builders import (
    build_sheet_xml,
    build_xlsx_parts,
    read_cells,
    write_ods,
    write_xlsb,
    write_xlsx,
    write_zip,
)
from xl_tsvd.datatypes import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS, Area

READ_SCRIPT = """
import os, resource, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]),) * 2)
from xl_tsvd.errors import InputError
from xl_tsvd.io.readers import read_file
for path in sys.argv[2:]:
    try:
        numbers = read_file(path).grid.numbers
        print(numbers.shape, numbers.sum())
    except InputError as error:
        print(error.code, error)
"""


def read_with_memory_limit(*paths, memory_limit=1 << 30):
    if sys.platform != "linux":
        pytest.skip("only Linux enforces RLIMIT_DATA")
    command = [sys.executable, "-c", READ_SCRIPT, str(memory_limit), *paths]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)
    assert process.returncode == 0, process.stderr
    return process.stdout.splitlines()


def write_stray_cell_files(directory, columns):
    number = '<table:table-cell office:value-type="float" office:value="1"/>'
    gap = f'<table:table-row table:number-rows-repeated="{MAX_SHEET_ROWS - 2}"><table:table-cell/></table:table-row>'
    last = f'<table:table-cell table:number-columns-repeated="{columns - 1}"/>{number}'
    (directory / "a.csv").write_text("1" + "\n" * (MAX_SHEET_ROWS - 1) + "," * (columns - 1) + "1")
    rows = f'<row r="1"><c><v>1</v></c></row><row r="{MAX_SHEET_ROWS}">{"<c/>" * (columns - 1)}<c><v>1</v></c></row>'
    return [
        write_xlsx(directory / "a.xlsx", rows),
        directory / "a.csv",
        write_xlsb(directory / "a.xlsb", {(0, 0): 1.0, (MAX_SHEET_ROWS - 1, columns - 1): 1.0}),
        write_ods(
            directory / "a.ods",
            f"<table:table-row>{number}</table:table-row>{gap}<table:table-row>{last}</table:table-row>",
        ),
    ]


@pytest.mark.parametrize("columns", [MAX_SHEET_COLUMNS, 90])
def test_stray_cell_exceeds_cell_limit_in_every_format(tmp_path, columns):
    messages = read_with_memory_limit(*write_stray_cell_files(tmp_path, columns), memory_limit=500_000_000)
    assert [message.startswith("limit_exceeded") and "60,000,000" in message for message in messages] == [True] * 4


def test_last_xls_cell_is_read_within_the_memory_limit(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    sheet.write(0, 0, 1)
    sheet.write(65535, 255, 1)
    book.save(tmp_path / "a.xls")
    assert read_with_memory_limit(tmp_path / "a.xls", memory_limit=500_000_000) == ["(65536, 256) nan"]


def test_area_excludes_stray_cell(tmp_path):
    for path in write_stray_cell_files(tmp_path, MAX_SHEET_COLUMNS):
        assert read_cells(path, area=Area.parse("A:E")) == {"A1": 1}


def test_formatted_empty_cell_does_not_extend_grid(tmp_path):
    rows = '<row r="1"><c><v>1</v></c></row><row r="1048576"><c r="XFD1048576" s="0"/></row>'
    assert read_cells(write_xlsx(tmp_path / "a.xlsx", rows)) == {"A1": 1}


def test_full_sheet_is_read_within_memory_limit(tmp_path):
    (tmp_path / "a.csv").write_bytes((b"2," * 19 + b"2\n") * MAX_SHEET_ROWS)
    parts = build_xlsx_parts(build_sheet_xml("\0"))
    head, tail = parts.pop(name := "xl/worksheets/sheet1.xml").encode().split(b"\0")
    row = b'<row r="%d">' + b"<c><v>2</v></c>" * 20 + b"</row>"
    with (
        zipfile.ZipFile(write_zip(tmp_path / "a.xlsx", parts), "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(name, "w") as part,
    ):
        part.write(head)
        for first in range(1, MAX_SHEET_ROWS, 4096):
            part.write(b"".join(row % number for number in range(first, first + 4096)))
        part.write(tail)
    assert (
        read_with_memory_limit(tmp_path / "a.csv", tmp_path / "a.xlsx")
        == [f"(1048576, 20) {2.0 * 20 * MAX_SHEET_ROWS}"] * 2
    )


def test_oversized_parts_exceed_byte_limits(tmp_path):
    for path, size in (
        (write_xlsx(tmp_path / "a.xlsx", ""), 4_100_000_000),
        (write_ods(tmp_path / "a.ods", ""), 1_100_000_000),
    ):
        data = bytearray(path.read_bytes())
        entry = data.rindex(b"content.xml" if path.suffix == ".ods" else b"xl/worksheets/sheet1.xml") - 46
        struct.pack_into("<I", data, entry + 24, size)
        path.write_bytes(data)
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(1_100_000_000)
    (tmp_path / "line.csv").write_bytes(b"1," * 30_000_000)
    write_xlsx(tmp_path / "row.xlsx", '<row r="1">' + "<c/>" * 15_000_000 + "</row>")
    messages = read_with_memory_limit(
        *(tmp_path / name for name in ("a.xlsx", "a.ods", "a.csv", "line.csv", "row.xlsx"))
    )
    for message, limit in zip(messages, ["4,000", "1,000", "1,000", "50", "50"], strict=True):
        assert message.startswith("limit_exceeded") and f" {limit} MB" in message


def test_entity_expansion_is_rejected(tmp_path):
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10 if n else "1"}">' for n in range(11))
    sheet = f"<!DOCTYPE worksheet [{entities}]>" + build_sheet_xml('<row r="1"><c><v>&e10;</v></c></row>')
    assert "file_corrupt" in read_with_memory_limit(write_zip(tmp_path / "a.xlsx", build_xlsx_parts(sheet)))[0]
