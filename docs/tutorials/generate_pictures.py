"""Renders the tutorials' pictures from the samples. Run `python docs/tutorials/generate_pictures.py`."""

import io
from pathlib import Path

from PIL import Image

from xl_tsvd import plotting, service
from xl_tsvd.i18n import LANGUAGES

CHART_NAMES = {
    "ranking": "ranking",
    "questionnaire": "loadings_heat_map",
    "spectra": "embedding_scatter",
    "survey": "category_map",
}
MAX_SIZE = (640, 560)  # pixels
COLOR_COUNT = 128


def write_picture(sample_key: str, lang: str) -> None:
    job, table = service.load_sample(sample_key, lang)
    report = service.run_job(job, table, table.resolve_settings({"lang": lang}))
    chart = next(chart for chart in report.charts if chart.name == CHART_NAMES[sample_key])
    image = Image.open(io.BytesIO(plotting.render_chart(chart.plot, lang))).convert("RGB")
    image.thumbnail(MAX_SIZE, Image.Resampling.LANCZOS)
    suffix = ".png" if lang == "en" else f".{lang}.png"
    image.quantize(COLOR_COUNT, Image.Quantize.FASTOCTREE).save(
        Path(__file__).with_name(sample_key + suffix), optimize=True
    )


if __name__ == "__main__":
    for sample_key in CHART_NAMES:
        for lang in LANGUAGES:
            write_picture(sample_key, lang)
