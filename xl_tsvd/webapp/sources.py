"""The inputs of the page: a file, a sample, or a table that the caller has loaded."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from xl_tsvd import service
from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.options import Options
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.samples import SAMPLES
from xl_tsvd.datatypes import Area
from xl_tsvd.i18n import DisplayText
from xl_tsvd.io.readers.file_types import open_reader
from xl_tsvd.io.readers.sheet_selection import read_stored_options
from xl_tsvd.report.report import Report

# Takes the report and the settings as requested, and returns lines to display and the options that the workbook then
# stores. It runs in a worker thread, and reports a failure by raising InputError.
WriteBack = Callable[[Report, Settings], tuple[Sequence[DisplayText], Options]]


@dataclass(frozen=True)
class PageInput:
    name: DisplayText
    table: service.InputTable  # its data must be a Grid
    job: str = "run"
    write_back: WriteBack | None = None
    sample_key: str | None = None
    has_several_areas: bool = False  # the grid is the bounding rectangle of a multi-area selection


@dataclass
class InputFile:
    path: Path
    is_temporary: bool = False  # an upload or pasted cells
    sheet: str | None = None
    cell_range: str | None = None
    encoding: str | None = None
    sheet_names: Sequence[str] = ()
    file_state: os.stat_result | None = None  # when the page last read or wrote the file

    @property
    def accepts_sheets(self) -> bool:
        return self.path.suffix.lower() in {".xlsx", ".xlsm"}

    def load_input(self) -> PageInput:
        with open_reader(self.path) as (reader, _):
            self.file_state = self.path.stat()
            self.sheet_names = [sheet.name for sheet in reader.sheets if sheet.has_cells] if reader else []
        table = service.load_table(self.path, sheet=self.sheet, cell_range=self.cell_range, encoding=self.encoding)
        return PageInput(self.path.name, table)


def read_saved_options(path: Path) -> Options:
    """Return the options on the Parameters sheet of a workbook, without reading its data."""
    with open_reader(path) as (reader, _):
        return next(iter(read_stored_options(reader).values()), {}) if reader else {}


def get_grid_area(grid: Grid) -> Area:
    row_count, column_count = grid.numbers.shape
    return Area(grid.top, grid.left, grid.top + row_count, grid.left + column_count)


def load_sample_input(key: str, lang: str) -> PageInput:
    job, table = service.load_sample(key, lang)
    return PageInput(SAMPLES[key].title, table, job, sample_key=key)
