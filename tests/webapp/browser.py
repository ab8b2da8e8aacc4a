"""Starts the page in its own process, and Chromium to drive it."""

import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

VIEWPORT = {"width": 1366, "height": 768}
_CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@contextmanager
def launch_browser(executable_path):
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable_path, args=_CHROMIUM_FLAGS) as browser,
    ):
        yield browser


@contextmanager
def start_python(*arguments, **process_options):
    """Yield a server process and the URL that it prints first."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **process_options) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.terminate()


def start_app(*arguments, **process_options):
    return start_python("-m", "xl_tsvd", "app", "--no-browser", *arguments, **process_options)


def wait_until_idle(page):
    page.wait_for_selector('.content[aria-busy="false"]')


def select_view(page, view):
    page.get_by_role("tab", name=view, exact=True).click()
    page.wait_for_selector(f'.content[data-view="{view.lower()}"][aria-busy="false"]')


def choose_option(page, key, label):
    page.locator(f'[data-key="{key}"] .q-field').click()
    page.get_by_role("option", name=label, exact=True).click()
