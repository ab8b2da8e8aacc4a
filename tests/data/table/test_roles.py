"""Assignment of columns to label, group and features."""

from datetime import datetime

import pytest

from tests.data.tables import (
    CLEAN,
    FEATURES,
    UNLABELED,
    VALUES,
    assert_dataset_equal,
    assert_rejected,
    insert_column,
    join_notes,
    read_dataset,
    replace_cell,
    write_xlsx,
)


@pytest.mark.parametrize(
    "heading", ["id", "ID", "No.", "编号", "序号", "student_id", "SampleID", "股票代码", "Unnamed: 0"]
)
@pytest.mark.parametrize("index", [0, 4])
def test_identifier_column_is_excluded(make_source, heading, index):
    numbers = [101, 102, 105, 107, 120, 110]
    dataset = read_dataset(make_source(insert_column(heading, numbers, index)))
    assert_dataset_equal(dataset)
    assert f"identifiers: {heading}" in join_notes(dataset)
    assert_dataset_equal(
        read_dataset(make_source(insert_column(heading, numbers, index, UNLABELED))), names=list(map(str, numbers))
    )


@pytest.mark.parametrize("features", ["height、speed", "height; speed", "height；speed；"])
def test_features_accepts_other_list_separators(features):
    assert_dataset_equal(read_dataset(CLEAN, features=features), VALUES[:, ::2], FEATURES[::2])
    assert_dataset_equal(read_dataset(replace_cell("C1", "1、体重"), features="1、体重"), VALUES[:, 1:2], ["1、体重"])


def test_text_codes_keep_leading_zeros(make_source):
    codes = ["000001", "000002", "600519", "300750", "002594", "601318"]
    assert_dataset_equal(read_dataset(make_source(insert_column("stock", codes, 0, UNLABELED))), names=codes)
    assert_dataset_equal(read_dataset(make_source(insert_column("stock", codes, 0))))


def test_formatted_codes_keep_leading_zeros(xlsx_path):
    def write_padded_codes(book, sheet):
        sheet.write_column("A2", [1, 2, 600519, 300750, 2594, 601318], book.add_format({"num_format": "000000"}))

    dataset = read_dataset(write_xlsx(xlsx_path, insert_column("stock", [None] * 6, 0, UNLABELED), write_padded_codes))
    assert_dataset_equal(dataset, names=["000001", "000002", "600519", "300750", "002594", "601318"])


@pytest.mark.parametrize("heading", [None, "Unnamed: 0", "index"])
def test_pandas_index_is_excluded(make_source, heading):
    assert_dataset_equal(read_dataset(make_source(insert_column(heading, range(6), 0))))


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Year", [2019, 2019, 2020, 2020, 2021, 2021]),
        ("年份", [2016, 2017, 2018, 2019, 2020, 2021]),
        ("class", [1, 1, 2, 2, 3, 3]),
        ("Group", [0, 1, 0, 1, 1, 0]),
        ("类别", [1, 2, 3, 1, 2, 3]),
        ("重复", [1, 2, 3, 1, 2, 3]),
        ("Block", [1, 1, 1, 2, 2, 2]),
        ("指标", [1978, 1990, 2000, 2010, 2019, 2020]),
        ("Day", [45300, 45292, 45411, 45350, 45293, 45299]),
        ("Sampled", [45292, 45299, 45306, 45313, 45320, 45327]),
        ("Filed", [20240131, 20231231, 20240229, 20240102, 20230630, 20240131]),
    ],
)
@pytest.mark.parametrize("index", [0, 1, 4])
def test_year_and_class_columns_are_excluded_unless_requested(make_source, heading, cells, index):
    table = make_source(insert_column(heading, cells, index))
    assert_dataset_equal(read_dataset(table))
    assert heading in join_notes(read_dataset(table))
    assert read_dataset(table, features=f"mass, {heading}").values[:, 1].tolist() == cells
    assert list(read_dataset(table, group_col=heading).groups.values) == list(map(str, cells))


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Years of schooling", [9, 12, 12, 16, 9, 11]),
        ("Q1", [1, 2, 3, 4, 5, 3]),
        ("I trust my group", [1, 2, 3, 4, 5, 3]),
        ("Control group", [12, 25, 33, 18, 21, 35]),
        ("Leaf No.", [12, 25, 33, 18, 25, 35]),
        ("Class size", [30, 31, 28, 30, 35, 31]),
        ("Number of rooms", [1, 2, 3, 4, 5, 6]),
        ("Income", [1990, 2010, 2000, 1850, 2050, 1999]),
        ("acid", [1, 3, 2, 5, 4, 6]),
        ("NO", [12, 40, 33, 18, 25, 7]),
        ("Year", [3, 5, 2, 10, 7, 1]),
        ("工作年限", [3, 5, 2, 10, 7, 1]),
        ("time", [12, 15, 11, 19, 14, 13]),
        ("Total", [400, 250, 990, 510, 170, 800]),
        ("Mean", [3, 5, 2, 10, 7, 1]),
        ("Rank", [3, 5, 2, 10, 7, 1]),
        ("Block", [1, 0, 0, 3, 0, 2]),
        ("Salary", [45300, 41292, 45411, 47350, 45293, 43000]),
        ("Population", [20240131, 19731250, 20111209, 20548102, 20230630, 19940131]),
    ],
)
@pytest.mark.parametrize("index", [1, 4])
def test_measurement_columns_are_features(make_source, heading, cells, index):
    dataset = read_dataset(make_source(insert_column(heading, cells, index)))
    assert dataset.features[index - 1] == heading
    assert not dataset.notes


