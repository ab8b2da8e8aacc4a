"""The xls, xlsb and ods readers in Windows Python."""

import pytest

from tests.needs import require_corpus
from tests.wine import windows
from xl_tsvd.io.readers import read_file

SCRIPT = "import sys; from xl_tsvd.io.readers import read_file; print(ascii(read_file(sys.argv[1]).grid.to_rows()))"


@pytest.mark.parametrize("filename", ["readxl_datasets.xls", "poi_testVarious.xlsb", "calamine_merged_cells.ods"])
def test_cells_match_those_read_on_linux(filename):
    path = (require_corpus() / "workbooks" / filename).resolve()
    exit_code, output = windows.run_python("-P", "-c", SCRIPT, windows.to_windows_path(path))
    assert (exit_code, output.strip()) == (0, ascii(read_file(path).grid.to_rows()))
