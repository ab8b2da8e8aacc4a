"""Converts numbers by their number format to dates, times, durations, or zero-padded codes such as `000001`."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from xl_tsvd.datatypes import Cell, Floats

NumberConverter = Callable[[Floats], list[Cell]]  # None: out of the format's range, so it stays a number

_MS_PER_DAY = 86_400_000
_MAX_SERIAL_DAY = 2_957_003  # 9999-12-31 in the 1904 system
_DATE_FORMAT_IDS = [
    *range(14, 23),
    *range(27, 37),
    45,
    47,
    *range(50, 59),
    *range(71, 79),
    80,
    81,
]  # with Asian locales
_BUILT_IN_FORMATS = {**dict.fromkeys(map(str, _DATE_FORMAT_IDS), "d"), "46": "[h]", "79": "[h]"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?!h+\]|m+\]|s+\])[^\]]*\]|general|standard', re.IGNORECASE)


def build_style_converters(styles: Element, from_1904: bool) -> dict[int, NumberConverter]:
    """Map each style index to its converter, omitting styles that need none."""
    codes = {entry.get("numFmtId"): entry.get("formatCode", "") for entry in styles.iterfind("{*}numFmts/{*}numFmt")}
    format_ids = [style.get("numFmtId") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return build_converters(codes, format_ids, from_1904)


def build_converters(
    format_codes: Mapping[Any, str], format_ids: Iterable[Any], from_1904: bool
) -> dict[int, NumberConverter]:
    """Map each style index to its converter. `format_ids` has one key of `format_codes`, or built-in ID, per style."""
    by_id = {
        str(key): get_format_converter(code, from_1904) for key, code in {**_BUILT_IN_FORMATS, **format_codes}.items()
    }
    return {index: converter for index, key in enumerate(format_ids) if (converter := by_id.get(str(key)))}


def parse_iso_date(text: str) -> Cell:
    """Parse an ISO 8601 value, as Strict workbooks store dates. Invalid `text` is returned unchanged."""
    for date_type in (date, datetime, time):
        with suppress(ValueError):
            return date_type.fromisoformat(text.strip().removesuffix("Z"))
    return text


def get_format_converter(code: str, from_1904: bool) -> NumberConverter | None:
    if re.fullmatch("0{4,}", code):
        return partial(_convert_padded_codes, width=len(code))
    symbols = _LITERAL.sub("", code).partition(";")[0].lower()
    if re.search(r"\[[hms]", symbols):
        return _convert_durations
    if re.search("[ymdhs]|aaa", symbols) and not re.search(r"[#?]|(?<![.,0])0|^[.,]", symbols):  # `0.0 m` is a unit
        return partial(_convert_datetimes, from_1904=from_1904)
    return None


def _convert_padded_codes(numbers: Floats, width: int) -> list[Cell]:
    return [f"{number:0{width}.0f}" if number >= 0 and number.is_integer() else None for number in numbers.tolist()]


def _convert_durations(days: Floats) -> list[Cell]:
    return [
        timedelta(milliseconds=round(day * _MS_PER_DAY)) if abs(day) <= _MAX_SERIAL_DAY else None
        for day in days.tolist()
    ]


def _convert_datetimes(days: Floats, from_1904: bool) -> list[Cell]:
    in_range = (days >= 0) & (days <= _MAX_SERIAL_DAY + (0 if from_1904 else 1462))
    offsets = np.rint(np.where(in_range, days, 0) * _MS_PER_DAY).astype("timedelta64[ms]")
    # The 1900 date system includes the nonexistent 29 February 1900.
    epoch = np.datetime64("1904-01-01") if from_1904 else np.datetime64("1899-12-30") + (days < 60)
    timestamps = epoch + offsets
    cells = np.where(
        offsets.astype(int) % _MS_PER_DAY, timestamps.astype(object), timestamps.astype("datetime64[D]").astype(object)
    )
    time_indices = np.flatnonzero(in_range & (days < 1))
    cells[time_indices] = [timestamp.time() for timestamp in timestamps[time_indices].tolist()]
    cells[~in_range] = None
    return cells.tolist()
