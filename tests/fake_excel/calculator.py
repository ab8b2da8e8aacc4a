"""Evaluates the few formulas that the tests need."""

import re

from tests.fake_excel import values
from tests.fake_excel.ranges import Range
from tests.fake_excel.wire import InvalidCallError

ENGLISH_LCID, GERMAN_LCID = 1033, 1031

_REFERENCE = r"'((?:[^']|'')+)'!([A-Z\d:$]+)"
_COUNT = re.compile(rf"(COUNTA\(|SUBTOTAL\(3,){_REFERENCE}\)")
_COUNT_ERRORS = re.compile(rf"SUMPRODUCT\(--ISERROR\({_REFERENCE}\)\)")
_COUNT_BY_ROW = re.compile(rf"IF\(ROW\((\d+):(\d+)\),SUBTOTAL\(3,OFFSET\({_REFERENCE},ROW\(\1:\2\)-1,0\)\)\)")


class Calculator:
    def __init__(self, application):
        self.application = application
        self.add_in_functions = {}  # worksheet functions by name: rows of cells in, rows of cells out
        self.returns_arrays = True  # if false, Evaluate returns only the first element of an array
        self.user_lcid = ENGLISH_LCID  # the locale of a call that specifies none

    def evaluate(self, formula):
        return self.evaluate_in_locale(formula, self.user_lcid)

    def evaluate_in_locale(self, formula, lcid):
        """Excel parses `formula` with the function names and separators of `lcid`."""
        if lcid != ENGLISH_LCID:
            return values.ERRORS["#NAME?"]
        if len(formula) > 255 or self.application.ReferenceStyle != 1:
            return values.ERRORS["#VALUE!"]
        if match := _COUNT.fullmatch(formula):
            cells = self._resolve_range(match[2], match[3])
            return _count_visible_cells(cells, set() if match[1] == "COUNTA(" else cells.Worksheet.get_filtered_rows())
        if match := _COUNT_ERRORS.fullmatch(formula):
            return float(
                sum(
                    type(values.read_stored_value(cell)) is int
                    for cell in self._resolve_range(*match.groups()).list_cells()
                )
            )
        if not (match := _COUNT_BY_ROW.fullmatch(formula)):
            raise InvalidCallError(formula)
        first = self._resolve_range(match[3], match[4])
        hidden_rows = first.Worksheet.get_filtered_rows()
        rows = range(first.top + int(match[1]) - 1, first.top + int(match[2]))
        counts = tuple(
            (_count_visible_cells(Range(first.Worksheet, (row, first.left, row, first.right)), hidden_rows),)
            for row in rows
        )
        return counts if self.returns_arrays and len(counts) > 1 else counts[0][0]

    def enter_array_formula(self, cells, formula):
        """Enter an array formula whose arguments are numbers, strings and ranges of the same sheet."""
        result = self._call_function(cells.Worksheet, formula.removeprefix("="))
        for row in range(cells.height):
            for column in range(cells.width):
                cell = cells.ws.cell(cells.top + row, cells.left + column, formula)
                value = _get_element(result, row, column)
                cells.ws.cached_values[cell.row, cell.column] = value, "e" if value in values.ERRORS else "n"

    def _call_function(self, sheet, text):
        name, arguments = re.fullmatch(r"(\w+)\((.*)\)", text).groups()
        if name == "IFERROR":
            inner, _, fallback = arguments.rpartition(",")
            result = self._call_function(sheet, inner)
            return float(fallback) if _get_element(result, 0, 0) in values.ERRORS else result
        if name not in self.add_in_functions:
            return "#NAME?"
        return self.add_in_functions[name](*(_parse_argument(sheet, text) for text in arguments.split(",")))

    def _resolve_range(self, sheet, address):
        """A reference without a `[workbook]` prefix resolves in the active workbook."""
        book_name, sheet_name = re.fullmatch(r"(?:\[(.*)\])?(.*)", sheet.replace("''", "'")).groups()
        book = self.application.Workbooks(book_name) if book_name else self.application.ActiveWorkbook
        return book.Sheets(sheet_name).Range(address)


def _count_visible_cells(cells, hidden_rows):
    return float(sum(cell._value is not None and cell.row not in hidden_rows for cell in cells.list_cells()))


def _parse_argument(sheet, text):
    if re.fullmatch(r"[\d.]*", text):
        return float(text) if text else None
    if text[0] == '"':
        return text.strip('"')
    cells = sheet.Application.Intersect(sheet.Range(text), sheet.UsedRange)
    return cells.read_block(
        lambda cell: values.read_typed_value(cell) if cell.is_date else values.read_stored_value(cell)
    )


def _get_element(result, row, column):
    if not isinstance(result, list | tuple):
        return result
    value = result[row][column] if row < len(result) and column < len(result[0]) else "#N/A"
    return "" if value is None else getattr(value, "code", value)
