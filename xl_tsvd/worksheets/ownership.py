"""Decides which sheets a run creates and which it replaces, so that no user edit is lost."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from operator import gt
from typing import NamedTuple

from xl_tsvd.datatypes import Area, Source
from xl_tsvd.i18n import Message
from xl_tsvd.report.summary import append_metrics
from xl_tsvd.report.table import TEXT_HEADER, Column, Table
from xl_tsvd.worksheets.chart_spec import CHARTS_SHEET_NAME, DATA_SHEET_NAME
from xl_tsvd.worksheets.contents import SheetContents
from xl_tsvd.worksheets.records import (
    RECORD_PREFIX,
    DefinedNames,
    RunRecord,
    SheetRecord,
    format_reference,
    parse_reference,
    parse_run_records,
    parse_sheet_records,
)
from xl_tsvd.worksheets.sheet import ResultSheets, Sheet, build_sheet
from xl_tsvd.worksheets.user_layout import (
    EMPTY_LAYOUT,
    Layout,
    build_layout,
    encode_layout,
    find_layout_names,
    has_layout_edits,
    read_layouts,
)

MAX_SHEET_NAME_LENGTH = 31
_METRICS_ROLE = "Metrics"
_CHART_ROLES = CHARTS_SHEET_NAME, DATA_SHEET_NAME

_NAME_CONFLICT = Message("The workbook already has a sheet called '{}', so the new sheet is called '{}'.")
_NEW_SHEET_SET = Message("Earlier results for another table or method were kept. The new sheets' names end in '_{}'.")
_SHEET_KEPT = Message("The sheet '{}' holds your own changes, so it was left as it is, with the earlier results.")
_NEW_LOCATION = Message(" The new results are in '{}'.")
_STALE_LABEL = Message("Sheet with earlier results")
_SHEET_EMPTIED = Message("This run has no results for the sheet '{}', so it was emptied.")
_NO_RESULTS = Message("The latest run has no results for this sheet.")


class SheetWrite(NamedTuple):
    sheet: Sheet  # under its final name
    replaces: bool = False  # overwrite the sheet of that name, instead of appending one
    preserved_area: Area | None = None  # the user's cells: neither cleared nor written
    previous_layout: Layout | None = EMPTY_LAYOUT  # None if the run that wrote the sheet recorded none


class WritePlan(NamedTuple):
    writes: list[SheetWrite]  # the first is the sheet to show
    names_to_delete: list[str]  # defined names to delete first
    names_to_define: dict[str, str]  # references without `=`; hide the names that start with RECORD_PREFIX
    notes: list[str]


def build_single_sheet_plan(sheet: Sheet, sheets: Sequence[str], names: DefinedNames) -> WritePlan:
    """Plan one new sheet without a record: it belongs to the user and is never replaced."""
    writes = [SheetWrite(replace(sheet, name=_choose_unused_name(sheet.name, {name.casefold() for name in sheets})))]
    names_to_define = _build_visible_names(writes, names)
    return WritePlan(writes, _match_names(names, names_to_define), names_to_define, [])


def build_write_plan(
    results: ResultSheets,
    sheets: Sequence[str],
    names: DefinedNames,
    read_contents: Callable[[str], SheetContents],
    has_parameters: bool,
    date1904: bool = False,
) -> WritePlan:
    """`sheets` names every sheet of the workbook. `read_contents` is called only for those that may be replaced."""
    sheet_records = [record for record in parse_sheet_records(names).values() if record.sheet in sheets]
    previous_runs = [
        run for run in parse_run_records(names).values() if any(record.key == run.key for record in sheet_records)
    ]
    used_names = {name.casefold() for name in sheets}
    run, is_new = _resolve_run(results, previous_runs, sheet_records, used_names)
    notes = [_NEW_SHEET_SET.format(run.suffix)] if is_new and run.suffix else []
    replaceable = {record.role: record for record in sheet_records if record.key == run.key and not record.kept}
    sheet_records = [record for record in sheet_records if record not in replaceable.values()]
    layouts = read_layouts(names)

    def plan_new_sheet(sheet: Sheet, suffix: str) -> SheetWrite:
        name = _choose_unused_name(_append_suffix(sheet.name, suffix), used_names)
        used_names.add(name.casefold())
        return SheetWrite(replace(sheet, name=name))

    def plan_new_sheet_with_note(sheet: Sheet, suffix: str = "") -> SheetWrite:
        write = plan_new_sheet(sheet, suffix)
        if write.sheet.name != _append_suffix(sheet.name, suffix):
            notes.append(_NAME_CONFLICT.format(_append_suffix(sheet.name, suffix), write.sheet.name))
        return write

    sheets_by_role = {re.sub(r"\W", "", sheet.name): sheet for sheet in results.sheets}
    sheets_by_role |= {role: build() for role, build in results.optional_sheets.items() if role in replaceable}
    # A stale sheet is emptied: deleting it would permanently break the formulas that refer to it.
    new_sheets = sheets_by_role | {
        role: _build_placeholder_sheet(results.lang) for role in replaceable if role not in sheets_by_role
    }
    overwrites = {
        role: _plan_overwrite(
            record, layouts.get(record.sheet), read_contents(record.sheet), new_sheets[role], date1904
        )
        for role, record in replaceable.items()
    }
    if _has_edited_native_charts(overwrites, replaceable, read_contents):
        overwrites |= dict.fromkeys(_CHART_ROLES)
    writes_by_role = {}
    for role, sheet in new_sheets.items():
        previous = replaceable.get(role)
        if previous is None:
            writes_by_role[role] = plan_new_sheet_with_note(sheet, run.suffix)
        elif write := overwrites[role]:
            writes_by_role[role] = write
        else:
            sheet_records.append(previous._replace(kept=True, digest=f"{run.number:x}x0"))  # a unique digest
            if role in sheets_by_role:
                writes_by_role[role] = plan_new_sheet(sheet, run.suffix)
    if DATA_SHEET_NAME in sheets_by_role:
        write, data_sheet = writes_by_role[CHARTS_SHEET_NAME], writes_by_role[DATA_SHEET_NAME].sheet
        charts = [replace(chart, data_sheet=data_sheet) for chart in write.sheet.charts]  # under its final name
        writes_by_role[CHARTS_SHEET_NAME] = write._replace(sheet=replace(write.sheet, charts=charts))

    new_names = {(run.key, role): write.sheet.name for role, write in writes_by_role.items() if role in sheets_by_role}
    stale_notes = _describe_kept_sheets(sorted(sheet_records, key=lambda record: sheets.index(record.sheet)), new_names)
    notes += stale_notes
    if stale_notes and _METRICS_ROLE in sheets_by_role:
        write = writes_by_role[_METRICS_ROLE]
        table = append_metrics(write.sheet.table, [(_STALE_LABEL, note) for note in stale_notes])
        writes_by_role[_METRICS_ROLE] = write._replace(sheet=build_sheet(write.sheet.name, table, results.lang))

    # The sheets of other runs keep their layouts.
    layout_names = find_layout_names(names)
    unchanged = {name for record in sheet_records if not record.kept for name in layout_names.get(record.sheet, ())}
    layout_definitions: dict[str, str] = {}
    for role, (sheet, *_) in writes_by_role.items():
        contents = SheetContents.from_sheet(sheet, date1904)
        digest = contents.compute_digest(sheet.table.input_area, name=sheet.name)
        if role not in sheets_by_role and digest != replaceable[role].digest:
            notes.append(_SHEET_EMPTIED.format(sheet.name))
        sheet_records.append(
            SheetRecord(sheet.name, run.key, digest, contents.counts, sheet.table.input_area, role, contents.decimals)
        )
        definitions = encode_layout(build_layout(sheet, contents.alignments), sheet_records[-1])
        unchanged |= definitions.keys() & layout_names.get(sheet.name, ())
        layout_definitions |= definitions
    writes = list(writes_by_role.values())
    if not has_parameters:
        writes.append(plan_new_sheet_with_note(results.parameters))

    unchanged |= {
        name for name, other in parse_run_records(names).items() if other in previous_runs and other.key != run.key
    }
    unchanged |= {name for name, record in parse_sheet_records(names).items() if record in sheet_records}
    names_to_define = (
        dict(record.to_defined_name() for record in chain[RunRecord | SheetRecord]([run], sheet_records))
        | layout_definitions
    )
    names_to_define = {name: refers_to for name, refers_to in names_to_define.items() if name not in unchanged}
    names_to_define |= _build_visible_names(writes, names)
    outdated = [name for name in names if name.startswith(RECORD_PREFIX) and name not in unchanged]
    names_to_delete = _match_names(names, [*names_to_define, *outdated])
    return WritePlan(writes, names_to_delete, names_to_define, [note.translate(results.lang) for note in notes])


def _has_edited_native_charts(
    overwrites: Mapping[str, SheetWrite | None],
    records: Mapping[str, SheetRecord],
    read_contents: Callable[[str], SheetContents],
) -> bool:
    """Charts and ChartData are then both kept: new cells would appear under the old chart's titles and groups."""
    if not all(role in overwrites for role in _CHART_ROLES) or all(overwrites[role] for role in _CHART_ROLES):
        return False
    is_data_emptied = not read_contents(records[DATA_SHEET_NAME].sheet).grid.numbers[1:].size
    return not (is_data_emptied and overwrites[DATA_SHEET_NAME])


