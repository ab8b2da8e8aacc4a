"""An export contains only the analysed cells, is no more readable than its sources, and reproduces."""

import os
import runpy
import stat
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from openpyxl.comments import Comment

import xl_tsvd
from xl_tsvd import plotting
from xl_tsvd.cli import main
from xl_tsvd.io.xlsx.package import Package

VALUES = np.random.default_rng(0).integers(1, 50, (24, 3)).tolist()
WORDS = ["red tea", "green tea", "red jam", "green apple", "apple jam", "black tea"]
TABLE = [["name", "a", "b", "c"], *([f"s{index}", *row] for index, row in enumerate(VALUES))]
LAYOUT_ROWS = {
    "table": TABLE,
    "ratings": [
        [None if (row + column) % 4 == 0 and row and column else cell for column, cell in enumerate(cells)]
        for row, cells in enumerate(TABLE)
    ],
    "long": [["user", "item", "rating"], *([f"u{i // 3}", f"film {i % 5}", row[0]] for i, row in enumerate(VALUES))],
    "text": [["name", "review"], *([f"s{i}", f"the {WORDS[i % 6]} and the {WORDS[i % 5]}"] for i in range(24))],
}
posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no mode bits")


def write_source(path, rows):
    """Every text that must not be exported contains `secret`."""
    workbook = openpyxl.Workbook()
    sheet, width = workbook.active, len(rows[0])
    sheet.append(["Secret title"])
    sheet.append([])
    for index, row in enumerate(rows):
        sheet.append([*row, f"secret{index}@example.org" if index else "Secret address"])
    sheet.append(["secret" if isinstance(cell, str) else 987654 for cell in rows[1]])
    sheet.row_dimensions[sheet.max_row].hidden = True
    sheet.auto_filter.ref = f"A3:{sheet.cell(sheet.max_row, width + 1).coordinate}"
    sheet.auto_filter.add_filter_column(0, [row[0] for row in rows[1:]])
    sheet.column_dimensions[sheet.cell(1, width + 1).column_letter].hidden = True
    sheet["A4"].comment = Comment("secret comment", "secret author")
    workbook.properties.creator = workbook.properties.title = "secret property"
    salaries = workbook.create_sheet("Secret salaries")
    salaries.append(["secret", 987654])
    salaries.sheet_state = "veryHidden"
    path.parent.mkdir(exist_ok=True)
    workbook.save(path)
    return path


def find_leaks(output_directory):
    parts = {}
    for path in filter(Path.is_file, output_directory.rglob("*")):
        parts[path.name] = path.name.encode() + path.read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                parts |= {f"{path.name}/{name}": archive.read(name) for name in archive.namelist()}
    return [
        name for name, data in parts.items() if b"secret" in data.lower() or b">987654" in data or b"987654.0" in data
    ]


