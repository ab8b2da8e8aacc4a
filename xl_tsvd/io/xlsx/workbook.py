"""The workbook part: adds and replaces sheets, and updates defined names."""

from typing import Self

from lxml.etree import SubElement

from xl_tsvd.datatypes import Area
from xl_tsvd.io.readers.batches import CorruptFileError
from xl_tsvd.io.readers.xlsx.markup import unescape_text
from xl_tsvd.io.readers.xlsx.strings import SharedStrings
from xl_tsvd.io.xlsx.dimensions import Dimensions, update_rows
from xl_tsvd.io.xlsx.drawing import add_drawing
from xl_tsvd.io.xlsx.markup import (
    STRICT,
    TRANSITIONAL,
    Element,
    add_child,
    ensure_section,
    escape_text,
    is_flag_set,
    list_children,
    parse_integer,
    parse_xml,
    remove_children,
)
from xl_tsvd.io.xlsx.package import Package
from xl_tsvd.io.xlsx.rows import PreservedCells, RowEncoder, SharedHeadings
from xl_tsvd.io.xlsx.styles import THEME_TYPE, Styles, build_theme
from xl_tsvd.io.xlsx.worksheet import build_frame, iter_sheet_xml, update_frame
from xl_tsvd.worksheets.ownership import SheetWrite, WritePlan
from xl_tsvd.worksheets.records import RECORD_PREFIX, format_reference
from xl_tsvd.worksheets.sheet import Sheet
from xl_tsvd.worksheets.user_layout import plan_height_updates, plan_width_updates

_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
WORKBOOK_TYPES = (_CONTENT_TYPE.format("sheet.main"), "application/vnd.ms-excel.sheet.macroEnabled.main+xml")
_SECTIONS = ["bookViews", "sheets", "functionGroups", "externalReferences", "definedNames", "calcPr"]
_ROWS_PER_PAGE = 30


