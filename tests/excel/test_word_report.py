"""The ribbon's Word report button."""

import pytest

from tests.excel.live import make_workbook, snapshot_excel, write_rows
from tests.io.docx.reading import read_paragraphs


@pytest.mark.parametrize("is_saved", [True, False])
def test_report_describes_the_active_result_without_modifying_workbook(excel, tmp_path, is_saved):
    write_rows((book := make_workbook()).create_sheet("Parameters"), [["charts", "none"]])
    excel.open(book, str(tmp_path / "数据.xlsx") if is_saved else "Book1")
    excel.click("run", "pca")
    before = snapshot_excel(excel)
    directory = tmp_path if is_saved else excel.home / "Documents/xl-tsvd results"
    for name in ("report.docx", "report_2.docx"):
        assert str(directory / name) in excel.click("report").text
        assert read_paragraphs(directory / name, "Title") == ["Principal component analysis"]
    assert snapshot_excel(excel) == before
