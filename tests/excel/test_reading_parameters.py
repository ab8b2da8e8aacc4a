"""The parameters that control reading, through formulas and the ribbon."""

import numpy as np
import pytest

from tests.data.tables import insert_column
from tests.excel.live import make_workbook
from tests.wine.vba import pack_range
from xl_tsvd import udfs

VALUES = np.random.default_rng(0).integers(1100, 9900, (9, 3)) / 1000
NAMES = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Oak", "Pine", "Teak", "Yew"]


def build_rows(values):
    return insert_column("tree", NAMES, 0, [["a", "b", "c"], *values.tolist()])


ROWS = build_rows(VALUES)
CORRELATIONS = insert_column(None, list("abc"), 0, [list("abc"), *np.corrcoef(VALUES.T).tolist()])
# The input rows, the parameters, and the clean values that they are equivalent to.
CASES = {
    "samples_in": ([list(column) for column in zip(*ROWS, strict=True)], {"samples_in": "columns"}, VALUES),
    "decimal": (build_rows(np.char.replace(np.char.mod("%.3f", VALUES), ".", ",")), {"decimal": "comma"}, VALUES),
    "missing_codes": ([*ROWS, ["Lime", 999.0, 2.5, 3.5]], {"missing_codes": "999", "missing": "drop"}, VALUES),
    "exclude": (insert_column("d", (VALUES[:, 0] ** 2).tolist(), 2, ROWS), {"exclude": "d"}, VALUES),
    "period_col": (insert_column("t", [0.5 * row for row in range(9)], 1, ROWS), {"period_col": "t"}, VALUES),
    "preprocess": (ROWS, {"preprocess": "log10"}, np.log10(VALUES)),
    "layout": (CORRELATIONS, {"layout": "correlation", "n_samples": "9"}, VALUES),
}


def assert_variance_ratios(table, values):
    header, *rows = table
    actual = [row[header.index("Explained variance ratio")] for row in rows[:2]]
    np.testing.assert_allclose(actual, np.linalg.eigvalsh(np.corrcoef(values.T))[:0:-1] / 3)


@pytest.mark.parametrize("key", CASES)
def test_formula_applies_parameter(key):
    rows, parameters, values = CASES[key]
    options = "; ".join(map("=".join, ({"method": "pca", "lang": "en"} | parameters).items()))
    assert_variance_ratios(udfs.TSVD_VARIANCE(pack_range(rows), 2, options), values)


@pytest.mark.parametrize("key", CASES)
def test_ribbon_applies_parameter(excel, tmp_path, key):
    rows, parameters, values = CASES[key]
    book = make_workbook(rows)
    sheet = book.create_sheet("Parameters")
    for row in [("Parameter", "Value"), ("method", "pca"), *parameters.items()]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    excel.open(tmp_path / "book.xlsx")
    excel.select("Data", "A1")
    message = excel.click("run", "", "en")
    assert not message.is_error, message.text
    assert_variance_ratios(excel.book["ExplainedVariance"].values, values)
