"""Reads an existing result sheet, to detect the user's edits and preserve their input cells."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from lxml import etree

from xl_tsvd.data.grid import Grid
from xl_tsvd.datatypes import Area, format_address
from xl_tsvd.errors import InputError
from xl_tsvd.io.readers.batches import UNBOUNDED_AREA, CorruptFileError, assemble_grid, map_in_threads
from xl_tsvd.io.readers.xlsx.markup import NonCanonicalXmlError, StreamedPart, get_local_name, parse_area, unescape_text
from xl_tsvd.io.readers.xlsx.rows import RowScanner
from xl_tsvd.io.xlsx.dimensions import Attributes, Dimensions, read_row_dimensions
from xl_tsvd.io.xlsx.drawing import read_chart_specs, read_picture_boxes
from xl_tsvd.io.xlsx.format_counts import FormatCounts
from xl_tsvd.io.xlsx.markup import Element, add_child, is_flag_set, list_children, parse_integer, parse_xml
from xl_tsvd.io.xlsx.rich_text import RichText
from xl_tsvd.io.xlsx.rows import PreservedCells
from xl_tsvd.io.xlsx.workbook import Workbook
from xl_tsvd.io.xlsx.worksheet import STANDARD_SECTIONS, build_empty_frame
from xl_tsvd.worksheets.contents import SheetContents


class ExistingSheet(NamedTuple):
    contents: SheetContents
    frame: Element  # the sheet without its rows
    inputs: PreservedCells
    row_dimensions: Dimensions


def read_sheet(workbook: Workbook, name: str, inputs: Area | None, rich_text: RichText) -> ExistingSheet:
    part = workbook.list_sheets()[name]
    try:  # input cells are copied verbatim, so they must have no namespace prefix
        return _parse_sheet(workbook, part, inputs, rich_text, rewrite=inputs is not None)
    except NonCanonicalXmlError:
        return _parse_sheet(workbook, part, inputs, rich_text, rewrite=True)
    except InputError:  # a size limit was exceeded, as by a distant cell, so the user edited the sheet
        contents = SheetContents(Grid(np.empty((0, 0))), has_extras=True)
        return ExistingSheet(contents, build_empty_frame(workbook.namespaces), {}, {})


def _parse_sheet(
    workbook: Workbook, part: str, inputs: Area | None, rich_text: RichText, rewrite: bool
) -> ExistingSheet:
    rows = StreamedPart(workbook.package.archive, workbook.package.get_entry_name(part), "sheetData", "row", rewrite)
    format_counts = FormatCounts(workbook.style_tree)
    collector = _InputCollector(inputs or Area(0, 0, 0, 0))
    row_dimensions: dict[int, Attributes] = {}
    has_rich_text = False

    def iter_blocks() -> Iterator[bytes]:
        nonlocal has_rich_text
        for block in rows:
            block = collector.extract_inputs(block) if inputs else block
            format_counts.count_rows(block)
            row_dimensions.update(read_row_dimensions(block))
            has_rich_text = has_rich_text or rich_text.has_formatted_runs(block, format_counts, inputs)
            yield block

    scanner = RowScanner(workbook.strings, {}, UNBOUNDED_AREA, trust_formulas=False)
    grid = assemble_grid(scanned.batch for scanned in map_in_threads(scanner.scan_rows, iter_blocks()))
    frame = build_empty_frame(workbook.namespaces)
    for element in rows.skeleton:
        if get_local_name(element.tag) in STANDARD_SECTIONS:
            _copy_element(element, frame, workbook.namespaces.relationships)
    column_styles = [column.get("style") for column in frame.iterfind("{*}cols/{*}col")]
    used_formats = format_counts.used_formats | set(map(format_counts.get_format, column_styles))
    typefaces = {entry.typeface for entry in format_counts.used_formats}
    is_protected = is_flag_set(frame.find("{*}sheetProtection"), "sheet")
    has_foreign_format = has_rich_text or any(entry.has_border or entry.has_text_effect for entry in used_formats)
    default_format = format_counts.get_format(None)
    contents = SheetContents(
        grid,
        _read_shape_names(workbook, part),
        has_extras=is_protected or has_foreign_format or _has_extras(workbook, part, rows.skeleton),
        # Cells pasted into the input area may have any fill.
        fill_count=len({entry.fill for entry in used_formats} - {None})
        + any(format_counts.get_format(style).fill for style in collector.styles),
        validation_count=len(list_children(frame.find("{*}dataValidations"))),
        font_count=len({entry.emphasis for entry in used_formats} - {None}),
        emphasized_cell_count=format_counts.emphasized_count,
        number_formats={entry.number_format for entry in used_formats - {default_format}},
        alignments=format_counts.alignments,
        default_alignment=default_format.alignment,
        pictures=read_picture_boxes(workbook.package, part),
        has_default_typeface=default_format.typeface in typefaces,
        has_other_typeface=bool(typefaces - {default_format.typeface}),
        charts=read_chart_specs(workbook.package, part),
    )
    return ExistingSheet(contents, frame, collector.cells, row_dimensions)


class _InputCollector:
    """Collects the cells in a sheet's input area, each with its format and cached value."""

    def __init__(self, area: Area) -> None:
        self._area = area
        self._shared_formulas: dict[str | None, tuple[str, str]] = {}  # the text and the origin cell, by `si`
        self.cells: dict[int, dict[int, bytes]] = defaultdict(dict)
        self.styles: set[str | None] = set()

    def extract_inputs(self, block: bytes) -> bytes:
        """Return `block` with shared formulas expanded and with the input cells' styles removed."""
        rows = parse_xml(b"<sheetData>%b</sheetData>" % block)
        for row_element in rows:
            row, column = parse_integer(row_element.get("r")) - 1, -1
            for cell in row_element.iterfind("c"):
                column = parse_area(cell.get("r")).left if cell.get("r") else column + 1
                cell.set("r", format_address(row, column))
                for formula in cell.iterfind("f[@t='shared']"):
                    self._expand_shared_formula(formula, cell.get("r"))
                if self._area.contains_cell(row, column):
                    for text in cell.iter("t"):
                        text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
                    self.cells[row][column] = _serialize_element(cell)
                    self.styles.add(cell.attrib.pop("s", None))
        return b"".join(map(_serialize_element, rows))

    def _expand_shared_formula(self, formula: Element, cell: str) -> None:
        """The text of a shared formula is stored only in its first cell, which may be outside the input area."""
        if formula.text:
            self._shared_formulas[formula.get("si")] = formula.text, cell
        elif origin := self._shared_formulas.get(formula.get("si")):
            formula.text = _translate_formula(*origin, cell)
        etree.strip_attributes(formula, "t", "si", "ref")


