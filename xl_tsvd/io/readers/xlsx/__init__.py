"""Reads xlsx and xlsm workbooks.

No library reports uncalculated formulas or filtered rows without creating an object per cell.
"""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from xl_tsvd.data.grid import Grid
from xl_tsvd.datatypes import MAX_SHEET_ROWS, Area, Mask
from xl_tsvd.io.readers.archive import Archive
from xl_tsvd.io.readers.batches import (
    UNBOUNDED_AREA,
    CellBatch,
    CorruptFileError,
    SheetInfo,
    assemble_grid,
    clip_merged_areas,
    find_first_batch,
    get_column_indices,
    map_in_threads,
)
from xl_tsvd.io.readers.xlsx.formats import build_style_converters
from xl_tsvd.io.readers.xlsx.markup import (
    NonCanonicalXmlError,
    StreamedPart,
    get_local_name,
    is_true,
    parse_area,
    read_tree,
    unescape_text,
)
from xl_tsvd.io.readers.xlsx.rows import RowScanner
from xl_tsvd.io.readers.xlsx.strings import SharedStrings

T = TypeVar("T")


class Relationship(NamedTuple):
    kind: str  # last segment of the type URI, which is the same in Strict workbooks
    part: str


class XlsxReader:
    def __init__(self, archive: Archive, part: str) -> None:
        self._archive = archive
        workbook, relationships = read_tree(archive, part), read_relationships(archive, part)
        self.sheets: list[SheetInfo] = []
        self._parts: dict[str, str] = {}
        for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
            name = unescape_text(sheet.get("name", ""))
            relationship = relationships.get(
                next((value for key, value in sheet.items() if get_local_name(key) == "id"), ""), Relationship("", "")
            )
            self.sheets.append(
                SheetInfo(name, sheet.get("state", "visible") == "visible", relationship.kind == "worksheet")
            )
            self._parts[name] = relationship.part
        if not self.sheets:
            raise CorruptFileError
        self.names = {
            name.get("name", ""): unescape_text(name.text or "")
            for name in workbook.iterfind("{*}definedNames/{*}definedName")
            if name.get("localSheetId") is None
        }
        self._needs_calculation = _has_flag(workbook, "calcPr", "fullCalcOnLoad")
        styles = find_related_part(relationships, "styles")
        style_tree = read_tree(archive, styles) if styles in archive else Element("")
        strings = SharedStrings(archive, find_related_part(relationships, "sharedStrings"))
        self._scanner = RowScanner(
            strings, build_style_converters(style_tree, _has_flag(workbook, "workbookPr", "date1904")), UNBOUNDED_AREA
        )

    def read_first_batch(self, sheet: str) -> CellBatch | None:
        return self._read_with_fallback(
            sheet, lambda part: find_first_batch(self._scanner.scan_rows(xml).batch for xml in part)
        )

    def list_pivot_areas(self, sheet: str) -> list[Area]:
        locations = chain.from_iterable(
            pivot.iterfind("{*}location") for pivot in self._iter_related_trees(sheet, "pivotTable")
        )
        return [parse_area(location.get("ref")) for location in locations]

    def read_grid(self, sheet: str, area: Area) -> Grid:
        return self._read_with_fallback(sheet, partial(self._scan_sheet, sheet, replace(self._scanner, area=area)))

    def _read_with_fallback(self, sheet: str, read: Callable[[StreamedPart], T]) -> T:
        part = partial(StreamedPart, self._archive, self._parts[sheet], "sheetData", "row")
        try:
            return read(part(rewrite=False))
        except NonCanonicalXmlError:
            return read(part(rewrite=True))

    def _scan_sheet(self, sheet: str, scanner: RowScanner, part: StreamedPart) -> Grid:
        hidden = np.zeros(MAX_SHEET_ROWS, bool)
        formula_count = zero_count = 0

        def iter_batches() -> Iterator[CellBatch]:
            nonlocal formula_count, zero_count
            for result in map_in_threads(scanner.scan_rows, part):
                hidden[result.hidden_rows] = True
                formula_count, zero_count = formula_count + result.formula_count, zero_count + result.zero_count
                yield result.batch

        grid = assemble_grid(iter_batches(), sheet)
        if self._needs_calculation and 0 < zero_count == formula_count:  # script writers save 0 for every formula
            return self._scan_sheet(sheet, replace(scanner, trust_formulas=False), part)
        if hidden.any():
            hidden &= self._build_filter_mask(sheet, part.skeleton)
        hidden = hidden[grid.top : grid.top + len(grid.numbers)]
        merged = (parse_area(merge.get("ref")) for merge in part.skeleton.iterfind("{*}mergeCells/{*}mergeCell"))
        return replace(
            grid,
            hidden_rows=hidden if hidden.any() else None,
            merged_areas=clip_merged_areas(grid, merged),
            hidden_columns=get_column_indices(grid, _list_hidden_columns(part.skeleton)),
        )

    def _build_filter_mask(self, sheet: str, skeleton: Element) -> Mask:
        """Mark the rows covered by an active filter. Hidden rows outside them were hidden manually."""
        is_covered = np.zeros(MAX_SHEET_ROWS, bool)
        auto_filter = skeleton.find("{*}autoFilter")
        if _has_flag(skeleton, "sheetPr", "filterMode") or _has_criteria(skeleton):
            is_covered[0 if auto_filter is None else parse_area(auto_filter.get("ref")).top + 1 :] = (
                True  # includes appended rows
            )
        for table in filter(_has_criteria, self._iter_related_trees(sheet, "table")):
            area = parse_area(table.get("ref"))
            is_covered[area.top + 1 : area.bottom] = True
        return is_covered

    def _iter_related_trees(self, sheet: str, kind: str) -> Iterator[Element]:
        return (read_tree(self._archive, part) for part in list_related_parts(self._archive, self._parts[sheet], kind))


