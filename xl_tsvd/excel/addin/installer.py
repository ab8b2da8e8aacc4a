"""Installs and uninstalls the add-in, in Excel's startup directory, and the launcher of the browser page."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xl_tsvd.errors import InputError, use_language
from xl_tsvd.excel.addin.installation import (
    ADDIN_FILENAME,
    SCRIPT_FILENAME,
    Installation,
    get_default_paths,
    get_fallback_addin_path,
)
from xl_tsvd.excel.addin.launcher import build_launcher, get_launcher_path
from xl_tsvd.excel.addin.source import FunctionSpecs
from xl_tsvd.i18n import Message

_WROTE = Message("Wrote {}")
_REMOVED = Message("Removed {}")
_INSTALLED = Message("Quit Excel and open it again. On the new TSVD tab, press Self-test.")
_LAUNCHER_INSTALLED = Message("To open the browser page, start xl-tsvd from your applications.")
_BUILT = Message("This add-in works only with the Python at {}.")
_UNINSTALLED = Message("The TSVD tab will be removed when Excel next starts.")
_NOT_INSTALLED = Message("The add-in is not installed.")
_ENABLE_MANUALLY = Message(
    "The add-in is outside Excel's start-up folder, because macOS denied access to it. If {} holds an earlier "
    "xl-tsvd.xlam, delete that in Finder. Then, in Excel, choose Tools > Excel Add-ins > Browse and select {}."
)
_DISABLE_MANUALLY = Message("In Excel, clear xl-tsvd under Tools > Excel Add-ins.")
_DELETE_MANUALLY = Message("macOS denies access to {}. If that file exists, delete it in Finder.")
_WRITE_FAILED = Message("Cannot change {} ({}). If Excel is open, quit it and try again.")
_STORE_PYTHON = Message(
    "This Python comes from the Microsoft Store, which hides the files that it writes from Excel. "
    "Install Python from python.org, and xl-tsvd into that."
)


def install_addin(output_directory: Path | None, lang: str, functions: FunctionSpecs) -> list[str]:
    """Install the launcher and the add-in, or write only the add-in to `output_directory`. Return the report lines."""
    lines = []
    with use_language(lang):
        if output_directory is None and (launcher_path := get_launcher_path(sys.platform)):
            for path, content in build_launcher(launcher_path, Path(sys.executable), lang).items():
                _write_file(path, content, is_executable=content.startswith(b"#!"))
            lines += [_WROTE.format(launcher_path), _LAUNCHER_INSTALLED]
        if output_directory is not None or get_default_paths(sys.platform):
            lines += _write_addin(output_directory, lang, functions)
    return [line.translate(lang) for line in lines]


def _write_addin(output_directory: Path | None, lang: str, functions: FunctionSpecs) -> list[Message]:
    from xl_tsvd.excel.addin.build import build_addin

    paths = resolve_install_paths() if output_directory is None else _get_output_paths(output_directory)
    installation = Installation.from_current_python(lang)
    files = build_addin(installation, functions)
    for name, path in paths.items():
        try:
            _write_file(path, files[name])
        except InputError as error:
            if not _is_startup_access_denied(path, error):
                raise
            paths[name] = get_fallback_addin_path()
            _write_file(paths[name], files[name])
    lines = [*map(_WROTE.format, paths.values())]
    if output_directory is not None:
        lines.append(_BUILT.format(installation.python))
    elif paths[ADDIN_FILENAME] == get_default_paths(sys.platform)[ADDIN_FILENAME]:
        lines.append(_INSTALLED)
    else:
        lines += [
            _ENABLE_MANUALLY.format(get_default_paths(sys.platform)[ADDIN_FILENAME].parent, paths[ADDIN_FILENAME]),
            _INSTALLED,
        ]
    return lines


def uninstall_addin(lang: str) -> list[str]:
    """Delete the launcher and the add-in. Return the report lines."""
    with use_language(lang):
        lines = [*_delete_launcher(lang), *_delete_addin()]
    return [line.translate(lang) for line in lines or [_NOT_INSTALLED]]


def _delete_launcher(lang: str) -> list[Message]:
    launcher_path = get_launcher_path(sys.platform)
    if launcher_path is None or not launcher_path.exists():
        return []
    for path in build_launcher(launcher_path, Path(sys.executable), lang):
        with _convert_os_errors(path):
            path.unlink(missing_ok=True)
        for directory in path.parents:
            if directory.is_relative_to(launcher_path):
                with suppress(OSError):  # not empty
                    directory.rmdir()
    return [_REMOVED.format(launcher_path)]


def _delete_addin() -> list[Message]:
    paths = [
        *get_default_paths(sys.platform).values(),
        *([get_fallback_addin_path()] if sys.platform == "darwin" else []),
    ]
    lines = []
    for path in paths:
        try:
            with _convert_os_errors(path), suppress(FileNotFoundError):
                path.unlink()
                lines.append(_REMOVED.format(path))
                if path == get_fallback_addin_path():
                    lines.append(_DISABLE_MANUALLY)
        except InputError as error:
            if not _is_startup_access_denied(path, error):
                raise
            lines.append(_DELETE_MANUALLY.format(path))
    return [*lines, _UNINSTALLED] if lines else []


def resolve_install_paths() -> dict[str, Path]:
    if "WindowsApps" in sys.base_prefix:  # its AppData is virtualized: `doctor` would find the files, but not Excel
        raise InputError(_STORE_PYTHON, code="installation_failed")
    paths = get_default_paths(sys.platform)
    if sys.platform == "darwin" and get_fallback_addin_path().exists():  # Excel has this path registered
        paths[ADDIN_FILENAME] = get_fallback_addin_path()
    return paths


def _get_output_paths(output_directory: Path) -> dict[str, Path]:
    """Excel for Mac runs scripts from one directory only, wherever the add-in is."""
    default_paths = get_default_paths(sys.platform) or {SCRIPT_FILENAME: output_directory / SCRIPT_FILENAME}
    return default_paths | {ADDIN_FILENAME: output_directory / ADDIN_FILENAME}


def _is_startup_access_denied(path: Path, error: InputError) -> bool:
    """macOS 27 denies access to Office's group container without a consent prompt."""
    return (
        sys.platform == "darwin"
        and path == get_default_paths("darwin")[ADDIN_FILENAME]
        and isinstance(error.__cause__, PermissionError)
    )


def _write_file(path: Path, content: bytes, *, is_executable: bool = False) -> None:
    """Replace `path` atomically, so that a failed upgrade leaves the previous file intact."""
    temp_path = path.with_name(f"~${path.name}.tmp")
    with _convert_os_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            temp_path.write_bytes(content)
            if is_executable:
                temp_path.chmod(0o755)
            temp_path.replace(path)
        finally:
            temp_path.unlink(missing_ok=True)


@contextmanager
def _convert_os_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(_WRITE_FAILED.format(path, error.strerror), code="write_failed") from error
