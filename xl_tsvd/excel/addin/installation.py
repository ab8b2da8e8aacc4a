"""The Python installation that an add-in is bound to, the install paths, and the names that VBA and Python share."""

import os
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ADDIN_FILENAME = "xl-tsvd.xlam"  # must never change: workbooks that contain the formulas link to it
SCRIPT_FILENAME = "xl-tsvd.applescript"
SERVER_MODULE = "xl_tsvd.server"
UDF_MODULE = "xl_tsvd.udfs"
PAGE_TAG = "page:"  # of the button that opens the browser page, in ribbon.xml
PACKED_RANGE_MARKER = "xl-tsvd packed range"  # first element of a range serialized by Packing.bas


@dataclass(frozen=True)
class Installation:
    python: Path
    dll_directory: Path
    xlwings_version: str
    lang: str

    @classmethod
    def from_current_python(cls, lang: str) -> "Installation":
        from importlib.metadata import distribution

        xlwings = distribution("xlwings")
        python = Path(sys.executable)
        recorded_dlls = [Path(str(file.locate())).resolve() for file in xlwings.files or () if file.suffix == ".dll"]
        candidates = [Path(sysconfig.get_path("data")), python.parent, *(dll.parent for dll in recorded_dlls)]
        installations = [cls(python, directory, xlwings.version, lang) for directory in candidates]
        return next((each for each in installations if each.get_dll_path(64).is_file()), installations[0])

    @property
    def server_command(self) -> str:
        """Runs without a shell, in the interpreter's directory. -P keeps that directory out of sys.path."""
        return f'".\\{self.python.name}" -P -m {SERVER_MODULE} serve $(CLSID) {self.lang}'

    @property
    def page_command(self) -> str:
        """Runs like `server_command`. Bridge.bas appends Excel's window handle."""
        return f'".\\{self.python.name}" -P -m {SERVER_MODULE} page {self.lang} '

    def get_dll_path(self, bitness: int) -> Path:
        """`bitness` is that of the process that loads the DLL (Excel), which may differ from Python's."""
        return self.dll_directory / f"xlwings{bitness}-{self.xlwings_version}.dll"


def prepend_conda_dll_directory() -> None:
    """Excel does not activate a conda environment, whose NumPy finds MKL through PATH. Call before importing NumPy."""
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.base_prefix, "Library", "bin")), *os.get_exec_path()])


def is_addin_required(platform: str) -> bool:
    """False on Linux, and on Windows with neither Excel nor the add-in: only the page and the commands work there."""
    paths = get_default_paths(platform)
    return bool(paths) and (platform != "win32" or paths[ADDIN_FILENAME].exists() or _is_excel_registered())


def _is_excel_registered() -> bool:
    if sys.platform == "win32":  # the form of platform check that mypy recognizes
        import winreg

        with suppress(FileNotFoundError):
            return bool(winreg.QueryValue(winreg.HKEY_CLASSES_ROOT, r"Excel.Application\CLSID"))
    return False


def get_fallback_addin_path() -> Path:
    """For a Mac that denies access to Excel's startup directory. Unlike ~/Library, file dialogs show this one."""
    return Path.home() / "Excel Add-ins" / ADDIN_FILENAME


def get_default_paths(platform: str) -> dict[str, Path]:
    """Map filenames to install paths; empty if `platform` has no Excel. Excel trusts its startup directory."""
    if platform == "win32":
        return {ADDIN_FILENAME: Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART", ADDIN_FILENAME)}
    if platform == "darwin":
        library = Path.home() / "Library"
        startup = library / "Group Containers/UBF8T346G9.Office/User Content.localized/Startup.localized/Excel"
        scripts = library / "Application Scripts/com.microsoft.Excel"
        return {ADDIN_FILENAME: startup / ADDIN_FILENAME, SCRIPT_FILENAME: scripts / SCRIPT_FILENAME}
    return {}
