"""Workbooks saved by an earlier release still work. Never regenerate a file in tests/stored."""

import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from xl_tsvd.cli import main

STORED = sorted((Path(__file__).parent / "stored").glob("*.xlsx"))


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_stored_workbook_reruns_with_its_parameters(stored, tmp_path):
    """Each holds a run with normalize=minmax on its Parameters sheet, and a row pasted into Score."""
    path, before = shutil.copy(stored, tmp_path), openpyxl.load_workbook(stored)
    assert main(["run", path, "--in-place", "-k", "3"]) == 0
    after = openpyxl.load_workbook(path)
    assert after.sheetnames == before.sheetnames
    assert list(after["Parameters"].values) == list(before["Parameters"].values)
    old, new = (np.array([row[1:3] for row in book["Embedding"].values][1:]) for book in (before, after))
    np.testing.assert_allclose(new, old, atol=1e-12)
    assert after["Embedding"]["D1"].value == "TSVD3"
    assert ("pasted", 20, 10) in [row[:3] for row in after["Score"].values]