def _describe_kept_sheets(
    sheet_records: Iterable[SheetRecord], new_names: Mapping[tuple[str, str], str]
) -> list[Message]:
    """Return a note for each kept sheet of any run. `new_names` has the sheets being written, by run key and role."""
    notes = []
    for record in sheet_records:
        if record.kept:
            note, new_name = _SHEET_KEPT.format(record.sheet), new_names.get((record.key, record.role))
            notes.append(Message("{}{}").format(note, _NEW_LOCATION.format(new_name)) if new_name else note)
    return notes


def _resolve_run(
    results: ResultSheets,
    previous_runs: Sequence[RunRecord],
    sheet_records: Iterable[SheetRecord],
    used_names: Collection[str],
) -> tuple[RunRecord, bool]:
    """Return the record of the sheet set that `results` belong to, and whether that set is new."""
    number = 1 + max((run.number for run in previous_runs), default=0)
    if matching_runs := [
        run for run in previous_runs if run.kind == results.kind and _is_same_table(run.source, results.source)
    ]:
        return max(matching_runs, key=lambda run: run.number)._replace(number=number, source=results.source), False
    suffix = ""
    if {record.role for record in sheet_records} & {sheet.name for sheet in results.sheets}:
        kind_suffixes = (
            [] if any(run.kind == results.kind for run in previous_runs) else [results.kind.replace("_", "").upper()]
        )
        suffix = next(
            suffix
            for suffix in chain(kind_suffixes, map(str, count(2)))
            if all(_append_suffix(sheet.name, suffix).casefold() not in used_names for sheet in results.sheets)
        )
    return RunRecord(os.urandom(4).hex(), number, results.source, suffix, results.kind), True


