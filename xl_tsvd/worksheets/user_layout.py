"""The sizes and alignments that a run wrote, recorded so that a rerun can tell them from the user's."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, groupby
from operator import gt
from typing import NamedTuple

from xl_tsvd.data.grid import Grid
from xl_tsvd.worksheets.contents import Alignment, PictureBox, SheetContents
from xl_tsvd.worksheets.records import RECORD_PREFIX, DefinedNames, SheetRecord, format_reference, parse_reference
from xl_tsvd.worksheets.sheet import MIN_COLUMN_WIDTH, Sheet

Sizes = Mapping[int, float]  # by column or row index; an absent index has the sheet's default size

HIDDEN = 0.0  # the size of a hidden column or row
MAX_SPAN_COUNT = 60  # of equal widths or heights: each span costs calls to Excel and space in a defined name

# Spreadsheet programs round sizes to pixels.
_WIDTH_TOLERANCE = 0.5  # characters
_HEIGHT_TOLERANCE = 1.0  # points
_POSITION_TOLERANCE = 0.25  # cells
_PICTURE_SIZE_TOLERANCE = 0.03  # relative
_UNRECORDED_HEIGHTS = 19.0, 410.0  # the range of every height that a run writes
_MAX_ENTRIES_LENGTH = 190  # a defined name has at most 255 characters
_ENTRY = re.compile(r"([acpr])([0-9]{1,7})x([0-9]{1,7})x([0-9]{1,7})")
_LAYOUT_NAME = re.compile(rf"{RECORD_PREFIX}layout_[0-9a-f]+_(\w+?)_\w*")
_MAX_INDEX = 2**20


class Span(NamedTuple):
    start: int
    stop: int
    size: float


class Layout(NamedTuple):
    widths: Sizes
    heights: Sizes
    pictures: Sequence[PictureBox]
    alignment_counts: Sequence[int]


class SizeUpdate(NamedTuple):
    """Resize those columns or rows in `start:stop` that have the default size or one within `replaceable`."""

    start: int
    stop: int
    size: float | None  # None restores the default
    replaceable: tuple[float, float] | None

    def applies_to(self, current_size: float | None) -> bool:
        low, high = self.replaceable or (1, 0)
        return current_size is None or low <= current_size <= high


EMPTY_LAYOUT = Layout({}, {}, (), ())


def build_layout(sheet: Sheet, alignments: Mapping[Alignment, int]) -> Layout:
    return Layout(
        _get_widths(sheet),
        _get_heights(sheet),
        [PictureBox(shape.row, 0, shape.width, shape.height) for shape in sheet.shapes],
        _count_alignments(alignments, Alignment()),
    )


def plan_width_updates(sheet: Sheet, previous: Layout | None) -> list[SizeUpdate]:
    """If `previous` was not recorded, a column is widened to fit, unless it is narrower than any that a run writes."""
    widths = _get_widths(sheet)
    if previous:
        return _diff_sizes(previous.widths, widths, _WIDTH_TOLERANCE)
    return [SizeUpdate(*span, (MIN_COLUMN_WIDTH - _WIDTH_TOLERANCE, span.size)) for span in _group_spans(widths)]


def plan_height_updates(sheet: Sheet, previous: Layout | None) -> list[SizeUpdate]:
    """If `previous` was not recorded, rows are reset only on the kinds of sheet where a run sizes or hides any."""
    heights, inputs = _get_heights(sheet), sheet.table.input_area
    if previous:
        return _diff_sizes(previous.heights, heights, _HEIGHT_TOLERANCE)
    if not (inputs or heights):
        return []
    row_count, replaceable = (inputs.top, (HIDDEN, HIDDEN)) if inputs else (max(heights) + 1, _UNRECORDED_HEIGHTS)
    spans = _group_spans(dict.fromkeys(range(row_count), -1.0) | dict(heights))
    return [SizeUpdate(start, stop, heights.get(start), replaceable) for start, stop, _ in spans]


def has_layout_edits(actual: SheetContents, previous: Layout | None) -> bool:
    """Whether cells were realigned or pictures moved or resized. A rerun would overwrite both."""
    alignments, ignores_wrap = Counter[Alignment](), has_line_breaks(actual.grid)
    for alignment, cell_count in actual.alignments.items():
        alignments[Alignment(alignment.horizontal) if ignores_wrap else alignment] += cell_count
    counts = _count_alignments(alignments, actual.default_alignment)
    if previous is None:
        return counts[0] > 0 or any(box.column > _POSITION_TOLERANCE for box in actual.pictures)
    return any(map(gt, counts, previous.alignment_counts)) or any(
        map(_is_displaced, sorted(actual.pictures), previous.pictures)
    )


def has_line_breaks(grid: Grid) -> bool:
    """Spreadsheet programs enable wrapping automatically for cells with a line break."""
    return any(isinstance(cell, str) and "\n" in cell for others in grid.non_numeric.values() for cell in others.cells)


def encode_layout(layout: Layout, record: SheetRecord) -> dict[str, str]:
    """Return hidden defined names that refer to the sheet of `record`."""
    entries = [
        *(("c", start, stop, 10 * size) for start, stop, size in _group_spans(layout.widths)),
        *(("r", start, stop, 10 * size) for start, stop, size in _group_spans(layout.heights)),
        *(("p", box.row, box.width, box.height) for box in layout.pictures),
        *(("a", index, index + 1, count) for index, count in enumerate(layout.alignment_counts) if count),
    ]
    text = " ".join(f"{kind}{first:.0f}x{second:.0f}x{third:.0f}" for kind, first, second, third in entries)
    return {
        f"{RECORD_PREFIX}layout_{record.key}_{chunk.replace(' ', '')}_{record.role}": format_reference(
            record.sheet, "$A:$IV"
        )
        for chunk in textwrap.wrap(text, _MAX_ENTRIES_LENGTH)
    }


def find_layout_names(names: DefinedNames) -> dict[str, list[str]]:
    """Group the layout names by the sheet that they refer to."""
    names_by_sheet = defaultdict(list)
    for name in filter(_LAYOUT_NAME.fullmatch, names):
        names_by_sheet[parse_reference(names[name])[0]].append(name)
    return dict(names_by_sheet)


def read_layouts(names: DefinedNames) -> dict[str, Layout]:
    """Return the layouts by sheet name. Earlier releases recorded none."""
    return {sheet: _decode_layout(layout_names) for sheet, layout_names in find_layout_names(names).items()}


def _decode_layout(names: Iterable[str]) -> Layout:
    values: dict[str, dict[int, int]] = defaultdict(dict)
    pictures = []
    for kind, *digits in chain.from_iterable(_ENTRY.findall(name.split("_")[4]) for name in names):
        first, second, third = map(int, digits)
        if kind == "p":
            pictures.append(PictureBox(first, 0, second, third))
        else:
            values[kind] |= dict.fromkeys(range(first, min(second, _MAX_INDEX)), third)
    widths, heights = ({index: tenths / 10 for index, tenths in values[kind].items()} for kind in "cr")
    counts = [values["a"].get(index, 0) for index, _ in enumerate(_count_alignments({}, Alignment()))]
    return Layout(widths, heights, sorted(pictures), counts)


def _get_widths(sheet: Sheet) -> Sizes:
    """Past MAX_SPAN_COUNT spans, the remaining columns share the largest of their widths."""
    widths = {column: round(width, 1) for column, width in enumerate(sheet.widths)}
    if len(spans := _group_spans(widths)) > MAX_SPAN_COUNT:
        remaining_columns = range(spans[MAX_SPAN_COUNT - 1].start, len(widths))
        widths |= dict.fromkeys(remaining_columns, max(widths[column] for column in remaining_columns))
    return widths


def _get_heights(sheet: Sheet) -> Sizes:
    """Past MAX_SPAN_COUNT spans, the spreadsheet program fits the remaining rows."""
    spans = _group_spans(sheet.heights)[:MAX_SPAN_COUNT]
    heights = {row: round(size, 1) for start, stop, size in spans for row in range(start, stop)}
    return heights | dict.fromkeys(sheet.table.hidden_rows, HIDDEN)


def _group_spans(sizes: Sizes) -> list[Span]:
    """Merge consecutive indices of equal size into spans."""
    spans: list[Span] = []
    for index, size in sorted(sizes.items()):
        start = spans.pop().start if spans and spans[-1][1:] == (index, size) else index
        spans.append(Span(start, index + 1, size))
    return spans


def _diff_sizes(old: Sizes, new: Sizes, tolerance: float) -> list[SizeUpdate]:
    """An unchanged size gets no update, which preserves a user's size without reading it."""
    updates, stop = [], 0
    pairs = ((old.get(index), new.get(index)) for index in range(max([-1, *old, *new]) + 1))
    for (old_size, new_size), group in groupby(pairs):
        start, stop = stop, stop + len(list(group))
        if old_size != new_size:
            replaceable = None if old_size is None else (old_size - tolerance, old_size + tolerance)
            updates.append(SizeUpdate(start, stop, new_size, replaceable))
    return updates


def _count_alignments(cell_counts: Mapping[Alignment, int], default: Alignment) -> list[int]:
    """Return the cell counts for: an alignment that no run writes, left, center, right, and wrapped."""
    counts = Counter[str]()
    for alignment, cell_count in cell_counts.items():
        is_standard = alignment.horizontal in ("general", "left", "center", "right") and (
            alignment.vertical == "top" if alignment.wrap else alignment.vertical in ("bottom", default.vertical)
        )
        counts[alignment.horizontal if is_standard else "other"] += cell_count
        counts["wrap"] += cell_count * alignment.wrap
    if default.wrap or default.horizontal != "general":  # live cells inherit it, so the counts would not be comparable
        counts.clear()
    return [counts[key] for key in ("other", "left", "center", "right", "wrap")]


def _is_displaced(actual: PictureBox, expected: PictureBox) -> bool:
    return (
        max(abs(actual.row - expected.row), actual.column) > _POSITION_TOLERANCE
        or abs(actual.width - expected.width) > _PICTURE_SIZE_TOLERANCE * expected.width
        or abs(actual.height - expected.height) > _PICTURE_SIZE_TOLERANCE * expected.height
    )
