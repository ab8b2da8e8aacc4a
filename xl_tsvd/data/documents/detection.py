"""Detects the document column, header and footer of a table whose body is text, like its header."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.parameters import HEADER, HIDDEN_ROWS, SUMMARY_ROWS, TEXT_COL
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.table import vocabulary
from xl_tsvd.data.table.cell_index import SAMPLE_SIZE, describe_rows, sample_rows
from xl_tsvd.data.table.headings import build_column_names
from xl_tsvd.data.table.number_parsing import CellType, normalize_cell_text
from xl_tsvd.data.table.structure import TableStructure, detect_structure, find_column, match_columns
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message

_MAX_TITLE_ROWS = 4
_MAX_FOOTNOTE_ROWS = 4
_FOOTNOTE = re.compile(r"(?:notes?|sources?|data source|注|备注|说明|(?:资料|数据)?来源) ?:")
_HEADING = re.compile(
    r"(?:(?:customer|user|product|open|free|full|other|your|review|comment|answer|response|additional) )?"
    r"(?:text|doc|document|review|comment|answer|response|feedback|title|abstract|description|message|content|body"
    r"|note|remark|summary|suggestion|question|query|sentence|verbatim|reason|opinion|tweet|post|headline)s?"
    r"|(?:用户|客户|顾客|买家|商品|产品|其他|评论|评价|反馈|留言|意见|微博|文本)?"
    r"(?:文本|文档|评论|评价|内容|回答|答案|反馈|标题|题名|摘要|描述|留言|备注|正文|评语|意见|建议|问题|原因|句子|弹幕)"
)
_QUESTION = re.compile(
    r"(?:q|第)? ?[0-9]+[.、:题)] ?\D|q[0-9]|(?:please )?(?:tell us|describe|explain)|您|请[您问写填描谈]|.*[?:]$"
)
_AMBIGUOUS_HEADER = Message(
    "Row {} ('{}') could be the header or the first document. Set header=1 if it is the header, "
    "or header=0 if it is a document."
)
_HEADER_NOTE = Message("Row {} was read as the header. If it is a document, set header=0.")
_DOCUMENT_NOTE = Message("Row {} was read as a document. If it is the header, set header=1.")


def find_documents(grid: Grid, settings: Settings, training_heading: str = "") -> tuple[TableStructure, int]:
    """Return the table structure and the document column. For new rows, pass that column's `training_heading`."""
    structure = initial = detect_structure(grid, settings.replace_value(HEADER, settings[HEADER] or 0))
    if grid.names is None:
        if settings[HEADER] is None:
            heading = training_heading or settings[TEXT_COL]
            structure = _detect_header(structure, _find_prose_column(structure), heading, bool(training_heading))
        structure = _remove_footer(structure, settings)
        rows = initial.rows
        excluded = rows[(rows < min(structure.header_rows, default=0)) | (rows > structure.rows[-1])].tolist()
        if excluded:
            note = Message("Excluded as titles or remarks: {}.")
            structure = replace(
                structure, notes=[*structure.notes, note.format(describe_rows(initial.cells, excluded))]
            )
        if len(structure.columns) == 1:
            structure = _include_blank_rows(structure, settings)
    if training_heading and structure.header_parts and (matches := match_columns(structure, training_heading)):
        return structure, matches[0]
    if settings[TEXT_COL] and not training_heading:
        return structure, find_column(structure, settings[TEXT_COL], TEXT_COL.key)
    return structure, _find_prose_column(structure)


def _detect_header(structure: TableStructure, column: int, heading: str, is_new: bool) -> TableStructure:
    """Split the header off `structure`, in which every row is a document. `heading` is empty if unknown."""
    first = int(structure.rows[0])
    if len(structure.rows) == 1:
        return structure
    if (heading_match := _find_heading_row(structure, column, heading)) is not None:
        return _apply_header(structure, heading_match, column)
    if (is_header := _infer_header_from_other_columns(structure, column)) is None and not is_new:
        is_header = _is_first_text_heading(structure, column)
        note = (_HEADER_NOTE if is_header else _DOCUMENT_NOTE).format(structure.grid.top + first + 1)
        structure = replace(structure, notes=[*structure.notes, note])
    return _apply_header(structure, first, column) if is_header else structure


def _find_heading_row(structure: TableStructure, column: int, heading: str) -> int | None:
    """Find the row with the heading of `column`. Titles above it are recognized by their count or a blank row."""
    cells, rows = structure.cells, structure.rows
    for index, row in enumerate(rows[:-1][: _MAX_TITLE_ROWS + 1].tolist()):
        text = cells.get_text(row, column)
        matches_heading = bool(heading) and any(
            normalize_cell_text(cells.get_text(row, other_column)) == normalize_cell_text(heading)
            for other_column in structure.columns
        )
        heading_match = matches_heading or _HEADING.fullmatch(vocabulary.normalize_heading(text))
        is_answer = text in cells.get_non_numeric(column, rows[index + 1 : 10 * SAMPLE_SIZE]).cells
        if heading_match and not is_answer and (index < 2 or row - rows[0] > index):
            return row
    return None


