"""Reads a saved report back, without the code that wrote it."""

import zipfile

from lxml import etree

NAMESPACES = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}


def read_part(path, name="word/document.xml"):
    with zipfile.ZipFile(path) as archive:
        return etree.fromstring(archive.read(name))


def find_all(element, xpath):
    return element.xpath(xpath, namespaces=NAMESPACES)


def get_text(element):
    return "".join(find_all(element, ".//w:t/text()"))


def read_paragraphs(path, style):
    return list(map(get_text, find_all(read_part(path), f"w:body/w:p[w:pPr/w:pStyle/@w:val='{style}']")))


def read_tables(path):
    """Return the rows of cell texts, by caption without its label."""
    return {
        get_text(table.getprevious()).replace("\u3000", ". ").partition(". ")[2]: [
            list(map(get_text, find_all(row, "w:tc"))) for row in find_all(table, "w:tr")
        ]
        for table in find_all(read_part(path), "//w:tbl")
    }
