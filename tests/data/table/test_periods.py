"""Periods and several label columns, from detection to the repro script."""

import pickle
import runpy
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

import xl_tsvd
from tests.data.tables import CLEAN, UNLABELED, insert_column, read_dataset, write_csv
from xl_tsvd.cli import main
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.table.periods import parse_periods

FIRMS, YEARS = ["Ash"] * 3 + ["Elm"] * 3, [2019, 2020, 2021] * 2
PANEL = insert_column("firm", FIRMS, 0, insert_column("year", YEARS, 0, UNLABELED))
DAYS = [date(2024, 1, day) for day in range(1, 7)]


@pytest.mark.parametrize("rows", [PANEL, insert_column("id", range(1, 7), 0, PANEL)])
def test_panel_has_entity_label_and_numeric_period(make_source, rows):
    dataset = read_dataset(make_source(rows))
    assert (list(dataset.labels.values), list(dataset.periods.values)) == (FIRMS, YEARS)
    assert {column.name: column.role for column in dataset.columns}.items() >= {
        "firm": "label",
        "year": "period",
        "mass": "feature",
    }.items()


@pytest.mark.parametrize("cells", [DAYS, list(range(45292, 45298)), list(range(20240101, 20240107))])
def test_time_series_label_is_typed(make_source, cells):
    dataset = read_dataset(make_source(insert_column("date", cells, 0, UNLABELED)))
    assert list(dataset.periods.values) == list(dataset.labels.parts[0].values) == DAYS
    assert not dataset.has_separate_periods


def test_date_beside_distinct_names_is_not_period():
    assert read_dataset(insert_column("born", DAYS, 1, CLEAN)).periods is None


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["2019年", "", "2020年"], [2019, None, 2020]),
        (["2024年3月1日", "2024/3/2 08:30"], [date(2024, 3, 1), datetime(2024, 3, 2, 8, 30)]),
        (["01/03/2024", "13/03/2024"], [date(2024, 3, 1), date(2024, 3, 13)]),
        (["01/03/2024", "02/03/2024"], ["01/03/2024", "02/03/2024"]),
        (["2019.09", "2019.10"], ["2019.09", "2019.10"]),
        (["2020Q1", "2020"], ["2020Q1", "2020"]),
    ],
)
def test_parse_periods(texts, expected):
    assert parse_periods(texts) == expected


def test_new_rows_keep_period_after_pickling():
    dataset = pickle.loads(pickle.dumps(read_dataset(PANEL)))
    new_rows = dataset.read_new_rows(Grid.from_rows([PANEL[0], ["Fir", 2022, 1.5, 2.5, 3.5]]))
    assert list(new_rows.periods.values) == [2022]


@pytest.mark.parametrize(
    ("rows", "arguments", "expected_keys"),
    [
        (PANEL, ["--exclude", "speed"], {"firm": FIRMS, "year": YEARS}),
        (PANEL, ["--label-col", "A:B"], {"firm": FIRMS, "year": YEARS}),
        (insert_column("date", range(45292, 45298), 0, UNLABELED), [], {"date": list(map(pd.Timestamp, DAYS))}),
    ],
)
def test_export_and_repro_script_keep_row_keys(tmp_path, rows, arguments, expected_keys):
    output_directory = tmp_path / "results"
    assert not main(["run", str(write_csv(tmp_path / "table.csv", rows)), "--out", str(output_directory), *arguments])
    (workbook_path,) = output_directory.glob("*.xlsx")
    runpy.run_path(str(next(output_directory.glob("*.py"))), run_name="__main__")
    sheets = pd.read_excel(workbook_path, None)
    for name in "Embedding", "RawData", "ProcessedData":
        assert sheets[name].iloc[:, : len(expected_keys)].to_dict("list") == expected_keys
    reproduced = pd.read_excel(output_directory / "repro_results.xlsx", "Embedding")
    pd.testing.assert_frame_equal(reproduced, sheets["Embedding"])


def test_python_table_has_period():
    result = xl_tsvd.fit(pd.DataFrame(PANEL[1:], columns=PANEL[0]))
    np.testing.assert_array_equal(result.table("Embedding").reset_index()["year"], YEARS)
