import io
import re
import warnings
import zipfile
from pathlib import Path

import pytest
import pyvbaanalysis
import vbalidator
import xmlschema
from lxml import etree
from openxml_audit import OpenXmlValidator

from tests.needs import require_corpus
from xl_tsvd import udfs
from xl_tsvd.config.methods import METHODS
from xl_tsvd.data.samples import SAMPLES
from xl_tsvd.excel.actions import ACTIONS
from xl_tsvd.excel.addin.build import RIBBON_PART, build_addin
from xl_tsvd.excel.addin.installation import ADDIN_FILENAME, PAGE_TAG, SCRIPT_FILENAME, Installation
from xl_tsvd.excel.addin.source import build_vba_modules, read_vba_constant

with warnings.catch_warnings(action="ignore"):
    from oletools.olevba import VBA_Parser

DIRECTORY = Path("/张三 & O'Neil/~$(x) 100%/" + "很长" * 60)
PLATFORMS = {
    "64-bit": {"VBA7": True, "Win64": True, "Mac": False},
    "32-bit": {"VBA7": True, "Win64": False, "Mac": False},
    "Mac": {"VBA7": True, "Win64": True, "Mac": True},
}
# Each was looked up in https://learn.microsoft.com/office/vba/office-mac/idmsoexcelmac
MAC_CONTROL_IDS = {
    "CalculateNow",
    "ChartTypeColumnInsertGallery",
    "ChartTypeXYScatterInsertGallery",
    "ConditionalFormattingTopNItems",
    "ErrorChecking",
    "FilePrintPreview",
    "FileSaveAs",
    "FunctionsLogicalInsertGallery",
    "MacroPlay",
    "PropertySheet",
    "TableInsertExcel",
    "WhatIfAnalysisMenu",
}


def create_installation(lang):
    return Installation(DIRECTORY / "Scripts" / "python.exe", DIRECTORY, "0.37.8", lang)


@pytest.fixture(scope="module", params=["en", "zh"])
def lang(request):
    return request.param


@pytest.fixture(scope="module")
def addin(lang, tmp_path_factory):
    path = tmp_path_factory.mktemp("built") / ADDIN_FILENAME
    path.write_bytes(build_addin(create_installation(lang), udfs.FUNCTIONS)[ADDIN_FILENAME])
    return path


@pytest.fixture(scope="module")
def modules(addin):
    """The VBA source by module name, extracted by an independent reader."""
    return {name.partition(".")[0]: code for _, _, name, code in VBA_Parser(str(addin)).extract_macros()}


@pytest.fixture(scope="module")
def ribbon(addin):
    return etree.fromstring(zipfile.ZipFile(addin).read(RIBBON_PART))


def test_modules_round_trip(modules, lang):
    bodies = {name: re.sub(r"(?m)^Attribute .*\n", "", code) for name, code in modules.items()}
    assert bodies == build_vba_modules(create_installation(lang), udfs.FUNCTIONS)


def test_source_is_within_vba_limits(modules):
    for code in modules.values():
        assert code.isascii()
        assert "\n" not in code.replace("\r\n", "")
        assert max(map(len, code.splitlines())) <= 1023
        assert not re.search(r"(?:.* _\r\n){24}", code)


def test_paths_round_trip_and_are_not_in_the_command(modules, lang):
    assert read_vba_constant(modules["Bridge"], "PYTHON_DIRECTORY") == str(DIRECTORY / "Scripts")
    assert read_vba_constant(modules["Bridge"], "DLL_DIRECTORY") == str(DIRECTORY)
    command = read_vba_constant(modules["Bridge"], "SERVER_COMMAND")
    assert command == rf'".\python.exe" -P -m xl_tsvd.server serve $(CLSID) {lang}'
    assert read_vba_constant(modules["Bridge"], "PAGE_COMMAND") == rf'".\python.exe" -P -m xl_tsvd.server page {lang} '


