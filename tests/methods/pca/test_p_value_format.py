"""A p value is displayed as <0.001, while its cell keeps the number."""

import openpyxl

from tests.excel.live import make_workbook, run_in_place
from tests.methods.pca.helpers import generate_data
from tests.needs import convert_with_libreoffice

FLAGS = "--method", "pca", "--sheet", "Data", "--extra-sheets", "Correlations"


def test_p_value_format_survives_libreoffice_and_is_not_a_user_edit(tmp_path):
    data, path = generate_data(), tmp_path / "book.xlsx"
    make_workbook([list(data), *data.to_numpy().tolist()]).save(path)
    expected_sheet_names = run_in_place(path, *FLAGS).sheetnames
    convert_with_libreoffice([path], "xlsx", tmp_path / "resaved")
    resaved_path = tmp_path / "resaved" / path.name
    p_value_cell = openpyxl.load_workbook(resaved_path)["Adequacy"]["B5"]
    assert 0 < p_value_cell.value < 1e-20 and p_value_cell.number_format.startswith("[<0.001]")
    assert run_in_place(resaved_path, *FLAGS).sheetnames == expected_sheet_names
