"""Checks that a workbook can be modified safely, and opens it for update."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lxml.etree import XMLSyntaxError

from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, join_messages
from xl_tsvd.io.readers.batches import CorruptFileError, EncryptedFileError
from xl_tsvd.io.readers.file_types import FILE_NOT_FOUND
from xl_tsvd.io.xlsx.markup import is_flag_set, list_children
from xl_tsvd.io.xlsx.package import Package
from xl_tsvd.io.xlsx.workbook import WORKBOOK_TYPES, Workbook

_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MAX_FORMAT_COUNT = 65_400  # above 65,490 Excel repairs a workbook and drops its formatting

_EXPORT_HINT = Message("Or omit --in-place to write the results to a new directory.")
_UNSUPPORTED_FORMAT = Message(
    "Results can be added only to an xlsx or xlsm workbook, and '{}' is not one. Save it as xlsx."
)
_ENCRYPTED = Message("'{}' is encrypted, or is an old xls file under a new name. Save it as xlsx without a password.")
_CORRUPT = Message(
    "'{}' is corrupt or is not a workbook, and was not modified. If Excel opens it, save it again from there."
)
_UNREADABLE = Message("'{}' cannot be opened ({}).")
_LOCKED = Message(
    "'{}' is open in Excel or another program. Close it and try again; if it is closed, delete the hidden file '{}'."
)
_IN_USE = Message("'{}' is open in Excel or another program, or you lack write permission. Close it and try again.")
_READ_ONLY = Message("'{}' is read-only. Make it writable and try again.")
_HARD_LINKED = Message(
    "'{}' is hard-linked: the same file has another name, which would keep the old contents. Use a copy of the file."
)
_WRITE_PASSWORD = Message("'{}' needs a password to be changed. Save it without that password.")
_PROTECTED = Message(
    "The structure of '{}' is protected, so no sheet can be added. Turn off Review > Protect Workbook."
)
_SIGNED = Message("'{}' is digitally signed, and adding sheets would invalidate the signature. Use an unsigned copy.")
_TRACKED = Message(
    "'{}' is a shared workbook that tracks changes, and adding sheets would break its history. Stop sharing it."
)
_TOO_MANY_FORMATS = Message(
    "'{}' has nearly as many cell formats as Excel allows, so no more can be added. Copy the data to a new workbook."
)
_CHANGED = Message("'{}' was changed by another program during the run, so no results were added. Try again.")


def check_writable(path: Path) -> os.stat_result:
    """Return the status of `path`. Raise InputError if it is locked or cannot be replaced."""
    if not os.path.exists(path):
        raise InputError(FILE_NOT_FOUND.format(path), code="file_not_found")
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        raise _build_error(_UNSUPPORTED_FORMAT, "unsupported_format", path)
    for candidate in path, Path(os.path.realpath(path)):
        for lock_name in (
            f"~${candidate.name}",
            f".~{candidate.name}",
            f".~lock.{candidate.name}#",
        ):  # Excel, WPS, LibreOffice
            if os.path.lexists(candidate.with_name(lock_name)):
                raise _build_error(_LOCKED, "file_locked", path, lock_name)
    try:
        status = path.stat()
        if not status.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
            raise _build_error(_READ_ONLY, "file_read_only", path)
        path.open("r+b").close()
        if status.st_nlink > 1:  # a rename detaches the other links, and a kill would corrupt an overwrite
            raise _build_error(_HARD_LINKED, "file_hard_linked", path)
    except PermissionError as error:
        raise _build_error(_IN_USE, "file_locked", path) from error
    except OSError as error:
        raise InputError(_UNREADABLE.format(path.name, error.strerror), code="write_failed") from error
    return status


def check_unchanged(path: Path, expected: os.stat_result) -> None:
    actual = check_writable(path)
    if (actual.st_ino, actual.st_size, actual.st_mtime_ns) != (expected.st_ino, expected.st_size, expected.st_mtime_ns):
        raise _build_error(_CHANGED, "workbook_changed", path)


@contextmanager
def open_for_update(path: Path) -> Iterator[Workbook]:
    """Parts are parsed lazily, so corruption may be detected anywhere in the block."""
    try:
        with path.open("rb") as file:
            yield _load_workbook(path, file)
    except EncryptedFileError as error:
        raise _build_error(_ENCRYPTED, "file_encrypted", path) from error
    except (CorruptFileError, XMLSyntaxError, UnicodeDecodeError) as error:
        raise InputError(_CORRUPT.format(path.name), code="file_corrupt") from error


def _load_workbook(path: Path, file: BinaryIO) -> Workbook:
    if file.read(4) == _COMPOUND_FILE_SIGNATURE:
        raise EncryptedFileError
    package = Package(file)
    main_relationship = package.find_relationship("", "officeDocument")
    if not main_relationship or package.get_content_type(main_relationship.part) not in WORKBOOK_TYPES:
        raise _build_error(_UNSUPPORTED_FORMAT, "unsupported_format", path)
    workbook = Workbook(package, main_relationship.part)
    sharing = workbook.root.find("{*}fileSharing")
    violations = {
        (_SIGNED, "workbook_signed"): package.find_relationship("", "origin"),
        (_PROTECTED, "workbook_protected"): is_flag_set(workbook.root.find("{*}workbookProtection"), "lockStructure"),
        (_WRITE_PASSWORD, "workbook_protected"): sharing is not None
        and {"reservationPassword", "hashValue"} & set(sharing.keys()),
        (_TRACKED, "workbook_shared"): package.find_relationship(main_relationship.part, "revisionHeaders"),
        (_TOO_MANY_FORMATS, "limit_exceeded"): len(list_children(workbook.style_tree.find("{*}cellXfs")))
        > _MAX_FORMAT_COUNT,
    }
    for (message, code), is_violated in violations.items():
        if is_violated:
            raise _build_error(message, code, path)
    return workbook


def _build_error(message: Message, code: str, path: Path, *arguments: str) -> InputError:
    return InputError(join_messages([message.format(path.name, *arguments), _EXPORT_HINT]), code=code)
