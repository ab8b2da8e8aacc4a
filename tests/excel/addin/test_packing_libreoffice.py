"""Packing.bas in LibreOffice, whose VBA runtime and object model are independent of the test interpreter's."""

import json
import re
import subprocess
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from pyopenvba import ExcelFile

from tests.needs import require_program
from xl_tsvd.errors import InputError
from xl_tsvd.excel.addin.installation import Installation
from xl_tsvd.excel.addin.source import build_vba_modules
from xl_tsvd.udfs.marshalling import argument_to_grid

ADDRESSES = ["B2:D5", "C3", "B:D", "C3:C5", "B2:B3,D2:D3"]
# An application-level macro, so that LibreOffice exits even if the workbook's VBA does not compile.
DRIVER = """
Sub Main
    Dim options(0) As New com.sun.star.beans.PropertyValue
    Open "{output_path}" For Output As #1
    On Error GoTo Failed
    options(0).Name = "MacroExecutionMode"
    options(0).Value = com.sun.star.document.MacroExecMode.ALWAYS_EXECUTE_NO_WARN
    document = StarDesktop.loadComponentFromURL("{workbook_url}", "_blank", 0, options())
    url = "vnd.sun.star.script:VBAProject.Module1.Main?language=Basic&location=document"
    Print #1, document.getScriptProvider().getScript(url).invoke(Array(), Array(), Array())
Failed:
    If Err <> 0 Then Print #1, Error
    Close #1
    On Error Resume Next
    document.close True
    StarDesktop.terminate
End Sub
"""
TEST_MODULE = """
Function FormatJson(ByVal value As Variant) As String
    Dim i As Long, text As String
    If IsArray(value) Then
        For i = LBound(value) To UBound(value)
            text = text & "," & FormatJson(value(i))
        Next i
        FormatJson = "[" & Mid(text, 2) & "]"
    ElseIf IsEmpty(value) Then
        FormatJson = "null"
    ElseIf VarType(value) = vbString Then
        FormatJson = Chr(34) & value & Chr(34)
    Else
        FormatJson = LCase(CStr(value))
    End If
End Function

Function Main() As String
    On Error GoTo Failed
    Dim sheet As Object, address As Variant, lines As String
    Set sheet = ThisWorkbook.Worksheets(1)
    sheet.Range("B2").Value = "Name": sheet.Range("C2").Value = "x": sheet.Range("D2").Value = "y"
    sheet.Range("B3").Value = "a": sheet.Range("C3").Value = 1.5: sheet.Range("D3").Formula = "=C3*2"
    sheet.Range("B4").Value = "b": sheet.Range("D4").Value = -4
    sheet.Range("B5").Value = "c": sheet.Range("C5").Value = 0.123456789: sheet.Range("D5").Value = 6
    For Each address In Split("{addresses}")
        lines = lines & FormatJson(PackRange(sheet.Range(address))) & Chr(10)
    Next address
Failed:
    If Err.Number <> 0 Then lines = lines & Err.Description & " in line " & Erl
    Main = lines
End Function
"""


@pytest.fixture(scope="module")
def packed_ranges(tmp_path_factory):
    """The result of PackRange by address, in the types that pywin32 delivers."""
    directory = tmp_path_factory.mktemp("packing")
    output_path, workbook_path, profile = directory / "packed.txt", directory / "packing.xlsm", directory / "profile"
    packing = build_vba_modules(Installation(Path("python.exe"), Path(), "0", "en"), {})["Packing"]
    # LibreOffice has no conditional compilation.
    lines = [line for line in packing.splitlines() if not line.startswith("#")]
    lines += TEST_MODULE.format(addresses=" ".join(ADDRESSES)).splitlines()
    with ExcelFile.create_new(workbook_path) as workbook:
        workbook.set_module("Module1", "\r\n".join(lines))
        workbook.save()
    command = [require_program("soffice"), f"-env:UserInstallation={profile.as_uri()}", "--headless", "--norestore"]
    subprocess.run([*command, "--terminate_after_init"], check=True, timeout=120)  # creates the profile
    driver = escape(DRIVER.format(output_path=output_path, workbook_url=workbook_path.as_uri()))
    module_path = profile / "user/basic/Standard/Module1.xba"
    module_path.write_text(re.sub("(?s)REM.*End Sub", lambda _: driver, module_path.read_text()))
    subprocess.run([*command, "macro:///Standard.Module1.Main"], check=True, timeout=120)
    output = output_path.read_text().strip()
    assert output.endswith("]"), output
    packed_ranges = {}
    for address, line in zip(ADDRESSES, output.splitlines(), strict=True):
        marker, location, contents = json.loads(line)
        packed_ranges[address] = marker, tuple(location), contents and (bytes(contents[0]), *contents[1:])
    return packed_ranges


TABLE_ROWS = [("Name", "x", "y"), ("a", 1.5, 3.0), ("b", None, -4.0), ("c", 0.123456789, 6.0)]


@pytest.mark.parametrize(
    ("address", "origin", "expected_rows"),
    [
        ("B2:D5", (1, 1), TABLE_ROWS),
        ("C3", (2, 2), [(1.5,)]),
        ("C3:C5", (2, 2), [(1.5,), (None,), (0.123456789,)]),
        ("B:D", (0, 1), [(None, None, None), *TABLE_ROWS]),
    ],
)
def test_packed_range_unpacks_to_its_cells(packed_ranges, address, origin, expected_rows):
    grid = argument_to_grid(packed_ranges[address])
    assert ((grid.top, grid.left), grid.to_rows()) == (origin, expected_rows)


def test_multiple_areas_are_rejected(packed_ranges):
    with pytest.raises(InputError) as error:
        argument_to_grid(packed_ranges["B2:B3,D2:D3"])
    assert error.value.code == "invalid_range"