def _is_same_table(old: Source, new: Source) -> bool:
    """Tables gain and lose rows and columns, so two ranges match if most of the smaller lies within the larger."""
    old_area, new_area = old.area, new.area
    overlap = Area(
        max(old_area.top, new_area.top),
        max(old_area.left, new_area.left),
        min(old_area.bottom, new_area.bottom),
        min(old_area.right, new_area.right),
    )
    overlap_size, *sizes = (
        (area.bottom - area.top) * (area.right - area.left) for area in (overlap, old_area, new_area)
    )
    return old.sheet == new.sheet and old_area.overlaps(new_area) and 2 * overlap_size > min(sizes)


def _plan_overwrite(
    record: SheetRecord, layout: Layout | None, actual: SheetContents, sheet: Sheet, date1904: bool
) -> SheetWrite | None:
    """Plan to overwrite the sheet of `record`. Return None if the user edited or renamed it."""
    has_additions = (
        actual.has_extras or any(map(gt, actual.counts, record.counts)) or actual.decimals & ~record.decimals
    )
    if has_additions or has_layout_edits(actual, layout) or actual.has_typeface_edits():
        return None
    if actual.compute_digest(record.inputs, like=record.digest, name=record.sheet) != record.digest:
        return None
    preserved_area = record.inputs if record.inputs and actual.has_cells_in(record.inputs) else None
    if preserved_area and (
        preserved_area != sheet.table.input_area
        or actual.list_headings(preserved_area)
        != SheetContents.from_sheet(sheet, date1904).list_headings(preserved_area)
    ):
        return None
    return SheetWrite(replace(sheet, name=record.sheet), True, preserved_area, layout)


def _build_visible_names(writes: Iterable[SheetWrite], names: DefinedNames) -> dict[str, str]:
    """Return the defined names of the written sheets, except those that refer to another sheet."""
    sheets_by_name = {
        name.casefold(): parse_reference(refers_to)[0]
        for name, refers_to in names.items()
        if "#REF!" not in refers_to.upper()
    }
    return {
        name: format_reference(sheet.name, area.format_absolute())
        for sheet, *_ in writes
        for name, area in sheet.names.items()
        if sheets_by_name.get(name.casefold(), sheet.name) == sheet.name
    }


def _match_names(names: DefinedNames, new_names: Iterable[str]) -> list[str]:
    folded = {name.casefold() for name in new_names}
    return [name for name in names if name.casefold() in folded]


def _choose_unused_name(requested: str, used_names: Collection[str]) -> str:
    candidates = chain([requested], (_append_suffix(requested, str(number)) for number in count(2)))
    return next(name for name in candidates if name.casefold() not in used_names)


def _append_suffix(name: str, suffix: str) -> str:
    return f"{name[: MAX_SHEET_NAME_LENGTH - len(suffix) - 1]}_{suffix}" if suffix else name


def _build_placeholder_sheet(lang: str) -> Sheet:
    return Sheet("", Table([Column(_NO_RESULTS.translate(lang), [])]), [TEXT_HEADER], [50])
