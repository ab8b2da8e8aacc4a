import os

import pytest
from hypothesis import HealthCheck, settings

os.environ["LC_ALL"] = "C.UTF-8"  # messages are compared in English, whatever the developer's locale
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers already occupy the cores

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Run each module in one worker, for its fixtures. The Wine tests share a prefix, so they form one group."""
    for item in items:
        module = item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group("wine" if module.startswith("tests/wine/") else module))