def _translate_formula(formula: str, origin: str, cell: str) -> str:
    from openpyxl.formula.translate import Translator

    try:
        return Translator("=" + formula, origin).translate_formula(cell).removeprefix("=")
    except Exception as error:  # the tokenizer has no common exception type
        raise CorruptFileError from error


def _serialize_element(element: Element) -> bytes:
    return etree.tostring(element, encoding="UTF-8", xml_declaration=False)


def _copy_element(element: ElementTree.Element, parent: Element, kept_namespace: str, depth: int = 4) -> None:
    """Copy `element` without extension namespaces, which hold only hints that programs regenerate."""
    attributes = {key: value for key, value in element.items() if "}" not in key.removeprefix(f"{{{kept_namespace}}}")}
    copy = add_child(parent, get_local_name(element.tag), **attributes)
    copy.text = element.text
    for child in element if depth else ():
        if child.tag.removesuffix(get_local_name(child.tag)) == element.tag.removesuffix(get_local_name(element.tag)):
            _copy_element(child, copy, kept_namespace, depth - 1)


def _read_shape_names(workbook: Workbook, part: str) -> list[str]:
    drawing = workbook.package.find_relationship(part, "drawing")
    shapes = workbook.package.load_tree(drawing.part).iter("{*}cNvPr") if drawing else []
    return [unescape_text(shape.get("name", "")) for shape in shapes]


def _has_extras(workbook: Workbook, part: str, skeleton: ElementTree.Element) -> bool:
    sections = [child for child in skeleton if get_local_name(child.tag) not in {*STANDARD_SECTIONS, "extLst"}]
    extensions = {get_local_name(child.tag) for child in skeleton.iterfind("{*}extLst/*/*")} - {"PLV"}  # a macOS view
    kinds = {relationship.kind for relationship in workbook.package.list_relationships(part)}
    has_sections = any(len(child) or set(child.keys()) - {"count"} for child in sections)
    return bool(extensions or kinds - {"drawing", "printerSettings"} or has_sections)
