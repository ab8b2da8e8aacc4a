"""Replacing a file on Windows. Wine has no named streams, so the Mark of the Web is not tested."""

import pytest

from tests.wine import windows

SCRIPT = """
import ctypes, os, sys, _winapi
from pathlib import Path
from xl_tsvd.errors import InputError
from xl_tsvd.io.xlsx import saving

def open_without_sharing(path):
    _winapi.CreateFile(str(path), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)

def fail_with_1176(target, replacement, backup):
    raise ctypes.WinError(1176)

def fail_with_1177(target, replacement, backup):
    target.rename(backup)
    raise ctypes.WinError(1177)

def fail_with_1177_and_lock_backup(target, replacement, backup):
    target.rename(backup)
    open_without_sharing(backup)
    raise ctypes.WinError(1177)

sys.addaudithook(lambda event, arguments: event == "ctypes.dlsym" and print("called", arguments[1]))
{setup}
try:
    with saving.replace_atomically(Path("数据 1.xlsx")) as file:
        file.write(b"new")
except InputError as error:
    print(error)
"""


def replace_file(directory, setup=""):
    """Return the output, and the content of each file in `directory` by name."""
    (directory / "数据 1.xlsx").write_bytes(b"old")
    exit_code, output = windows.run_python("-P", "-c", SCRIPT.format(setup=setup), cwd=directory)
    assert exit_code == 0, output
    return output, {path.name: path.read_bytes() for path in directory.iterdir()}


def test_replace_file_api_is_used_and_the_backup_is_deleted(tmp_path):
    output, contents = replace_file(tmp_path)
    assert "called ReplaceFileW" in output
    assert contents == {"数据 1.xlsx": b"new"}


def test_private_file_stays_private(tmp_path):
    """Wine maps Everyone in an ACL to the mode bits for others. Its mapping of the group bits is not reversible."""
    path = tmp_path / "数据 1.xlsx"
    path.touch(mode=0o600)
    _, contents = replace_file(tmp_path)
    assert contents == {path.name: b"new"}
    assert path.stat().st_mode & 0o007 == 0


@pytest.mark.parametrize(
    ("setup", "expected_message"),
    [
        ("open_without_sharing('数据 1.xlsx')", "open in another program"),
        ("saving._call_replace_file = fail_with_1176", "Nothing was changed"),
        ("saving._call_replace_file = fail_with_1177", "Nothing was changed"),
    ],
    ids=["sharing_violation", "error_1176", "error_1177"],
)
def test_failure_leaves_only_the_original(tmp_path, setup, expected_message):
    output, contents = replace_file(tmp_path, setup)
    assert expected_message in output
    assert contents == {"数据 1.xlsx": b"old"}


def test_hard_link_is_rejected(tmp_path):
    (tmp_path / "book.xlsx").touch()
    (tmp_path / "link.xlsx").hardlink_to(tmp_path / "book.xlsx")
    exit_code, output = windows.run_python("-P", "-m", "xl_tsvd", "run", "book.xlsx", "--in-place", cwd=tmp_path)
    assert exit_code == 2
    assert "hard-linked" in output


def test_backup_that_cannot_be_restored_is_kept_and_named(tmp_path):
    output, contents = replace_file(tmp_path, "saving._call_replace_file = fail_with_1177_and_lock_backup")
    ((backup_name, content),) = contents.items()
    assert content == b"old"
    assert backup_name in output