def test_vba_does_not_read_workbook_paths(modules):
    code = re.sub(r"(?m)'.*", "", "".join(modules.values()))
    code = code.replace("Shell DecodeString(PAGE_COMMAND) & Application.Hwnd, vbHide", "")  # a constant and an integer
    assert not re.search(r"ActiveWorkbook|ActiveSheet|FullName|\.Path|Worksheets|Environ|Shell", code)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_vba_passes_static_checkers(addin, modules, platform, tmp_path):
    constants = PLATFORMS[platform]
    environment = pyvbaanalysis.ConditionalCompilationEnvironment(compiler_constants=constants)
    diagnostics_by_module = pyvbaanalysis.analyze_workbook(addin, conditional_compilation=environment)
    assert set(diagnostics_by_module) == set(modules)
    for name, code in modules.items():
        (tmp_path / f"{name}.{'cls' if 'VB_Base' in code else 'bas'}").write_text(code)
    defines = {name.upper(): value for name, value in constants.items()}
    messages = [each.message for diagnostics in diagnostics_by_module.values() for each in diagnostics]
    messages += [each["message"] for each in vbalidator.precheck(tmp_path, host="excel", defines=defines).issues]
    assert [
        message for message in messages if "AppleScriptTask" not in message
    ] == []  # the checkers lack the Mac's API


def test_package_is_valid_and_references_the_ribbon(addin):
    assert OpenXmlValidator().validate(addin).errors == []
    package = zipfile.ZipFile(addin)
    assert b"addin.macroEnabled" in package.read("[Content_Types].xml")
    relationship_types = {
        each.get("Target"): each.get("Type") for each in etree.fromstring(package.read("_rels/.rels"))
    }
    assert relationship_types[RIBBON_PART] == "http://schemas.microsoft.com/office/2006/relationships/ui/extensibility"


def test_ribbon_matches_schema(ribbon):
    xmlschema.XMLSchema(require_corpus() / "schemas" / "customUI.xsd").validate(io.BytesIO(etree.tostring(ribbon)))


def test_controls_have_translated_labels(ribbon, lang):
    for control in ribbon.iter("{*}button", "{*}menu"):
        assert control.get("label")
        assert bool(re.search("[一-鿿]", control.get("supertip"))) == (lang == "zh")
    assert all(control.get("imageMso") for group in ribbon.iter("{*}group") for control in group)


def test_every_icon_is_supported_on_the_mac(ribbon):
    assert set(ribbon.xpath("//@imageMso")) <= MAC_CONTROL_IDS


def test_buttons_and_actions_correspond(ribbon, modules):
    buttons = list(ribbon.iter("{*}button"))
    for callback in {button.get("onAction") for button in buttons}:
        assert f"Public Sub {callback}(control As IRibbonControl)" in modules["Bridge"]
    expected = [f"{action}:" for action in ACTIONS if action != "sample"] + [PAGE_TAG]
    expected += [f"run:{key}" for key in METHODS] + [f"sample:{key}" for key in SAMPLES]
    assert sorted(button.get("tag") for button in buttons) == sorted(expected)


def test_wrappers_match_python_signatures(modules):
    wrappers = re.findall(r'Function (\w+)\(.*\r\n +\1 = CallFunction\("\1", Array\((.*)\)\)', modules["Formulas"])
    assert [name for name, _ in wrappers] == list(udfs.FUNCTIONS)
    for name, arguments in wrappers:
        getattr(udfs, name)(**dict.fromkeys(arguments.split(", ")))  # a wrong name raises TypeError
    assert re.findall(r'Macro:="(\w+)"', modules["WizardHelp"]) == list(udfs.FUNCTIONS)


def test_wizard_help_is_within_length_limit(lang):
    for function in udfs.FUNCTIONS.values():
        assert all(0 < len(each.help.translate(lang)) <= 255 for each in (function, *function.arguments))


def test_mac_script_defines_the_called_handler(modules, lang):
    script = build_addin(create_installation(lang), udfs.FUNCTIONS)[SCRIPT_FILENAME].decode("ascii")
    file, handler = re.search(r'AppleScriptTask\("(.*?)", "(.*?)"', modules["Bridge"]).groups()
    assert file == SCRIPT_FILENAME
    assert f"on {handler}(" in script
    code_points = re.search(r"set python to quoted form of \(string id \{(.*?)\}\)", script)[1]
    assert "".join(chr(int(number)) for number in code_points.split(",")) == str(create_installation(lang).python)
