"""Result tables and their cell styles, as plain data for the live writer and the file writer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xl_tsvd.datatypes import Area, Cell, Floats
from xl_tsvd.i18n import DisplayText, Message, translate_text


@dataclass(frozen=True)
class Style:
    number_format: str = "General"
    align: str = "general"  # or left, center, right
    bold: bool = False
    color: str = ""  # RRGGBB; empty for the workbook's default
    fill: str = ""
    wrap: bool = False  # wrapped cells also align to the top


GENERAL = Style()
TEXT = Style("@", "left")
NUMBER = Style("0.0000")
SCIENTIFIC = Style("0.0000E+00")
PERCENT = Style("0.00%")
INTEGER = Style("0")
P_VALUE = Style('[<0.001]"<0.001";0.000')
DATE = Style("yyyy-mm-dd")
DATE_TIME = Style("yyyy-mm-dd hh:mm:ss")
PROSE = Style(align="left", wrap=True)  # not `@`, with which Excel displays long text as ####
STRONG = Style(align="left", bold=True)
INPUT = Style(fill="FFF9E5")
HEADER = Style("@", "right", bold=True, color="FFFFFF", fill="1F3A5F")
TEXT_HEADER = Style("@", "left", bold=True, color="FFFFFF", fill="1F3A5F")


@dataclass(frozen=True)
class StyledCell:
    """A cell that overrides the style of its column."""

    value: Cell | Message
    style: Style


Entry = Cell | Message | StyledCell


@dataclass(frozen=True, eq=False)
class NumberBlock:
    """Adjacent numeric columns, stored as one array. NaN is a blank cell."""

    headings: Sequence[DisplayText]
    values: Floats  # rows × headings
    style: Style = NUMBER


@dataclass(frozen=True, eq=False)
class Column:
    """One column whose cells can have any type."""

    heading: DisplayText
    values: Sequence[Entry]
    style: Style = TEXT

    @property
    def headings(self) -> Sequence[DisplayText]:
        return [self.heading]

    def get_values(self, start: int = 0, stop: int | None = None) -> list[Cell | Message]:
        return [entry.value if isinstance(entry, StyledCell) else entry for entry in self.values[start:stop]]


Block = NumberBlock | Column


@dataclass(frozen=True, eq=False)
class Table:
    """One header row, then blocks of equal length side by side."""

    blocks: Sequence[Block]
    per_sample: bool = False  # one row per sample, label first; formulas align such rows with their input
    input_area: Area | None = None  # sheet cells for user input, which a rerun preserves
    hidden_rows: Sequence[int] = ()  # sheet row indices; the header is row 0

    @property
    def headings(self) -> list[DisplayText]:
        return [heading for block in self.blocks for heading in block.headings]

    @property
    def row_count(self) -> int:
        return len(self.blocks[0].values)

    def translate(self, lang: str) -> "Table":
        """Return a copy with every `Message` translated into `lang`."""
        return replace(self, blocks=[_translate_block(block, lang) for block in self.blocks])

    def iter_columns(self, start: int = 0, stop: int | None = None) -> Iterator[Sequence[Cell | Message]]:
        """Yield the unstyled values of each column in rows `start:stop`, with None for a blank."""
        for block in self.blocks:
            if isinstance(block, Column):
                yield block.get_values(start, stop)
            else:
                values = block.values[start:stop].T
                finite = np.isfinite(values)
                yield from (
                    values if finite.all() else np.where(finite, values.astype(object), np.array(None))
                ).tolist()

    def to_rows(self, start: int = 0, stop: int | None = None) -> list[list[Cell | Message]]:
        return [list(row) for row in zip(*self.iter_columns(start, stop), strict=True)]


def build_number_column(heading: DisplayText, values: Floats | Sequence[float], style: Style = NUMBER) -> NumberBlock:
    return NumberBlock([heading], np.asarray(values, dtype=float).reshape(-1, 1), style)


def choose_feature_style(values: Floats) -> Style:
    """Return SCIENTIFIC if NUMBER would round a row of `values` (features × axes) to nearly 0, else NUMBER."""
    magnitudes = np.abs(values).max(axis=1)
    return SCIENTIFIC if ((magnitudes > 1e-14 * magnitudes.max()) & (magnitudes < 1e-3)).any() else NUMBER


def _translate_block(block: Block, lang: str) -> Block:
    if isinstance(block, NumberBlock):
        return replace(block, headings=[translate_text(heading, lang) for heading in block.headings])
    values = block.values
    if any(issubclass(entry_type, Message | StyledCell) for entry_type in set(map(type, values))):
        values = [_translate_entry(entry, lang) for entry in values]
    return Column(translate_text(block.heading, lang), values, block.style)


def _translate_entry(entry: Entry, lang: str) -> Entry:
    if isinstance(entry, StyledCell) and isinstance(entry.value, Message):
        return StyledCell(entry.value.translate(lang), entry.style)
    return entry.translate(lang) if isinstance(entry, Message) else entry
