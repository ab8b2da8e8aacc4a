"""Selection of columns by heading, letter and span."""

import numpy as np
import pytest

from tests.data.tables import CLEAN, assert_rejected, insert_column, read_dataset, replace_cell

HEADINGS = ["C16:0", "C18:1", *(f"Q{number}" for number in range(1, 29)), "AB"]
WIDE = [HEADINGS, *np.random.default_rng(0).normal(size=(6, len(HEADINGS))).tolist()]


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"features": "Q2:Q4"}, ["Q2", "Q3", "Q4"]),
        ({"features": "q4：q2", "exclude": "Q3"}, ["Q2", "Q4"]),
        ({"features": "C18:1"}, ["C18:1"]),
        ({"features": "C16:0:Q1"}, ["C16:0", "C18:1", "Q1"]),
        ({"features": "C:E, AB"}, ["Q1", "Q2", "Q3", "AB"]),
        ({"features": "Q1:Q3", "label_col": "Q2"}, ["Q1", "Q3"]),
        ({"exclude": "C:XFD"}, ["C16:0", "C18:1"]),
    ],
)
def test_spans_and_exclude_select_features(parameters, expected):
    assert list(read_dataset(WIDE, **parameters).features) == expected


def test_invalid_selection_raises_error():
    assert_rejected(WIDE, "unknown_column", "exclude", exclude="Q1:Q99")
    assert_rejected(WIDE, "no_features", "exclude", features="Q1", exclude="Q1:Q2")
    assert_rejected(WIDE, "invalid_value", "period_col", features="Q1", period_col="Q1")


def test_several_label_columns_are_joined():
    dataset = read_dataset(insert_column("wood", list("NNNSSS"), 0), label_col="wood, tree")
    assert (dataset.labels.values[0], [part.heading for part in dataset.labels.parts]) == ("N / Ash", ["wood", "tree"])


def test_every_column_has_record():
    rows = insert_column("id", range(1, 7), 0, replace_cell("B3", "n/a", CLEAN))
    records = read_dataset(rows, exclude="speed", missing="drop").columns
    assert [(record.name, record.role, record.missing_count) for record in records] == [
        ("id", "ignored", 0),
        ("tree", "label", 0),
        ("height", "feature", 1),
        ("mass", "feature", 0),
        ("speed", "ignored", 0),
    ]
    assert all(record.reason.translate("zh") != record.reason.translate("en") for record in records)
