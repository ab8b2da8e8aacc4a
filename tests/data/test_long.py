"""layout=long against the matrix that pandas pivots from the same rows."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xl_tsvd
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.layouts import read_dataset
from xl_tsvd.datatypes import Area, CellError

HEADER = ["user", "item", "rating"]
ROWS = [["Ann", "tea", 5], ["Ann", "jam", 3], ["Bo", "tea", 4], ["Bo", "rye", 1], ["Cy", "jam", 2], ["Cy", "rye", 4]]
EXPECTED_ENTRIES = {(user, item): value for user, item, value in ROWS}
IDS = {"Ann": 7, "Bo": 3, "Cy": 1001, "tea": 10, "jam": 9, "rye": 2020}
NUMERIC_ID_ROWS = [[IDS[user], IDS[item], value] for user, item, value in ROWS]


def read_long_dataset(rows, **options):
    return read_dataset(
        rows if isinstance(rows, Grid) else Grid.from_rows(rows), resolve_settings({"layout": "long"}, options)
    )


def get_entries(dataset):
    entries = dataset.values.tocoo()
    users, items = dataset.labels.values, dataset.features
    return {(users[u], items[i]): v for u, i, v in zip(entries.row, entries.col, entries.data, strict=True)}


def join_notes(dataset):
    return " ".join(note.translate("en") for note in dataset.notes)


def append_column(rows, heading, column):
    return [[*row, cell] for row, cell in zip(rows, [heading, *column], strict=True)]


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "=c", "NA"]), st.integers(1, 12), st.integers(-3, 5)), min_size=1))
def test_matrix_matches_pandas_pivot(rows):
    sums = pd.DataFrame(rows).groupby([0, 1])[2].sum()
    dataset = read_long_dataset([HEADER, *rows], duplicates="sum")
    assert get_entries(dataset) == {(user, str(item)): value for (user, item), value in sums.items()}
    assert dataset.rated_mask.sum() == len(sums)
    assert ("summed" in join_notes(dataset)) == (len(sums) < len(rows))
    assert list(map(int, dataset.features)) == sorted({item for _, item, _ in rows})


EQUIVALENT_EXPORTS = {
    "no header": (ROWS, ""),
    "other names": ([["who", "what", "how much"], *ROWS], ""),
    "minutes": ([["user", "song", "play time"], *ROWS], ""),
    "items first": ([[item, user, value] for user, item, value in [HEADER, *ROWS]], ""),
    "only the users named": ([["Title", "User", "Stars"], *([item, user, n] for user, item, n in ROWS)], ""),
    "nicknames": ([["商品", "买家昵称", "评分"], *([item, user, n] for user, item, n in ROWS)], ""),
    "totals under the orders": (
        [["订单号", *HEADER], *([n // 2, *row] for n, row in enumerate(ROWS)), ["2 汇总", None, None, 6]],
        "totals",
    ),
    "values first": ([[value, user, item] for user, item, value in [HEADER, *ROWS]], ""),
    "titles": ([["Ratings in May"], [], HEADER, *ROWS[:2], [], *ROWS[2:], [], ["Source: the shop"]], "titles"),
    "a timestamp": (append_column([HEADER, *ROWS], "timestamp", range(964982703, 964982709)), "Not used: timestamp"),
    "dates": (append_column([["who", "what", "n"], *ROWS], "when", [date(2024, 5, 1)] * 6), "Not used: when"),
    "a price": (append_column([["客户", "商品名称", "数量"], *ROWS], "单价", [2, 3, 2, 9, 3, 9]), "Not used: 单价"),
    "a comment": (
        append_column([HEADER, *ROWS], "remark", ["good", None, "ok", None, None, "bad"]),
        "Not used: remark",
    ),
    "row numbers": ([["No.", "who", "what", "n"], *([n, *row] for n, row in enumerate(ROWS))], "Not used: No."),
    "numbers as text": ([HEADER, *([user, item, f" {value}\u00a0"] for user, item, value in ROWS)], ""),
    "spaces": ([HEADER, ["Ann ", " tea", 5], *ROWS[1:]], ""),
    "a repeat": ([HEADER, ["Ann", "tea", 4], *ROWS[1:], ["Ann", "tea", 6]], "averaged"),
    "no value": ([HEADER, ["Ann", "rye", None], *ROWS, ["Bo", "jam", "n/a"]], "not rated"),
    "a total": ([HEADER, *ROWS, ["Total", None, 19]], "totals"),
    "a nameless total": ([HEADER, *ROWS, [None, None, 19]], "totals"),
    "subtotals": ([HEADER, *ROWS[:2], ["Ann Total", None, 8], *ROWS[2:], ["Cy", "小计", 6]], "totals"),
    "totals as an item": ([HEADER, *ROWS, ["Ann", "Total", 8], ["Bo", "Total", 5], ["Cy", "Total", 6]], "totals"),
    "averages as a user": ([HEADER, *ROWS, ["Average", "tea", 4.5], ["Average", "jam", 2.5]], "totals"),
}


@pytest.mark.parametrize(("rows", "note"), EQUIVALENT_EXPORTS.values(), ids=EQUIVALENT_EXPORTS)
def test_read_long_accepts_export_formats(rows, note):
    dataset = read_long_dataset(rows)
    assert get_entries(dataset) == EXPECTED_ENTRIES
    assert note in join_notes(dataset) if note else not dataset.notes


@pytest.mark.parametrize(
    "rows",
    [
        NUMERIC_ID_ROWS,
        [["u", "i", "r"], *NUMERIC_ID_ROWS],
        [["userId", "movieId", "rating", "timestamp"], *([*row, 964982703] for row in NUMERIC_ID_ROWS)],
        [[*row, 881250949 + n] for n, row in enumerate(NUMERIC_ID_ROWS)],
        [["评分", "电影ID", "用户ID"], *(row[::-1] for row in NUMERIC_ID_ROWS)],
        [HEADER, ["7", "10", 5], *NUMERIC_ID_ROWS[1:]],
    ],
)
def test_numeric_keys_are_read_as_names(rows):
    assert get_entries(read_long_dataset(rows)) == {
        (str(user), str(item)): value for user, item, value in NUMERIC_ID_ROWS
    }


@pytest.mark.parametrize("name", ["Total Recall", "Mean Girls", "Max", "World", "Total"])
def test_item_with_summary_name_is_kept(name):
    assert get_entries(read_long_dataset([HEADER, *ROWS, ["Ann", name, 3]])) == EXPECTED_ENTRIES | {("Ann", name): 3}


def test_item_heading_in_user_position_adds_note():
    rows = [["movie", "person", "rating"], *([item, user, value] for user, item, value in ROWS)]
    assert "label_col=person" in join_notes(read_long_dataset(rows))
    assert get_entries(read_long_dataset(rows, label_col="person")) == EXPECTED_ENTRIES


def test_keys_preserve_leading_zeros():
    assert read_long_dataset([HEADER, ["007", "01", 1], ["7", "1", 2]]).values.shape == (2, 2)


@pytest.mark.parametrize("header", [[], [["customer", "product"]], [["who", "what"]]])
def test_value_defaults_to_one(header):
    dataset = read_long_dataset([*header, *(row[:2] for row in [*ROWS, ROWS[0]])])
    assert get_entries(dataset) == dict.fromkeys(EXPECTED_ENTRIES, 1) | {("Ann", "tea"): 2}
    assert "counts as 1" in join_notes(dataset)


def test_timestamp_is_not_value_column():
    rows = [["user", "item", "timestamp"], *([user, item, 964982703] for user, item, _ in ROWS)]
    assert get_entries(read_long_dataset(rows)) == dict.fromkeys(EXPECTED_ENTRIES, 1)


def test_hidden_rows_are_excluded_and_merged_cells_are_filled():
    grid = Grid.from_rows([HEADER, ROWS[0], [None, "jam", 3], *ROWS[2:], ["Di", "ham", 1]])
    grid = replace(grid, merged_areas=[Area(1, 0, 3, 1)], hidden_rows=np.arange(8) == 7)
    assert get_entries(read_long_dataset(grid)) == EXPECTED_ENTRIES
    assert get_entries(read_long_dataset(grid, hidden_rows="include")) == EXPECTED_ENTRIES | {("Di", "ham"): 1}


def test_column_parameters_override_detection():
    rows = append_column(append_column([["a", "b", "c"], *ROWS], "d", [1, 2, 3, 4, 5, 6]), "town", "xxyyxx")
    dataset = read_long_dataset(rows, features="a, b, c", group_col="town")
    assert (get_entries(dataset), list(dataset.groups.values)) == (EXPECTED_ENTRIES, ["x", "y", "x"])
    assert get_entries(read_long_dataset([row[:4] for row in rows], features="c")) == EXPECTED_ENTRIES
    assert get_entries(read_long_dataset(rows, features="a, b")) == dict.fromkeys(EXPECTED_ENTRIES, 1)
    assert get_entries(read_long_dataset([HEADER, *ROWS], label_col="item")) == {
        pair[::-1]: value for pair, value in EXPECTED_ENTRIES.items()
    }


@pytest.mark.parametrize(
    ("rows", "options", "code", "cell"),
    [
        ([HEADER, *ROWS, ["Di", "tea", "1.2.3"]], {}, "non_numeric_value", "C8"),
        ([HEADER, *ROWS, ["Di", "tea", CellError("#DIV/0!")]], {}, "error_cell", "C8"),
        ([HEADER, *ROWS, ["Di", CellError("#N/A"), 1]], {}, "error_cell", "B8"),
        ([HEADER, ROWS[0], [None, "jam", 3], *ROWS[2:]], {}, "missing_value", "A3"),
        ([["name", "a", "b", "c"], ["x", 1, 2, 3], ["y", 4, 5, 6], ["z", 1, 5, 2]], {}, "ambiguous_column", None),
        ([["name", "a", "b"], ["x", 1.5, 2], ["y", 4, 5]], {}, "ambiguous_column", None),
        ([["name", "a"], ["x", 1.5], ["y", 4]], {}, "ambiguous_column", None),
        ([HEADER, *([*row[:2], "good"] for row in ROWS)], {}, "non_numeric_value", "C2"),
        ([["user", "item", "liked"], *([*row[:2], row[2] > 3] for row in ROWS)], {}, "ambiguous_column", None),
        ([HEADER, *(row[:2] for row in ROWS)], {}, "empty_data", None),
        (
            [["date", "product", "qty", "price"], *([date(2024, 1, 2), *row[1:], 3] for row in ROWS)],
            {},
            "ambiguous_column",
            None,
        ),
        ([HEADER, *ROWS], {"features": "item, rating"}, "invalid_value", None),
        (append_column([HEADER, *ROWS], "town", "xyyyxx"), {"group_col": "town"}, "invalid_value", None),
        ([HEADER], {}, "ambiguous_column", None),
    ],
)
def test_invalid_input_raises_error(rows, options, code, cell):
    with pytest.raises(xl_tsvd.InputError) as raised:
        read_long_dataset(rows, **options)
    assert (raised.value.code, raised.value.cell) == (code, cell)
    assert raised.value.parameter in options or not options


def test_rows_without_a_user_can_be_dropped():
    assert get_entries(read_long_dataset([HEADER, *ROWS, [None, "ham", 1]], missing="drop")) == EXPECTED_ENTRIES


def test_dataframe_variants_give_equal_components():
    frame = pd.DataFrame(ROWS, columns=HEADER)
    expected = xl_tsvd.fit(frame, layout="long").table("Components")
    for data in frame.iloc[::-1], frame.set_index(["user", "item"])["rating"], frame.astype({"item": "category"}):
        pd.testing.assert_frame_equal(xl_tsvd.fit(data, layout="long").table("Components"), expected)


@pytest.mark.parametrize("header", [[], [HEADER]])
def test_new_rows_are_read_into_the_same_items(header):
    new = read_long_dataset(append_column([HEADER, *ROWS], "date", [date(2024, 5, 1)] * 6)).read_new_rows(
        Grid.from_rows([*header, ["Di", "tea", 2], ["Di", "ham", 9], ["Ed", "jam", 1]])
    )
    assert new.values.toarray().tolist() == [[0, 0, 2], [1, 0, 0]]
    assert "ham" in join_notes(new)


def test_dense_conversion_has_size_limit():
    table = pd.DataFrame(ROWS).pivot(index=0, columns=1, values=2).fillna(0).to_numpy()
    result = xl_tsvd.fit([HEADER, *ROWS], layout="long", method="pca", normalize="zscore")
    np.testing.assert_allclose(result.embedding, xl_tsvd.fit(table, method="pca").embedding, atol=1e-12)
    large = np.column_stack([np.arange(5000), np.arange(5000), np.arange(5000) % 7])
    with pytest.raises(xl_tsvd.InputError) as raised:
        xl_tsvd.fit(large, layout="long", method="pca")
    assert raised.value.code == "limit_exceeded"
