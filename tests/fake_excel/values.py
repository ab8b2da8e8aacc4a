"""Excel's parsing of cell input, and the values that COM returns."""

import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from math import isfinite

from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel, to_excel

from tests.fake_excel.wire import ExcelRuntimeError, InvalidCallError

ERRORS = {
    "#NULL!": -2146826288,
    "#DIV/0!": -2146826281,
    "#VALUE!": -2146826273,
    "#REF!": -2146826265,
    "#NAME?": -2146826259,
    "#NUM!": -2146826252,
    "#N/A": -2146826246,
    "#SPILL!": -2146826243,
}
ERROR_CODES = {number: code for code, number in ERRORS.items()}
_NUMBER = re.compile(r"\s*([-+]?(?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(%?)\s*")


class ComTime(datetime):
    """pywin32 marks dates as UTC."""


def enter_value(cell, value):
    """Text is parsed as if it were typed."""
    if type(value) is float:
        cell._value, cell.data_type = value if isfinite(value) else 65535.0, "n"
    elif value is None or type(value) in (bool, int, datetime):
        cell.value = value
    elif type(value) is not str:
        raise InvalidCallError(f"{type(value)} cannot be marshalled to Excel")
    elif value[:1] == "'" or (value and cell.number_format == "@"):
        cell._value, cell.data_type = value.removeprefix("'"), "s"
    elif value[:1] in ("=", "+", "-", "@") and not _NUMBER.fullmatch(value):
        if value.count("(") != value.count(")") or "_xlfn" in value or len(value) > 8192:
            raise ExcelRuntimeError("There is a problem with this formula")
        cell.value = "=" + value.removeprefix("=")
    else:
        cell.value = _parse_text(value)


def read_stored_value(cell):
    """`Value2`: a float, text, a Boolean, or an error as an integer."""
    value, data_type = cell._value, cell.data_type
    if data_type == "f":
        value, data_type = cell.parent.cached_values.get((cell.row, cell.column), (0.0, "n"))
    if data_type == "e":
        return ERRORS[value]
    if isinstance(value, date | time | timedelta):
        return float(to_excel(value, cell.parent.parent.epoch))
    return float(value) if type(value) is int else value


def read_typed_value(cell):
    """`Value`: by its number format, a number becomes a date or currency with four decimals."""
    value = read_stored_value(cell)
    if type(value) is not float or not cell.has_style:
        return value
    code = cell.number_format
    if is_date_format(code) and re.search("[yd]", code):  # a time alone stays a number
        if not -657_434 <= value < 2_958_466:  # the years 100 to 9999
            raise ExcelRuntimeError("Overflow")
        timestamp = from_excel(value, cell.parent.parent.epoch)
        return ComTime.combine(timestamp.date(), timestamp.time(), UTC)
    return Decimal(value).quantize(Decimal("0.0001")) if re.search("[$¥€]", code) else value


def read_displayed_text(cell):
    value = read_stored_value(cell)
    if type(value) is float and (decimals := re.fullmatch(r"0[.,](0+)", cell.number_format)):
        return f"{value:.{len(decimals[1])}f}"
    return ERROR_CODES[value] if type(value) is int else "" if value is None else str(value)


def read_formula(cell):
    return str(getattr(cell.value, "text", cell.value)) if cell.data_type == "f" else read_displayed_text(cell)


def _parse_text(text):
    if number := _NUMBER.fullmatch(text):
        return float(number[1].replace(",", "")) / (100 if number[2] else 1)
    if day := re.fullmatch(r"(?:(\d{4})[-/])?(0?[1-9]|1[0-2])[-/]([012]?[1-9])", text):
        return datetime(int(day[1] or 2024), int(day[2]), int(day[3]))
    return {"": None, "TRUE": True, "FALSE": False}.get(text.upper(), text)
