"""The page in Chromium. Expected numbers come from `xl_tsvd.fit`."""

import csv
import shlex
import zipfile

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

import xl_tsvd
from tests.webapp.browser import choose_option, select_view, start_app, start_python, wait_until_idle
from xl_tsvd.cli import main

expect.set_options(timeout=60_000)

HEADER = ["Name", "Kind", "height", "weight", "speed", "cost"]
VALUES = np.random.default_rng(0).normal(20, 3, (24, 4)).round(2).tolist()
ROWS = [HEADER, *([f"S{index}x", "AB"[index % 2], *values] for index, values in enumerate(VALUES))]
READ_POINTS = """() => {
    const element = document.querySelector('[data-chart=embedding_scatter] .chart');
    const options = element && getElement(element).chart?.getOption();
    return options?.series.flatMap(series => series.type == 'scatter' ? Array.from(series.data) : []);
}"""


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def upload_file(page, url, path):
    page.goto(url)
    with page.expect_file_chooser() as chooser:
        page.locator(".drop-zone").click()
    chooser.value.set_files(path)
    page.wait_for_selector('.content[data-view="data"][aria-busy="false"]')


def read_scores(page):
    select_view(page, "Tables")
    rows = [row.split("\t") for row in page.locator(".result-table tbody tr").all_inner_texts()]
    return np.array([row[1:] for row in rows], float)


def assert_scores_equal(page, data, **options):
    np.testing.assert_allclose(read_scores(page), xl_tsvd.fit(data, **options).embedding, rtol=0, atol=5.1e-5)


def download_file(page, title, directory):
    with page.expect_download() as download:
        page.get_by_role("button", name=title).click()
    path = directory / f"downloaded_{download.value.suggested_filename}"
    download.value.save_as(path)
    return path


def test_chart_table_and_downloads_equal_fit(page, app_url, tmp_path, monkeypatch):
    upload_file(page, app_url, path := write_csv(tmp_path / "my data.csv", ROWS))
    expect(page.locator('[data-key="rotation"]')).to_be_hidden()
    page.get_by_role("button", name="Reduce dimensions").click()
    choose_option(page, "rotation", "varimax")
    expect(page.locator('[data-chart="loadings_heat_map"]')).to_contain_text("varimax")
    expected = xl_tsvd.fit(path, method="pca", rotation="varimax").embedding
    assert page.wait_for_function(READ_POINTS).json_value() == pytest.approx(expected.ravel(), abs=1e-12)

    assert_scores_equal(page, path, method="pca", rotation="varimax")
    page.locator(".result-table th button").nth(1).click()
    page.wait_for_selector("th.ascending")
    np.testing.assert_allclose(read_scores(page), expected[expected[:, 0].argsort()], rtol=0, atol=5.1e-5)

    select_view(page, "Save")
    expect(page.locator(".formula .code")).to_have_text('=TSVD_EMBED(A1:F25, , "method=pca; rotation=varimax")')
    workbook_path = download_file(page, "Download the results workbook", tmp_path)
    np.testing.assert_allclose(xl_tsvd.fit(workbook_path).embedding, expected, atol=1e-12)
    monkeypatch.chdir(tmp_path)
    assert main([*shlex.split(page.locator(".command .code").inner_text())[1:], "--out", "command"]) == 0
    rows = list(openpyxl.load_workbook("command/tsvd_results.xlsx")["Embedding"].values)[1:]
    np.testing.assert_allclose([row[1:] for row in rows], expected, atol=1e-12)


def test_roles_rows_and_questions_are_set_in_the_grid(page, app_url, tmp_path):
    rows = [*ROWS[:3], [*ROWS[3][:2], None, *ROWS[3][3:]], *ROWS[4:]]
    upload_file(page, app_url, path := write_csv(tmp_path / "data.csv", rows))
    expect(page.locator("tbody tr").nth(3).locator("td").nth(2)).to_contain_class("missing error")
    page.locator('[data-code="missing_value"]').get_by_role("button", name="mean").first.click()
    expect(page.get_by_role("alert")).to_have_count(0)
    wait_until_idle(page)
    page.locator("thead").get_by_role("button", name="cost").click()
    page.locator(".selection-toolbar").get_by_role("button", name="Not used").click()
    expect(page.locator("th.role-feature")).to_have_count(3)
    page.locator("tbody th button").nth(5).click()
    page.locator("tbody th button").nth(7).click(modifiers=["Shift"])
    expect(page.locator("tr.selected")).to_have_count(3)
    page.get_by_role("button", name="Leave out").click()
    expect(page.locator("tr.excluded")).to_have_count(3)
    assert_scores_equal(page, path, missing="mean", exclude="cost", exclude_rows="6:8")