def read_sheets(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


def run_script(output_directory):
    runpy.run_path(str(next(output_directory.glob("repro_tsvd*.py"))))


def list_shared_paths(output_directory):
    return [path.name for path in (output_directory, *output_directory.rglob("*")) if path.stat().st_mode & 0o077]


@pytest.fixture
def source(tmp_path):
    previous_umask = os.umask(0o022)
    yield write_source(tmp_path / "secret directory" / "secret file.xlsx", TABLE)
    os.umask(previous_umask)


@pytest.mark.parametrize(
    ("command", "layout"),
    [
        *(("run", layout) for layout in LAYOUT_ROWS),
        ("compare", "table"),
        ("recommend", "ratings"),
        ("recommend", "long"),
    ],
)
def test_export_contains_only_analysed_cells(tmp_path, command, layout):
    rows, output_directory = LAYOUT_ROWS[layout], tmp_path / "out"
    path = write_source(tmp_path / "secret directory" / "secret file.xlsx", rows)
    flags = ["--new-rows", str(write_source(path.with_name("secret rows.xlsx"), rows[:8]))] * (command == "run")
    assert main([command, str(path), f"--layout={layout}", f"--out={output_directory}", *flags]) == 0
    run_script(output_directory)
    assert find_leaks(output_directory) == []
    exported, reproduced = (read_sheets(output_directory / f"{stem}_results.xlsx") for stem in ("tsvd", "repro"))
    assert exported["RawData"] == list(map(tuple, rows))
    assert list(reproduced) == list(exported)
    for name in exported.keys() - {"Metrics", "Parameters", "Comparison"}:
        assert reproduced[name] == exported[name], name


@posix_only
def test_word_report_and_native_charts_are_redacted_and_owner_only(tmp_path):
    rows = [[*row, "xy"[index % 2] if index else "kind"] for index, row in enumerate(TABLE)]
    path, output_directory = write_source(tmp_path / "data.xlsx", rows), tmp_path / "out"
    path.chmod(0o600)
    flags = ["--method=pca", "--report", "--charts=native", "--supplementary=c", "--group-col=kind"]
    assert main(["run", str(path), f"--out={output_directory}", *flags]) == 0
    assert (output_directory / "report.docx").exists()
    assert "ChartData" in read_sheets(output_directory / "tsvd_results.xlsx")
    assert find_leaks(output_directory) == []
    assert list_shared_paths(output_directory) == []


def test_hidden_column_is_label_only_on_request(tmp_path):
    path = write_source(tmp_path / "data.xlsx", [row[1:] for row in TABLE])
    assert find_leaks(xl_tsvd.fit(path).save(tmp_path / "out")) == []
    assert xl_tsvd.fit(path, label_col="Secret address").table("Embedding").iloc[0, 0] == "secret1@example.org"


def test_exported_workbook_selects_the_same_cells_as_the_source(tmp_path):
    result = xl_tsvd.fit(
        [["name", "size", "mass", "age"], [None, "m", "kg", "s"], *TABLE[1:]], features="C, D", header=2
    )
    rerun = xl_tsvd.fit(result.save(tmp_path / "out") / "tsvd_results.xlsx")
    assert rerun.features == ["mass kg", "age s"]
    np.testing.assert_allclose(rerun.embedding, result.embedding, atol=1e-12)


def test_save_redacts_notes_that_the_result_shows_in_full(tmp_path):
    rows = [["mail", "id", "a", "b"], *([f"secret{i}@example.org", i, *row[:2]] for i, row in enumerate(VALUES))]
    rows[4][2] = None
    result = xl_tsvd.fit(rows, label_col="id", missing="drop", lang="en")
    assert "row 5 (secret3@example.org)" in " ".join(result.notes)
    output_directory = result.save(tmp_path / "out")
    assert find_leaks(output_directory) == []
    notes = [value for _, value in read_sheets(output_directory / "tsvd_results.xlsx")["Metrics"]]
    assert "1 of 24 rows had missing values and were dropped: row 5." in notes
    assert "Not used as features, because they hold text: column A." in notes


@posix_only
@pytest.mark.parametrize(
    ("file_mode", "directory_mode"), [(0o600, 0o755), (0o640, 0o755), (0o604, 0o755), (0o644, 0o700)]
)
def test_restricted_source_gives_owner_only_export(tmp_path, source, file_mode, directory_mode):
    source.chmod(file_mode)
    source.parent.chmod(directory_mode)
    output_directory = xl_tsvd.fit(source).save(tmp_path / "results" / "out")
    run_script(output_directory)
    assert list_shared_paths(tmp_path / "results") == []
    (output_directory / "repro_results.xlsx").chmod(0o644)
    run_script(output_directory)
    assert list_shared_paths(tmp_path / "results") == []


@posix_only
def test_world_readable_source_gives_default_modes(tmp_path, source):
    output_directory = xl_tsvd.fit(source).save(tmp_path / "out")
    run_script(output_directory)
    for path in output_directory, *output_directory.rglob("*"):
        assert stat.S_IMODE(path.stat().st_mode) == (0o755 if path.is_dir() else 0o644)


@posix_only
@pytest.mark.usefixtures("source")
def test_data_in_memory_gives_owner_only_export(tmp_path):
    assert list_shared_paths(xl_tsvd.fit(TABLE).save(tmp_path / "out")) == []


@posix_only
def test_restricted_new_rows_give_owner_only_files_from_creation(tmp_path, source, monkeypatch):
    (output_directory := tmp_path / "out").mkdir()
    (new_rows := write_source(source.with_name("new.xlsx"), TABLE[:8])).chmod(0o600)
    observed = set()

    def observe_modes(owner, name):
        function = getattr(owner, name)

        def wrapper(*arguments):
            observed.update(list_shared_paths(output_directory))
            return function(*arguments)

        monkeypatch.setattr(owner, name, wrapper)

    observe_modes(Package, "save")
    observe_modes(plotting, "render_formats")
    assert main(["run", str(source), f"--new-rows={new_rows}", f"--out={output_directory}"]) == 0
    assert observed == {"out"} == set(list_shared_paths(output_directory))
