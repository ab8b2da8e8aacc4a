"""Runs the installer that XL_TSVD_SETUP names under Wine. The tests share one prefix, and depend on their order."""

import json
import os
import re
import socket
from pathlib import Path
from urllib.parse import urlsplit

import openpyxl
import pytest
from numpy.testing import assert_allclose

from installer.build import SITE_PACKAGES, compile_installer
from installer.tests.wine_prefix import USER_NAME, WinePrefix, wait_until
from tests.needs import require_program
from tests.udfs.examples import TABLE, compute_scores, extract_numbers
from tests.webapp.browser import launch_browser, select_view
from tests.wine.bcryptprimitives import install_bcryptprimitives
from tests.wine.windows import to_windows_path
from xl_tsvd.version import VERSION

SETUP_PATH = Path(os.environ["XL_TSVD_SETUP"]).resolve()
UNINSTALL_KEY = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\xl-tsvd"
XLSX_KEY = r"Software\Classes\.xlsx"
OPEN_COMMAND_KEY = r"Software\Classes\xl-tsvd.Table\shell\open\command"
EXIT_FAILED, EXIT_EXCEL_OPEN = 2, 3
READ_SHORTCUT = r"""
import json, os, pythoncom
from win32com.shell import shell
link = pythoncom.CoCreateInstance(shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink)
path = os.environ["APPDATA"] + r"\Microsoft\Windows\Start Menu\Programs\xl-tsvd.lnk"
link.QueryInterface(pythoncom.IID_IPersistFile).Load(path)
print(json.dumps([link.GetPath(0)[0], link.GetArguments()]))
"""
IMPORT_ALL_MODULES = """
import importlib, pkgutil, xl_tsvd, xl_tsvd.server
xl_tsvd.server.load_xlwings()
for module in pkgutil.walk_packages(xl_tsvd.__path__, "xl_tsvd."):
    if module.name != "xl_tsvd.__main__":
        importlib.import_module(module.name)
import docx, rjieba, win32com.client.makepy
docx.Document()
assert len(rjieba.cut("数据很多")) > 1
"""


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    prefix_directory = tmp_path_factory.mktemp("wine")
    prefix = WinePrefix(prefix_directory)
    prefix.run("wineboot", "-i")
    install_bcryptprimitives(prefix_directory)
    prefix.run("winecfg", "-v", "win10")
    prefix.write_registry(rf"HKCU\{XLSX_KEY}", "Other.Workbook")
    yield prefix
    prefix.stop_processes()


