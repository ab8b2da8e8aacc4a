"""Properties of table reading that hold for arbitrary input."""

import runpy
import tempfile
from contextlib import suppress
from datetime import date, time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xl_tsvd
from tests.data.tables import (
    BODY,
    CLEAN,
    FEATURES,
    HEADER,
    VALUES,
    assert_dataset_equal,
    insert_column,
    read_dataset,
    replace_cell,
    write_csv,
)
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.table.number_parsing import parse_number_candidates
from xl_tsvd.datatypes import CellError, Formula
from xl_tsvd.errors import InputError
from xl_tsvd.io.readers import read_file

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

KEYWORDS = [
    "Total",
    "合计",
    "Mean",
    "Max",
    "id",
    "Year",
    "class",
    "name",
    "n/a",
    "-",
    "1,234",
    "1.234",
    "2,5",
    "12%",
    "007",
]
KEYWORDS += ["Note:", " ", "<0.1", "TRUE", "a", "b", "c", "---", "Grand Total"]
NUMBERS = st.sampled_from([0, 1, 2, 3, 6, 2019, 2020, 2021, 0.1, 2.5]) | st.floats()
SPECIAL_CELLS = st.sampled_from(
    [None, True, date(2024, 1, 1), time(9), CellError("#N/A"), CellError("#REF!"), Formula("A1")]
)
CELLS = st.one_of(NUMBERS, st.none(), SPECIAL_CELLS, st.sampled_from(KEYWORDS), st.text(max_size=4))
ROWS = st.lists(st.lists(CELLS, max_size=5) | st.lists(NUMBERS, min_size=4, max_size=4), max_size=9)
PARAMETERS = st.fixed_dictionaries(
    {},
    optional={
        "missing": st.sampled_from(["drop", "mean", "svd"]),
        "layout": st.just("ratings"),
        "header": st.integers(0, 3),
        "label_col": st.sampled_from(["A", "a"]),
        "group_col": st.just("B"),
    },
)


@settings(max_examples=300)
@given(ROWS, ROWS, PARAMETERS)
def test_any_cells_produce_dataset_or_input_error(rows, new_rows, parameters):
    with suppress(InputError):
        dataset = read_dataset(rows, **parameters)
        for result in dataset, dataset.read_new_rows(Grid.from_rows(new_rows)):
            assert np.isfinite(result.values).all()
            assert result.values.shape == (len(result.get_sample_names("en").values), len(set(result.features)))
            assert all(label.translate("zh") and value for label, value in result.metrics)


@settings(max_examples=200)
@given(st.lists(st.text(), min_size=5, max_size=5))
def test_labels_round_trip(labels):
    labels = ["Ash", *labels]
    rows = [HEADER, *([label, *row[1:]] for label, row in zip(labels, BODY, strict=True))]
    assert_dataset_equal(read_dataset(rows, label_col="tree", summary_rows="include"), names=labels)


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r")), min_size=5, max_size=5))
def test_labels_round_trip_through_csv(labels):
    labels = ["Ash", *labels]
    rows = [HEADER, *([label, *row[1:]] for label, row in zip(labels, BODY, strict=True))]
    with tempfile.TemporaryDirectory() as output_directory:
        path = write_csv(Path(output_directory, "a.csv"), rows, "utf-8-sig")
        assert_dataset_equal(read_dataset(path, label_col="tree", summary_rows="include"), names=labels)


@given(st.floats(-1e14, 1e14), st.sampled_from(["{:.4f}", "{:,.2f}", "{:e}", "{:+,.1f}", "{!r}"]))
def test_number_round_trips_with_either_decimal_mark(number, template):
    text = template.format(number)
    expected = float(text.replace(",", ""))
    assert parse_number_candidates(text)[0] == expected
    assert parse_number_candidates(text.translate(str.maketrans(".,", ",.")))[1] == expected


@pytest.mark.parametrize("kind", ["normal", "skewed", "counts", "answers", "flags", "thousands"])
def test_clean_table_is_read_completely(kind):
    rng = np.random.default_rng(0)
    for _ in range(60):
        shape = n, p = rng.integers(6, 40), rng.integers(2, 9)
        values = {
            "normal": rng.normal(size=shape).round(2),
            "skewed": rng.lognormal(3, 2, shape).round(1),
            "counts": rng.poisson(3, shape),
            "answers": rng.integers(1, 6, shape),
            "flags": rng.integers(0, 2, shape),
            "thousands": rng.integers(1800, 2200, shape),
        }[kind]
        features, names = [f"v{column}" for column in range(p)], [f"s{row}" for row in range(n)]
        rows = [features, *values.tolist()]
        if np.ptp(values, axis=0).all():
            assert_dataset_equal(read_dataset(rows), values, features, None)
            assert_dataset_equal(read_dataset(insert_column("name", names, 0, rows)), values, features, names)


SNAPSHOTS = {
    "untidy": ([["Trees"], HEADER, [None, "m", "kg", "%"], *BODY, ["Total", *VALUES.sum(axis=0)], ["Note: x"]], {}),
    "no header": (BODY, {}),
    "years": ([[None, 2019, 2020, 2021], *BODY], {}),
    "blank corner": (insert_column(None, range(6), 0, [FEATURES, *VALUES.tolist()]), {}),
    "codes": (insert_column("id", ["01", "02", "07", "09", "11", "12"], 0, [FEATURES, *VALUES.tolist()]), {}),
    "text": (replace_cell("C3", "1,215", replace_cell("B2", "(12.5)")), {}),
    "dropped": (replace_cell("C3", None), {"missing": "drop"}),
    "filled": (replace_cell("C3", "n/a"), {"missing": "svd"}),
    "groups": (insert_column("wood", ["N", None, None, "S", None, None]), {"group_col": "wood"}),
    "letters": ([[None, *row] for row in CLEAN], {"label_col": "D", "group_col": "B"}),
    "ratings": ([*replace_cell("C3", None), ["A user with a long name", None, "-"], ["Pine"]], {"layout": "ratings"}),
    "array": (VALUES, {}),
}


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_repro_script_reproduces_result_from_snapshot(name, tmp_path):
    rows, parameters = SNAPSHOTS[name]
    output_directory = xl_tsvd.fit(rows, lang="en", **parameters).save(tmp_path / "out")
    runpy.run_path(str(output_directory / "repro_tsvd.py"))
    for sheet in "Embedding", "Components":
        first, reproduced = (
            read_file(output_directory / f"{stem}_results.xlsx", sheet).grid.to_rows() for stem in ("tsvd", "repro")
        )
        assert reproduced == first
