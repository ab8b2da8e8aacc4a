"""`doctor`: checks each component between Excel and Python, and reports the first failure with its fix."""

import math
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from xl_tsvd.errors import InputError
from xl_tsvd.excel.addin.installation import (
    ADDIN_FILENAME,
    SCRIPT_FILENAME,
    SERVER_MODULE,
    UDF_MODULE,
    Installation,
    is_addin_required,
)
from xl_tsvd.excel.addin.installer import resolve_install_paths
from xl_tsvd.excel.addin.source import FunctionSpecs, read_vba_constant
from xl_tsvd.i18n import Message
from xl_tsvd.version import VERSION

# Microsoft Defender's attack surface reduction rules. They apply to Excel only, so `doctor` cannot trigger them.
_DEFENDER_RULES = {
    "d4f940ab-401b-4efc-aadc-ad5f3c50688a": "Block all Office applications from creating child processes",
    "92e97fa1-2edf-4476-bdd6-9dd0b4dddc7b": "Block Win32 API calls from Office macros",
}
_BLOCK, _WARN = 1, 6  # warn mode also blocks, until the user overrides it
_DEFENDER_TIMEOUT_SECONDS = 30
_DEFENDER_QUERY = (
    "$preference = Get-MpPreference; $index = 0; foreach ($id in $preference.AttackSurfaceReductionRules_Ids) "
    "{ '{0}={1}' -f $id, $preference.AttackSurfaceReductionRules_Actions[$index++] }"
)

_PASSED = Message("ok      {}")
_FAILED = Message("FAILED  {}")
_ALL_PASSED = Message("All checks outside Excel passed. To check the rest, press Self-test on Excel's TSVD tab.")
_NO_EXCEL = Message("Excel was not found, so there is no add-in to check. The browser page and the commands need none.")
_PAGE_FAILED = Message("Loading the browser page failed:\n{}\n")
_REINSTALL_ADDIN = Message("{} Quit Excel, then run: xl-tsvd install")
_REINSTALL_PACKAGE = Message("{} Reinstall the xl-tsvd package, then run: xl-tsvd install")
_MISSING = Message("{} is missing.")
_ACCESS_DENIED = Message("Access to {} is denied.")
_CORRUPT = Message("{} is corrupt.")
_STALE = Message("{} was built for another version or another Python.")
_OTHER_PYTHON = Message("The add-in uses the Python in {}, not this one.")
_CALL_FAILED = Message("Calling Python as Excel does failed:\n{}\n")
_BLOCKED = Message(
    "Microsoft Defender blocks the add-in inside Excel, unless it has an exclusion from these rules: {}. "
    "If Self-test fails, ask your administrator for an exclusion, or use xl-tsvd run FILE."
)


def check_installation(lang: str, functions: FunctionSpecs) -> tuple[bool, list[str]]:
    """Return whether all checks passed, and the lines of the report."""
    lines: list[Message] = []
    try:
        for description in _run_checks(functions):
            lines.append(_PASSED.format(description))
    except InputError as error:
        return False, [line.translate(lang) for line in (*lines, _FAILED.format(error.message))]
    conclusion = _ALL_PASSED if is_addin_required(sys.platform) else _NO_EXCEL
    return True, [line.translate(lang) for line in (*lines, conclusion)]


def _run_checks(functions: FunctionSpecs) -> Iterator[Message]:
    """Yield a description of each check that passes. Raise InputError at the first that fails."""
    from importlib.metadata import version

    versions = Message("Versions: Python {}, xl-tsvd {}, xlwings {}")
    yield versions.format(platform.python_version(), VERSION, version("xlwings"))
    yield from _check_addin(functions) if is_addin_required(sys.platform) else [_check_page_imports()]


def _check_addin(functions: FunctionSpecs) -> Iterator[Message]:
    from xl_tsvd.excel.addin.build import build_addin

    paths = resolve_install_paths()
    for path in paths.values():
        try:
            path.open("rb").close()
        except OSError as error:
            cause = _ACCESS_DENIED if isinstance(error, PermissionError) else _MISSING
            raise _build_error(_REINSTALL_ADDIN, cause.format(path)) from None
    python_directory, lang = read_build_settings(paths[ADDIN_FILENAME])
    installation = Installation.from_current_python(lang)
    if python_directory != installation.python.parent:
        raise _build_error(_REINSTALL_ADDIN, _OTHER_PYTHON.format(python_directory))
    yield Message("Interpreter: {}").format(installation.python)
    expected_files = build_addin(installation, functions)
    for name, path in paths.items():
        if path.read_bytes() != expected_files[name]:
            raise _build_error(_REINSTALL_ADDIN, _STALE.format(path))
        label = Message("Add-in: {}") if name == ADDIN_FILENAME else Message("Script: {}")
        yield label.format(path)
    yield _check_imports(installation)
    if SCRIPT_FILENAME not in paths:
        yield from _check_server(installation)
        _check_defender_rules()


