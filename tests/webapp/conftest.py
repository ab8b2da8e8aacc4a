import pytest

from tests.needs import require_program
from tests.webapp.browser import VIEWPORT, launch_browser, start_app


@pytest.fixture(scope="module")  # Playwright runs an event loop, which must end before other modules start theirs
def browser():
    with launch_browser(require_program("chromium")) as browser:
        yield browser


@pytest.fixture(scope="module")
def app_url():
    with start_app() as (_, url):
        yield url


@pytest.fixture(scope="module")
def context(browser):
    context = browser.new_context(viewport=VIEWPORT)
    context.set_default_timeout(60_000)
    return context


@pytest.fixture
def page(context):
    """A tab that must raise no script error, and request only its own server."""
    page, errors, urls = context.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.close()
    assert errors == []
    assert [url for url in urls if not url.startswith(("http://127.0.0.1:", "data:", "blob:"))] == []
