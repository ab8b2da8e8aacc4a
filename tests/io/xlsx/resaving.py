"""Simulates a save in Excel or WPS by applying the rewrites that they are known to make."""

import re

from lxml import etree
from openpyxl.utils import get_column_letter

from tests.io.xlsx.builders import read_parts, write_parts

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
DIGITS = {"Excel": 17, "WPS": 15}
_HINT = "{http://schemas.microsoft.com/office/spreadsheetml/2009/9/ac}dyDescent"
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def save_as(program, path):
    contents = read_parts(path)
    styles, strings = (etree.fromstring(contents[f"xl/{name}.xml"]) for name in ("styles", "sharedStrings"))
    formats = styles.find("{*}cellXfs")
    formats[1:] = formats[:0:-1]
    for entry in styles.iter("{*}numFmt"):
        entry.set("formatCode", entry.get("formatCode").replace("-", "\\-").replace(" ", "\\ "))
    sheets = [name for name in contents if re.fullmatch(r"xl/worksheets/sheet\d+\.xml", name)]
    for name in sheets:
        sheet = etree.fromstring(contents[name])
        for row in sheet.iter("{*}row"):
            _rewrite_row(row, program, strings, len(formats))
        _add_default_sections(sheet, program)
        contents[name] = etree.tostring(sheet)
    strings.attrib.clear()
    contents |= {"xl/styles.xml": etree.tostring(styles), "xl/sharedStrings.xml": etree.tostring(strings)}
    contents["xl/workbook.xml"] = re.sub(rb"'(\w+)'!", rb"\1!", contents["xl/workbook.xml"])
    contents["xl/workbook.xml"] = contents["xl/workbook.xml"].replace(b' fullCalcOnLoad="1"', b"")

    def renumber_sheets(text):
        return re.sub(r"sheet(\d+)\.xml", lambda found: f"sheet{len(sheets) + 1 - int(found[1])}.xml", text)

    listings = {
        name: renumber_sheets(contents[name].decode()) for name in contents if name.endswith((".rels", "].xml"))
    }
    write_parts(path, {renumber_sheets(name): content for name, content in (contents | listings).items()})


def _rewrite_row(row, program, strings, formats):
    row.set("spans", f"1:{max(len(row), 1)}")
    if program == "Excel":
        row.set(_HINT, "0.25")
    for column, cell in enumerate(row, 1):
        cell.set("r", cell.get("r") or get_column_letter(column) + row.get("r"))
        if style := int(cell.attrib.pop("s", 0)):
            cell.set("s", str(formats - style))
        if (inline := cell.find("{*}is")) is not None:
            text = etree.SubElement(etree.SubElement(strings, f"{{{MAIN}}}si"), f"{{{MAIN}}}t", {_SPACE: "preserve"})
            text.text = "".join(inline.itertext()).replace("\r", "_x000D_")
            text.addnext(_parse_element('<phoneticPr fontId="0" type="noConversion"/>'))
            cell[:] = [_parse_element(f"<v>{len(strings) - 1}</v>")]
            cell.set("t", "s")
        elif cell.find("{*}f") is not None and cell.find("{*}v") is None:
            cell.append(_parse_element("<v/>"))
            cell.set("t", "str")
        elif cell.findtext("{*}v") and cell.get("t", "n") == "n":
            cell[-1].text = f"{float(cell[-1].text):.{DIGITS[program]}G}"


def _add_default_sections(sheet, program):
    if sheet.find("{*}phoneticPr") is None:
        sheet.find("{*}sheetData").addnext(_parse_element('<phoneticPr fontId="0" type="noConversion"/>'))
    if program == "WPS" and sheet.find("{*}sheetProtection") is None:
        sheet.find("{*}sheetData").addnext(_parse_element('<sheetProtection formatCells="0" autoFilter="0"/>'))
        sheet.find("{*}sheetFormatPr").attrib.update({"outlineLevelRow": "6", "outlineLevelCol": "3"})
        sheet.xpath("*[local-name()='pageMargins' or local-name()='pageSetup']")[-1].addnext(
            _parse_element("<headerFooter/>")
        )


def _parse_element(markup):
    return etree.fromstring(f'<parent xmlns="{MAIN}">{markup}</parent>')[0]
