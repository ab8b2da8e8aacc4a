import hashlib
import os
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler

from xl_tsvd.cli import main

VALUES = np.round(np.random.default_rng(0).standard_normal((30, 4)) @ np.triu(np.ones((4, 4))), 3)
EXPECTED_SHEETS = {
    *("Parameters", "RawData", "ProcessedData", "Embedding", "Components"),
    *("ExplainedVariance", "Metrics", "Charts", "Summary"),
}


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    book = openpyxl.Workbook()
    book.active.append(["name", "a", "b", "c", "d"])
    for number, row in enumerate(VALUES.tolist()):
        book.active.append([f"s{number}", *row])
    book.save(path := tmp_path / "数据 分析 (1).xlsx")
    return path


def edit_workbook(path, change):
    book = openpyxl.load_workbook(path)
    change(book)
    book.save(path)


def hash_files(directory):
    return {path: hashlib.md5(path.read_bytes()).digest() if path.is_file() else None for path in directory.rglob("*")}


def run_in_subprocess(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, env=os.environ | environment).stdout


def test_run_writes_new_directory_with_expected_values(data, capsys):
    assert main(["run", str(data)]) == main(["run", str(data)]) == 0
    first, _ = sorted((data.parent / "results").glob("TSVD_*_*"))
    expected = {"tsvd_results.xlsx", "plots/embedding_scatter.png", "plots/explained_variance.png", "repro_tsvd.py"}
    assert all((first / name).is_file() for name in expected)
    assert [path.name for path in (first / "repro_inputs").iterdir()] == ["data.json"]
    sheets = pd.read_excel(first / "tsvd_results.xlsx", sheet_name=None, index_col=0)
    assert set(sheets) >= EXPECTED_SHEETS
    scaled = StandardScaler().fit_transform(VALUES)
    left, values, _ = np.linalg.svd(scaled, full_matrices=False)
    np.testing.assert_array_equal(sheets["RawData"], VALUES)
    np.testing.assert_allclose(sheets["ProcessedData"], scaled, atol=1e-14)
    np.testing.assert_allclose(sheets["Embedding"].abs(), np.abs(left * values)[:, :2], atol=1e-12)
    assert "80%: reached" in capsys.readouterr().out


def test_flags_override_parameters_sheet(data):
    def add_parameters(book):
        sheet = book.create_sheet("Parameters")
        for row in [("n_components", 3), ("normalize", "none"), ("lang", "zh")]:
            sheet.append(row)

    edit_workbook(data, add_parameters)
    assert main(["run", str(data), "--N_Components", "1"]) == 0
    (directory,) = (data.parent / "results").glob("TSVD-截断 SVD分析结果_*")
    shares = pd.read_excel(directory / "tsvd_results.xlsx", "ExplainedVariance")
    assert shares["奇异值"].tolist() == pytest.approx([np.linalg.norm(VALUES, 2)])
    assert (directory / "repro_tsvd_截断_svd.py").is_file()
    assert not (directory / "plots" / "embedding_scatter.png").exists()


def test_in_place_adds_sheets_without_directory(data):
    assert main(["run", str(data), "--in-place"]) == 0
    assert set(openpyxl.load_workbook(data).sheetnames) >= EXPECTED_SHEETS - {"RawData", "ProcessedData"}
    assert list(data.parent.iterdir()) == [data]


def test_new_rows_are_matched_by_name(data):
    pd.DataFrame(VALUES[:3, ::-1], index=["x", "y", "z"], columns=list("dcba")).to_csv("new.csv", index_label="name")
    assert main(["run", str(data), "--new-rows", "new.csv", "--out", "out"]) == 0
    sheets = pd.read_excel("out/tsvd_results.xlsx", sheet_name=None, index_col=0)
    np.testing.assert_allclose(sheets["NewRows"], sheets["Embedding"][:3], atol=1e-12)
    assert list(sheets["NewRows"].index) == ["x", "y", "z"]


