"""A fake Excel that stores its workbooks in openpyxl and records the calls that it receives.

It replaces COM and AppleScript, so xlwings' Windows and Mac engines run on it unchanged. It reproduces Excel's
reported quirks, and has never been compared with real Excel.
"""

from tests.fake_excel.excel import Excel
from tests.fake_excel.wire import ExcelRuntimeError

__all__ = ["Excel", "ExcelRuntimeError"]
