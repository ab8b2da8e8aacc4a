"""Application-level Excel state: settings, the status bar and message boxes."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from time import monotonic, sleep

import xlwings as xw

from xl_tsvd.errors import InputError
from xl_tsvd.excel import native
from xl_tsvd.i18n import Message, ProgressCallback

TITLE = "xl-tsvd"

_MAX_MESSAGE_LINES = 14  # a message box does not scroll
_STATUS_INTERVAL_SECONDS = 0.2
_RETRY_DELAY_SECONDS = 0.2
_MAX_RETRIES = 10
_APPLE_EVENT_TIMEOUT = -1712  # AppleScript's error number when a message box stays open too long
_MORE_NOTES = Message("… and {} more notes, on the Metrics sheet.")


@contextmanager
def use_app_settings(app: xw.App, **settings: object) -> Iterator[None]:
    """Override the application `settings` in this context, then restore their original values."""
    with ExitStack() as cleanup:
        for name, value in settings.items():
            if (original := native.get_setting(app, name)) != value:
                if native.ON_MAC:  # on Windows, Bridge.bas restores the settings if this process is killed
                    _write_saved_settings({name: original} | _read_saved_settings())
                cleanup.callback(_restore_setting, app, name, original)
                native.set_setting(app, name, value)
        yield


def suppress_busy_alert(app: xw.App) -> AbstractContextManager[None]:
    """Windows reports "waiting for another application" unless alerts are disabled.

    The Mac keeps its alerts: the user can quit Excel during an action, and would not be prompted to save.
    """
    return nullcontext() if native.ON_MAC else use_app_settings(app, display_alerts=False)


def restore_saved_settings(app: xw.App) -> None:
    """Restore the settings that `use_app_settings` overrode in a process that was killed."""
    for name, value in _read_saved_settings().items():
        _restore_setting(app, name, value)


@contextmanager
def show_progress(app: xw.App, lang: str) -> Iterator[ProgressCallback]:
    """Yield a status bar callback. New stages appear immediately; counter updates within a stage are throttled."""
    last_stage, last_update_time = "", 0.0

    def update_status_bar(message: Message) -> None:
        nonlocal last_stage, last_update_time
        stage = re.sub(r"[\d.,]", "", message.translate("en"))
        if stage != last_stage or monotonic() - last_update_time >= _STATUS_INTERVAL_SECONDS:
            last_stage, last_update_time = stage, monotonic()
            with suppress(Exception):  # on the Mac, the call fails while the user edits a cell
                app.status_bar = f"{TITLE}: {message.translate(lang)}"

    try:
        yield update_status_bar
    finally:
        with suppress(Exception):  # a failed reset must not mask the action's result or error
            _set_with_retries(app, "status_bar", False)


@contextmanager
def select_error_cell(sheet: xw.Sheet) -> Iterator[None]:
    """Select `InputError.cell` on `sheet` for an error raised in this context."""
    try:
        yield
    except InputError as error:
        if error.cell:
            with suppress(Exception):  # the sheet is hidden or protected; the message still names the cell
                native.activate_sheet(sheet.book, sheet.name)
                sheet.range(error.cell).select()
        raise


def truncate_lines(lines: Sequence[str], lang: str) -> list[str]:
    if len(lines) <= _MAX_MESSAGE_LINES:
        return list(lines)
    visible_count = _MAX_MESSAGE_LINES - 1
    return [*lines[:visible_count], _MORE_NOTES.format(len(lines) - visible_count).translate(lang)]


def show_message(app: xw.App, lines: Sequence[str], is_error: bool = False) -> None:
    try:
        app.alert("\n".join(lines), TITLE, mode="critical" if is_error else "info")
    except Exception as error:
        if getattr(error, "errornumber", None) != _APPLE_EVENT_TIMEOUT:
            raise


def _restore_setting(app: xw.App, name: str, value: object) -> None:
    _set_with_retries(app, name, value)
    if native.ON_MAC:
        _write_saved_settings({key: saved for key, saved in _read_saved_settings().items() if key != name})


def _get_state_path() -> Path:
    return Path.home() / "Library" / "Caches" / "xl-tsvd-settings.json"


def _read_saved_settings() -> dict[str, object]:
    path = _get_state_path()
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def _write_saved_settings(settings: dict[str, object]) -> None:
    """Write atomically, since the process can be killed at any point."""
    path = _get_state_path()
    if not settings:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_suffix(".tmp")
    temporary_path.write_text(json.dumps(settings), encoding="utf-8")
    temporary_path.replace(path)


def _set_with_retries(app: xw.App, name: str, value: object) -> None:
    """Excel rejects calls while it is busy, and calculation left on manual would show stale values."""
    for _ in range(_MAX_RETRIES):
        with suppress(Exception):
            return native.set_setting(app, name, value)
        sleep(_RETRY_DELAY_SECONDS)
    return native.set_setting(app, name, value)
