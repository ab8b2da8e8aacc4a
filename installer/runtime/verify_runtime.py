"""`verify_runtime.py LANG`: checks an extracted runtime before it replaces the installed one."""

import importlib
import io
import sys
import tempfile


def verify_runtime(lang: str) -> int:
    """Import the page and run a sample analysis, which also builds the font cache. Return the exit status."""
    from xl_tsvd.cli import main

    importlib.import_module("xl_tsvd.webapp.application")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as output_directory:
        return main(["demo", "--out", output_directory, "--lang", lang])


if __name__ == "__main__":
    sys.stdout, sys.tracebacklimit = io.StringIO(), 0  # the installer displays only the first 1024 characters
    sys.exit(verify_runtime(sys.argv[1]))
