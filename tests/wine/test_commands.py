"""The installed wheel's commands on Windows, for a user whose paths contain spaces and Chinese characters."""

import re
from pathlib import Path

import openpyxl
import pytest
from numpy.testing import assert_allclose

from tests.udfs.examples import TABLE, compute_scores, extract_numbers
from tests.wine import windows


@pytest.fixture
def home(tmp_path):
    (tmp_path / "张三 的文件").mkdir()
    return tmp_path / "张三 的文件"


def run_cli(home, *arguments, setup=""):
    """APPDATA is set in Python, because Wine overrides the inherited value."""
    code = f"import os; os.environ['APPDATA'] = os.getcwd(); {setup}\nimport xl_tsvd.__main__"
    return windows.run_python("-P", "-c", code, *arguments, cwd=home)


def test_install_doctor_uninstall(home):
    addin = home / "Microsoft" / "Excel" / "XLSTART" / "xl-tsvd.xlam"
    register_excel = "import winreg; winreg.SetValue(winreg.HKEY_CLASSES_ROOT, r'Excel.Application\\CLSID', 1, '{0}')"
    code, output = run_cli(home, "doctor", setup=register_excel)
    assert code != 0
    assert "xl-tsvd install" in output

    assert run_cli(home, "install")[0] == 0
    assert list(addin.parent.iterdir()) == [addin]
    code, output = run_cli(home, "doctor")
    assert code == 0, output
    assert "evaluated a formula" in output

    original_content = addin.read_bytes()
    lock_addin = f"import _winapi; _winapi.CreateFile(r'Microsoft/Excel/XLSTART/{addin.name}', 1 << 31, 1, 0, 3, 0, 0)"
    for command in ("install", "uninstall"):
        code, output = run_cli(home, command, setup=lock_addin)
        assert code == 2
        assert "If Excel is open" in output
        assert addin.read_bytes() == original_content

    assert run_cli(home, "uninstall")[0] == 0
    assert not addin.exists()


def test_documented_install_command_works_in_source_directory(home):
    repository = Path(__file__).parents[2]
    arguments = re.search(r"py (.*xl_tsvd install)", (repository / "docs" / "install.md").read_text(encoding="utf-8"))[
        1
    ].split()
    code, output = windows.run_python(*arguments, "--out", windows.to_windows_path(home), cwd=repository)
    assert code == 0, output
    assert (home / "xl-tsvd.xlam").is_file()


def test_run_writes_to_directory_and_in_place(home):
    book, path = openpyxl.Workbook(), home / "数据 分析 (1).xlsx"
    for number, row in enumerate(TABLE):
        book.active.append([f"样本{number}", *row[1:]])
    book.save(path)
    for destination, output_path in [
        (("--out", "结果 1"), home / "结果 1" / "tsvd_results.xlsx"),
        (("--in-place",), path),
    ]:
        code, output = run_cli(home, "run", path.name, *destination)
        assert code == 0, output
        assert_allclose(
            extract_numbers(list(openpyxl.load_workbook(output_path)["Embedding"].values)), compute_scores()
        )