def _build_error(fix: Message, cause: Message) -> InputError:
    return InputError(fix.format(cause), code="installation_failed")


def read_build_settings(addin_path: Path) -> tuple[Path, str]:
    """Return the interpreter directory and the language of an add-in. One that lacks these constants is stale."""
    from pyopenvba import ExcelFile

    try:
        with ExcelFile(addin_path) as addin:
            bridge = addin.get_module("Bridge") if "Bridge" in addin.module_names() else ""
    except Exception:
        raise _build_error(_REINSTALL_ADDIN, _CORRUPT.format(addin_path)) from None
    python_directory, lang = read_vba_constant(bridge, "PYTHON_DIRECTORY"), read_vba_constant(bridge, "LANG")
    if not (python_directory and lang):
        raise _build_error(_REINSTALL_ADDIN, _STALE.format(addin_path))
    return Path(python_directory), lang


def _check_imports(installation: Installation) -> Message:
    """Import the server's modules in a subprocess, whose error output, unlike the server's, can be captured."""
    code = f"import {SERVER_MODULE} as server; "
    if sys.platform == "win32":
        code += "server.prepend_conda_dll_directory(); "
    code += f"server.load_xlwings(); import {UDF_MODULE}, xl_tsvd.excel.actions"
    if error := _capture_python_error(installation.python, code):
        raise _build_error(_REINSTALL_PACKAGE, _CALL_FAILED.format(error))
    return Message("Python loads the code for the ribbon and the formulas.")


def _check_page_imports() -> Message:
    if error := _capture_python_error(Path(sys.executable), "import xl_tsvd.webapp.application"):
        raise _build_error(_REINSTALL_PACKAGE, _PAGE_FAILED.format(error))
    return Message("Python loads the code for the browser page.")


def _capture_python_error(python: Path, code: str) -> str | None:
    """Run `code` in a subprocess. If it fails, return the last line of its output, or else its exit status."""
    command = [str(python), "-P", "-X", "utf8", "-c", code]
    # Not a pipe, which a grandchild process could hold open.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        if exit_status := subprocess.run(command, stdout=output, stderr=output).returncode:
            output.seek(0)
            return output.read().strip().rpartition("\n")[2] or str(exit_status)
    return None


def _check_server(installation: Installation) -> Iterator[Message]:
    from xl_tsvd.excel.addin import client

    for dll_path in map(installation.get_dll_path, (32, 64)):
        if not dll_path.is_file():
            raise _build_error(_REINSTALL_PACKAGE, _MISSING.format(dll_path))
    yield Message("xlwings' DLLs: {}").format(installation.dll_directory)
    dll_path = installation.get_dll_path(64 if sys.maxsize > 2**32 else 32)
    arguments = [[3.0, 4.0], [6.0, 8.0]], 1.0, "normalize=none"
    try:
        with client.start_server(dll_path, installation.python.parent, installation.server_command) as address:
            scores = client.call_udf(address, UDF_MODULE, "TSVD_EMBED", arguments)
        if not all(math.isclose(score, expected) for (score,), expected in zip(scores, (5, 10), strict=True)):
            raise ValueError(scores)
    except Exception as error:
        raise _build_error(_REINSTALL_PACKAGE, _CALL_FAILED.format(error)) from None
    yield Message("The server started and evaluated a formula.")


def _check_defender_rules() -> None:
    """Raise InputError, naming each enabled rule that blocks the add-in."""
    settings = _query_defender_settings()
    blocking_rules = [
        f"{name} ({rule_id})"
        for rule_id, name in _DEFENDER_RULES.items()
        if any(f"{rule_id}={action}" in settings for action in (_BLOCK, _WARN))
    ]
    if blocking_rules:
        raise InputError(_BLOCKED.format("; ".join(blocking_rules)), code="installation_failed")


def _query_defender_settings() -> list[str]:
    """Return `rule_id=action` for each configured rule, or an empty list if Defender or PowerShell is unavailable."""
    powershell = Path(os.environ["SYSTEMROOT"], "System32", "WindowsPowerShell", "v1.0", "powershell.exe")
    command = [str(powershell), "-NoProfile", "-NonInteractive", "-Command", _DEFENDER_QUERY]
    try:
        output = subprocess.run(command, input=b"", capture_output=True, timeout=_DEFENDER_TIMEOUT_SECONDS).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    return output.decode("ascii", "replace").lower().split()
