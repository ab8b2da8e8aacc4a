import numpy as np
import openpyxl

import xl_tsvd


def test_metrics_cells_are_top_aligned(tmp_path):
    output_directory = xl_tsvd.fit(np.random.default_rng(0).normal(size=(9, 3)), k=1, rotation="varimax").save(
        tmp_path / "out"
    )
    sheet = openpyxl.load_workbook(output_directory / "tsvd_results.xlsx")["Metrics"]
    assert sheet.cell(sheet.max_row, 1).value.startswith("Note")
    assert {cell.alignment.vertical for row in sheet.iter_rows(min_row=2) for cell in row} == {"top"}