@pytest.mark.parametrize("destination", [[], ["--in-place"], ["--out", "a/b"]])
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "C7"),
        (["--range", "A1:E6", "-k", "9"], "n_components"),
        (["--n-componets", "2"], "--n-components"),
        (["--sheet", "Nope"], "Nope"),
        (["--method"], "--method"),
    ],
)
def test_invalid_input_prints_one_error_and_changes_nothing(data, capsys, flags, message, destination):
    edit_workbook(data, lambda book: book.active.cell(7, 3, "#N/A"))
    before = hash_files(data.parent)
    assert main(["run", str(data), *destination, *flags]) == 2
    output = capsys.readouterr()
    assert message in output.err
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert hash_files(data.parent) == before


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("run", "请指定文件"),
        ("a.xlsx", "没有 'a.xlsx' 命令"),
        ("run a.xlsx -k", "-k/--n-components 后面缺少取值"),
        ("run a.xlsx --in-place=yes", "--in-place 后面不需要取值"),
        ("run a.xlsx --out b --in-place", "--in-place 不能与 --out 同时使用"),
        ("demo --sample b", "--sample 不能是 'b'"),
        ("run missing --in-place", "找不到文件“missing”"),
        ("run a.xlsx --out b.xlsx", "“b.xlsx”是文件名"),
        ("demo --out " + "b" * 999, "无法将结果写入"),
    ],
    ids=lambda text: text[:30],
)
def test_usage_errors_are_translated(data, capsys, command_line, message):
    assert main(["--lang", "zh", *command_line.split()]) == 2
    assert message in capsys.readouterr().err
    assert list(data.parent.iterdir()) == [data]


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe differently")
def test_closed_stdout_pipe_is_not_an_error(tmp_path):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    command = [sys.executable, "-P", "-m", "xl_tsvd", "template", tmp_path / "a.xlsx"]
    process = subprocess.run(command, stdout=write_fd, stderr=subprocess.PIPE, check=False)
    os.close(write_fd)
    assert (process.returncode, process.stderr) == (0, b"")


def test_existing_results_are_not_overwritten(data, capsys):
    assert main(["demo", "--out", "out"]) == 0
    before = hash_files(data.parent)
    assert main(["run", str(data), "--out", "out"]) == 2
    assert "tsvd_results.xlsx" in capsys.readouterr().err
    assert hash_files(data.parent) == before


@pytest.mark.parametrize(
    ("exception", "status"), [(OSError(28, "No space left on device"), 2), (KeyboardInterrupt(), 130)]
)
def test_interrupted_export_leaves_no_files(data, monkeypatch, exception, status):
    def raise_exception(*_):
        raise exception

    monkeypatch.setattr("xl_tsvd.io.repro.write_repro", raise_exception)
    assert main(["run", str(data)]) == status
    assert list(data.parent.iterdir()) == [data]


def test_help_imports_no_numpy():
    code = "import sys, atexit; atexit.register(lambda: print('numpy' in sys.modules))\n"
    output = run_in_subprocess(code + "from xl_tsvd.cli import main; main()", "run", "--help")
    assert b"--n-components" in output
    assert output.split()[-1] == b"False"


def test_default_run_skips_slow_imports(data):
    output = run_in_subprocess("import sys; from xl_tsvd.cli import main; main(); print(*sys.modules)", "run", data)
    assert {b"pandas", b"sklearn", b"scipy", b"openpyxl", b"xlwings", b"numpy"} & set(output.split()) == {b"numpy"}


def test_console_encoding_without_chinese_is_supported(data):
    code = "import sys; from xl_tsvd.cli import main; sys.exit(main())"
    assert b"80%" in run_in_subprocess(code, "run", data, "--lang", "zh", PYTHONIOENCODING="cp1252")


def test_csv_formula_codes_keep_leading_zeros(tmp_path):
    (path := tmp_path / "stocks.csv").write_text('code,a,b\n="000001",1,2\n"=""000002""",3,="5"\n="600519",4,4\n')
    assert main(["run", str(path), "--out", str(tmp_path / "out")]) == 0
    raw = pd.read_excel(tmp_path / "out" / "tsvd_results.xlsx", "Embedding", dtype={"code": str})
    assert raw["code"].tolist() == ["000001", "000002", "600519"]