def find_workbook_part(archive: Archive) -> str:
    """Return the name of the workbook part, or "" if `archive` is not an Excel workbook."""
    part = find_related_part(read_relationships(archive, ""), "officeDocument")
    return part if part and not part.lower().startswith(("word/", "ppt/", "visio/")) else ""


def read_relationships(archive: Archive, part: str) -> dict[str, Relationship]:
    directory, name = posixpath.split(part)
    rels_part = posixpath.join(directory, "_rels", f"{name}.rels")
    relationships = {}
    for relationship in read_tree(archive, rels_part) if rels_part in archive else ():
        target = posixpath.normpath(posixpath.join(directory, relationship.get("Target", "").replace("\\", "/")))
        kind = relationship.get("Type", "").rpartition("/")[2]
        relationships[relationship.get("Id", "")] = Relationship(
            kind, (target if target in archive else unquote(target)).lstrip("/")
        )
    return relationships


def find_related_part(relationships: dict[str, Relationship], kind: str) -> str:
    return next((relationship.part for relationship in relationships.values() if relationship.kind == kind), "")


def list_related_parts(archive: Archive, part: str, kind: str) -> list[str]:
    return [
        relationship.part for relationship in read_relationships(archive, part).values() if relationship.kind == kind
    ]


def _list_hidden_columns(skeleton: Element) -> list[range]:
    columns = (column for column in skeleton.iterfind("{*}cols/{*}col") if is_true(column.get("hidden")))
    try:
        return [range(int(column.get("min", "")) - 1, int(column.get("max", ""))) for column in columns]
    except ValueError as error:
        raise CorruptFileError from error


def _has_criteria(parent: Element) -> bool:
    return parent.find("{*}autoFilter/{*}filterColumn/*") is not None


def _has_flag(parent: Element, child: str, attribute: str) -> bool:
    return any(is_true(element.get(attribute)) for element in parent.iterfind("{*}" + child))
