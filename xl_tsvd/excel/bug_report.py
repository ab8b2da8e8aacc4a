"""The Self-test report, for attaching to a bug. It omits exception messages, which can contain paths and names."""

import logging
import platform
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from typing import NamedTuple

import numpy as np
import xlwings as xw

from xl_tsvd.excel import native
from xl_tsvd.i18n import DisplayText, translate_text
from xl_tsvd.version import VERSION

_MAX_LOG_RECORD_COUNT = 100_000
_CODE_ATTRIBUTES = "code", "errno", "hresult", "errornumber"  # of InputError, OSError, COM and AppleScript


class CheckResult(NamedTuple):
    name: DisplayText
    is_passed: bool
    error: BaseException | None = None


@contextmanager
def capture_handled_errors() -> Iterator[list[BaseException]]:
    """On exit, the list has the errors that the writer logged and recovered from."""
    logger, handler = logging.getLogger("xl_tsvd.excel"), BufferingHandler(_MAX_LOG_RECORD_COUNT)
    errors: list[BaseException] = []
    original_level = logger.level
    logger.setLevel(logging.DEBUG)
    logger.addHandler(handler)
    try:
        yield errors
    finally:
        logger.removeHandler(handler)
        logger.setLevel(original_level)
        errors += [record.exc_info[1] for record in handler.buffer if record.exc_info and record.exc_info[1]]


def format_bug_report(app: xw.App, results: Sequence[CheckResult]) -> str:
    lines = [
        f"xl-tsvd {VERSION}, xlwings {xw.__version__}, NumPy {np.__version__}, Python {platform.python_version()}",
        f"{platform.system()} {platform.release()} {platform.machine()}",
    ]
    with suppress(Exception):  # the report is most needed when Excel rejects calls
        lines.append(f"Excel {app.version}, list separator {native.get_list_separator(app)}")
    lines.append("")
    for name, is_passed, error in results:
        lines += [f"{'PASS' if is_passed else 'FAIL'} {translate_text(name, 'en')}", *_format_traceback(error)]
    return "\n".join([*lines, ""])


def _format_traceback(error: BaseException | None) -> Iterator[str]:
    """Identify each frame by its module instead of its path."""
    while error:
        codes = [f"{name}={value}" for name in _CODE_ATTRIBUTES if (value := getattr(error, name, None))]
        yield "  " + " ".join([type(error).__name__, *codes])
        for frame, line_number in traceback.walk_tb(error.__traceback__):
            yield f"    {frame.f_globals.get('__name__')}:{line_number} {frame.f_code.co_name}"
        error = error.__cause__
