"""The built-in sample data. It is synthetic, and identical on every machine."""

from collections.abc import Callable
from dataclasses import dataclass

from xl_tsvd.config.options import Options
from xl_tsvd.data.samples import basic, tutorials
from xl_tsvd.datatypes import Cell
from xl_tsvd.i18n import Message


@dataclass(frozen=True)
class SampleData:
    title: Message
    build_rows: Callable[[str], list[list[Cell]]]  # takes a language; the first row is the header
    get_options: Callable[[str], Options]  # takes a language; returns the non-default options
    job: str = "run"  # the job that demonstrates it


SAMPLES = {
    "table": SampleData(
        Message("Table: tea chemistry"),
        basic.build_tea_rows,
        lambda lang: {"group_col": basic.TEA_TYPE_HEADING.translate(lang)},
    ),
    "ratings": SampleData(
        Message("Ratings: dishes"),
        basic.build_rating_rows,
        lambda _: {"layout": "ratings", "n_components": 3},
        job="recommend",
    ),
    "text": SampleData(
        Message("Text: phone reviews"), basic.build_review_rows, lambda _: {"layout": "text", "n_components": 3}
    ),
    "ranking": SampleData(
        Message("Ranking: made-up regions"),
        tutorials.build_region_rows,
        lambda lang: {
            "method": "pca",
            "n_components": "kaiser",
            "ranking": "components",
            "reverse": ", ".join(heading.translate(lang) for heading in tutorials.COST_HEADINGS),
        },
    ),
    "questionnaire": SampleData(
        Message("Questionnaire: made-up course ratings"),
        tutorials.build_questionnaire_rows,
        lambda _: {"method": "fa", "n_components": "kaiser", "rotation": "varimax"},
    ),
    "spectra": SampleData(
        Message("Spectra: made-up flours"),
        tutorials.build_spectrum_rows,
        lambda lang: {
            "method": "pca",
            "preprocess": "snv",
            "normalize": "center",
            "group_col": tutorials.GRAIN_HEADING.translate(lang),
        },
    ),
    "survey": SampleData(
        Message("Survey: made-up drink habits"),
        tutorials.build_survey_rows,
        lambda lang: {"method": "mca", "supplementary": tutorials.AGE_HEADING.translate(lang)},
    ),
}
