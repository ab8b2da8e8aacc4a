import pytest

from tests.data.tables import write_csv, write_xlsx


@pytest.fixture(params=["csv", "xlsx", "cells"])
def make_source(request, tmp_path):
    """Return a function that converts rows to a CSV path, an xlsx path, or cells as Excel passes them."""
    save = {"csv": write_csv, "xlsx": write_xlsx}.get(request.param)
    return lambda rows: save(tmp_path / f"table.{request.param}", rows) if save else rows


@pytest.fixture
def xlsx_path(tmp_path):
    return tmp_path / "table.xlsx"
