"""Excel's Range, under its COM names. Rows and columns count from 1, and both ends are included."""

import re
from copy import copy
from itertools import groupby, product

from openpyxl.cell import Cell
from openpyxl.styles import PatternFill
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.worksheet.datavalidation import DataValidation

from tests.fake_excel import values
from tests.fake_excel.wire import ExcelRuntimeError, InvalidCallError, RemoteObject

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
NO_COLOR = -4142
DEFAULT_WIDTH, DEFAULT_HEIGHT = 8.43, 15.0
_WIDTH_PADDING = 5 / 7  # a file's column widths include it, and ColumnWidth does not
_HORIZONTAL = {None: 1, "general": 1, "left": -4131, "center": -4108, "right": -4152, "justify": -4130}
_VERTICAL = {None: -4107, "bottom": -4107, "top": -4160, "center": -4108}
_VISIBLE, _CONSTANTS, _FORMULAS, _COMMENTS, _VALIDATED, _ERRORS = 12, 2, -4123, -4144, -4174, 16


class Record(RemoteObject):
    def __init__(self, **members):
        vars(self).update(members)


def parse_bounds(address):
    left, top, right, bottom = range_boundaries(address.replace("$", ""))
    return top or 1, left or 1, bottom or MAX_ROWS, right or MAX_COLUMNS


def intersect_bounds(first, second):
    top, left, bottom, right = *map(max, first[:2], second[:2]), *map(min, first[2:], second[2:])
    return (top, left, bottom, right) if top <= bottom and left <= right else None


def _format_address(top, left, bottom, right):
    if (left, right) == (1, MAX_COLUMNS):
        return f"${top}:${bottom}"
    if (top, bottom) == (1, MAX_ROWS):
        return f"${get_column_letter(left)}:${get_column_letter(right)}"
    return ":".join(dict.fromkeys([f"${get_column_letter(left)}${top}", f"${get_column_letter(right)}${bottom}"]))


def _get_line_style(cell):
    return 1 if any(side and side.style for side in (cell.border.top, cell.border.bottom)) else NO_COLOR


def _convert_to_argb(color):
    return f"FF{color & 255:02X}{color >> 8 & 255:02X}{color >> 16:02X}"


def _convert_to_com_color(color):
    return float(int.from_bytes(bytes.fromhex(color.rgb[2:]), "little")) if color and color.type == "rgb" else 0.0


def _make_write_only_property(change):
    return property(fset=change)


