"""A `TableDescription` as translated plain data in sheet coordinates, for Python, JSON and the terminal."""

import unicodedata
from dataclasses import dataclass

from xl_tsvd.data.description import TableDescription
from xl_tsvd.data.questions import format_questions
from xl_tsvd.data.table.cell_index import describe_row_position
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import DisplayText, Message, format_list

_MAX_LISTED_ROWS = 20
_MAX_ALIGNED_WIDTH = 40  # terminal columns


@dataclass(frozen=True)
class ColumnOverview:
    name: str
    role: str
    reason: str
    missing_count: int


@dataclass(frozen=True)
class ExcludedRow:
    row: int
    reason: str


@dataclass(frozen=True)
class ChoiceOverview:
    label: str
    parameters: dict[str, str]


@dataclass(frozen=True)
class ErrorOverview:
    message: str
    code: str
    parameter: str | None
    cell: str | None
    choices: list[ChoiceOverview]


@dataclass(frozen=True)
class TableOverview:
    """Rows are one-based sheet rows; with samples_in=columns, they are column numbers."""

    sheet: str
    range: str | None
    header_rows: list[int]
    row_count: int
    excluded_rows: list[ExcludedRow]
    columns: list[ColumnOverview]
    questions: list[ErrorOverview]
    error: ErrorOverview | None
    notes: list[str]


def build_overview(description: TableDescription, lang: str) -> TableOverview:
    def convert_error(error: InputError) -> ErrorOverview:
        choices = [ChoiceOverview(choice.label.translate(lang), dict(choice.options)) for choice in error.choices]
        return ErrorOverview(error.message.translate(lang), error.code, error.parameter, error.cell, choices)

    first_row = description.grid.top + 1
    return TableOverview(
        description.grid.sheet,
        str(description.source.area) if description.source else None,
        [first_row + int(row) for row in description.header_rows],
        description.row_count,
        [ExcludedRow(first_row + row, reason.translate(lang)) for row, reason in description.excluded_rows.items()],
        [
            ColumnOverview(column.name, column.role, column.reason.translate(lang), column.missing_count)
            for column in description.columns
        ],
        list(map(convert_error, description.questions)),
        convert_error(description.error) if description.error else None,
        [note.translate(lang) for note in description.notes],
    )


def format_description(description: TableDescription, lang: str) -> list[DisplayText]:
    """Return the lines that `xl-tsvd describe` prints."""
    lines: list[DisplayText] = []
    if description.source:
        lines += [*_format_rows(description), "", *_format_columns(description, lang), "", *description.notes]
    if description.questions:
        heading = Message("Open questions (the above assumes each first choice):")
        lines += [heading, format_questions(description.questions)]
    if description.error:
        lines.append(Message("Error: {}").format(description.error.message))
    return lines


def _format_rows(description: TableDescription) -> list[Message]:
    grid, labeled = description.grid, Message("{}: {}", context="label and value")
    header = format_list([describe_row_position(grid, row) for row in description.header_rows])
    lines = [
        labeled.format(Message("Source range"), str(description.source)),
        labeled.format(Message("Header"), header if description.header_rows else Message("None")),
        Message("Rows used: {:,}").format(description.row_count),
    ]
    rows_by_reason: dict[Message, list[Message]] = {}
    for row, reason in description.excluded_rows.items():
        rows_by_reason.setdefault(reason, []).append(describe_row_position(grid, row))
    line = Message("Left out ({}): {}")
    return lines + [line.format(reason, format_list(rows, _MAX_LISTED_ROWS)) for reason, rows in rows_by_reason.items()]


def _format_columns(description: TableDescription, lang: str) -> list[str]:
    headings = (
        Message("Column", context="describe"),
        Message("Role", context="describe"),
        Message("Missing", context="describe"),
        Message("Reason", context="describe"),
    )
    rows = [[heading.translate(lang) for heading in headings]]
    rows += [
        [" ".join(column.name.split()), column.role, f"{column.missing_count:,}", column.reason.translate(lang)]
        for column in description.columns
    ]
    widths = [min(_MAX_ALIGNED_WIDTH, max(map(_measure_text, texts))) for texts in zip(*rows, strict=True)]
    return [
        "  ".join(text + " " * (width - _measure_text(text)) for text, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]


def _measure_text(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
