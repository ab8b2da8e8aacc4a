"""Test data and workbook snapshots for the ribbon tests."""

import re

import numpy as np
import openpyxl

from xl_tsvd.cli import main

HEADER = ["Name", "Length", "Width", "Weight"]


def make_measurements(row_count=12, column_count=3, seed=1):
    return np.random.default_rng(seed).normal(20, 4, (row_count, column_count)).round(7)


def make_table_rows(row_count=12, seed=1):
    return [HEADER, *([f"s{n}", *row] for n, row in enumerate(make_measurements(row_count, seed=seed).tolist(), 1))]


def make_workbook(rows=None, title="Data", top=0, left=0):
    book = openpyxl.Workbook()
    book.active.title = title
    write_rows(book.active, make_table_rows() if rows is None else rows, top, left)
    return book


def write_rows(ws, rows, top=0, left=0):
    for row_number, row in enumerate(rows, top + 1):
        for column, value in enumerate(row, left + 1):
            if value is not None:
                ws.cell(row_number, column, value)


def set_parameters(book, **values):
    for key, value in book["Parameters"].iter_rows(max_col=2):
        value.value = values.get(key.value, value.value)


def read_scores(ws, column_count=2):
    return np.array([row[1 : column_count + 1] for row in ws.iter_rows(min_row=2, values_only=True)], float)


def assert_scores(ws, values):
    """Compare with NumPy's SVD, up to sign."""
    values = np.asarray(values, float)
    left, singular, _ = np.linalg.svd((values - values.mean(axis=0)) / values.std(axis=0), full_matrices=False)
    np.testing.assert_allclose(np.abs(read_scores(ws)), np.abs(left * singular)[:, :2], rtol=0, atol=1e-10)


def run_in_place(path, *flags, command="run"):
    assert not main([command, str(path), "--in-place", *flags])
    return openpyxl.load_workbook(path)


def snapshot_workbook(book, list_pictures=lambda ws: [image.anchor.pic.nvPicPr.cNvPr.name for image in ws._images]):
    """Map a descriptive key to each visible property of `book`."""
    snapshot = {"sheets": [(ws.title, ws.sheet_state) for ws in book._sheets], "names": _snapshot_names(book)}
    for ws in book.worksheets:
        cells = {cell.coordinate: cell for cell in ws._cells.values() if cell.value is not None}
        rules = ws.data_validations.dataValidation
        snapshot |= {f"{ws.title}!{address}": _snapshot_cell(cell) for address, cell in cells.items()}
        snapshot[f"{ws.title} view"] = ws.freeze_panes, ws.sheet_view.showGridLines is not False
        snapshot[f"{ws.title} rows"] = {
            row: (size.height, size.hidden) for row, size in ws.row_dimensions.items() if size.height or size.hidden
        }
        snapshot[f"{ws.title} lists"] = sorted(
            (str(rule.sqref), rule.formula1, rule.showErrorMessage) for rule in rules
        )
        snapshot[f"{ws.title} pictures"] = sorted(list_pictures(ws))
    return snapshot


def snapshot_excel(excel):
    """Snapshot the active workbook, each picture's bytes and position, and the application settings."""
    app = excel.application
    snapshot = snapshot_workbook(excel.book, lambda ws: [(s.Name, s.Top, s.png) for s in excel.sheet(ws.title).shapes])
    snapshot["names"] = {name: (value.value, bool(value.hidden)) for name, value in excel.book.defined_names.items()}
    return snapshot | {"settings": read_app_settings(excel), "active": app.ActiveSheet.Name}


def read_app_settings(excel):
    names = "ScreenUpdating", "DisplayAlerts", "EnableEvents", "Calculation", "ReferenceStyle", "StatusBar"
    return {name: getattr(excel.application, name) for name in names}


def diff_snapshots(first, second):
    return {key: (first.get(key), second.get(key)) for key in first | second if first.get(key) != second.get(key)}


def _snapshot_cell(cell):
    """Normalizes for openpyxl, which saves 16 digits and prefixes colors with an alpha byte."""
    value = float(f"{cell.value:.12g}") if type(cell.value) in (int, float) else cell.value
    value = value.replace("_xlfn.", "") if cell.data_type == "f" else value
    fill, color = cell.fill.fill_type and cell.fill.fgColor.rgb[2:], cell.font.color
    color = color.rgb[2:] if color and color.type == "rgb" else None
    align = cell.alignment.horizontal or "general", cell.alignment.vertical, bool(cell.alignment.wrap_text)
    return value, cell.data_type, cell.number_format, fill, bool(cell.font.b), color, align


def _snapshot_names(book):
    """Omits the random run keys and checksums."""
    return sorted(
        (re.sub(r"_[0-9a-f]{8}(_[0-9a-f]+x[0-9a-f]+)?_", "_", key), name.value.replace("'", ""), bool(name.hidden))
        for key, name in book.defined_names.items()
    )
