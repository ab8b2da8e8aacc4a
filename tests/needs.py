"""External test requirements. If one is missing, the test is skipped locally and fails in CI."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


def skip_or_fail(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_corpus():
    """Return the directory of public workbooks and data sets."""
    directory = os.environ.get("XL_TSVD_CORPUS")
    if not directory or not Path(directory).is_dir():
        skip_or_fail("XL_TSVD_CORPUS is not set to the directory of public test files")
    return Path(directory).resolve()


def require_program(name):
    return shutil.which(name) or skip_or_fail(f"{name} is not installed")


def convert_with_libreoffice(files, output_format, output_directory):
    """Convert `files` with LibreOffice, and return the new paths in `output_directory`."""
    with tempfile.TemporaryDirectory() as profile:
        command = [require_program("soffice"), f"-env:UserInstallation={Path(profile).as_uri()}", "--headless"]
        command += ["--convert-to", output_format, "--outdir", output_directory, *files]
        subprocess.run(command, check=True, capture_output=True, timeout=600)
    return [Path(output_directory) / f"{Path(file).stem}.{output_format.partition(':')[0]}" for file in files]