class Range(RemoteObject):
    def __init__(self, sheet, *area_bounds):
        self.Worksheet, self.ws, self.area_bounds = sheet, sheet.ws, area_bounds
        self.Application = sheet.Application
        self.top, self.left, self.bottom, self.right = self.bounds = area_bounds[0]
        self.Row, self.Column = self.top, self.left
        self.height, self.width = self.bottom - self.top + 1, self.right - self.left + 1

    @property
    def Address(self):
        """Includes only the areas that fit in 255 characters."""
        return ",".join([*(_format_address(*part) for part in self.area_bounds), ""])[:256].rpartition(",")[0]

    Areas = property(lambda self: self.Worksheet.collection([Range(self.Worksheet, part) for part in self.area_bounds]))
    Left = 0.0
    Rows = property(lambda self: Record(Count=self.height))
    Columns = property(lambda self: Record(Count=self.width))
    EntireRow = property(lambda self: Range(self.Worksheet, (self.top, 1, self.bottom, MAX_COLUMNS)))

    def Item(self, row, column):
        return Range(self.Worksheet, (row, column, row, column))

    __call__ = Item

    @property
    def Count(self):
        if self.height * self.width >= 2**31:
            raise ExcelRuntimeError("Overflow")
        return self.height * self.width

    # Contents

    Value2 = property(lambda self: self.read_block(values.read_stored_value))
    Formula = property(lambda self: self.read_block(values.read_formula))
    Text = property(lambda self: values.read_displayed_text(self.ws.cell(self.top, self.left)))
    HasFormula = property(lambda self: self._get_uniform_value(lambda cell: cell.data_type == "f"))
    FormulaArray = _make_write_only_property(
        lambda self, formula: self.Application.calculator.enter_array_formula(self, formula)
    )

    @property
    def Value(self):
        return self.read_block(values.read_typed_value)

    @Value.setter
    def Value(self, block):
        self.Worksheet.check_unprotected()
        rows = block if isinstance(block, list | tuple) else [[block] * self.width] * self.height
        if (len(rows), set(map(len, rows))) != (self.height, {self.width}):
            raise InvalidCallError("the block and the range differ in shape")
        self.Application.wire.cells += self.height * self.width
        # Excel restarts the block at each span of visible rows.
        for start, stop in self._list_visible_row_spans(self.Worksheet.get_filtered_rows()):
            for row, entries in zip(range(start, stop + 1), rows, strict=False):
                for column, entry in enumerate(entries, self.left):
                    values.enter_value(self.ws.cell(row, column), entry)

    def read_block(self, get_value):
        """A single cell is returned as a scalar."""
        if self.height * self.width > 20_000_000:
            raise ExcelRuntimeError("Out of memory")
        self.Application.wire.cells += self.height * self.width
        cells, blank = self.ws._cells, Cell(self.ws)
        columns = range(self.left, self.right + 1)
        rows = tuple(
            tuple([get_value(cells.get((row, column), blank)) for column in columns])
            for row in range(self.top, self.bottom + 1)
        )
        return rows if self.height * self.width > 1 else rows[0][0]

    def Clear(self):
        self.Worksheet.check_unprotected()
        for cell in self.list_cells():
            del self.ws._cells[cell.row, cell.column]
        rules = self.ws.data_validations.dataValidation
        rules[:] = [rule for rule in rules if not self._overlaps_any(rule.sqref.ranges)]

    def Copy(self, Destination):
        """Copy a whole sheet, including its sizes and pictures."""
        if not Destination.bounds == self.bounds == (1, 1, MAX_ROWS, MAX_COLUMNS):
            raise InvalidCallError("only whole sheets are modelled")
        Destination.Clear()
        for cell in self.list_cells():
            duplicate = Destination.ws.cell(cell.row, cell.column)
            duplicate._value, duplicate.data_type, duplicate._style = cell._value, cell.data_type, copy(cell._style)
        Destination.ws.data_validations.dataValidation += self._list_validations()
        for sizes in "row_dimensions", "column_dimensions":
            getattr(Destination.ws, sizes).clear()
            getattr(Destination.ws, sizes).update({key: copy(size) for key, size in getattr(self.ws, sizes).items()})
        for shape in self.Worksheet.shapes:
            shape.copy_to(Destination.Worksheet)

    # Geometry

    @property
    def CurrentRegion(self):
        self.Worksheet.check_unprotected()
        top, left, bottom, right = self.bounds
        filled = {position for position, cell in self.ws._cells.items() if cell._value is not None}
        for area in self.ws.merged_cells.ranges:
            filled.update(area.cells)
        while True:
            rows, columns = range(top - 1, bottom + 2), range(left - 1, right + 2)
            above, below = (not filled.isdisjoint(product([row], columns)) for row in (top - 1, bottom + 1))
            before, after = (not filled.isdisjoint(product(rows, [column])) for column in (left - 1, right + 1))
            if not (above or below or before or after):
                return Range(self.Worksheet, (top, left, bottom, right))
            top, left, bottom, right = top - above, left - before, bottom + below, right + after
            while (bottom + 1, left) in filled:
                bottom += 1

    @property
    def ListObject(self):
        return next(
            (table for table in self.Worksheet.ListObjects if intersect_bounds(table.Range.bounds, self.bounds)), None
        )

    @property
    def MergeCells(self):
        parts = [
            part
            for area in self.ws.merged_cells.ranges
            if (part := intersect_bounds(parse_bounds(area.coord), self.bounds))
        ]
        return True if parts == [self.bounds] else None if parts else False

    @property
    def MergeArea(self):
        areas = (parse_bounds(area.coord) for area in self.ws.merged_cells.ranges)
        return Range(self.Worksheet, next((area for area in areas if intersect_bounds(area, self.bounds)), self.bounds))

    @property
    def Top(self):
        return float(sum(self._get_row_heights(range(1, self.top))))

    Height = property(lambda self: float(sum(self._get_row_heights(range(self.top, self.bottom + 1)))))
    Width = property(lambda self: 5.25 * sum(self._get_column_widths()))

    def _get_row_heights(self, rows):
        dimensions = map(self.ws.row_dimensions.get, rows)
        return [
            DEFAULT_HEIGHT if row is None else 0.0 if row.hidden else row.height or DEFAULT_HEIGHT for row in dimensions
        ]

    def _get_column_widths(self):
        dimensions = (self.ws.column_dimensions.get(get_column_letter(n)) for n in range(self.left, self.right + 1))
        return [
            DEFAULT_WIDTH if column is None else 0.0 if column.hidden else round(column.width - _WIDTH_PADDING, 2)
            for column in dimensions
        ]

    def SpecialCells(self, Type, Value=None):
        self.Worksheet.check_unprotected()
        if Type == _VISIBLE:
            hidden = {row for row, dimension in self.ws.row_dimensions.items() if dimension.hidden}
            matches = [(start, self.left, stop, self.right) for start, stop in self._list_visible_row_spans(hidden)]
        elif Type == _VALIDATED:
            matches = [parse_bounds(area.coord) for rule in self._list_validations() for area in rule.sqref.ranges]
        elif Type == _COMMENTS:
            matches = [(cell.row, cell.column) * 2 for cell in self.list_cells() if cell.comment]
        elif Type == _FORMULAS and Value is None:
            matches = [(cell.row, cell.column) * 2 for cell in self.list_cells() if cell.data_type == "f"]
        elif Type in (_CONSTANTS, _FORMULAS) and Value == _ERRORS:
            errors = (cell for cell in self.list_cells() if type(values.read_stored_value(cell)) is int)
            matches = [(c.row, c.column) * 2 for c in errors if (c.data_type == "f") == (Type == _FORMULAS)]
        else:
            raise InvalidCallError(f"SpecialCells({Type}, {Value})")
        if not matches:
            raise ExcelRuntimeError("未找到单元格。")
        return Range(self.Worksheet, *matches)

    def Select(self):
        if self.Application.ActiveSheet is not self.Worksheet:
            raise ExcelRuntimeError("Select method of Range class failed")
        self.Worksheet.selection = self

    # Formats

    Cells = property(
        lambda self: Record(CountLarge=sum(Range(self.Worksheet, part).Count for part in self.area_bounds))
    )
    Font = property(lambda self: Font(self))
    Interior = property(lambda self: Interior(self))
    Borders = property(lambda self: Record(LineStyle=self._get_uniform_value(_get_line_style)))
    Validation = property(lambda self: Validation(self))
    WrapText = property(lambda self: self._get_uniform_value(lambda cell: bool(cell.alignment.wrap_text)))
    WrapText = WrapText.setter(lambda self, wrap: self.update_style("alignment", wrap_text=wrap))
    IndentLevel = property(lambda self: self._get_uniform_value(lambda cell: int(cell.alignment.indent)))
    Orientation = property(lambda self: self._get_uniform_value(lambda cell: cell.alignment.textRotation or -4128))
    Style = property(lambda self: _build_normal_style(self.Worksheet))
    StyleObject, TextOrientation = Style, Orientation  # the AppleScript terms
    Hidden = _make_write_only_property(lambda self, hidden: self._set_rows("hidden", hidden))

    @property
    def RowHeight(self):
        """For mixed heights, the first."""
        return self._get_row_heights([self.top])[0]

    @RowHeight.setter
    def RowHeight(self, height):
        self._set_rows("height", height)
        self._set_rows("hidden", False)

    @property
    def VerticalAlignment(self):
        return self._get_uniform_value(lambda cell: _VERTICAL[cell.alignment.vertical])

    @VerticalAlignment.setter
    def VerticalAlignment(self, code):
        self.update_style("alignment", vertical={-4160: "top"}[code])

    @property
    def HorizontalAlignment(self):
        return self._get_uniform_value(lambda cell: _HORIZONTAL[cell.alignment.horizontal])

    @HorizontalAlignment.setter
    def HorizontalAlignment(self, code):
        self.update_style("alignment", horizontal={-4131: "left", -4108: "center", -4152: "right"}[code])

    @property
    def NumberFormat(self):
        return self._get_uniform_value(lambda cell: cell.number_format)

    @NumberFormat.setter
    def NumberFormat(self, code):
        self._apply_style_change(lambda cell: setattr(cell, "number_format", code))
        if self.Worksheet.Parent.PrecisionAsDisplayed and (match := re.fullmatch(r"0\.?(0*)(%?)", code)):
            for cell in self.list_cells():
                if isinstance(cell.value, float):
                    cell.value = round(cell.value, len(match[1]) + 2 * len(match[2]))

    @property
    def ColumnWidth(self):
        widths = set(self._get_column_widths())
        return widths.pop() if len(widths) == 1 else None

    @ColumnWidth.setter
    def ColumnWidth(self, width):
        """It also unhides the columns."""
        if width > 255:
            raise ExcelRuntimeError("Unable to set the ColumnWidth property")
        for column in range(self.left, self.right + 1):
            dimension = self.ws.column_dimensions[get_column_letter(column)]
            dimension.width, dimension.hidden = width + _WIDTH_PADDING, False

    @property
    def FormatConditions(self):
        rules = self.ws.conditional_formatting
        return self.Worksheet.collection([rule for rule in rules if self._overlaps_any(rule.sqref.ranges)])

    def AutoFit(self):
        self._set_rows("height", None)

    def update_style(self, part, **changes):
        def change(cell):
            style = copy(getattr(cell, part))
            for name, value in changes.items():
                setattr(style, name, value)
            setattr(cell, part, style)

        self._apply_style_change(change)

    def list_cells(self):
        """Only the cells that openpyxl has instantiated."""
        cells = self.ws._cells
        if self.height * self.width < len(cells):
            return [cells[position] for position in self._iter_positions() if position in cells]
        rows, columns = range(self.top, self.bottom + 1), range(self.left, self.right + 1)
        return [cell for (row, column), cell in cells.items() if row in rows and column in columns]

    def _iter_positions(self):
        return product(range(self.top, self.bottom + 1), range(self.left, self.right + 1))

    def _apply_style_change(self, change):
        self.Worksheet.check_unprotected()
        changed = {}
        for position in self._iter_positions():
            cell = self.ws.cell(*position)
            if (before := tuple(cell._style or ())) not in changed:
                change(cell)
                changed[before] = cell._style
            cell._style = copy(changed[before])

    def _set_rows(self, name, value):
        if name == "height" and (value or 0) > 409.5:
            raise ExcelRuntimeError("Unable to set the RowHeight property")
        for row in range(self.top, self.bottom + 1):
            setattr(self.ws.row_dimensions[row], name, value)

    def _get_uniform_value(self, get_value):
        """Return None (Null) for mixed values."""
        cells = self.list_cells()
        representatives = {(cell.data_type, *(cell._style or ())): cell for cell in cells}.values()
        distinct_values = set(
            map(
                get_value,
                [*representatives, Cell(self.ws)] if len(cells) < self.height * self.width else representatives,
            )
        )
        return distinct_values.pop() if len(distinct_values) == 1 else None

    def _list_visible_row_spans(self, hidden):
        runs = groupby(range(self.top, self.bottom + 1), hidden.__contains__)
        return [(rows[0], rows[-1]) for skip, run in runs if not skip and (rows := list(run))]

    def _overlaps_any(self, areas):
        return any(intersect_bounds(parse_bounds(area.coord), self.bounds) for area in areas)

    def _list_validations(self):
        return [rule for rule in self.ws.data_validations.dataValidation if self._overlaps_any(rule.sqref.ranges)]