def _infer_header_from_other_columns(structure: TableStructure, column: int) -> bool | None:
    """Return whether the first row is a header, judging by the numeric, date and code columns; None if none exist."""
    votes = []
    for other in set(structure.columns) - {column}:
        first, *below = (structure.cells.get_text(row, other) for row in structure.rows[:SAMPLE_SIZE].tolist())
        types = structure.cells.types[structure.rows[:SAMPLE_SIZE], other]
        if any(
            name.fullmatch(vocabulary.normalize_heading(first)) for name in (vocabulary.CORNER, vocabulary.IDENTIFIER)
        ):
            votes.append(True)
        elif 2 * np.isin(types[1:], (CellType.NUMBER, CellType.DATE)).sum() > len(below):
            votes.append(types[0] == CellType.TEXT or (other == structure.columns[0] and not first))
        elif all(text[-1:].isdecimal() for text in below):
            votes.append(not first[-1:].isdecimal())
    return any(votes) if votes else None


def _is_first_text_heading(structure: TableStructure, column: int) -> bool:
    """Return whether the first text is a question above answers. Raise if it is a short phrase above sentences."""
    first, *rest = (
        normalize_cell_text(structure.cells.get_text(row, column)) for row in structure.rows[:SAMPLE_SIZE].tolist()
    )
    if _QUESTION.match(first):
        return 4 * sum(bool(_QUESTION.match(text)) for text in rest) <= len(rest)
    is_short = len(first.split()) <= 2 if first.isascii() else len(first) <= 6
    row = int(structure.rows[0])
    is_unpunctuated = structure.cells.types[row, column] == CellType.TEXT and not re.search("[.,!]", first)
    if (
        is_short
        and is_unpunctuated
        and first not in rest
        and 2 * len(first) < np.median([len(text) for text in rest if text] or 0)
    ):
        message = _AMBIGUOUS_HEADER.format(structure.grid.top + row + 1, structure.cells.get_text(row, column))
        raise InputError(
            message, code="ambiguous_header", parameter=HEADER.key, cell=structure.grid.format_address(row, column)
        )
    return False


def _apply_header(structure: TableStructure, header: int, column: int) -> TableStructure:
    cells, rows = structure.cells, structure.rows
    # Qualtrics exports the question and an ImportId row below each heading.
    import_id_rows = [
        row for row in rows[rows > header][:-1][:2] if cells.get_text(row, column).startswith('{"ImportId"')
    ]
    header_rows = rows[(rows >= header) & (rows <= max(import_id_rows, default=header))].tolist()
    headings, parts = build_column_names(cells, header_rows, structure.columns)
    source = replace(structure.source, area=structure.source.area._replace(top=structure.grid.top + header))
    rows = rows[rows > header_rows[-1]]
    return replace(structure, header_rows=header_rows, rows=rows, headings=headings, header_parts=parts, source=source)


def _find_prose_column(structure: TableStructure) -> int:
    def score_column(column: int) -> float:
        """Estimate the amount of prose in `column`, counting repeated texts once."""
        rows = structure.rows[structure.cells.get_types(column, structure.rows) == CellType.TEXT]
        texts = {structure.cells.get_text(row, column) for row in sample_rows(rows).tolist()}
        return sum(map(_measure_prose, texts)) * len(rows) / max(1, len(sample_rows(rows)))

    return max(structure.columns, key=score_column) if len(structure.columns) > 1 else structure.columns[0]


def _measure_prose(text: str) -> float:
    """Return the UTF-8 length, which weights a Chinese character as 3. Codes, times and URLs score almost 0."""
    if 4 * sum(map(str.isdecimal, text)) >= len(text):
        return 0.1
    return len(text.encode(errors="replace")) if " " in text or not text.isascii() else min(len(text), 3)


def _remove_footer(structure: TableStructure, settings: Settings) -> TableStructure:
    """Remove footnotes that follow a blank row, and a final totals row."""
    cells, rows = structure.cells, structure.rows
    for previous_row, row in pairwise(rows[-_MAX_FOOTNOTE_ROWS - 1 :].tolist()):
        texts = [cells.get_text(row, column) for column in np.flatnonzero(cells.types[row] == CellType.TEXT).tolist()]
        if len(texts) != 1:
            continue
        name = vocabulary.normalize_heading(texts[0])
        is_total_label = len(name) < 12 and (vocabulary.SUMMARY.fullmatch(name) or name == "total")
        can_be_total = settings[SUMMARY_ROWS] == "skip" and row == rows[-1] and CellType.NUMBER in cells.types[row]
        if (is_total_label and can_be_total) or (
            row > previous_row + 1 and _FOOTNOTE.match(normalize_cell_text(texts[0]))
        ):
            return replace(structure, rows=rows[rows < row])
    return structure


def _include_blank_rows(structure: TableStructure, settings: Settings) -> TableStructure:
    """Restore blank rows, which are empty documents in a single-column table."""
    rows = np.arange(max(structure.header_rows, default=structure.rows[0] - 1) + 1, structure.rows[-1] + 1)
    if structure.grid.hidden_rows is not None and settings[HIDDEN_ROWS] == "skip":
        rows = rows[~structure.grid.hidden_rows[rows]]
    return replace(structure, rows=rows)