def test_reload_keeps_the_work_and_tabs_are_separate(page, context, app_url):
    page.goto(app_url)
    page.locator(".paste-box").evaluate(
        """(box, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData('text/plain', text);
            box.dispatchEvent(new ClipboardEvent('paste', {clipboardData}));
        }""",
        "\n".join("\t".join(map(str, row)) for row in ROWS),
    )
    page.locator('[data-key="n_components"] input').fill("0")
    page.wait_for_selector('[data-code="invalid_value"]')
    page.locator('[data-key="n_components"] input').fill("3")
    expect(page.get_by_role("alert")).to_have_count(0)
    with context.new_page() as other_page:
        other_page.goto(app_url)
        other_page.get_by_role("button", name="中文").click()
        expect(other_page.locator(".headline")).to_have_text("打开一张表")
    page.reload()
    assert_scores_equal(page, ROWS, k=3)

    select_view(page, "Results")
    page.locator(".chart-controls .q-field").nth(1).click()
    page.get_by_role("option", name="TSVD3").click()
    expect(page.locator('[data-chart="embedding_scatter"] figcaption')).to_contain_text("TSVD3")
    expected = xl_tsvd.fit(ROWS, k=3).embedding[:, [0, 2]]
    assert page.wait_for_function(READ_POINTS).json_value() == pytest.approx(expected.ravel(), abs=1e-12)


def test_cell_text_is_never_markup(page, app_url, tmp_path):
    markup = "<img src=x onerror=window.injected=1>{b}${x}`\"'"
    rows = [[*HEADER[:-1], markup], *([f"{markup}{row[0]}", *row[1:]] for row in ROWS[1:])]
    upload_file(page, app_url, write_csv(tmp_path / "data.csv", rows))
    expect(page.locator("tbody td").nth(5)).to_have_text(markup)
    page.get_by_role("button", name="Reduce dimensions").click()
    page.wait_for_selector('[data-chart="biplot"] canvas')
    for name, expected_text in (("embedding_scatter", f"{markup}S0x"), ("loadings_heat_map", markup)):
        chart = page.locator(f'[data-chart="{name}"] .chart')
        index = 0 if name == "embedding_scatter" else 6
        action = {"type": "showTip", "seriesIndex": 0, "dataIndex": index}
        chart.evaluate("(element, action) => getElement(element).chart.dispatchAction(action)", action)
        expect(chart.locator(".chart-tooltip")).to_contain_text(expected_text)
    assert page.locator('img[src="x"]').count() == 0
    assert page.evaluate("window.injected") is None


def test_scree_click_sets_the_component_count(page, app_url):
    page.goto(app_url)
    page.get_by_role("button", name="tea chemistry").click()
    page.get_by_role("button", name="Reduce dimensions").click()
    chart = page.locator('[data-chart="scree"] .chart')
    chart.locator("canvas").wait_for()
    x, y = chart.evaluate(
        """element => {
            const chart = getElement(element).chart;
            return chart.convertToPixel('grid', [0, chart.getOption().series[0].data[0]]);
        }"""
    )
    chart.click(position={"x": x, "y": y})
    expect(page.locator('[data-key="n_components"] input')).to_have_value("1")
    expect(page.locator(".findings")).to_contain_text("by 1 component")


