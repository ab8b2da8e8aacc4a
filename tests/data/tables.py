"""A small reference table, and helpers that modify, write and read it."""

import csv
from datetime import date

import numpy as np
import pytest
import xlsxwriter

from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.table import read_table
from xl_tsvd.datatypes import CellError, Formula
from xl_tsvd.errors import InputError
from xl_tsvd.io.readers import read_file

FEATURES = ["height", "mass", "speed"]
NAMES = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Oak"]
VALUES = np.array(
    [[12.5, 340, 1.25], [9.75, 215, 3.5], [20.1, 780, 0.5], [15, 455, 2.75], [7.25, 130, 4.125], [18.4, 690, 1.5]]
)
HEADER = ["tree", *FEATURES]
BODY = [[name, *row] for name, row in zip(NAMES, VALUES.tolist(), strict=True)]
CLEAN = [HEADER, *BODY]
SUMS, MEANS = VALUES.sum(axis=0).tolist(), VALUES.mean(axis=0).tolist()
PROVINCES = ["北京", "天津", "河北", "上海", "江苏", "浙江"]
CHINESE = [["地区", "产值", "人口", "增速"], *([name, *row[1:]] for name, row in zip(PROVINCES, BODY, strict=True))]
UNLABELED = [row[1:] for row in CLEAN]


def replace_cell(cell, value, rows=CLEAN):
    rows = [list(row) for row in rows]
    rows[int(cell[1:]) - 1][ord(cell[0]) - ord("A")] = value
    return rows


def insert_column(heading, cells, index=4, rows=CLEAN):
    """Return a copy of `rows` with a new column at `index`."""
    return [[*row[:index], cell, *row[index:]] for row, cell in zip(rows, [heading, *cells], strict=True)]


def write_csv(path, rows, encoding="utf-8", **dialect):
    def format_csv_cell(cell):
        return (
            cell.code if isinstance(cell, CellError) else repr(cell).removesuffix(".0") if type(cell) is float else cell
        )

    with open(path, "w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows([list(map(format_csv_cell, row)) for row in rows])
    return path


def write_xlsx(path, rows, customize=lambda book, sheet: None, **options):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd", **options}) as book:
        sheet = book.add_worksheet("Data")
        for row_index, row in enumerate(rows):
            for column_index, cell in enumerate(row):
                if isinstance(cell, CellError):
                    sheet.write_formula(row_index, column_index, "=NA()", None, cell.code)
                elif isinstance(cell, Formula):
                    sheet.write_formula(row_index, column_index, cell.text, None, "")
                elif isinstance(cell, str):
                    sheet.write_string(row_index, column_index, cell)
                elif isinstance(cell, date):
                    sheet.write_datetime(row_index, column_index, cell)
                else:
                    sheet.write(row_index, column_index, cell)
        customize(book, sheet)
    return path


def read_dataset(source, **parameters):
    """Read `source`, which is a path or a list of rows."""
    grid = Grid.from_rows(source) if isinstance(source, list) else read_file(source).grid
    return read_table(grid, resolve_settings(parameters))


def assert_rejected(source, code, parameter=None, cell=None, **parameters):
    """Assert the attributes of the InputError that reading `source` raises, and return its message."""
    with pytest.raises(InputError) as caught:
        read_dataset(source, **parameters)
    assert (caught.value.code, caught.value.parameter, caught.value.cell) == (code, parameter, cell)
    return str(caught.value)


def join_notes(dataset):
    return " ".join(note.translate("en") for note in dataset.notes)


def assert_dataset_equal(dataset, values=VALUES, features=FEATURES, names=NAMES):
    assert list(dataset.features) == features
    np.testing.assert_array_equal(dataset.values, values)
    assert (dataset.labels and list(dataset.labels.values)) == names
