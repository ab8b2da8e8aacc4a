"""Complete runs from an input file to the results."""

import io
import os
import runpy
import subprocess
import sys

import numpy as np
import pytest
import xlsxwriter
from msoffcrypto.format.ooxml import OOXMLFile

import xl_tsvd
from tests.data.tables import (
    CHINESE,
    CLEAN,
    PROVINCES,
    assert_dataset_equal,
    assert_rejected,
    join_notes,
    read_dataset,
    write_xlsx,
)
from tests.needs import skip_or_fail
from xl_tsvd.cli import main
from xl_tsvd.io.readers import read_file
from xl_tsvd.plotting import fonts


def read_embedding(path):
    return read_file(path, "Embedding").grid.to_rows()


def test_labels_are_preserved_in_all_outputs(make_source, tmp_path):
    labels = ["=1+1", "+86", "@x", "NA", "1-2", "<b>&", "$x$", "_x0041_", "a\x01b", 'it\'s "so"', "000001", "1.50"]
    features = ["'''\"\"\"", "=A1", "a\\b, c"]
    values = np.random.default_rng(0).normal(size=(len(labels), 3)).tolist()
    table = make_source([["name", *features], *([label, *row] for label, row in zip(labels, values, strict=True))])
    result = xl_tsvd.fit(table, lang="en")
    assert result.features == features
    assert list(result._analysis.charts[0].plot.labels) == labels
    output_directory = result.save(tmp_path / "out")
    runpy.run_path(str(output_directory / "repro_tsvd.py"))
    assert [row[0] for row in read_embedding(output_directory / "tsvd_results.xlsx")[1:]] == labels
    assert read_embedding(output_directory / "repro_results.xlsx") == read_embedding(
        output_directory / "tsvd_results.xlsx"
    )


def test_chinese_chart_has_font_or_note(xlsx_path, tmp_path, capsys, monkeypatch):
    assert fonts.find_font("京") or skip_or_fail("No Chinese font is installed")
    assert fonts.find_font("−")
    command = ["run", str(write_xlsx(xlsx_path, CHINESE)), "--lang", "en", "--out"]
    assert main([*command, str(tmp_path / "with")]) == 0
    assert "Noto Sans CJK" not in capsys.readouterr().out
    monkeypatch.setattr(fonts, "get_font_directories", lambda: [str(tmp_path)])
    fonts.clear_font_cache()
    try:
        assert main([*command, str(tmp_path / "without")]) == 0
    finally:
        fonts.clear_font_cache()
    assert "Noto Sans CJK" in capsys.readouterr().out


def test_chinese_path_works_on_ascii_console(tmp_path):
    path = write_xlsx(tmp_path / "数据 分析 (1).xlsx", CHINESE)
    command = [sys.executable, "-m", "xl_tsvd", "run", path, "--lang", "zh", "--in-place"]
    subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, check=True, capture_output=True)
    assert [row[0] for row in read_embedding(path)[1:]] == PROVINCES


@pytest.mark.parametrize("first", ["hidden", "chart", "cover"])
def test_data_sheet_is_found_after_other_sheets(xlsx_path, first):
    with xlsxwriter.Workbook(xlsx_path) as book:
        if first == "chart":
            chart = book.add_chart({"type": "line"})
            chart.add_series({"values": "=Trees!$B$2:$B$7"})
            book.add_chartsheet().set_chart(chart)
        elif first == "cover":
            book.add_worksheet().write_column("B2", ["Survey of trees", "Forestry office", 2024])
        else:
            (hidden := book.add_worksheet()).hide()
            for row in range(9):
                hidden.write_row(row, 0, [row**2, 1 / (row + 1)])
        (sheet := book.add_worksheet("Trees")).activate()
        for row, cells in enumerate(CLEAN):
            sheet.write_row(row, 0, cells)
    assert_dataset_equal(read_dataset(xlsx_path))
    assert "'Trees'" in join_notes(read_dataset(xlsx_path))


def encrypt_workbook(path):
    plain = io.BytesIO(path.read_bytes())
    with path.open("wb") as file:
        OOXMLFile(plain).encrypt("secret", file)


FILE_FAULTS = {
    "open in Excel": lambda path: path.with_name("~$" + path.name).touch(),
    "read-only": lambda path: path.chmod(0o444),
    "encrypted": encrypt_workbook,
    "corrupt": lambda path: path.write_bytes(path.read_bytes()[:2000]),
    "workbook": lambda path: path.write_bytes(b"%PDF-1.7\n\x00\x01\x02"),
}


@pytest.mark.parametrize("cause", FILE_FAULTS)
def test_unusable_workbook_is_reported_and_unchanged(xlsx_path, capsys, cause):
    FILE_FAULTS[cause](write_xlsx(xlsx_path, CLEAN))
    before = xlsx_path.read_bytes()
    assert main(["run", str(xlsx_path), "--in-place"]) == 2
    assert cause in capsys.readouterr().err
    assert xlsx_path.read_bytes() == before


@pytest.mark.parametrize(
    "fault", ["raise OSError(28, 'No space left on device')", "raise KeyboardInterrupt", "os._exit(9)"]
)
def test_failed_in_place_save_preserves_workbook(xlsx_path, fault):
    before = write_xlsx(xlsx_path, CLEAN).read_bytes()
    code = f"import os, sys, xl_tsvd.cli\ndef fail(_): {fault}\nos.fsync = fail\nsys.exit(xl_tsvd.cli.main())"
    run = subprocess.run([sys.executable, "-c", code, "run", xlsx_path, "--in-place"], capture_output=True)
    assert run.returncode in {2, 130, 9}
    assert b"Traceback" not in run.stderr
    assert xlsx_path.read_bytes() == before


def test_cell_count_above_limit_raises_error(xlsx_path):
    write_xlsx(xlsx_path, CLEAN, lambda book, sheet: sheet.write("XFD1048576", 1))
    assert "60,000,000" in assert_rejected(xlsx_path, "limit_exceeded")


def test_sample_count_above_method_limit_raises_error():
    with pytest.raises(xl_tsvd.InputError) as caught:
        xl_tsvd.fit(np.random.default_rng(0).normal(size=(300_000, 3)), method="isomap")
    assert caught.value.code == "limit_exceeded"
    assert "200,000" in str(caught.value)
