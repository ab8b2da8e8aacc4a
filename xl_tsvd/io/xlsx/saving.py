"""Atomic file replacement that preserves the owner, mode, ACL and extended attributes."""

import ctypes
import errno
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.io.termination import unwind_on_termination

_COPYFILE_ACL, _COPYFILE_XATTR = 1, 4
_DACL_SECURITY_INFORMATION = 4
_MAX_DESCRIPTOR_BYTES = 1 << 17  # an ACL is at most 64 KB
_REPLACEFILE_IGNORE_ACL_ERRORS = 4

_OWNER_NOT_PRESERVED = Message(
    "Saving '{}' would change its owner or group, and thus its access. Nothing was changed. Use a copy of the file."
)
_DISK_FULL = Message("There is not enough disk space to save '{}'. Nothing was changed.")
_ACCESS_DENIED = Message(
    "'{}' could not be saved: it is open in another program, or its directory is not writable. Nothing was changed."
)
_WRITE_FAILED = Message("'{}' could not be saved ({}). Nothing was changed.")
_MESSAGES_BY_ERRNO = {
    errno.ENOSPC: _DISK_FULL,
    errno.EDQUOT: _DISK_FULL,
    errno.EACCES: _ACCESS_DENIED,
    errno.EPERM: _ACCESS_DENIED,
}
_NOT_RESTORED = Message(
    "'{}' could not be saved, and Windows has renamed the unchanged workbook to '{}'. Rename it back."
)


@contextmanager
def replace_atomically(path: Path, precheck: Callable[[], None] = lambda: None) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path`, or its symlink target, unless the block or `precheck` raises."""
    target = Path(os.path.realpath(path))
    temporary_path = target.with_name(f".xl-tsvd-{os.urandom(4).hex()}.tmp")
    with unwind_on_termination():
        try:
            existed = target.exists()
            with open(temporary_path, "xb", opener=partial(os.open, mode=0o600 if existed else 0o666)) as file:
                if existed:
                    copy_metadata(target, temporary_path)
                yield file
                if existed:  # otherwise a power failure could lose both versions
                    file.flush()
                    os.fsync(file.fileno())
            precheck()
            if existed and sys.platform == "win32":
                _replace_on_windows(target, temporary_path)
            else:
                os.replace(temporary_path, target)
        except OSError as error:
            message = _MESSAGES_BY_ERRNO.get(error.errno or 0, _WRITE_FAILED).format(path.name, error.strerror)
            raise InputError(message, code="write_failed") from error
        finally:
            with suppress(OSError):
                temporary_path.unlink()


def read_windows_acl(path: Path) -> bytes:
    """Return a security descriptor that holds the DACL of `path`, or b"" if there is none to read."""
    descriptor, size = ctypes.create_string_buffer(_MAX_DESCRIPTOR_BYTES), ctypes.c_ulong()
    arguments = str(path), _DACL_SECURITY_INFORMATION, descriptor, len(descriptor), ctypes.byref(size)
    return descriptor.raw if sys.platform == "win32" and ctypes.windll.advapi32.GetFileSecurityW(*arguments) else b""


def copy_metadata(source: Path, destination: Path) -> None:
    """Call before writing to `destination`, so that its content is never more readable than `source`."""
    if sys.platform == "win32":  # ReplaceFileW copies the other metadata, and fails if it cannot copy the ACL either
        if (acl := read_windows_acl(source)) and acl != read_windows_acl(destination):
            ctypes.windll.advapi32.SetFileSecurityW(str(destination), _DACL_SECURITY_INFORMATION, acl)
        return
    _copy_ownership(source, destination)
    if sys.platform == "darwin":
        _copy_macos_attributes(source, destination)
    elif sys.platform == "linux":
        with suppress(OSError):  # an ACL inherited from the directory may grant access that `source` does not
            os.removexattr(destination, "system.posix_acl_access")
    with suppress(OSError):  # some network and removable file systems have no permissions
        shutil.copystat(source, destination)


def _copy_ownership(source: Path, destination: Path) -> None:
    expected = source.stat()
    for user_id, group_id in (-1, expected.st_gid), (expected.st_uid, -1):
        with suppress(OSError):  # the result is checked below
            os.chown(destination, user_id, group_id)
    actual = destination.stat()
    group_affects_access = (expected.st_mode >> 3) & 0o7 != expected.st_mode & 0o7
    if actual.st_uid != expected.st_uid or (actual.st_gid != expected.st_gid and group_affects_access):
        raise InputError(_OWNER_NOT_PRESERVED.format(source.name), code="write_failed")


def _copy_macos_attributes(source: Path, destination: Path) -> None:
    """On macOS `shutil.copystat` omits the ACL and the extended attributes, such as quarantine and Finder tags."""
    fcopyfile = ctypes.CDLL(None, use_errno=True).fcopyfile
    with source.open("rb") as source_file, destination.open("r+b") as destination_file:
        for flag in _COPYFILE_XATTR, _COPYFILE_ACL:
            failed = fcopyfile(source_file.fileno(), destination_file.fileno(), None, flag) < 0
            # ENOTSUP: the file system has no such metadata. EPERM: only the system may set the attribute.
            if failed and (code := ctypes.get_errno()) not in (errno.ENOTSUP, errno.EPERM):
                raise OSError(code, os.strerror(code))


def _replace_on_windows(target: Path, replacement: Path) -> None:
    """Unlike `os.replace`, ReplaceFileW preserves the ACL and named streams, such as the Mark of the Web.

    Without a backup path, its error 1176 deletes `target`. With one, error 1177 leaves `target` at that path.
    """
    backup = target.with_name(f"xl-tsvd-backup-{os.urandom(4).hex()}{target.suffix}")
    try:
        _call_replace_file(target, replacement, backup)
    finally:
        if not replacement.exists():
            with suppress(OSError):
                backup.unlink()
        elif backup.exists():
            try:
                backup.rename(target)
            except OSError as error:
                raise InputError(_NOT_RESTORED.format(target.name, backup.name), code="write_failed") from error


def _call_replace_file(target: Path, replacement: Path, backup: Path) -> None:
    if sys.platform == "win32":  # for the type checker
        # A network share may forbid setting an ACL, which is harmless only if the two ACLs are already equal.
        flags = _REPLACEFILE_IGNORE_ACL_ERRORS if read_windows_acl(target) == read_windows_acl(replacement) else 0
        kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
        if not kernel32.ReplaceFileW(str(target), str(replacement), str(backup), flags, None, None):
            raise ctypes.WinError(ctypes.get_last_error())
