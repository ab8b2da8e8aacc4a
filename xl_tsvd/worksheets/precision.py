"""Results for a workbook with "Precision as displayed", where Excel permanently rounds each number to its format."""

from dataclasses import replace
from functools import partial

from xl_tsvd.report.table import GENERAL, Block, Column, Style, StyledCell
from xl_tsvd.worksheets.sheet import ResultSheets, Sheet


def remove_rounding_formats(results: ResultSheets) -> ResultSheets:
    """Every number gets the General format, the only one that keeps all its digits."""

    def build_optional_sheet(name: str) -> Sheet:
        return _convert_sheet(results.optional_sheets[name]())

    optional_sheets = {name: partial(build_optional_sheet, name) for name in results.optional_sheets}
    return replace(results, sheets=list(map(_convert_sheet, results.sheets)), optional_sheets=optional_sheets)


def _convert_sheet(sheet: Sheet) -> Sheet:
    return replace(sheet, table=replace(sheet.table, blocks=list(map(_convert_block, sheet.table.blocks))))


def _convert_block(block: Block) -> Block:
    if isinstance(block, Column):
        values = [
            replace(entry, style=_convert_style(entry.style)) if isinstance(entry, StyledCell) else entry
            for entry in block.values
        ]
        block = replace(block, values=values)
    return replace(block, style=_convert_style(block.style))


def _convert_style(style: Style) -> Style:
    return replace(style, number_format=GENERAL.number_format) if "0" in style.number_format else style
