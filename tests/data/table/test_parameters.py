"""Column parameters, validation errors and the Metrics rows that describe the input."""

import pytest

import xl_tsvd
from tests.data.tables import (
    CLEAN,
    HEADER,
    SUMS,
    VALUES,
    assert_dataset_equal,
    assert_rejected,
    insert_column,
    read_dataset,
    replace_cell,
    write_xlsx,
)


@pytest.mark.parametrize(
    ("rows", "parameters", "expected", "quoted_values"),
    [
        ([HEADER], {}, ["empty_data"], []),
        ([["a", "b"], ["x", "y"], ["z", "w"]], {}, ["no_features"], []),
        (CLEAN[:2], {}, ["too_few_samples"], []),
        (CLEAN, {"features": "hieght"}, ["unknown_column", "features"], ["'hieght'", "'height'"]),
        (CLEAN, {"label_col": "name"}, ["unknown_column", "label_col"], ["'name'"]),
        (CLEAN, {"group_col": "kind"}, ["unknown_column", "group_col"], ["'kind'"]),
        (CLEAN, {"features": "mass, speed", "label_col": "mass"}, ["invalid_value", "label_col"], ["'mass'"]),
        (CLEAN, {"features": "tree, mass"}, ["non_numeric_value", "features", "A2"], ["'Ash'"]),
    ],
)
def test_invalid_input_raises_error(make_source, rows, parameters, expected, quoted_values):
    message = assert_rejected(make_source(rows), *expected, **parameters)
    assert all(value in message for value in quoted_values)


def test_column_is_matched_by_normalized_name_or_letter(make_source):
    dataset = read_dataset(make_source(replace_cell("D1", "Speed (m/s)")), features="speed，HEIGHT", label_col="C")
    assert_dataset_equal(
        dataset, VALUES[:, [2, 0]], ["Speed (m/s)", "height"], ["340", "215", "780", "455", "130", "690"]
    )


def test_metrics_describe_detected_table(xlsx_path):
    write_xlsx(xlsx_path, [["Trees"], *insert_column("id", range(1, 7), 0), [None, "Total", *SUMS]])
    metrics = dict(xl_tsvd.fit(xlsx_path, lang="en").table("Metrics").to_numpy().tolist())
    assert [metrics[key] for key in ("Source range", "Header", "Label column", "Feature columns")] == [
        *("Data!A2:E9", "Row 2", "tree", "height, mass, speed")
    ]
    note_text = " ".join(text for key, text in metrics.items() if key.startswith("Note"))
    assert all(words in note_text for words in ("row 1 (Trees)", "row 9 (Total)", "identifiers: id"))
