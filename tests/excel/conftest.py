from io import BytesIO

import pytest

from xl_tsvd import plotting


@pytest.fixture(params=["windows", "mac"])
def excel(request, monkeypatch, tmp_path):
    """Each chart is a single pixel of a new color, since rendering dominates the time of a small run."""
    from PIL import Image

    from tests.fake_excel import Excel

    colors = iter(range(2**24))

    def render_pixel(*_):
        Image.new("RGB", (1, 1), next(colors)).save(file := BytesIO(), "png")
        return file.getvalue()

    monkeypatch.setattr(plotting, "render_chart", render_pixel)
    monkeypatch.setattr("xl_tsvd.excel.host.sleep", lambda _: None)
    return Excel(request.param, monkeypatch, tmp_path / "home")
