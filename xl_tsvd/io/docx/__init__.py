"""Writes the Word report. Importing this package does not import python-docx."""

import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.io.permissions import Modes
from xl_tsvd.io.termination import unwind_on_termination
from xl_tsvd.report.report import Report
from xl_tsvd.worksheets.sheet import Sheet

DOCUMENT_NAME = "report.docx"


def choose_document_path(directory: Path) -> Path:
    """Return the first unused path among report.docx, report_2.docx, ..."""
    default_path = directory / DOCUMENT_NAME
    candidates = (default_path.with_stem(f"report_{number}") if number > 1 else default_path for number in count(1))
    return next(path for path in candidates if not os.path.lexists(path))


def write_document(report: Report, path: Path, modes: Modes, sheets: Sequence[Sheet] = ()) -> None:
    """Create `path`, which must not exist. The pictures of `sheets` are reused."""
    from xl_tsvd.io.docx.rendering import render_document
    from xl_tsvd.report.paper.assembly import build_document

    if path.suffix.lower() != ".docx":
        message = Message("The report's path must end with .docx, but is '{}'.")
        raise InputError(message.format(path), code="invalid_argument")
    png_renderers = {picture.name: picture.render_png for sheet in sheets for picture in sheet.pictures}
    content = render_document(build_document(report), png_renderers)
    try:
        _create_file(path, content, modes)
    except FileExistsError as error:
        message = Message("'{}' already exists. Choose another path for the report.")
        raise InputError(message.format(path), code="output_exists") from error
    except (OSError, UnicodeEncodeError) as error:
        message = Message("The report could not be written to '{}': {}.")
        raise InputError(message.format(path, getattr(error, "strerror", error)), code="write_failed") from error


def _create_file(path: Path, content: bytes, modes: Modes) -> None:
    with unwind_on_termination():
        file = modes.create_file(path)
        try:
            with file:
                file.write(content)
        except BaseException:
            path.unlink()
            raise
