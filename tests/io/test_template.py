import re

import openpyxl
import pytest

from tests.io.xlsx.builders import raises_code
from xl_tsvd import udfs
from xl_tsvd.cli import main
from xl_tsvd.data.samples import SAMPLES
from xl_tsvd.io.template import write_template


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_template_gives_same_result_in_cli_and_formula(tmp_path, lang):
    write_template(path := tmp_path / "入门 (1).xlsx", lang)
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["Data", "Parameters", "Instructions"]
    assert [list(row) for row in book["Data"].values] == SAMPLES["table"].build_rows(lang)

    example = book["Instructions"]["A"][-1]
    assert example.number_format == "General"  # or entering it would leave it text
    columns, name = re.fullmatch(r"=TSVD_EMBED\(Data!(A:\w),,(\w+)\)", example.value).groups()
    ((sheet, block),) = book.defined_names[name].destinations
    data = [[cell.value for cell in row] for row in zip(*book["Data"][columns], strict=True)]
    spilled = udfs.TSVD_EMBED(data, None, [[cell.value for cell in row] for row in book[sheet][block]])

    assert not main(["run", str(path), "--in-place"])
    written = list(openpyxl.load_workbook(path)["Embedding"].values)
    assert len(written) == len(data)
    assert [list(row) for row in written[1:]] == [pytest.approx(row) for row in spilled[1:]]


def test_template_does_not_overwrite_existing_file(tmp_path):
    (path := tmp_path / "data.xlsx").write_bytes(b"mine")
    with raises_code("output_exists"):
        write_template(path, "en")
    assert path.read_bytes() == b"mine"


@pytest.mark.parametrize(("name", "code"), [("data.csv", "unsupported_format"), ("missing/data.xlsx", "write_failed")])
def test_invalid_template_path_raises_error(tmp_path, name, code):
    with raises_code(code):
        write_template(tmp_path / name, "en")
    assert not list(tmp_path.iterdir())
