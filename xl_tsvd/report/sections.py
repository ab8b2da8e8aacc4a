"""The untranslated content that a job contributes to the Word report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xl_tsvd.datatypes import Indices
from xl_tsvd.i18n import EMPTY_MESSAGE, DisplayText, Message
from xl_tsvd.report.table import Column, Table

MAX_ROW_COUNT = 50  # a longer table is truncated
TRUNCATED_ROW_COUNT = 20


@dataclass(frozen=True, eq=False)
class CaptionedTable:
    subject: DisplayText  # completes "Table 1 shows …"; the caption is derived from it
    table: Table
    sheet: str = ""  # the result sheet with all the values, if there is one
    note: Message = EMPTY_MESSAGE
    spanners: Sequence[tuple[DisplayText, int]] = ()  # headings above the last columns, with their column counts
    is_excerpt: bool = False  # `table` omits some rows of `sheet`


@dataclass(frozen=True, eq=False)
class Section:
    """A subsection of Results."""

    heading: Message
    text: Message = EMPTY_MESSAGE
    tables: Sequence[CaptionedTable] = ()
    chart_prefixes: tuple[str, ...] = ()  # selects charts by name
    citations: Sequence[str] = ()  # keys of CITATIONS
    replaced_sheets: Sequence[str] = ()  # result tables that are redundant, in addition to the sheets of `tables`
    is_closing: bool = False  # follows the section of remaining results


@dataclass(frozen=True, eq=False)
class Narrative:
    """Sentences of `outcome`, tables and charts that no section contains form a further section."""

    procedure: Message = EMPTY_MESSAGE
    outcome: Message = EMPTY_MESSAGE
    notes: Sequence[Message] = ()
    build_sections: Callable[[], Sequence[Section]] = tuple


def select_rows(table: Table, rows: Indices | range) -> Table:
    return Table(
        [
            replace(block, values=[block.values[row] for row in rows])
            if isinstance(block, Column)
            else replace(block, values=block.values[np.asarray(rows, int)])
            for block in table.blocks
        ]
    )