class Workbook:
    def __init__(self, package: Package, part: str) -> None:
        self.package = package
        self.part = part
        self.root = package.load_tree(part)
        self.namespaces = STRICT if STRICT.spreadsheet in self.root.tag else TRANSITIONAL
        self.date1904 = is_flag_set(self.root.find("{*}workbookPr"), "date1904")
        calculation = self.root.find("{*}calcPr[@fullPrecision]")
        self.has_precision_as_displayed = calculation is not None and not is_flag_set(calculation, "fullPrecision")
        self.saved_by_libreoffice = self.root.find("{*}fileVersion[@appName='Calc']") is not None
        if self.root.tag != f"{{{self.namespaces.spreadsheet}}}workbook":
            raise CorruptFileError(part)
        strings = self._ensure_part("sharedStrings", "sst")
        self.strings_part = package.get_entry_name(strings)
        self.strings = SharedStrings(package.archive, self.strings_part)
        self._headings = SharedHeadings(package, strings)
        self.style_tree = package.load_tree(self._ensure_part("styles", "styleSheet"))
        self._styles = Styles(self.style_tree)
        self._id_attribute = f"{{{self.namespaces.relationships}}}id"

    @classmethod
    def create_blank(cls) -> Self:
        package, part = Package.create_empty(), "xl/workbook.xml"
        declarations = f'xmlns="{TRANSITIONAL.spreadsheet}" xmlns:r="{TRANSITIONAL.relationships}"'
        view = '<workbookView xWindow="0" yWindow="0" windowWidth="24000" windowHeight="14000" tabRatio="850"/>'
        sections = f'<workbookPr/><bookViews>{view}</bookViews><calcPr fullCalcOnLoad="1"/>'
        package.put_tree(part, parse_xml(f"<workbook {declarations}>{sections}</workbook>"))
        package.declare_part(part, WORKBOOK_TYPES[0])
        package.add_relationship("", TRANSITIONAL.relationships + "/officeDocument", part)
        package.put_tree(theme_part := package.allocate_part("xl/theme/theme{}.xml", THEME_TYPE), build_theme())
        package.add_relationship(part, TRANSITIONAL.relationships + "/theme", theme_part)
        return cls(package, part)

    def list_sheets(self) -> dict[str, str]:
        """Map each sheet name to its part name."""
        parts = {relationship.id: relationship.part for relationship in self.package.list_relationships(self.part)}
        entries = list_children(self.root.find("{*}sheets"))
        return {
            unescape_text(entry.get("name", "")): parts.get(entry.get(self._id_attribute, ""), "") for entry in entries
        }

    def read_defined_names(self) -> dict[str, str]:
        return {entry.get("name", ""): unescape_text(entry.text or "") for entry in self._list_global_names()}

    def add_sheet(self, sheet: Sheet) -> None:
        """Append `sheet` unselected: the user's sheet is already selected, and Excel groups two selected sheets."""
        entries = self._ensure_section("sheets")
        sheet_index = len(list_children(entries))
        part = self.package.allocate_part("xl/worksheets/sheet{}.xml", _CONTENT_TYPE.format("worksheet"))
        sheet_id = 1 + max((parse_integer(entry.get("sheetId")) for entry in list_children(entries)), default=0)
        relationship_id = self.package.add_relationship(self.part, self.namespaces.relationships + "/worksheet", part)
        # Some readers match the literal name `r:id`, and the prefix may not be declared yet.
        attributes = {"name": escape_text(sheet.name), "sheetId": str(sheet_id), self._id_attribute: relationship_id}
        SubElement(entries, f"{{{self.namespaces.spreadsheet}}}sheet", attributes, {"r": self.namespaces.relationships})
        frame = build_frame(sheet, self.namespaces, selected=sheet_index == 0)
        if self.root.find("{*}bookViews") is None:  # a sheetView refers to a workbookView
            self.root.insert(self.root.index(entries), views := add_child(self.root, "bookViews"))
            add_child(views, "workbookView")
        if sheet.table.row_count > _ROWS_PER_PAGE:
            self._define_name("_xlnm.Print_Titles", format_reference(sheet.name, "$1:$1"), localSheetId=sheet_index)
        self._write_sheet(part, frame, SheetWrite(sheet), {}, {})

    def replace_sheet(
        self, write: SheetWrite, frame: Element, preserved_cells: PreservedCells, row_dimensions: Dimensions
    ) -> None:
        """The sheet keeps its index and part name, so references to it stay valid."""
        part = self.list_sheets()[write.sheet.name]
        for owner, kind in (part, "drawing"), (self.part, "calcChain"):  # Excel rebuilds calcChain
            if relationship := self.package.find_relationship(owner, kind):
                self.package.remove_relationship(owner, relationship)
        self._write_sheet(part, frame, write, preserved_cells, row_dimensions)
        self._ensure_section("calcPr").set("fullCalcOnLoad", "1")  # the user's formulas may refer to this sheet

    def update_defined_names(self, plan: WritePlan) -> None:
        for entry in self._list_global_names():
            if entry.get("name") in plan.names_to_delete:
                entry.getparent().remove(entry)
        for name, refers_to in plan.names_to_define.items():
            self._define_name(name, refers_to)
        for entry in self._list_global_names():
            if entry.get("name", "").startswith(RECORD_PREFIX):  # LibreOffice may have unhidden them
                entry.set("hidden", "1")
        if not list_children(self.root.find("{*}definedNames")):
            remove_children(self.root, "definedNames")

    def _ensure_part(self, kind: str, root_tag: str) -> str:
        """Return the name of the related part of type `kind`, and create that part if it is missing."""
        relationship = self.package.find_relationship(self.part, kind)
        part = relationship.part if relationship else f"xl/{kind}.xml"
        if part not in self.package:
            self.package.put_tree(part, parse_xml(f'<{root_tag} xmlns="{self.namespaces.spreadsheet}"/>'))
            self.package.declare_part(part, _CONTENT_TYPE.format(kind))
        if not relationship:
            self.package.add_relationship(self.part, f"{self.namespaces.relationships}/{kind}", part)
        return part

    def _write_sheet(
        self, part: str, frame: Element, write: SheetWrite, preserved_cells: PreservedCells, row_dimensions: Dimensions
    ) -> None:
        sheet = write.sheet
        row_count, column_count = sheet.table.row_count + 1, len(sheet.table.headings)
        for row, cells in preserved_cells.items():
            row_count, column_count = max(row_count, row + 1), max(column_count, max(cells) + 1)
        drawing = {}
        if sheet.shapes:
            drawing[self._id_attribute] = add_drawing(self.package, self.namespaces, part, sheet.shapes)
        width_updates = plan_width_updates(sheet, write.previous_layout)
        update_frame(frame, sheet, Area(0, 0, row_count, column_count), drawing, width_updates)
        row_dimensions = update_rows(row_dimensions, plan_height_updates(sheet, write.previous_layout), sheet.heights)
        encoder = RowEncoder(sheet, self._styles, self._headings, self.date1904, row_dimensions)
        self.package.put_stream(part, iter_sheet_xml(frame, encoder.iter_blocks(preserved_cells)))

    def _ensure_section(self, name: str) -> Element:
        return ensure_section(self.root, name, _SECTIONS)

    def _list_global_names(self) -> list[Element]:
        return self.root.xpath("*[local-name()='definedNames']/*[not(@localSheetId)]")

    def _define_name(self, name: str, refers_to: str, **attributes: object) -> None:
        entry = add_child(self._ensure_section("definedNames"), "definedName", name=name, **attributes)
        entry.text = escape_text(refers_to)
