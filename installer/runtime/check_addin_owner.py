"""Exits with status 10 if another Python built the installed add-in, which the uninstaller then keeps."""

import sys
from pathlib import Path

from xl_tsvd.excel.addin.diagnostics import read_build_settings
from xl_tsvd.excel.addin.installation import ADDIN_FILENAME, get_default_paths

if __name__ == "__main__":
    python_directory, _ = read_build_settings(get_default_paths(sys.platform)[ADDIN_FILENAME])
    sys.exit(0 if python_directory == Path(sys.executable).parent else 10)
