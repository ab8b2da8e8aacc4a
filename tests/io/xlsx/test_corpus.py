"""Real workbooks, with pivot tables, slicers, charts and macros."""

import shutil
import zipfile

import pytest

from tests import needs
from tests.io.xlsx.builders import (
    RESULT_SHEETS,
    build_embedding_rows,
    build_results,
    build_score_sheet,
    count_schema_errors,
    encode_png,
    find_losses,
    read_cells,
    read_parts,
    read_sheet_names,
)
from xl_tsvd.io.xlsx import add_results_to_file


def get_corpus_workbook(number):
    workbooks = sorted((needs.require_corpus() / "workbooks").glob("*.xls[xm]"))
    assert len(workbooks) == 22
    return workbooks[number]


@pytest.mark.parametrize("number", range(22))
def test_add_and_replace_preserve_corpus_workbook(number, tmp_path):
    original = get_corpus_workbook(number)
    path = shutil.copyfile(original, tmp_path / original.name)
    user_content, known = read_sheet_names(path), count_schema_errors(path)
    for k in 3, 1:
        assert (
            add_results_to_file(path, build_results(k, source=f"{user_content[0]}!A1:D7", more=[build_score_sheet(k)]))
            == []
        )
        assert find_losses(original, path) == []
        assert count_schema_errors(path) - known == {}
        assert read_sheet_names(path) == [*user_content, *RESULT_SHEETS, "Score", "Parameters"]
        assert read_cells(path, "Embedding") == build_embedding_rows(k)
    assert [content for content in read_parts(path).values() if content in map(encode_png, range(40))] == [
        encode_png(10)
    ]


def test_unchanged_parts_are_copied_without_recompression(tmp_path):
    original = get_corpus_workbook(0)
    path = shutil.copyfile(original, tmp_path / original.name)
    add_results_to_file(path, build_results())
    with zipfile.ZipFile(original) as before, zipfile.ZipFile(path) as after:
        changed = {
            old.filename
            for old, new in ((entry, after.getinfo(entry.filename)) for entry in before.infolist())
            if (old.CRC, old.compress_size, old.date_time) != (new.CRC, new.compress_size, new.date_time)
        }
    assert changed == {"[Content_Types].xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml"}
