"""The starter workbook: sample data, a matching Parameters sheet, and instructions."""

from dataclasses import replace
from pathlib import Path

from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.samples import SAMPLES, SampleData
from xl_tsvd.datatypes import format_column
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.io.xlsx import write_workbook
from xl_tsvd.report.table import GENERAL, INPUT, PROSE, STRONG, TEXT, Column, Entry, StyledCell, Table
from xl_tsvd.worksheets import parameters
from xl_tsvd.worksheets.sheet import Sheet, build_sheet

_DATA_SHEET_NAME = "Data"

_NOT_XLSX = Message("The starter workbook's name must end in .xlsx: '{}'.")
_FILE_EXISTS = Message("'{}' already exists. Choose another name.")
_INSTRUCTIONS = {
    Message("With the ribbon (Excel for Windows and Mac)"): [
        Message("1. On the Data sheet, select any cell in the table."),
        Message("2. On the TSVD tab, press Run. The results and charts appear on new sheets."),
        Message("3. Change the yellow cells on the Parameters sheet, and press Run again."),
        Message("No TSVD tab? Run the command xl-tsvd install, then restart Excel."),
    ],
    Message("With your own data"): [
        Message(
            "The figures on the Data sheet are made up. Replace them with yours: a header row, then one row for each "
            "sample. On the Parameters sheet, set group_col to your own column of groups, or empty it."
        )
    ],
    Message("Without the add-in (also for WPS and LibreOffice)"): [
        Message('Save and close this workbook, then run the command xl-tsvd run "{}" --in-place')
    ],
    Message("With a formula (Excel for Windows)"): [
        Message(
            "Double-click the yellow cell below and press Enter. The scores appear, and then follow the Data and "
            "Parameters sheets. In Excel 2016 and 2019, select enough cells and enter it with Ctrl+Shift+Enter."
        )
    ],
}


def write_template(path: str | Path, lang: str) -> None:
    path = Path(path)
    if path.suffix.lower() != ".xlsx":
        raise InputError(_NOT_XLSX.format(path), code="unsupported_format")
    if path.exists():
        raise InputError(_FILE_EXISTS.format(path), code="output_exists")
    sample = SAMPLES["table"]
    data_sheet = build_sample_sheet(_DATA_SHEET_NAME, sample, lang)
    settings = resolve_settings(sample.get_options(lang), default_lang=lang)
    write_workbook(
        path,
        [
            data_sheet,
            parameters.build_parameters_sheet(lang, settings),
            _build_instructions_sheet(data_sheet, path.name, lang),
        ],
    )


def build_sample_sheet(name: str, sample: SampleData, lang: str) -> Sheet:
    """No cell is formatted as text, so that numbers typed over the sample are numbers."""
    header, *rows = sample.build_rows(lang)
    text_style = replace(TEXT, number_format=GENERAL.number_format)
    columns = zip(header, zip(*rows, strict=True), strict=True)
    blocks = [
        Column(str(heading), cells, text_style if str in map(type, cells) else GENERAL) for heading, cells in columns
    ]
    return build_sheet(name, Table(blocks), lang)


def _build_instructions_sheet(data_sheet: Sheet, file_name: str, lang: str) -> Sheet:
    """Store the example formula as text: as a formula, it would show an error without the add-in."""
    cells: list[Entry] = []
    for heading, lines in _INSTRUCTIONS.items():
        cells += [None, StyledCell(heading, STRONG), *(line.format(file_name) for line in lines)]
    columns = f"A:{format_column(len(data_sheet.table.headings) - 1)}"
    cells.append(StyledCell(f"=TSVD_EMBED({_DATA_SHEET_NAME}!{columns},,{parameters.OPTIONS_RANGE_NAME})", INPUT))
    table = Table([Column(Message("How to use this workbook"), cells, PROSE)])
    return replace(build_sheet("Instructions", table, lang), gridlines=False)
