"""Titles, footnotes and other cells around the table are excluded or reported."""

from datetime import date

import pandas as pd
import pytest

from tests.data.tables import (
    BODY,
    CLEAN,
    FEATURES,
    HEADER,
    NAMES,
    UNLABELED,
    VALUES,
    assert_dataset_equal,
    assert_rejected,
    insert_column,
    join_notes,
    read_dataset,
)


@pytest.mark.parametrize(
    "above",
    [
        [["Table 1. Trees"]],
        [["Table 1. Trees"], [], ["Measured in May"], []],
        [[None, None, "Trees of the north"]],
        [["表1 树木"], [None, None, None, "单位：米"]],
        [["Site:", "North wood"], ["Year:", 2023], []],
        [["Exported", date(2024, 5, 1)], ["Rows", 6], []],
        [["Report", None, None, date(2024, 5, 1)], []],
        [[2023], []],
        [[], []],
    ],
)
def test_titles_are_excluded(make_source, above):
    dataset = read_dataset(make_source([*above, *CLEAN]))
    assert_dataset_equal(dataset)
    assert str(dataset.source.area) == f"A{len(above) + 1}:D{len(above) + 7}"
    assert ("titles" in join_notes(dataset)) == any(above)


@pytest.mark.parametrize(
    "below",
    [
        [["Source: the forestry office"]],
        [["注：数据来自年鉴。"], ["资料来源：统计局"]],
        [[], ["Checked"]],
        [["* estimated"]],
        [[], ["n:", 6]],
        [[], ["Prepared by", "the office"]],
        [["All heights were measured from the ground"]],
    ],
)
def test_footnotes_are_excluded(make_source, below):
    assert_dataset_equal(read_dataset(make_source([*CLEAN, *below])))
    assert_dataset_equal(read_dataset(make_source([*UNLABELED, *below])), names=None)


def test_empty_rows_and_columns_are_ignored(make_source):
    rows = [[None, *row[:2], None, *row[2:], None] for row in CLEAN]
    assert_dataset_equal(read_dataset(make_source([[], rows[0], [], *rows[1:3], [], [" "], *rows[3:], []])))


def test_repeated_header_is_excluded(make_source):
    assert_dataset_equal(read_dataset(make_source([*CLEAN[:4], HEADER, *CLEAN[4:]])))


def test_header_repeated_on_many_pages_is_excluded():
    pages = [[FEATURES, *(VALUES + page).tolist()] for page in range(1000)]
    assert read_dataset([row for page in pages for row in page]).values.shape == (6000, 3)


def test_side_note_is_ignored(make_source):
    dataset = read_dataset(
        make_source(insert_column(None, [None, "check this", None, None, 7, None], 5, insert_column(None, [None] * 6)))
    )
    assert_dataset_equal(dataset)


@pytest.mark.parametrize("second", [CLEAN, [["shrub", "age", "width", "depth"], ["Box", 1, 2, 4], ["Yew", 3, 1, 2]]])
def test_second_table_raises_error(make_source, second):
    assert_rejected(make_source([*CLEAN, [], *second]), "multiple_tables", cell="B9")


def test_side_by_side_blocks_raise_error(make_source):
    rows = [[*left, None, *right] for left, right in zip(CLEAN[:4], [HEADER, *BODY[3:]], strict=True)]
    assert_rejected(make_source(rows), "multiple_tables", cell="F2")


def test_statistic_names_in_side_note_keep_all_samples(make_source):
    rows = insert_column(None, ["合计", "标准差", None, None, None, None], 5, insert_column(None, [None] * 6))
    assert_dataset_equal(read_dataset(make_source(rows)))


def test_extra_field_raises_error(tmp_path):
    (path := tmp_path / "a.csv").write_text("name,a,b\nx,1.5,2\ny,1,234.5,7\nz,2,5\nw,7,9\n")
    assert_rejected(path, "extra_field", cell="D3")


def test_comments_and_separator_lines_are_excluded(make_source):
    assert_dataset_equal(
        read_dataset(make_source([["# trees", "May", "2024", "v2"], HEADER, ["-----"] * 4, *BODY, ["(6 rows)"]]))
    )


def test_name_only_row_is_sample_with_missing_values(make_source):
    assert "B8, C8, D8" in assert_rejected(make_source([*CLEAN, ["Pine"]]), "missing_value", "missing", "B8")


def test_subheadings_are_excluded(make_source):
    dataset = read_dataset(make_source([HEADER, ["Lowland"], *BODY[:2], ["Hills"], *BODY[2:]]))
    assert_dataset_equal(dataset)
    assert "row 2 (Lowland), row 5 (Hills)" in join_notes(dataset)
    assert "B2, C2, D2" in assert_rejected(make_source([HEADER, ["Pine"], *BODY]), "missing_value", "missing", "B2")


@pytest.mark.parametrize("levels", [None, ["kind", "part"]])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_pandas_two_level_header_is_joined(tmp_path, suffix, levels):
    columns = pd.MultiIndex.from_tuples([("size", "a"), ("size", "b"), ("growth", "a")], names=levels)
    frame, path = pd.DataFrame(VALUES, pd.Index(NAMES, name="tree"), columns), tmp_path / f"a.{suffix}"
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path)
    assert_dataset_equal(read_dataset(path), features=["size a", "size b", "growth a"])
