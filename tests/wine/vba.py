"""A Python equivalent of Packing.bas. tests/excel/addin/test_vba.py checks that the two agree."""

from array import array
from datetime import datetime
from typing import Any

from xl_tsvd.datatypes import CellError
from xl_tsvd.excel.addin.installation import PACKED_RANGE_MARKER

VAR_TYPES = {type(None): 0, float: 5, datetime: 7, str: 8, CellError: 10, bool: 11}


def pack_range(
    rows: Any,
    sheet: str = "Data",
    row: int = 1,
    column: int = 1,
    area_count: int = 1,
    reaches_last_row: bool = False,
    formats: dict[int, str] | None = None,
) -> tuple[Any, ...]:
    columns = list(zip(*rows, strict=True))
    cells = [cell for values in columns for cell in values]
    value_types = bytes(VAR_TYPES[type(cell)] for cell in cells)
    numbers = array("d", [cell if type(cell) is float else 0.0 for cell in cells])
    others = (*(cell for cell in cells if cell is not None and type(cell) is not float), None)
    number_formats = [
        (formats or {}).get(index, "General") if float in map(type, values) else None
        for index, values in enumerate(columns)
    ]
    return (
        PACKED_RANGE_MARKER,
        (sheet, row, column, len(rows), len(columns), area_count, reaches_last_row),
        (value_types, numbers, others, tuple(number_formats)),
    )