@pytest.mark.parametrize("from_1904", [False, True])
def test_date_column_is_excluded(xlsx_path, from_1904):
    days = [datetime(2024, 3, day) for day in range(1, 7)]
    dataset = read_dataset(write_xlsx(xlsx_path, insert_column("seen", days, 1), date_1904=from_1904))
    assert_dataset_equal(dataset)
    assert "dates: seen" in join_notes(dataset)
    dataset = read_dataset(write_xlsx(xlsx_path, insert_column("seen", days, 0, UNLABELED), date_1904=from_1904))
    assert_dataset_equal(dataset, names=[f"2024-03-0{day}" for day in range(1, 7)])


@pytest.mark.parametrize("cells", [["wet", "dry"] * 3, [f"0{day}/03/2024" for day in range(1, 7)]])
def test_extra_text_column_is_listed_in_note(make_source, cells):
    dataset = read_dataset(make_source(insert_column("more", cells, 0)))
    assert_dataset_equal(dataset)
    assert ": more" in join_notes(dataset)


def test_blank_groups_are_filled_down(make_source):
    dataset = read_dataset(
        make_source(insert_column("wood", ["North", None, None, "South", None, None], 0)), group_col="wood"
    )
    assert_dataset_equal(dataset)
    assert list(dataset.groups.values) == ["North"] * 3 + ["South"] * 3


def test_group_names_are_stripped(make_source):
    dataset = read_dataset(make_source(insert_column("wood", ["N", "N ", "S", " N", "S", "S"])), group_col="wood")
    assert list(dataset.groups.values) == list("NNSNSS")


def test_panel_label_prefers_names_to_codes(make_source):
    names = ["北京"] * 3 + ["天津"] * 3
    rows = insert_column("省份", names, 1, insert_column("省份代码", [110000] * 3 + [120000] * 3, 0, UNLABELED))
    assert_dataset_equal(read_dataset(make_source(rows)), names=names)


def test_placeholder_unit_row_beside_years_is_header(make_source):
    years = list(map(str, range(2016, 2022)))
    rows = insert_column("Year", years, 0, UNLABELED)
    for corner in None, "-":
        assert_dataset_equal(read_dataset(make_source([rows[0], [corner, "-", "-", "-"], *rows[1:]])), names=years)
    table = make_source([rows[0], [2015, "-", "-", "-"], *rows[1:]])
    assert "B2, C2, D2" in assert_rejected(table, "missing_value", "missing", "B2")


def test_placeholder_unit_row_beside_serial_numbers_is_header(make_source):
    rows = insert_column("id", range(1, 7), 0)
    assert_dataset_equal(read_dataset(make_source([rows[0], ["-", None, "-", "-", "-"], *rows[1:]])))


@pytest.mark.parametrize("cells", [[0.1] * 6, [0] * 6, [0.1 + 0.2, 0.3] * 3])
def test_constant_feature_raises_error(make_source, cells):
    table = make_source(insert_column("same", cells))
    assert "'same'" in assert_rejected(table, "constant_feature", "exclude", "E2")
    assert read_dataset(table, layout="ratings").values.shape == (6, 4)


@pytest.mark.parametrize("style", ["0%", '"¥"#,##0.00', "[$$-409]#,##0;[Red](#,##0)", '0.0 "days"'])
def test_number_format_preserves_precision(xlsx_path, style):
    cells = [0.123456789012345, 2.5, -7.75, 1234.56789, 0.1, 5.0]
    path = write_xlsx(
        xlsx_path, CLEAN, lambda book, sheet: sheet.write_column("B2", cells, book.add_format({"num_format": style}))
    )
    assert read_dataset(path).values[:, 0].tolist() == cells


def test_hidden_rows_parameter_controls_filtered_rows(xlsx_path):
    def hide_rows(book, sheet):
        sheet.autofilter("A1:D7")
        sheet.filter_column("C", "x > 300")
        for row in 2, 5:
            sheet.set_row(row, options={"hidden": True})

    write_xlsx(xlsx_path, [*CLEAN, ["Total", *VALUES[[0, 2, 3, 5]].sum(axis=0).tolist()]], hide_rows)
    assert_dataset_equal(read_dataset(xlsx_path), VALUES[[0, 2, 3, 5]], names=["Ash", "Cedar", "Elm", "Oak"])
    assert "hidden by a filter and excluded: 2" in join_notes(read_dataset(xlsx_path))
    assert_dataset_equal(read_dataset(xlsx_path, hidden_rows="include"))
    assert "hidden by a filter and included: 2" in join_notes(read_dataset(xlsx_path, hidden_rows="include"))