@pytest.fixture
def workbook_path(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "数据 分析 (1).xlsx"
    for number, row in enumerate(TABLE):
        book.active.append([f"样本{number}", *row[1:]])
    book.save(path)
    return path


def list_paths(directory):
    return {path.relative_to(directory).as_posix() for path in directory.rglob("*")}


def read_manifest(wine):
    return (wine.runtime_directory / "manifest.txt").read_text("utf-16-le").replace("\\", "/").splitlines()


def run_doctor(wine):
    return wine.run_python("-m", "xl_tsvd", "doctor", "--lang", "en")


def open_page(wine, output_directory, command_line):
    """Start `command_line`, and return the URL that it passes to the default browser. The server keeps running."""
    url_path, browser_path = output_directory / "url.txt", output_directory / "browser.cmd"
    browser_path.write_text('@echo %1 > "%~dp0url.txt"\n')
    code = (
        f"import subprocess; subprocess.Popen({command_line!a}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)"
    )
    with wine.start(wine.runtime_directory / "python.exe", "-c", code, BROWSER=to_windows_path(browser_path)) as parent:
        assert parent.wait(timeout=300) == 0  # not `communicate`: the server inherits the pipe
    wait_until(lambda: url_path.exists() and url_path.read_text().endswith("\n"))
    return url_path.read_text().strip()


def is_listening(url):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


def test_installer_is_smaller_than_150_mb():
    assert SETUP_PATH.stat().st_size < 150e6


def test_install_without_excel(wine):
    wine.run(SETUP_PATH, "/S", "/LANG=en")
    entry = wine.read_registry(UNINSTALL_KEY)
    assert entry["InstallLocation"] == rf"C:\users\{USER_NAME}\AppData\Local\Programs\xl-tsvd"
    assert entry["DisplayVersion"] == VERSION
    assert wine.read_registry(XLSX_KEY) == {"": "Other.Workbook"}
    assert list(wine.read_registry(rf"{XLSX_KEY}\OpenWithProgids")) == ["xl-tsvd.Table"]
    assert not wine.addin_path.exists()
    assert "Excel was not found" in wine.run("cmd", "/c", "xl-tsvd.cmd", "doctor", cwd=wine.install_directory)


def test_runtime_has_bytecode_and_licences_but_no_xlwings_pro(wine):
    paths = set(read_manifest(wine))
    modules = {path for path in paths if path.endswith(".py")}
    assert {re.sub(r"([^/]*)\.py$", r"__pycache__/\1.cpython-311.pyc", path) for path in modules} <= paths
    assert f"{SITE_PACKAGES}/xlwings/main.py" in modules
    assert not [path for path in paths if re.search(r"/xlwings/(pro\b|xlwingslib)", path)]
    for name in ("python", "openssl", "vc14_runtime", "numpy", "xlwings", "nicegui", "xl-tsvd"):
        assert list((wine.runtime_directory / "licenses" / name).glob("1-*")), name


def test_pruned_runtime_imports_every_module_and_ignores_other_pythons(wine, tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit('imported from PYTHONPATH')")
    directory = to_windows_path(tmp_path)
    wine.run_python("-c", IMPORT_ALL_MODULES, cwd=tmp_path, PYTHONPATH=directory, PYTHONHOME=directory)


def test_analysis_matches_reference(wine, workbook_path):
    wine.run_python("-m", "xl_tsvd", "run", workbook_path.name, "--in-place", cwd=workbook_path.parent)
    scores = extract_numbers(list(openpyxl.load_workbook(workbook_path)["Embedding"].values))
    assert_allclose(scores, compute_scores())


def test_open_with_shows_results_on_the_page(wine, workbook_path, tmp_path):
    """Wine's shell ignores per-user file associations, so this runs the registered command itself."""
    command_line = wine.read_registry(OPEN_COMMAND_KEY)[""].replace("%1", to_windows_path(workbook_path))
    url = open_page(wine, tmp_path, command_line)
    with launch_browser(require_program("chromium")) as browser:
        page = browser.new_page()
        page.set_default_timeout(300_000)
        page.goto(url)
        page.get_by_text("样本2", exact=True).first.wait_for()
        select_view(page, "Results")
        page.wait_for_selector("[data-chart=embedding_scatter] .chart")
        select_view(page, "Tables")
        page.locator(".result-table").get_by_text("样本2", exact=True).wait_for()
    wine.stop_processes()  # while the page runs, Wine's services outlive later commands and hold their pipes


def test_upgrade_stops_the_page_replaces_old_files_and_adds_the_addin(wine, tmp_path):
    (wine.runtime_directory / "obsolete.py").touch()
    with (wine.runtime_directory / "manifest.txt").open("a", encoding="utf-16-le", newline="\r\n") as manifest:
        manifest.write("obsolete.py\n")
    wine.write_registry(rf"HKCU\{UNINSTALL_KEY}", "0.0.1", name="DisplayVersion")
    wine.write_registry(r"HKCR\Excel.Application\CLSID", "{00024500-0000-0000-C000-000000000046}")
    target, arguments = json.loads(wine.run_python("-c", READ_SHORTCUT))
    target = target.replace("? ?", USER_NAME)  # Wine stores the target in the ANSI code page
    url = open_page(wine, tmp_path, f'"{target}" {arguments}')
    assert is_listening(url)
    wine.run(SETUP_PATH, "/S", "/LANG=zh")
    assert not is_listening(url)
    assert {path.name for path in wine.install_directory.iterdir()} == {
        "xl-tsvd-runtime",
        "xl-tsvd.cmd",
        "uninstall.exe",
    }
    assert not (wine.runtime_directory / "obsolete.py").exists()
    assert wine.read_registry(UNINSTALL_KEY)["DisplayVersion"] == VERSION
    assert "--lang zh" in wine.read_registry(OPEN_COMMAND_KEY)[""]
    assert "The server started and evaluated a formula." in run_doctor(wine)


def test_upgrade_is_refused_while_the_addin_is_locked(wine):
    code = f"""
import _winapi, os, subprocess, sys
_winapi.CreateFile(os.environ["APPDATA"] + "/Microsoft/Excel/XLSTART/xl-tsvd.xlam", _winapi.GENERIC_READ, 1, 0, 3, 0, 0)
sys.exit(subprocess.call([{to_windows_path(SETUP_PATH)!r}, "/S"]))
"""
    original_paths = list_paths(wine.install_directory)
    wine.run_python("-c", code, expected_status=EXIT_EXCEL_OPEN)
    assert list_paths(wine.install_directory) == original_paths


def test_failed_upgrade_leaves_the_old_version_working(wine, tmp_path):
    (tmp_path / "runtime").mkdir()
    (tmp_path / "runtime" / "python.exe").write_text("corrupt")
    compile_installer(tmp_path / "runtime", tmp_path / "corrupt.exe", "zlib")
    original_paths, original_addin = list_paths(wine.install_directory), wine.addin_path.read_bytes()
    wine.run(tmp_path / "corrupt.exe", "/S", expected_status=EXIT_FAILED)
    assert list_paths(wine.install_directory) == original_paths
    assert wine.addin_path.read_bytes() == original_addin
    assert "The server started and evaluated a formula." in run_doctor(wine)


def test_uninstall_deletes_only_installed_files(wine):
    user_paths = {"结果.xlsx", "xl-tsvd-runtime/结果.xlsx"}
    for name in user_paths:
        (wine.install_directory / name).touch()
    wine.addin_path.with_name("other.xlam").touch()
    wine.run(wine.install_directory / "uninstall.exe", "/S")  # its temporary copy holds the pipe until it exits
    wait_until(lambda: not (wine.install_directory / "uninstall.exe").exists())
    assert list_paths(wine.install_directory) == {*user_paths, "xl-tsvd-runtime"}
    assert list_paths(wine.addin_path.parent) == {"other.xlam"}
    assert not list(wine.start_menu.glob("xl-tsvd*"))
    wine.run("reg", "query", rf"HKCU\{UNINSTALL_KEY}", expected_status=1)
    classes = wine.run("reg", "query", r"HKCU\Software\Classes", "/s")
    assert "Other.Workbook" in classes
    assert "xl-tsvd" not in classes
