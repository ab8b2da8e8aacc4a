"""Matching the columns of new rows to the features of the training table."""

import numpy as np
import pandas as pd
import pytest

from tests.data.tables import (
    BODY,
    CLEAN,
    FEATURES,
    HEADER,
    NAMES,
    VALUES,
    assert_dataset_equal,
    insert_column,
    read_dataset,
)
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.python_input import convert_to_grid
from xl_tsvd.data.table import read_table
from xl_tsvd.errors import InputError

WIDE = insert_column("class", [1, 1, 2, 2, 3, 3], 5, insert_column("id", range(11, 17), 0))


def read_new_rows(rows, table=CLEAN, **parameters):
    return read_table(convert_to_grid(table), resolve_settings(parameters)).read_new_rows(convert_to_grid(rows))


@pytest.mark.parametrize("count", [1, 2, 6])
def test_columns_are_matched_by_name(count):
    rows = [["SPEED", "more", "tree", "height ", "mass"], *([row[3], 7, *row[:3]] for row in BODY[:count])]
    assert_dataset_equal(read_new_rows(rows), VALUES[:count], names=NAMES[:count])


@pytest.mark.parametrize("count", [1, 2, 6])
@pytest.mark.parametrize("table", [CLEAN, WIDE, [["Trees"], *WIDE]])
def test_unnamed_columns_are_matched_by_position(table, count):
    assert_dataset_equal(read_new_rows(VALUES[:count], table), VALUES[:count], names=None)
    assert_dataset_equal(read_new_rows(VALUES[:count].tolist(), table), VALUES[:count], names=None)
    assert_dataset_equal(read_new_rows(BODY[:count], table), VALUES[:count], names=NAMES[:count])
    assert_dataset_equal(read_new_rows(table[-6:][:count], table), VALUES[:count], names=NAMES[:count])


def test_reordered_features_require_header():
    assert_dataset_equal(read_new_rows(BODY, features="speed, height"), VALUES[:, [2, 0]], ["speed", "height"])
    with pytest.raises(InputError) as caught:
        read_new_rows(VALUES, [FEATURES, *VALUES.tolist()], features="speed, height, mass")
    assert caught.value.code == "column_mismatch"


@pytest.mark.parametrize(
    "rows", [[[1, 2, 3], [1.5, 7.25, 3.125]], [[2019, 2020, 2021], [1, 5, 2]], [[4, 4, 4], [4, 4, 4]]]
)
def test_numeric_new_rows_are_always_samples(rows):
    assert_dataset_equal(read_new_rows(rows), rows, names=None)


def test_numeric_training_header_is_recognized():
    table = [["strain", 10, 20, 50], *BODY]
    for rows in [["strain", 50, 10, 20], ["Ash", 1.25, 12.5, 340]], BODY[:1]:
        assert_dataset_equal(read_new_rows(rows, table, header=1), VALUES[:1], ["10", "20", "50"], ["Ash"])


def test_header_with_other_years_raises_error():
    with pytest.raises(InputError) as caught:
        read_new_rows([["tree", 2022, 2023, 2024], *BODY], [["tree", 2019, 2020, 2021], *BODY])
    assert caught.value.code == "column_mismatch"
    assert "'2019'" in str(caught.value)


def test_one_row_of_two_row_header_matches():
    new = read_new_rows(CLEAN, [HEADER, [None, "m", "kg", "m/s"], *BODY])
    assert_dataset_equal(new, features=["height m", "mass kg", "speed m/s"])


def test_frames_series_and_arrays_are_interchangeable():
    frame = pd.DataFrame(VALUES, NAMES, FEATURES)
    for rows in (
        frame[FEATURES[::-1]].head(1),
        frame.iloc[0][::-1],
        VALUES[0],
        pd.DataFrame(VALUES[:1]),
        frame.iloc[0].to_dict(),
    ):
        np.testing.assert_array_equal(read_new_rows(rows, frame).values, VALUES[:1])
    np.testing.assert_array_equal(read_new_rows(frame, VALUES).values, VALUES)


def test_training_table_is_accepted_as_new_rows():
    table = [["Share:", "12%"], ["tree", "height"], *(row[:2] for row in BODY)]
    assert_dataset_equal(read_new_rows(table, table), VALUES[:, :1], ["height"])


def test_new_ratings_may_be_sparse():
    for rows in [[None, 4, None]], [["Pine", None, 4, None]], [FEATURES, [None, 4, None]]:
        new = read_new_rows(rows, layout="ratings")
        assert (new.values.tolist(), new.rated_mask.tolist()) == ([[0, 4, 0]], [[False, True, False]])
        assert list(new.metrics)


@pytest.mark.parametrize(
    ("rows", "code", "cell", "quoted_values"),
    [
        ([["height", "mas", "speed"], [1, 2, 3]], "column_mismatch", None, ["'mass'", "'mas'"]),
        ([[1, 2]], "column_mismatch", None, ["2", "3"]),
        ([["Ash", 1, 2]], "non_numeric_value", "A1", ["'Ash'"]),
        ([[1, None, 3]], "missing_value", "B1", []),
        ([[1, "x", 3]], "non_numeric_value", "B1", ["'x'"]),
        ([[9, 1, 2, 3, 4]], "column_mismatch", None, ["5"]),
        (np.ones((2, 4)), "column_mismatch", None, ["4"]),
    ],
)
def test_mismatched_rows_raise_error(rows, code, cell, quoted_values):
    with pytest.raises(InputError) as caught:
        read_new_rows(rows)
    assert (caught.value.code, caught.value.cell) == (code, cell)
    assert all(value in str(caught.value) for value in quoted_values)


def test_groups_are_read_if_present():
    dataset = read_dataset(WIDE, group_col="class")
    assert list(dataset.read_new_rows(convert_to_grid(WIDE[:3])).groups.values) == ["1", "1"]
    assert dataset.read_new_rows(convert_to_grid(CLEAN)).groups is None
