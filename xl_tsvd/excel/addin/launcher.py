"""The launcher that opens the browser page on macOS and Linux. On Windows, the installer creates a shortcut."""

import os
import plistlib
import re
import shlex
from pathlib import Path

_ICON_PATH = Path(__file__).parents[2] / "webapp" / "static" / "icon.svg"
_MIME_TYPES = (
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "application/vnd.ms-excel",
    "application/vnd.ms-excel.sheet.macroEnabled.12",
    "application/vnd.ms-excel.sheet.binary.macroEnabled.12",
    "application/vnd.oasis.opendocument.spreadsheet",
    "text/csv",
    "text/tab-separated-values",
)


def get_launcher_path(platform: str) -> Path | None:
    """Return the application bundle on macOS, the desktop entry on Linux, and None on Windows."""
    if platform == "win32":
        return None
    if platform == "darwin":
        return Path.home() / "Applications" / "xl-tsvd.app"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "applications", "xl-tsvd.desktop")


def build_launcher(launcher_path: Path, python: Path, lang: str) -> dict[Path, bytes]:
    """Map the path of each file of the launcher to its content."""
    command = [str(python), "-P", "-m", "xl_tsvd", "app", "--lang", lang]
    if launcher_path.suffix == ".app":
        return _build_application_bundle(launcher_path, command)
    return {launcher_path: _format_desktop_entry(command).encode()}


def _build_application_bundle(bundle_path: Path, command: list[str]) -> dict[Path, bytes]:
    properties = {
        "CFBundleExecutable": "xl-tsvd",
        "CFBundleIdentifier": "local.xl-tsvd.page",
        "CFBundleName": "xl-tsvd",
        "CFBundlePackageType": "APPL",
        "LSArchitecturePriority": ["arm64", "x86_64"],  # without it, macOS runs a script under Rosetta
        "LSUIElement": True,
    }
    # The script exits at once, because macOS does not launch a running application again.
    script = f"#!/bin/bash\nset -m\nnohup {shlex.join(command)} >/dev/null 2>&1 &\n"
    return {
        bundle_path / "Contents" / "Info.plist": plistlib.dumps(properties),
        bundle_path / "Contents" / "MacOS" / "xl-tsvd": script.encode(),
    }


def _format_desktop_entry(command: list[str]) -> str:
    """The Desktop Entry Specification escapes backslashes twice: in each argument, and in the whole value."""
    arguments = ('"' + re.sub(r'["`$\\]', r"\\\g<0>", argument).replace("%", "%%") + '"' for argument in command)
    entries = {
        "Type": "Application",
        "Name": "xl-tsvd",
        "Exec": f"{' '.join(arguments)} %f",
        "Icon": str(_ICON_PATH),
        "Categories": "Office;",
        "MimeType": "".join(f"{mime_type};" for mime_type in _MIME_TYPES),
    }
    return "[Desktop Entry]\n" + "".join(f"{key}={value}\n" for key, value in entries.items()).replace("\\", "\\\\")
