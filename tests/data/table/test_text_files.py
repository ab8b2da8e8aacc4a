"""Text files in any encoding and dialect produce the same dataset."""

import pytest

from tests.data.tables import (
    CHINESE,
    CLEAN,
    assert_dataset_equal,
    assert_rejected,
    read_dataset,
    replace_cell,
    write_csv,
)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk", "cp1252"])
def test_encoding_and_line_ending_are_detected(tmp_path, encoding, line_end):
    rows = replace_cell("A2", "Épicéa", replace_cell("C1", "Größe")) if encoding == "cp1252" else CHINESE
    dataset = read_dataset(write_csv(tmp_path / "a.csv", rows, encoding, lineterminator=line_end))
    assert_dataset_equal(dataset, features=rows[0][1:], names=[row[0] for row in rows[1:]])


@pytest.mark.parametrize(
    ("first", "separator", "mark"), [("", ";", ","), ("", "\t", "."), ("", "\t", ","), ("sep=;\n", ";", ",")]
)
def test_separator_and_decimal_comma_are_detected(tmp_path, first, separator, mark):
    path = write_csv(tmp_path / "a.csv", CLEAN, delimiter=separator)
    path.write_text(first + path.read_text().replace(".", mark))
    assert_dataset_equal(read_dataset(path))


@pytest.mark.parametrize("separator", [" ", "   ", "，"])
def test_unsplit_values_raise_error(make_source, separator):
    rows = [[separator.join(map(str, row))] for row in CLEAN]
    assert_rejected(make_source(rows), "unsplit_columns", cell="A2")
    rows = [["review"], ["good value"], ["broke in 2 days"], ["too small"]]
    assert "layout=text" in assert_rejected(make_source(rows), "no_features")
