"""A termination signal during a write leaves no temporary file and no partial export."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest

from xl_tsvd.io.xlsx.saving import replace_atomically

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

SCRIPT = """
import os, signal, sys
from xl_tsvd.cli import run_program
from xl_tsvd.io.xlsx.package import Package

def save_then_signal(package, file, save=Package.save):
    save(package, file)
    os.kill(os.getpid(), signal.{signal_name})

signal.signal(signal.{signal_name}, signal.{disposition})
Package.save = save_then_signal
sys.exit(run_program())
"""


@pytest.fixture
def workbook_path(tmp_path):
    workbook = openpyxl.Workbook()
    for row in ["a", "b", "c"], [1, 2, 4], [3, 1, 5], [4, 7, 2], [9, 3, 3]:
        workbook.active.append(row)
    workbook.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def run_with_signal(workbook_path, signal_name, *flags, disposition="SIG_DFL"):
    script = SCRIPT.format(signal_name=signal_name, disposition=disposition)
    command = [sys.executable, "-c", script, "run", workbook_path.name, *flags]
    return subprocess.run(command, cwd=workbook_path.parent, timeout=120).returncode


@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("flags", [["--in-place"], []], ids=["in_place", "export"])
def test_signal_leaves_only_the_unchanged_workbook(workbook_path, signal_name, flags):
    expected = workbook_path.read_bytes()
    assert run_with_signal(workbook_path, signal_name, *flags) == -signal.Signals[signal_name]
    assert list(workbook_path.parent.iterdir()) == [workbook_path]
    assert workbook_path.read_bytes() == expected


def test_sighup_stays_ignored_under_nohup(workbook_path):
    assert run_with_signal(workbook_path, "SIGHUP", "--in-place", disposition="SIG_IGN") == 0
    assert "Embedding" in openpyxl.load_workbook(workbook_path).sheetnames


def test_repeated_signal_does_not_interrupt_cleanup():
    script = """
import signal
from xl_tsvd.io.termination import unwind_on_termination
with unwind_on_termination():
    try:
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.raise_signal(signal.SIGTERM)
        print("cleaned up", flush=True)
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (process.returncode, process.stdout) == (-signal.SIGTERM, "cleaned up\n")


def test_write_works_in_any_thread_and_restores_the_handler(tmp_path):
    def write_file(name):
        with replace_atomically(tmp_path / name) as file:
            file.write(b"content")

    expected_handler = signal.getsignal(signal.SIGTERM)
    write_file("main")
    with ThreadPoolExecutor() as pool:
        pool.submit(write_file, "worker").result()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"content"] * 2
    assert signal.getsignal(signal.SIGTERM) == expected_handler
