"""The hidden, workbook-scoped defined names that identify result sheets.

The fields are encoded in the name, which refers to a sheet. Every spreadsheet program updates that reference when
the sheet is renamed, and leaves it with the original when the sheet is copied.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from xl_tsvd.datatypes import Area, Source

RECORD_PREFIX = "_tsvd1_"  # the digit is the format's version
DefinedNames = Mapping[str, str]  # the reference of each workbook-scoped name

_HEX, _COUNT = "[0-9a-f]{1,16}", "[0-9]{1,16}"
_AREA = r"[A-Z]{1,3}[1-9]\d{0,6}x[A-Z]{1,3}[1-9]\d{0,6}"
_RUN_NAME = re.compile(rf"{RECORD_PREFIX}run_({_HEX})_({_COUNT})_({_AREA})_([^\W_]*)_(\w+)")
_SHEET_NAME = re.compile(
    rf"{RECORD_PREFIX}(sheet|kept)_({_HEX})_({_HEX}x{_HEX})_({_COUNT}(?:x{_COUNT})+)_({_AREA})?_(\w*)"
)
_REFERENCE = re.compile(r"=?(?:'((?:[^']|'')+)'|([^'!#]+))!(.*)")
_CELLS = re.compile(r"\$[A-Z]{1,3}\$[1-9]\d{0,6}(:\$[A-Z]{1,3}\$[1-9]\d{0,6})?")


class RunRecord(NamedTuple):
    """The latest run that wrote one set of sheets."""

    key: str  # shared with the set's sheets
    number: int  # the workbook's latest run has the highest
    source: Source  # its sheet name is empty if that sheet was deleted
    suffix: str
    kind: str

    def to_defined_name(self) -> tuple[str, str]:
        name = f"{RECORD_PREFIX}run_{self.key}_{self.number}_{_encode_area(self.source.area)}_{self.suffix}_{self.kind}"
        return name, format_reference(self.source.sheet, self.source.area.format_absolute())


class SheetRecord(NamedTuple):
    """One result sheet, as it was written."""

    sheet: str
    key: str
    digest: str
    counts: tuple[int, ...]
    inputs: Area | None
    role: str  # the sheet's name in an empty workbook
    decimals: int = 0
    kept: bool = False  # the user edited the sheet, so it is never rewritten

    def to_defined_name(self) -> tuple[str, str]:
        format_counts = "x".join(map(str, [self.decimals, *self.counts]))
        fields = self.key, self.digest, format_counts, _encode_area(self.inputs), self.role
        name = RECORD_PREFIX + "_".join(["kept" if self.kept else "sheet", *fields])
        return name, format_reference(self.sheet, "$A:$IV")  # survives row deletion; IV is the last column in xls


def format_reference(sheet: str, cells: str) -> str:
    return "'" + sheet.replace("'", "''") + "'!" + cells


def parse_reference(refers_to: str) -> tuple[str, str]:
    """Return the sheet name and range. Both are empty if `refers_to` is no reference or its sheet was deleted."""
    match = _REFERENCE.fullmatch(refers_to)
    return (match[2] or match[1].replace("''", "'"), match[3]) if match else ("", "")


def parse_run_records(names: DefinedNames) -> dict[str, RunRecord]:
    """Return the records by defined name."""
    records = {}
    for name, refers_to in names.items():
        if match := _RUN_NAME.fullmatch(name):
            key, number, original_area, suffix, kind = match.groups()
            sheet, cells = parse_reference(refers_to)
            # Deleting a table's rows to paste new ones leaves #REF!.
            area = Area.parse(cells if _CELLS.fullmatch(cells) else original_area.replace("x", ":"))
            records[name] = RunRecord(key, int(number), Source(sheet, area), suffix, kind)
    return records


def parse_sheet_records(names: DefinedNames) -> dict[str, SheetRecord]:
    """Return the records by defined name. `sheet` is empty if the sheet was deleted."""
    records = {}
    for name, refers_to in names.items():
        if match := _SHEET_NAME.fullmatch(name):
            state, key, digest, format_counts, inputs, role = match.groups()
            decimals, *counts = map(int, format_counts.split("x"))
            area = Area.parse(inputs.replace("x", ":")) if inputs else None
            sheet = parse_reference(refers_to)[0]
            records[name] = SheetRecord(sheet, key, digest, tuple(counts), area, role, decimals, state == "kept")
    return records


def list_result_sheets(names: DefinedNames) -> set[str]:
    """Return the names of the sheets that hold results, not data."""
    keys = {run.key for run in parse_run_records(names).values()}
    return {record.sheet for record in parse_sheet_records(names).values() if record.sheet and record.key in keys}


def get_input_areas(names: DefinedNames) -> dict[str, Area]:
    """Return the range reserved for user input, by result sheet name."""
    return {record.sheet: record.inputs for record in parse_sheet_records(names).values() if record.inputs}


def find_last_run(names: DefinedNames, sheet: str | None = None) -> RunRecord | None:
    """Return the run that wrote `sheet`, or the latest run if `sheet` is None. Its source sheet must still exist."""
    keys = {record.key for record in parse_sheet_records(names).values() if record.sheet == sheet}
    runs = [run for run in parse_run_records(names).values() if run.source.sheet and (sheet is None or run.key in keys)]
    return max(runs, key=lambda run: run.number, default=None)


def _encode_area(area: Area | None) -> str:
    return str(area).replace(":", "x") if area else ""
