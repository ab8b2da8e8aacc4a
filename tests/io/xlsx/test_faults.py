"""On any failure the workbook is unchanged, and the error code identifies the cause."""

import ctypes
import errno
import os
import struct
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.io.xlsx.builders import (
    build_embedding_rows,
    build_results,
    encode_png,
    make_sheet,
    patch_part,
    raises_code,
    read_cells,
    read_parts,
    write_parts,
    write_user_workbook,
)
from xl_tsvd.errors import InputError
from xl_tsvd.io.xlsx import add_results_to_file, check_in_place, saving, write_workbook
from xl_tsvd.report.table import Column
from xl_tsvd.worksheets.sheet import Picture

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs os.setxattr")
root_only = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs os.chown to another user")


@pytest.fixture
def path(tmp_path):
    return write_user_workbook(tmp_path / "book.xlsx")


def build_hooked_results(event):
    """Return results that call `event` when most of the file has been written."""
    picture = Picture("p", "", 1, 9, 9, lambda: [event(), encode_png(1)][1])
    return build_results(more=[make_sheet("Late", Column("A", []), pictures=[picture])])


def read_directory(path):
    return {file.name: file.read_bytes() for file in path.parent.iterdir()}


def make_relationship_patch(part, link_type):
    link = f'<Relationship Id="x" Type="{link_type}" Target="x"/></Relationships>'
    return lambda path: patch_part(path, part, b"</Relationships>", link.encode())


def make_workbook_patch(element):
    return lambda path: patch_part(path, "xl/workbook.xml", b"<bookViews>", element + b"<bookViews>")


