"""Reads a workbook or text file into a `Grid`. docs/files.md describes the rules."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from xl_tsvd.config.options import Options
from xl_tsvd.data.grid import Grid
from xl_tsvd.datatypes import Area
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.io.readers.batches import UNBOUNDED_AREA, WorkbookReader
from xl_tsvd.io.readers.file_types import open_reader
from xl_tsvd.io.readers.sheet_selection import choose_data_sheet, find_named_sheet, read_stored_options

_UNUSED_OPTION = Message("--{} has no effect on {}.")


class InputTable(NamedTuple):
    grid: Grid
    options: Options  # from the workbook's Parameters sheet


def read_file(
    path: str | Path, sheet: str | None = None, area: Area | None = None, encoding: str | None = None
) -> InputTable:
    """Read the non-empty cells of `sheet` within `area`. If `sheet` is None, the data sheet is detected."""
    path = Path(path)
    with open_reader(path) as (reader, notes):
        if reader is None:
            from xl_tsvd.io.readers.delimited import read_delimited

            grid, options = InputTable(read_delimited(path, area or UNBOUNDED_AREA, encoding), {})
            notes += [_UNUSED_OPTION.format("sheet", Message("a text file"))] if sheet else []
        else:
            grid, options = _read_workbook(reader, sheet, area or UNBOUNDED_AREA)
            notes += [_UNUSED_OPTION.format("encoding", Message("a workbook"))] if encoding else []
    if not grid.numbers.size:
        location = Message("the sheet '{}'").format(grid.sheet) if grid.sheet else Message("'{}'").format(path.name)
        if area:
            location = Message("{1} of {0}").format(location, area)
        raise InputError(Message("There is no data in {}.").format(location), code="empty_data")
    return InputTable(replace(grid, notes=[*notes, *grid.notes]), options)


@dataclass(frozen=True)
class FileSource:
    path: Path
    sheet: str | None = None
    range: str | None = None
    encoding: str | None = None

    def read_table(self) -> InputTable:
        return read_file(self.path, self.sheet, Area.parse(self.range) if self.range else None, self.encoding)


def _read_workbook(reader: WorkbookReader, sheet: str | None, area: Area) -> InputTable:
    options_by_sheet = read_stored_options(reader)
    name, notes = (find_named_sheet(reader, sheet), []) if sheet else choose_data_sheet(reader, options_by_sheet)
    grid = reader.read_grid(name, area)
    return InputTable(replace(grid, notes=[*notes, *grid.notes]), next(iter(options_by_sheet.values()), {}))
