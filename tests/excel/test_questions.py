"""A question, and the run that its answer enables, through the ribbon and formulas."""

import pytest

from tests.excel.live import make_workbook, write_rows
from xl_tsvd import udfs

MATRIX = [["Variable", "Height", "Weight"], ["Height", 1.0, None], ["Weight", 0.6, 1.0]]
ANSWER = "layout=correlation; method=pca"


def test_ribbon_shows_the_answer_and_runs_with_it(excel):
    excel.open(make_workbook(MATRIX))
    assert ANSWER in excel.click("run").text
    write_rows(excel.book.create_sheet("Parameters"), [["layout", "correlation"], ["method", "pca"]])
    excel.open(excel.book)
    assert "Height, Weight" in excel.click("run").text
    assert excel.book["Eigenvalues"]["B2"].value == pytest.approx(1.6)
    assert "Embedding" not in excel.book.sheetnames


def test_formula_spills_the_answer_and_accepts_it_as_options():
    assert ANSWER in udfs.TSVD_TABLE(MATRIX, "Eigenvalues")[0][1]
    assert [row[1] for row in udfs.TSVD_TABLE(MATRIX, "Eigenvalues", None, ANSWER)[1:]] == pytest.approx([1.6, 0.4])
