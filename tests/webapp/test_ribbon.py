"""The round trip from the fake Excel through Chromium and back."""

import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

import xl_tsvd
from tests.excel.live import make_table_rows, read_scores
from tests.webapp.browser import select_view, start_python


def send_command(process, command):
    print(command, file=process.stdin, flush=True)
    assert process.stdout.readline() == f"{command}\n"


@pytest.mark.parametrize("system", ["windows", "mac"])
def test_page_writes_to_the_live_workbook(page, tmp_path, system):
    options = {"stdin": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
    with start_python("-m", "tests.excel.page_host", system, tmp_path, **options) as (process, url):
        page.goto(url)
        page.get_by_role("button", name="Reduce dimensions").click()
        page.wait_for_selector('.content[data-view="results"][aria-busy="false"]')
        select_view(page, "Save")
        button, status = page.get_by_role("button", name="Write to the workbook"), page.locator(".export-status").first
        button.click()
        expect(status).to_contain_text("method=pca", timeout=60_000)  # differs from the existing Parameters sheet
        send_command(process, tmp_path / "live.xlsx")
        expected = xl_tsvd.fit(make_table_rows(), method="pca", normalize="minmax").embedding
        scores = read_scores(openpyxl.load_workbook(tmp_path / "live.xlsx")["Embedding"])
        np.testing.assert_allclose(scores, expected, atol=1e-12)

        send_command(process, "edit")
        button.click()
        expect(page.locator(".export-status.failed")).to_contain_text("Data!A1:D13", timeout=60_000)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the results workbook").click()
        download.value.save_as(tmp_path / "download.xlsx")
        scores = read_scores(openpyxl.load_workbook(tmp_path / "download.xlsx")["Embedding"])
        np.testing.assert_allclose(scores, expected, atol=1e-12)
