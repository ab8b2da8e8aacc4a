"""Numbers that are stored as text."""

import pytest

from tests.data.tables import (
    BODY,
    HEADER,
    VALUES,
    assert_dataset_equal,
    assert_rejected,
    insert_column,
    read_dataset,
    replace_cell,
    write_csv,
    write_xlsx,
)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("12.5", 12.5),
        ("\u00a012.5\u00a0 ", 12.5),
        ("1,234.5", 1234.5),
        ("1 234.5", 1234.5),
        ("12%", 0.12),
        ("¥1,200", 1200),
        ("-$1,200.50", -1200.5),
        ("(3.5)", -3.5),
        ("−2", -2),
        ("１２", 12),
        ("1.5E+3", 1500),
        ("+7", 7),
    ],
)
def test_formatted_number_is_parsed(make_source, text, value):
    assert read_dataset(make_source(replace_cell("D3", text))).values[1, 2] == value


@pytest.mark.parametrize("template", ["{:,.3f}", "${:,.3f}", "{:.3f} €", " {} "])
def test_all_text_table_is_parsed(make_source, template):
    rows = [HEADER, *([row[0], *(template.format(1000 * value) for value in row[1:])] for row in BODY)]
    assert_dataset_equal(read_dataset(make_source(rows)), VALUES * 1000)


@pytest.mark.parametrize(
    ("neighbor", "value"), [("2,345.5", 1234), ("1,234,567", 1234), ("2,5", 1.234), ("0,125", 1.234)]
)
def test_decimal_mark_is_inferred_from_column(make_source, neighbor, value):
    rows = [["name", "a", "b"], ["x", "1,234", 1], ["y", neighbor, 5], ["z", "3,456", 2]]
    assert read_dataset(make_source(rows)).values[0, 0] == value


@pytest.mark.parametrize(("separator", "value"), [(",", 1234), (";", 1.234)])
def test_decimal_mark_is_inferred_from_separator(tmp_path, separator, value):
    rows = [["name", "a", "b"], ["x", "1,234", 1], ["y", "2,345", 5], ["z", "3,456", 2]]
    assert read_dataset(write_csv(tmp_path / "a.csv", rows, delimiter=separator)).values[0, 0] == value


def test_point_is_thousands_separator_beside_decimal_commas(tmp_path):
    rows = [["name", "a", "b"], ["x", "1.200", "1,5"], ["y", "950", "2,25"], ["z", "12.345", "3"]]
    assert read_dataset(write_csv(tmp_path / "a.csv", rows, delimiter=";")).values.tolist() == [
        [1200, 1.5],
        [950, 2.25],
        [12345, 3],
    ]


def test_plain_number_among_percentages_raises_error(make_source):
    rows = insert_column("share", ["12%", "18%", 15, "9%", "11%", "20%"])
    assert_rejected(make_source(rows), "ambiguous_number", cell="E4")


def test_ambiguous_comma_raises_error(xlsx_path):
    rows = [["name", "a", "b"], ["x", "1,234", 1], ["y", "2,345", 5], ["z", "3,456", 2]]
    message = assert_rejected(write_xlsx(xlsx_path, rows), "ambiguous_number", "decimal", "B2")
    assert all(value in message for value in ("1,234", "1234", "1.234"))
