"""The functions that hosts call, across input types and output formats."""

import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

from xl_tsvd import InputError, service
from xl_tsvd.data.grid import Grid

VALUES = np.random.default_rng(0).normal(size=(12, 4)).round(3)
ROWS = [list("abcd"), *VALUES.tolist()]
AXES = np.linalg.svd(VALUES)[2][:2]


@pytest.fixture
def workbook_path(tmp_path):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.create_sheet("Parameters").append(["normalize", "none"])
    book["Parameters"].append(["n_components", 3])
    book.save(path := tmp_path / "data.xlsx")
    return path


@pytest.mark.parametrize(
    "source",
    [VALUES, ROWS, Grid.from_rows(ROWS), pd.DataFrame(VALUES, columns=ROWS[0]), sp.csr_array(VALUES)],
    ids=lambda source: type(source).__name__,
)
def test_job_accepts_every_source_type_as_table_and_new_rows(source):
    table = service.load_table(source)
    report = service.run_job("run", table, table.resolve_settings({"normalize": "none"}), new_rows=table)
    for name in "Embedding", "NewRows":
        assert_allclose(np.abs(report.tables[name].blocks[-1].values), np.abs(VALUES @ AXES.T), atol=1e-9)


@pytest.mark.parametrize(
    ("output_format", "output_name", "workbook_name"),
    [
        ("directory", "out", "out/tsvd_results.xlsx"),
        ("workbook", "out.xlsx", "out.xlsx"),
        ("in_place", "data.xlsx", "data.xlsx"),
    ],
)
def test_export_uses_stored_options_and_overrides(workbook_path, output_format, output_name, workbook_name):
    target = service.prepare_output(output_format, workbook_path.parent / output_name)
    table = service.load_table(workbook_path)
    report = service.run_job("run", table, table.resolve_settings({"k": 2}))
    assert service.export_report(report, target, table.origin).path == target.path
    embedding = pd.read_excel(workbook_path.parent / workbook_name, "Embedding", index_col=0)
    assert_allclose(embedding.abs(), np.abs(VALUES @ AXES.T), atol=1e-9)


def test_in_place_export_rejects_workbook_modified_after_prepare(workbook_path):
    target = service.prepare_output("in_place", workbook_path)
    table = service.load_table(workbook_path)
    report = service.run_job("run", table, table.resolve_settings({}))
    openpyxl.Workbook().save(workbook_path)
    content = workbook_path.read_bytes()
    with pytest.raises(InputError) as caught:
        service.export_report(report, target)
    assert (caught.value.code, workbook_path.read_bytes()) == ("workbook_changed", content)


def test_file_arguments_are_rejected_for_in_memory_data():
    with pytest.raises(InputError) as caught:
        service.load_table(VALUES, sheet="Data")
    assert caught.value.code == "invalid_argument"


@pytest.mark.parametrize(
    "call", ["xl_tsvd.fit(rows)", "from xl_tsvd import udfs; assert len(udfs.TSVD_EMBED(rows)) == 13"]
)
def test_in_memory_fit_imports_no_file_or_plot_modules(call):
    code = f"import sys, xl_tsvd; rows = {ROWS}; {call}; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert modules & {"xl_tsvd.service", "xl_tsvd.io", "matplotlib", "pandas", "scipy", "xlwings"} == {
        "xl_tsvd.service"
    }