def _build_normal_style(sheet):
    """The last cell of `sheet` always has the Normal style."""
    cell, names = Range(sheet, (MAX_ROWS, MAX_COLUMNS) * 2), ("Font", "HorizontalAlignment", "VerticalAlignment")
    return Record(Name="Normal", WrapText=cell.WrapText, **{name: getattr(cell, name) for name in names})


class Font(RemoteObject):
    Bold = property(lambda self: self.cells._get_uniform_value(lambda cell: bool(cell.font.b)))
    Bold = Bold.setter(lambda self, bold: self.cells.update_style("font", b=bold))
    Italic = property(lambda self: self.cells._get_uniform_value(lambda cell: bool(cell.font.i)))
    Name = property(lambda self: self.cells._get_uniform_value(lambda cell: cell.font.name))
    Size = property(lambda self: self.cells._get_uniform_value(lambda cell: cell.font.sz))
    Underline = property(lambda self: self.cells._get_uniform_value(lambda cell: 2 if cell.font.u else -4142))
    Strikethrough = property(lambda self: self.cells._get_uniform_value(lambda cell: bool(cell.font.strike)))
    Superscript = property(
        lambda self: self.cells._get_uniform_value(lambda cell: cell.font.vertAlign == "superscript")
    )
    Subscript = property(lambda self: self.cells._get_uniform_value(lambda cell: cell.font.vertAlign == "subscript"))
    Color = property(lambda self: self.cells._get_uniform_value(lambda cell: _convert_to_com_color(cell.font.color)))
    Color = Color.setter(lambda self, color: self.cells.update_style("font", color=_convert_to_argb(color)))

    def __init__(self, cells):
        self.cells = cells


