"""Header detection and feature names."""

from datetime import date

import pytest

import xl_tsvd
from tests.data.tables import (
    BODY,
    FEATURES,
    HEADER,
    VALUES,
    assert_dataset_equal,
    assert_rejected,
    read_dataset,
    write_xlsx,
)


@pytest.mark.parametrize(
    ("header", "features"),
    [
        ([HEADER, [None, "m", "kg", "m/s"]], ["height m", "mass kg", "speed m/s"]),
        ([HEADER, ["unit", "(m)", "(kg)", "%"]], ["height (m)", "mass (kg)", "speed %"]),
        ([HEADER, [None, "m", "kg", "-"]], ["height m", "mass kg", "speed"]),
        ([HEADER, [None, "-", "-", "-"]], FEATURES),
        ([["tree", "Size", None, "Growth"], [None, "a", "b", "a"]], ["Size a", "Size b", "Growth a"]),
        ([["tree", "GDP", None, "Jobs"], [None, 2019, 2020, 2019]], ["GDP 2019", "GDP 2020", "Jobs 2019"]),
        ([[None, 2019, 2019, 2020], ["tree", "a", "b", "a"]], ["2019 a", "2019 b", "2020 a"]),
        ([["tree", "Dose", None, None], [None, 10, 20, 50]], ["Dose 10", "Dose 20", "Dose 50"]),
        ([["树", "高", "重", "速"], HEADER], ["高 height", "重 mass", "速 speed"]),
        ([[None, *FEATURES]], FEATURES),
        ([["tree", "x", "x", None]], ["x", "x (2)", "X4"]),
        ([["tree", " height ", "wet\nmass", "NA"]], ["height", "wet mass", "NA"]),
        ([["sample", "Na", "K", "Mg"]], ["Na", "K", "Mg"]),
        ([], ["X2", "X3", "X4"]),
    ],
)
def test_header_rows_are_detected_and_joined(make_source, header, features):
    assert_dataset_equal(read_dataset(make_source([*header, *BODY])), features=features)
    assert_dataset_equal(read_dataset(make_source([["Trees"], [], *header, *BODY])), features=features)


def test_merged_heading_applies_to_spanned_columns(xlsx_path):
    def merge_headings(book, sheet):
        for area, text in ("A1:D1", "Trees"), ("A2:A3", "tree"), ("B2:C2", "Size"), ("D2:D3", "speed"):
            sheet.merge_range(area, text)

    dataset = read_dataset(write_xlsx(xlsx_path, [[], [], [None, "a", "b"], *BODY], merge_headings))
    assert_dataset_equal(dataset, features=["Size a", "Size b", "speed"])


def test_headerless_table_gets_generated_names(make_source):
    assert_dataset_equal(read_dataset(make_source(VALUES.tolist())), features=["X1", "X2", "X3"], names=None)


@pytest.mark.parametrize("corner", ["tree", "地区", None])
@pytest.mark.parametrize(
    "years",
    [[2019, 2020, 2021], [2020, 2010, 2000], [2021, 2019, 2020], ["2019", "2020", "2021"], [2019, 2020, "2021e"]],
)
def test_years_are_detected_as_header(make_source, corner, years):
    assert_dataset_equal(read_dataset(make_source([[corner, *years], *BODY])), features=list(map(str, years)))


def test_dates_are_detected_as_header(make_source):
    months = [date(2024, month, 1) for month in (1, 2, 3)]
    assert_dataset_equal(read_dataset(make_source([["tree", *months], *BODY])), features=list(map(str, months)))


def test_years_above_similar_values_require_header_parameter(make_source):
    rows = [[2019, 2020, 2021], [1990, 2050, 1875], [2210, 1980, 2003], [1750, 1999, 2100]]
    assert_rejected(make_source(rows), "ambiguous_header", "header", "A1")
    assert_dataset_equal(read_dataset(make_source(rows), header=1), rows[1:], ["2019", "2020", "2021"], None)
    assert_dataset_equal(read_dataset(make_source(rows), header=0), rows, ["X1", "X2", "X3"], None)


@pytest.mark.parametrize("numbers", [[10, 20, 50], [0.1, 1, 10], [1, 2, 3], [202212, 202301, 202302]])
def test_ambiguous_numeric_row_requires_header_parameter(make_source, numbers):
    table = make_source([["Trees"], ["strain", *numbers], *BODY])
    assert_rejected(table, "ambiguous_header", "header", "B2")
    assert_dataset_equal(read_dataset(table, header=1), features=list(map(str, numbers)))


def test_wavelengths_are_detected_as_header(make_source):
    assert_dataset_equal(
        read_dataset(make_source([["Sample", 400, 402.5, 405], *BODY])), features=["400", "402.5", "405"]
    )


def test_full_width_unit_is_joined_without_space():
    rows = [["地区", "人口", "产值"], [None, "（万人）", "（亿元）"], ["甲", 1, 5], ["乙", 4, 2], ["丙", 2, 9]]
    assert xl_tsvd.fit(rows).features == ["人口（万人）", "产值（亿元）"]
