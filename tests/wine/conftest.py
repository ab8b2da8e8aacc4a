import pytest

from tests.needs import require_program, skip_or_fail
from tests.wine import windows


@pytest.fixture(scope="session", autouse=True)
def wine():
    require_program("wine")
    if not windows.PYTHON.exists():
        skip_or_fail("Windows Python is not set up: run .ci/setup-wine")
