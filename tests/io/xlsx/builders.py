"""Builders of small results and workbooks, and independent readers to verify the output."""

import io
import runpy
import zipfile
from collections import Counter
from contextlib import contextmanager
from functools import cache

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from openxml_audit import OpenXmlValidator
from PIL import Image
from python_calamine import CalamineWorkbook

from tests import needs
from xl_tsvd.datatypes import Area, Formula, Source
from xl_tsvd.errors import InputError
from xl_tsvd.report.table import GENERAL, HEADER, INPUT, NUMBER, Column, NumberBlock, Table
from xl_tsvd.worksheets import parameters
from xl_tsvd.worksheets.sheet import Picture, ResultSheets, Sheet

LABELS = ["=1+1", "000001", "NA", "1-2", "样本 five", " <b>& "]
RESULT_SHEETS = ["Embedding", "Charts", "Metrics"]


@contextmanager
def raises_code(code, match=None):
    with pytest.raises(InputError, match=match) as raised:
        yield
    assert raised.value.code == code


def make_sheet(name, *blocks, inputs=None, hidden_rows=(), **more):
    table = Table(blocks, input_area=inputs, hidden_rows=hidden_rows)
    return Sheet(name, table, [HEADER] * len(table.headings), [12] * len(table.headings), **more)


@cache
def encode_png(shade):
    file = io.BytesIO()
    Image.new("RGB", (8, 6), (shade, 0, 0)).save(file, "png")
    return file.getvalue()


def generate_scores(k):
    return np.random.default_rng(k).normal(size=(len(LABELS), k)) * np.logspace(-12, 12, len(LABELS))[:, None]


def build_results(k=3, kind="tsvd", source="Data!A1:D7", more=(), lang="en"):
    """The picture and row counts grow with `k`, so a smaller `k` exposes stale output."""
    pictures = [
        Picture(f"chart{i}", f"Chart {i}", 2 + 5 * i, 80, 60, lambda i=i: encode_png(10 * k + i)) for i in range(k)
    ]
    sheets = [
        make_sheet(
            "Embedding", Column("Sample", LABELS), NumberBlock([f"TSVD{i + 1}" for i in range(k)], generate_scores(k))
        ),
        make_sheet("Charts", Column("Charts", ["Figure 1"]), pictures=pictures, gridlines=False),
        make_sheet("Metrics", Column("Label", [f"m{i}" for i in range(k)]), Column("Value", [float(k)] * k, GENERAL)),
    ]
    name, _, cells = source.rpartition("!")
    return ResultSheets(
        kind, Source(name, Area.parse(cells)), lang, [*sheets, *more], parameters.build_parameters_sheet(lang), []
    )


def build_score_sheet(factor, features=("x", "y")):
    """An input area with formulas beside it."""
    formulas = [Formula(f'IF(COUNT(A{row}:B{row})=0,"",{factor}*SUM($A{row}:$B{row}))') for row in (2, 3, 4)]
    blanks = NumberBlock(features, np.full((3, 2), np.nan), INPUT)
    return make_sheet("Score", blanks, Column("Score", formulas, NUMBER), inputs=Area(1, 0, 4, 2))


def write_user_workbook(path, *others, **options):
    with xlsxwriter.Workbook(path, options) as book:
        data = book.add_worksheet("Data")
        data.write_row(0, 0, ["name", "a", "b", "c"])
        for row in range(1, 7):
            data.write_row(row, 0, [f"s{row}", row, row**2, 1 / row])
        for name in others:
            book.add_worksheet(name).write(0, 0, "mine")
    return path


def edit_workbook(path, change):
    """Apply `change` with openpyxl, which rewrites every part."""
    book = openpyxl.load_workbook(path)
    names = {name: [f"chart{i}" for i in range(len(book[name]._images))] for name in book.sheetnames}
    change(book)
    book.save(path)

    def with_names(name, content):  # openpyxl drops picture names
        for number, picture in enumerate(names.get("Charts", []) if "drawings/drawing" in name else [], 1):
            content = content.replace(b'name="Image %d"' % number, f'name="{picture}"'.encode())
        return content

    write_parts(path, {name: with_names(name, content) for name, content in read_parts(path).items()})


def read_parts(path):
    with zipfile.ZipFile(path) as package:
        return {name: package.read(name) for name in package.namelist()}


def write_parts(path, contents):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in contents.items():
            package.writestr(name, content)


def patch_part(path, part, old, new):
    contents = read_parts(path)
    assert old in contents[part]
    write_parts(path, contents | {part: contents[part].replace(old, new)})


def read_cells(path, name):
    with CalamineWorkbook.from_path(path) as book:
        return book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)


def read_sheet_names(path):
    with CalamineWorkbook.from_path(path) as book:
        return book.sheet_names


def build_embedding_rows(k):
    rows = [[label, *row] for label, row in zip(LABELS, generate_scores(k).tolist(), strict=True)]
    return [["Sample", *(f"TSVD{i + 1}" for i in range(k))], *rows]


def find_losses(original, result):
    return runpy.run_path(needs.require_corpus() / "tools" / "check_workbook.py")["faults"](original, result)


def count_schema_errors(path):
    return Counter((error.part_uri, error.description) for error in OpenXmlValidator().validate(path).errors)
