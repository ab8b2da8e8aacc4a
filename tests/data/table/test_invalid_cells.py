"""Non-numeric cells, error values and missing-value markers in feature columns."""

import numpy as np
import openpyxl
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
)
from xl_tsvd.datatypes import CellError


@pytest.mark.parametrize("cell", ["B2", "C4", "D7"])
@pytest.mark.parametrize("text", ["1.2.3", "about 5", "<0.01", "12 kg", "3-4"])
def test_non_numeric_cell_raises_error(make_source, cell, text):
    for missing in "error", "mean":
        table = make_source(replace_cell(cell, text))
        assert text in assert_rejected(table, "non_numeric_value", "features", cell, missing=missing)


@pytest.mark.parametrize("cells", [["ND"] * 3, ["<LOD"] * 3, ["未检出"] * 3, ["lost", "see note", None]])
def test_invalid_first_sample_is_not_unit_row(make_source, cells):
    table = make_source([HEADER, ["Ash", *cells], *BODY[1:]])
    assert cells[0] in assert_rejected(table, "non_numeric_value", "features", "B2")


@pytest.mark.parametrize("cells", [[0.1, *["<0.01"] * 5], [0.3, "0.1*", "0.2**", "0.4*", "0.5*", 0.2]])
def test_mostly_invalid_column_raises_error(make_source, cells):
    assert_rejected(make_source(insert_column("lead", cells)), "non_numeric_value", "features", "E3")


@pytest.mark.parametrize("cell", ["B2", "C4", "D7"])
@pytest.mark.parametrize("marker", [None, " ", "n/a", "NA", "-", "—", "NaN", "null", ".", "缺失"])
def test_missing_marker_counts_as_missing(make_source, cell, marker):
    table = make_source(replace_cell(cell, marker))
    message = assert_rejected(table, "missing_value", "missing", cell)
    assert cell in message
    np.testing.assert_array_equal(
        read_dataset(table, missing="drop").values, np.delete(VALUES, int(cell[1]) - 2, axis=0)
    )


@pytest.mark.parametrize("cell", ["B2", "C7"])
@pytest.mark.parametrize("code", ["#N/A", "#DIV/0!"])
def test_error_cell_raises_error(make_source, cell, code):
    for layout in "table", "ratings":
        table = make_source(replace_cell(cell, CellError(code)))
        assert code in assert_rejected(table, "error_cell", "features", cell, layout=layout)


def test_only_na_error_counts_as_missing(make_source):
    assert len(read_dataset(make_source(replace_cell("C7", CellError("#N/A"))), missing="drop").values) == 5
    assert_rejected(
        make_source(replace_cell("C7", CellError("#DIV/0!"))), "error_cell", "features", "C7", missing="drop"
    )


def test_error_outside_features_is_ignored(make_source):
    assert_dataset_equal(
        read_dataset(
            make_source(insert_column("ratio", [1, CellError("#DIV/0!"), 2, 3, 5, 4])), features="height, mass, speed"
        )
    )


@pytest.mark.parametrize(
    "rows", [replace_cell("C2", "=B2*2"), insert_column("twice", [f"=B{row}*2" for row in range(2, 8)], index=2)]
)
def test_uncalculated_formula_raises_error(xlsx_path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(xlsx_path)
    assert_rejected(xlsx_path, "uncalculated_formula", cell="C2")
