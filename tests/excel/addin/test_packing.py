"""Packing.bas on formula cells that Excel has not calculated yet, whose Value is Empty."""

from pathlib import Path

import pytest
from pyopenvba.apps.excel import ExcelApplication

from xl_tsvd import udfs
from xl_tsvd.excel.addin.installation import Installation
from xl_tsvd.excel.addin.source import build_vba_modules

TEST_MODULE = """
Function ReadValues(block)
    Dim values
    values = block.Value
    values({row}, {column}) = Empty
    ReadValues = values
End Function
Function Main()
    Range("B2:D4").Value = 1: Range("B3").ClearContents: Range("C2").ClearContents
    Range("C3").Formula = "=1+1": Range("D2:D4").Formula = "=2+2"
    Main = PackRange(Range("B2:D4"))
End Function
"""


def pack_with_empty_value(row, column):
    """The interpreter always calculates, so the value at this 1-based index in the range is replaced with Empty."""
    packing = build_vba_modules(Installation(Path("python.exe"), Path(), "0", "en"), {})["Packing"]
    excel = ExcelApplication()
    excel.add_workbook()
    excel.add_module(packing.replace("values = block.Value", "values = ReadValues(block)"), name="Packing")
    excel.add_module(TEST_MODULE.format(row=row, column=column), name="Test")
    return excel.run("Main")


@pytest.mark.parametrize(("row", "column"), [(2, 2), (3, 3)], ids=["mixed_column", "formula_column"])
def test_range_with_an_uncalculated_formula_is_not_analysed(row, column):
    marker, location, contents = pack_with_empty_value(row, column)
    assert contents is None
    ((_, message),) = udfs.TSVD_EMBED((marker, tuple(location), contents))
    assert "not calculated yet" in message


def test_blank_cells_beside_calculated_formulas_are_packed():
    _, _, (value_types, numbers, _, _) = pack_with_empty_value(1, 2)
    assert list(value_types) == [5, 0, 5, 0, 5, 5, 5, 5, 5]
    assert list(numbers) == [1, 0, 1, 0, 2, 1, 4, 4, 4]
