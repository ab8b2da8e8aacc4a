import errno
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from tests.io.readers.builders import (
    build_sheet_xml,
    build_xlsx_parts,
    get_read_error,
    read_cells,
    write_ods,
    write_xlsb,
    write_xlsx,
    write_zip,
)
from xl_tsvd.io.readers import read_file

ROWS = '<row r="1"><c><v>12345</v></c></row>'
WRITERS = {
    "xlsx": lambda path: write_xlsx(path, ROWS),
    "xlsb": lambda path: write_xlsb(path, {(0, 0): 12345.0}),
    "ods": lambda path: write_ods(
        path, '<table:table-row><table:table-cell office:value-type="float" office:value="12345"/></table:table-row>'
    ),
}


def assert_read_fails(path, code, detail=""):
    error = get_read_error(path)
    assert error.code == code
    assert detail in str(error)
    assert all(path.name in error.message.translate(lang) for lang in ("en", "zh"))


@pytest.mark.parametrize(
    ("name", "content", "code", "detail"),
    [
        ("a.xlsx", b"", "empty_data", "0 bytes"),
        ("a.csv", b"\r\n,,\r\n", "empty_data", ""),
        ("a.xlsx", b"x,y\n1,2\n", "unsupported_format", "xlsm"),
        ("a.xls", b"%PDF-1.7\n", "unsupported_format", "xlsm"),
        ("a.pdf", b"%PDF-1.7\n", "unsupported_format", "xlsm"),
        ("a.xls", b"\xef\xbb\xbf\r\n<HTML>\t<table>", "unsupported_format", "XML"),
        ("a.xls", b'<?xml version="1.0"?><Workbook>', "unsupported_format", "XML"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "file_corrupt", ""),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(255)), "invalid_encoding", ""),
        ("~$a.xlsx", b"\x05Owner", "unsupported_format", "lock file"),
    ],
)
def test_non_table_file_raises_error(tmp_path, name, content, code, detail):
    (tmp_path / name).write_bytes(content)
    assert_read_fails(tmp_path / name, code, detail)


def test_non_workbook_zip_is_unsupported(tmp_path):
    assert_read_fails(write_zip(tmp_path / "a.xlsx", {"data.csv": "1,2"}), "unsupported_format")
    links = build_xlsx_parts("")["_rels/.rels"].replace("xl/workbook", "word/document")
    assert_read_fails(
        write_zip(tmp_path / "a.xlsx", {"_rels/.rels": links, "word/document.xml": "<a/>"}), "unsupported_format"
    )


def test_missing_file_and_directory_raise_errors(tmp_path):
    assert_read_fails(tmp_path / "absent.xlsx", "file_not_found")
    assert_read_fails(tmp_path, "unsupported_format", "directory")


@pytest.mark.parametrize(
    ("error", "code", "detail"),
    [
        (PermissionError(errno.EACCES, ""), "file_locked", ""),
        (OSError(errno.EIO, "Disk fault"), "read_failed", "Disk fault"),
    ],
)
def test_os_error_becomes_input_error(tmp_path, monkeypatch, error, code, detail):
    def raise_error(*_, **__):
        raise error

    path = write_xlsx(tmp_path / "a.xlsx", ROWS)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", raise_error)
        assert_read_fails(path, code, detail)


def test_encrypted_workbook_raises_error(tmp_path):
    plain, path = io.BytesIO(), tmp_path / "a.xlsx"
    openpyxl.Workbook().save(plain)
    with path.open("wb") as file:
        OOXMLFile(plain).encrypt("secret", file)
    assert_read_fails(path, "file_encrypted")


@pytest.mark.parametrize("file_format", WRITERS)
def test_truncated_workbook_is_corrupt(tmp_path, file_format):
    content = WRITERS[file_format](path := tmp_path / f"a.{file_format}").read_bytes()
    for size in range(4, len(content), 97):
        path.write_bytes(content[:size])
        assert_read_fails(path, "file_corrupt")


def test_checksum_mismatch_is_corrupt(tmp_path):
    path = write_zip(tmp_path / "a.xlsx", build_xlsx_parts(build_sheet_xml(ROWS)), zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(b"12345", b"12346"))
    assert_read_fails(path, "file_corrupt")


@pytest.mark.parametrize("file_format", WRITERS)
@pytest.mark.parametrize("name", ["a.csv", "a.xls"])
def test_format_is_detected_despite_extension(tmp_path, file_format, name):
    grid = read_file(WRITERS[file_format](tmp_path / name)).grid
    assert grid.to_rows() == [(12345,)]
    assert f"in {file_format} format" in grid.notes[0].translate("en")


def test_tsv_with_xls_extension_is_read(tmp_path):
    (tmp_path / "a.xls").write_text("gene\tx\nTP53\t1.5\n")
    assert read_cells(tmp_path / "a.xls") == {"A1": "gene", "B1": "x", "A2": "TP53", "B2": 1.5}


def test_unused_option_adds_note(tmp_path):
    (tmp_path / "a.csv").write_text("1,2\n")
    assert "--sheet has no effect" in read_file(tmp_path / "a.csv", sheet="Data").grid.notes[0].translate("en")
    assert "--encoding has no effect" in read_file(write_xlsx(tmp_path / "a.xlsx", ROWS), encoding="gbk").grid.notes[
        0
    ].translate("en")
