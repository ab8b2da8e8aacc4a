"""The browser page, until Chromium has drawn it.

The baselines are the goals. Requires `chromium` on PATH.
"""

import itertools
import shutil
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks.harness import Comparison, Cost, measure_interleaved
from benchmarks.inputs import generate_table, write_csv
from tests.webapp.browser import VIEWPORT, launch_browser, start_app, wait_until_idle

_START_GOAL = Cost(3.0)
_CHANGE_GOALS = {(2_000, 20): Cost(0.5), (100_000, 50): Cost(2.0)}
_CLICK_AND_WAIT = """async option => {
    const findChart = () => document.querySelector('.content[aria-busy="false"] [data-chart=embedding_scatter] canvas');
    const previousChart = findChart(), start = performance.now();
    option.click();
    while (!findChart() || findChart() === previousChart) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return (performance.now() - start) / 1000;
}"""


def run_benchmark(quick: bool) -> Iterator[Comparison]:
    with launch_browser(shutil.which("chromium")) as browser, tempfile.TemporaryDirectory() as directory:
        (cost,) = measure_interleaved([partial(_measure_start, browser)])
        yield Comparison("From the command to the page", cost, "goal", _START_GOAL)
        for shape, goal in list(_CHANGE_GOALS.items())[: 1 if quick else None]:
            write_csv(path := Path(directory, "data.csv"), generate_table(*shape))
            with start_app(path, "--lang", "en") as (_, url), browser.new_page(viewport=VIEWPORT) as page:
                page.goto(url)
                page.get_by_role("button", name="Reduce dimensions").click()
                page.wait_for_selector('[data-chart="biplot"] canvas')
                (cost,) = measure_interleaved([partial(_measure_change, page, itertools.cycle(["minmax", "zscore"]))])
            yield Comparison(f"A changed option, pca, {shape[0]:,} × {shape[1]}", cost, "goal", goal)


def _measure_start(browser: Browser) -> Cost:
    with browser.new_page(viewport=VIEWPORT) as page:
        start = time.perf_counter()
        with start_app() as (_, url):
            page.goto(url)
            page.wait_for_selector(".drop-zone")
            return Cost(time.perf_counter() - start)


def _measure_change(page: Page, values: Iterator[str]) -> Cost:
    wait_until_idle(page)
    page.wait_for_selector(".q-menu", state="detached")
    page.locator('[data-key="normalize"] .q-field').click()
    return Cost(page.get_by_role("option", name=next(values)).evaluate(_CLICK_AND_WAIT))
