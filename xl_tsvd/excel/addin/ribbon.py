"""Adds the labels, tooltips and menu items to workbook_template/ribbon.xml."""

from lxml import etree

from xl_tsvd.config.methods import METHODS
from xl_tsvd.data.samples import SAMPLES
from xl_tsvd.excel.addin.source import read_template
from xl_tsvd.i18n import Message

_GROUPS = {
    "tsvdAnalyse": Message("Analyse"),
    "tsvdAdvanced": Message("Go further"),
    "tsvdStart": Message("Get started"),
}
_CONTROLS = {
    "tsvdPage": (
        Message("Choose and preview"),
        Message("Open the selected table in your browser, choose columns and options, and write the results back."),
    ),
    "tsvdRun": (
        Message("Run"),
        Message("Analyse the selected cells, or the table around the selected cell. Results appear on new sheets."),
    ),
    "tsvdMethods": (Message("Methods"), Message("Run one method, whichever the Parameters sheet names.")),
    "tsvdParameters": (
        Message("Parameters"),
        Message("Show the Parameters sheet, where you set the number of components, the scaling and more."),
    ),
    "tsvdReport": (
        Message("Word report"),
        Message("Save a Word document with the methods, results, tables, figures and references, for a paper."),
    ),
    "tsvdExport": (
        Message("Export"),
        Message("Save a folder with the results workbook, the charts and a script that repeats the analysis."),
    ),
    "tsvdProject": (
        Message("Project new rows"),
        Message("Score the selected rows with the scaling and axes of the last run's data."),
    ),
    "tsvdCompare": (Message("Compare methods"), Message("Try every method that suits the data, side by side.")),
    "tsvdRecommend": (
        Message("Recommend"),
        Message("From a table of ratings, list each user's best items among those not yet rated."),
    ),
    "tsvdSamples": (Message("Sample data"), Message("Add a sheet of data for trying the methods.")),
    "tsvdHelp": (Message("Help"), Message("How to use the buttons and the formulas.")),
    "tsvdSelfTest": (
        Message("Self-test"),
        Message("Try the formulas and a run in a scratch workbook, and show what passed."),
    ),
}
_SAMPLE_TIP = Message("Add this sample on a new sheet.")


def build_ribbon_xml(lang: str) -> bytes:
    root = etree.fromstring(read_template("ribbon.xml").encode(), etree.XMLParser(remove_comments=True))
    elements_by_id = {element.get("id"): element for element in root.iter()}

    def set_labels(element: etree._Element, label: Message, tip: Message) -> None:
        element.attrib.update(
            {"label": label.translate(lang), "screentip": label.translate(lang), "supertip": tip.translate(lang)}
        )

    def add_menu_item(menu: str, action: str, key: str, label: Message, tip: Message) -> None:
        run_button = elements_by_id["tsvdRun"]
        attributes = {"id": f"{menu}_{key}", "tag": f"{action}:{key}", "onAction": run_button.get("onAction")}
        set_labels(etree.SubElement(elements_by_id[menu], run_button.tag, attributes), label, tip)

    for name, label in _GROUPS.items():
        elements_by_id[name].set("label", label.translate(lang))
    for name, messages in _CONTROLS.items():
        set_labels(elements_by_id[name], *messages)
    for key, method in METHODS.items():
        add_menu_item("tsvdMethods", "run", key, method.title, method.help)
    for key, sample in SAMPLES.items():
        add_menu_item("tsvdSamples", "sample", key, sample.title, _SAMPLE_TIP)
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True)