PRECONDITION_FAILURES = [
    (lambda path: path.with_name("~$book.xlsx").touch(), "file_locked"),
    (lambda path: path.with_name(".~lock.book.xlsx#").touch(), "file_locked"),
    (lambda path: path.chmod(0o444), "file_read_only"),
    (lambda path: path.with_name("second_name.xlsx").hardlink_to(path), "file_hard_linked"),
    (make_workbook_patch(b'<workbookProtection lockStructure="1"/>'), "workbook_protected"),
    (make_workbook_patch(b'<fileSharing reservationPassword="CC1A"/>'), "workbook_protected"),
    (make_relationship_patch("_rels/.rels", "relationships/digital-signature/origin"), "workbook_signed"),
    (make_relationship_patch("xl/_rels/workbook.xml.rels", "relationships/revisionHeaders"), "workbook_shared"),
    (lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0" + bytes(999)), "file_encrypted"),
    (lambda path: path.write_bytes(path.read_bytes()[:-99]), "file_corrupt"),
    (lambda path: path.write_text("a,b"), "file_corrupt"),
    (lambda path: patch_part(path, "xl/styles.xml", b"</fonts>", b""), "file_corrupt"),
    (lambda path: patch_part(path, "[Content_Types].xml", b"sheet.main", b"template.main"), "unsupported_format"),
    (
        lambda path: patch_part(path, "xl/styles.xml", b"</cellXfs>", b"<xf/>" * 65_480 + b"</cellXfs>"),
        "limit_exceeded",
    ),
    (Path.unlink, "file_not_found"),
]


@pytest.mark.parametrize(("prepare", "code"), PRECONDITION_FAILURES, ids=[code for _, code in PRECONDITION_FAILURES])
def test_failed_precondition_raises_error_and_modifies_nothing(path, prepare, code):
    prepare(path)
    before = read_directory(path)
    for attempt in check_in_place, lambda path: add_results_to_file(path, build_results()):
        with raises_code(code):
            attempt(path)
    assert read_directory(path) == before


@pytest.mark.parametrize("suffix", [".csv", ".xls", ".xlsb", ".ods"])
def test_other_formats_raise_error(path, suffix):
    with raises_code("unsupported_format"):
        add_results_to_file(path.rename(path.with_suffix(suffix)), build_results())


def test_concurrent_change_is_not_overwritten(path):
    saved = write_user_workbook(path.with_name("saved.xlsx"), "New").read_bytes()
    with raises_code("workbook_changed"):
        add_results_to_file(path, build_hooked_results(lambda: path.write_bytes(saved)))
    assert read_directory(path) == {"book.xlsx": saved, "saved.xlsx": saved}


def test_change_after_read_raises_error(path):
    as_read = check_in_place(path)
    saved = write_user_workbook(path, "New").read_bytes()
    with raises_code("workbook_changed"):
        add_results_to_file(path, build_results(), as_read)
    assert read_directory(path) == {"book.xlsx": saved}


def test_workbook_locked_during_write_is_unchanged(path):
    before = path.read_bytes()
    with raises_code("file_locked"):
        add_results_to_file(path, build_hooked_results(path.with_name("~$book.xlsx").touch))
    assert path.read_bytes() == before


def test_keyboard_interrupt_leaves_only_the_original(path):
    def raise_interrupt():
        raise KeyboardInterrupt

    before = read_directory(path)
    with pytest.raises(KeyboardInterrupt):
        add_results_to_file(path, build_hooked_results(raise_interrupt))
    assert read_directory(path) == before


@posix_only
def test_sigkill_leaves_original_intact(path):
    before = path.read_bytes()
    script = f"from {__name__} import *; kill = lambda: os.kill(os.getpid(), 9); "
    script += "add_results_to_file(sys.argv[1], build_hooked_results(kill))"
    assert subprocess.run([sys.executable, "-c", script, path], cwd=Path(__file__).parents[3]).returncode == -9
    assert path.read_bytes() == before
    add_results_to_file(path, build_results(2))
    assert read_cells(path, "Embedding") == build_embedding_rows(2)


@posix_only
def test_partial_write_leaves_original_intact(path):
    import resource

    before, limits = read_directory(path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (6000, limits[1]))
    try:
        with raises_code("write_failed"):
            add_results_to_file(path, build_results())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert read_directory(path) == before


def test_full_disk_raises_error(path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    before = read_directory(path)
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with raises_code("write_failed", "disk space"):
        add_results_to_file(path, build_results())
    assert read_directory(path) == before


def test_missing_directory_raises_error(tmp_path):
    with raises_code("write_failed"):
        write_workbook(tmp_path / "missing" / "a.xlsx", build_results().sheets)


@posix_only
def test_mode_and_symlink_are_preserved(path):
    path.chmod(0o640)
    os.utime(path, (1e9, 1e9))
    link = path.with_name("link.xlsx")
    link.symlink_to(path)
    add_results_to_file(link, build_results(2))
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o640
    assert path.stat().st_mtime > 1e9
    assert read_cells(path, "Embedding") == build_embedding_rows(2)


def test_hard_link_created_during_the_run_is_not_detached(path):
    link = path.with_name("link.xlsx")
    with raises_code("file_hard_linked"):
        add_results_to_file(path, build_hooked_results(lambda: link.hardlink_to(path)))
    assert link.samefile(path)


@root_only
def test_owner_and_group_are_preserved(path):
    os.chown(path, 1234, 5678)
    add_results_to_file(path, build_results())
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


@root_only
@pytest.mark.parametrize(
    ("user_id", "group_id", "mode", "is_refused"),
    [(1234, -1, 0o664, True), (-1, 5678, 0o640, True), (-1, 5678, 0o644, False)],
)
def test_ownership_change_that_affects_access_is_refused(path, monkeypatch, user_id, group_id, mode, is_refused):
    def deny_chown(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    os.chown(path, user_id, group_id)
    path.chmod(mode)
    expected = read_directory(path)
    monkeypatch.setattr(os, "chown", deny_chown)
    if is_refused:
        with raises_code("write_failed"):
            add_results_to_file(path, build_results(2))
        assert read_directory(path) == expected
    else:
        add_results_to_file(path, build_results(2))
        assert read_cells(path, "Embedding") == build_embedding_rows(2)


def encode_acl(reader_id):
    """Linux's binary form of user::rw-, user:reader_id:r--, group::---, mask::r--, other::---."""
    entries = (0x01, 6, -1), (0x02, 4, reader_id), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


@linux_only
@pytest.mark.parametrize("acl", [{}, {"system.posix_acl_access": encode_acl(1234)}], ids=["no_acl", "own_acl"])
def test_extended_attributes_are_preserved_and_no_acl_is_inherited(path, acl):
    expected = {"user.xdg.tags": b"thesis"} | acl
    try:
        for name, value in expected.items():
            os.setxattr(path, name, value)
        os.setxattr(path.parent, "system.posix_acl_default", encode_acl(5678))
    except OSError as error:
        pytest.skip(f"the file system has no ACLs or extended attributes: {error}")
    add_results_to_file(path, build_results())
    assert {name: os.getxattr(path, name) for name in os.listxattr(path) if "selinux" not in name} == expected


@posix_only
@pytest.mark.parametrize("error_code", [0, errno.ENOTSUP, errno.EIO])
def test_macos_acl_and_extended_attributes_are_copied(path, monkeypatch, error_code):
    calls = []

    def fcopyfile(source, destination, _state, flags):
        calls.append((os.fstat(source).st_ino, os.fstat(destination).st_ino, flags))
        ctypes.set_errno(error_code)
        return -1 if error_code else 0

    library = SimpleNamespace(fcopyfile=fcopyfile)
    monkeypatch.setattr(saving, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(saving, "ctypes", SimpleNamespace(CDLL=lambda *_, **__: library, get_errno=ctypes.get_errno))
    original_inode, original_files = path.stat().st_ino, read_directory(path)
    if error_code == errno.EIO:
        with raises_code("write_failed"):
            add_results_to_file(path, build_results())
        assert read_directory(path) == original_files
    else:
        add_results_to_file(path, build_results())
        assert calls == [(original_inode, path.stat().st_ino, flags) for flags in (1 << 2, 1 << 0)]


@pytest.fixture(scope="module")
def initial_run(tmp_path_factory):
    path = write_user_workbook(tmp_path_factory.mktemp("damage") / "book.xlsx")
    add_results_to_file(path, build_results())
    return path, path.read_bytes(), read_parts(path)


def assert_success_or_input_error(path):
    before = read_directory(path)
    try:
        add_results_to_file(path, build_results(2))
    except InputError:
        assert read_directory(path) == before
    else:
        assert read_directory(path).keys() == before.keys()
        assert path.read_bytes() != before[path.name]


@given(st.data())
def test_corrupt_file_succeeds_or_raises_input_error(initial_run, data):
    path, content, _ = initial_run
    index = data.draw(st.integers(0, len(content) - 1))
    path.write_bytes(content[:index] + bytes([data.draw(st.integers(0, 255))]) + content[index + 1 :])
    assert_success_or_input_error(path)


@given(st.data())
def test_corrupt_part_succeeds_or_raises_input_error(initial_run, data):
    path, _, contents = initial_run
    name = data.draw(st.sampled_from(sorted(name for name in contents if not name.endswith(".png"))))
    pieces = contents[name].split(b'"')
    index = data.draw(st.integers(0, len(pieces) // 2 - 1))
    pieces[2 * index + 1] = data.draw(st.sampled_from([b"", b"-1", b"9" * 12, b"x", b"/", b"XFE0", b"rId1"]))
    write_parts(path, contents | {name: b'"'.join(pieces)})
    assert_success_or_input_error(path)