class Interior(RemoteObject):
    def __init__(self, cells):
        self.cells = cells

    @property
    def ColorIndex(self):
        color = self._get_color()
        return color if color in (None, NO_COLOR) else 1 + int(color) % 56

    @property
    def Color(self):
        return {None: 0.0, NO_COLOR: 16777215.0}.get(color := self._get_color(), color)

    @Color.setter
    def Color(self, color):
        self.cells._apply_style_change(
            lambda cell: setattr(cell, "fill", PatternFill("solid", _convert_to_argb(color)))
        )

    def _get_color(self):
        return self.cells._get_uniform_value(
            lambda cell: _convert_to_com_color(cell.fill.fgColor) if cell.fill.fill_type else NO_COLOR
        )


class Validation(RemoteObject):
    ShowError = _make_write_only_property(
        lambda self, is_shown: setattr(self.cells._list_validations()[0], "showErrorMessage", is_shown)
    )

    def __init__(self, cells):
        self.cells = cells

    @property
    def Type(self):
        """Fails unless a single rule covers every cell."""
        rules = self.cells._list_validations()
        if len(rules) != 1 or [parse_bounds(area.coord) for area in rules[0].sqref.ranges] != [self.cells.bounds]:
            raise ExcelRuntimeError("Application-defined or object-defined error")
        return 3

    def Add(self, Type, AlertStyle, Operator, Formula1):
        rule = DataValidation("list", f'"{Formula1}"', sqref=self.cells.Address.replace("$", ""))
        rule.showErrorMessage = True
        self.cells.ws.add_data_validation(rule)