def test_selected_axes_set_plot_axes(page, app_url, tmp_path):
    options = [["Parameter", "Value"], ["method", "pca"], ["n_components", 3]]
    upload_file(page, app_url, write_workbook(tmp_path / "data.xlsx", Data=ROWS, Parameters=options))
    select_view(page, "Results")
    page.locator(".chart-controls .q-field").nth(1).click()
    page.get_by_role("option", name="PC3").click()
    expect(page.locator('[data-key="plot_axes"] input')).to_have_value("1,3")
    wait_until_idle(page)
    expected = xl_tsvd.fit(ROWS, method="pca", n_components=3).embedding[:, [0, 2]]
    assert page.wait_for_function(READ_POINTS).json_value() == pytest.approx(expected.ravel(), abs=1e-12)


def test_sheets_are_added_in_place_unless_the_file_changed(page, tmp_path):
    path = write_workbook(tmp_path / "book.xlsx", First=ROWS[:10], Second=ROWS)
    with start_app(path) as (_, url):
        page.goto(url)
        page.get_by_label("Sheet", exact=True).first.click()
        page.get_by_role("option", name="Second").click()
        expect(page.locator(".selection-toolbar")).to_contain_text("24 rows")
        choose_option(page, "normalize", "minmax")
        select_view(page, "Save")
        button, status = page.get_by_role("button", name="Add the sheets"), page.locator(".export-status").first
        button.click()
        expect(status).to_contain_text("book.xlsx")
        workbook = openpyxl.load_workbook(path)
        assert [list(row) for row in workbook["Second"].values] == ROWS
        expected = xl_tsvd.fit(ROWS, normalize="minmax").embedding
        np.testing.assert_allclose([row[1:] for row in list(workbook["Embedding"].values)[1:]], expected, atol=1e-12)
        np.testing.assert_allclose(xl_tsvd.fit(path).embedding, expected, atol=1e-12)  # through Parameters

        content = write_workbook(path, Second=ROWS[:12]).read_bytes()
        button.click()
        expect(status).to_contain_class("failed")
        assert path.read_bytes() == content


def test_directory_and_document_are_downloaded(page, app_url, tmp_path):
    upload_file(page, app_url, write_csv(tmp_path / "data.csv", ROWS))
    select_view(page, "Save")
    with zipfile.ZipFile(download_file(page, "Download everything", tmp_path)) as archive:
        assert {"tsvd_results.xlsx", "plots/embedding_scatter.svg"} <= set(archive.namelist())
    with zipfile.ZipFile(download_file(page, "Download the Word report", tmp_path)) as document:
        assert b"height" in document.read("word/document.xml")


CALLER_SCRIPT = """
import sys, time
from pathlib import Path
from xl_tsvd import service, webapp

output, sys.stdout, sys.stderr = sys.stdout, None, None  # as under pythonw

def run_until_cancelled(job, table, settings, on_progress):
    from xl_tsvd.i18n import Message
    try:
        while True:
            on_progress(Message("Checking the data"))
            time.sleep(0.05)
    finally:
        print("stopped", file=output, flush=True)

def write_back(report, settings):
    return [repr(report.tables["Embedding"].to_rows()[0][1])], {"normalize": "minmax"}

service.run_job = run_until_cancelled
table = service.InputTable(service.load_table(sys.argv[1]).data, {"normalize": "minmax"})
page_input = webapp.PageInput("Book1", table, write_back=write_back)
webapp.serve_page(page_input, "en", open_browser=False, on_listening=lambda url: print(url, file=output, flush=True))
"""


def test_caller_supplies_table_and_write_back_and_work_can_be_cancelled(page, tmp_path):
    with start_python("-c", CALLER_SCRIPT, write_csv(tmp_path / "data.csv", ROWS)) as (process, url):
        page.goto(url)
        select_view(page, "Save")
        page.get_by_role("button", name="Write to the workbook").click()
        status = page.locator(".export-status").first
        expect(status).not_to_be_empty()
        assert float(status.inner_text().split()[-1]) == pytest.approx(
            xl_tsvd.fit(ROWS, normalize="minmax").embedding[0, 0]
        )

        page.get_by_role("button", name="Compare methods").click()
        page.get_by_role("button", name="Cancel").click()
        assert process.stdout.readline() == "stopped\n"
        expect(page.get_by_role("button", name="Run again")).to_be_visible()
