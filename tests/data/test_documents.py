"""layout=text against scikit-learn's TF-IDF."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer

import xl_tsvd
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.layouts import read_dataset
from xl_tsvd.data.samples import SAMPLES
from xl_tsvd.datatypes import CellError

TEXTS = [
    "The battery lasts, and the battery charges fast.",
    "Sharp photos from the camera",
    "The camera drains the battery.",
    "Slow delivery, crushed box",
    "Fast delivery and sharp photos!",
]
COLUMN = [[text] for text in TEXTS]
VECTORIZER = TfidfVectorizer(stop_words=["the", "and", "from"])
WEIGHTS = VECTORIZER.fit_transform(TEXTS).toarray()


def read_text_dataset(rows, **options):
    return read_dataset(
        rows if isinstance(rows, Grid) else Grid.from_rows(rows), resolve_settings({"layout": "text"}, options)
    )


def add_row_numbers(header, *extra_cells):
    return [*header, *([number, text, *extra_cells] for number, text in enumerate(TEXTS, 1))]


EQUIVALENT_SHEETS = {
    "a header": [["Review"], *COLUMN],
    "no header": COLUMN,
    "codes": [["Ref", "Said"], *([f"R{number}", text] for number, text in enumerate(TEXTS))],
    "a question": [["What did you think of the phone, all in all?"], *COLUMN],
    "a Chinese question": [["3、您对这款手机的总体看法是"], *COLUMN],
    "a title": [["Phone survey of May 2024"], ["Comments"], *COLUMN],
    "titles and a footnote": [["Phone survey"], ["May 2024"], [], ["评论"], *COLUMN, [], ["Source: the shop"]],
    "numbers": add_row_numbers([["No.", "Tell us what you made of the phone"]]),
    "numbers and no header": add_row_numbers([]),
    "more columns": add_row_numbers(
        [["Survey"], ["id", "said", "shop", "stars", "day"]], "High Street", 4, date(2024, 5, 1)
    ),
    "a total": [*add_row_numbers([["id", "said", "stars"]], 4), ["合计", None, 20]],
    "a spacer": [*add_row_numbers([["id", "said"]])[:3], [], *add_row_numbers([])[2:]],
    "Qualtrics": add_row_numbers(
        [["ResponseId", "Q1"], ["Response ID", "Why?"], ['{"ImportId":"a"}', '{"ImportId":"b"}']]
    ),
}


@pytest.mark.parametrize("rows", EQUIVALENT_SHEETS.values(), ids=EQUIVALENT_SHEETS)
def test_sheet_formats_match_sklearn_tfidf(rows):
    dataset = read_text_dataset(rows)
    assert list(dataset.features) == VECTORIZER.get_feature_names_out().tolist()
    assert_allclose(dataset.values.toarray(), WEIGHTS)


@pytest.mark.parametrize("data", [TEXTS, np.array(TEXTS), pd.Series(TEXTS, list("abcde")), pd.DataFrame({"x": TEXTS})])
def test_python_containers_give_expected_singular_values(data):
    assert_allclose(xl_tsvd.fit(data, layout="text").singular_values, np.linalg.svd(WEIGHTS)[1][:2])


@pytest.mark.parametrize(
    "answers", [["Good", "Bad", "Fine"], ["好", "电池不耐用，充电很慢", "好"], ["Why so slow?", "Is it on?"]]
)
def test_first_answer_is_not_header(answers):
    assert read_text_dataset([[answer] for answer in answers]).values.shape[0] == len(answers)


@pytest.mark.parametrize(
    "metadata",
    [
        "112.10.{}.4(浙江-杭州)",
        "2024年3月{}日 星期五",
        "Mon Mar {} 10:15:00 +0800 2024",
        "https://shop.example/item?id={}",
    ],
)
def test_text_column_detection_ignores_survey_metadata(metadata):
    answers = ["太咸", "(空)", "价格贵", "无", "排队"]
    rows = [["序号", "来自", "2、您的建议"], *([n, metadata.format(n), text] for n, text in enumerate(answers, 1))]
    assert list(read_text_dataset(rows).texts.values) == ["太咸", "", "价格贵", "", "排队"]


def test_header_parameter_overrides_detection():
    assert read_text_dataset([["Review"], *COLUMN], header=0).values.shape[0] == 6
    assert read_text_dataset(COLUMN, header=1).values.shape[0] == 4


@pytest.mark.parametrize("empty", [None, " ", "n/a", "None.", "无", "无。", "(跳过)", "the", 7])
@pytest.mark.parametrize("has_labels", [False, True])
def test_empty_documents_are_zero_rows_and_preserve_other_weights(empty, has_labels):
    texts = ["Review", empty, *TEXTS[:2], empty, *TEXTS[2:]]
    dataset = read_text_dataset([[f"R{n}" if n else "Order", text][not has_labels :] for n, text in enumerate(texts)])
    assert_allclose(dataset.values.toarray(), np.insert(WEIGHTS, [0, 2], 0, axis=0))
    assert "scores are 0" in dataset.notes[-1].translate("en")


def test_hidden_rows_are_excluded():
    grid = replace(
        Grid.from_rows([["Review"], ["spam spam"], [None], *COLUMN]), hidden_rows=np.isin(np.arange(8), [1, 2])
    )
    assert_allclose(read_text_dataset(grid).values.toarray(), WEIGHTS)


def test_text_parameters_are_applied():
    rows = [
        ["id", "liked", "disliked", "shop"],
        [1, "red tea tea", "the long and tiresome wait", "x"],
        [2, "the jam", "", "y"],
    ]
    assert list(read_text_dataset(rows).features) == ["long", "tiresome", "wait"]
    dataset = read_text_dataset(
        rows, text_col="liked", weighting="counts", stop_words="none, Red", group_col="shop", label_col="id"
    )
    assert (dataset.features, dataset.values.toarray().tolist()) == (["jam", "tea", "the"], [[0, 2, 0], [1, 0, 1]])
    assert (list(dataset.labels.values), list(dataset.groups.values)) == (["1", "2"], ["x", "y"])


@pytest.mark.parametrize("header", [[], [["Review"]]])
def test_new_documents_get_the_same_terms_and_weights(header):
    new = ["Battery", "zzz aaa", "A sharp, sharp camera in a wooden box"]
    result = xl_tsvd.fit([["Review"], *COLUMN], layout="text")
    expected = VECTORIZER.transform(new) @ result.components.T
    assert_allclose(result.transform([*header, *([text] for text in new)]), expected)
    assert_allclose(result.transform(new), expected)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([["Review"], *COLUMN, [CellError("#NAME?")]], ("error_cell", None, "A7")),
        ([["a", "b"], [1, 2], [3, 4]], ("no_features", "text_col", None)),
        ([[None]], ("empty_data", None, None)),
        ([["Lovely"], *COLUMN], ("ambiguous_header", "header", "A1")),
    ],
)
def test_invalid_input_raises_error(rows, expected):
    with pytest.raises(xl_tsvd.InputError) as raised:
        read_text_dataset(rows)
    assert (raised.value.code, raised.value.parameter, raised.value.cell) == expected


def test_topics_are_the_largest_weights_at_each_end():
    result = xl_tsvd.fit(TEXTS, layout="text", top=3)
    topics = result.table("Topics")
    for axis, weights in zip(["TSVD1", "TSVD2"], result.components, strict=True):
        axis_rows, by_term = topics[topics["Component"] == axis], dict(zip(result.features, weights, strict=True))
        assert_allclose(axis_rows["Weight"], np.sort(weights)[::-1][:3])
        assert_allclose(axis_rows["Weight"], [by_term[term] for term in axis_rows["Term"]])
    assert_allclose(axis_rows["Its weight"], np.sort(weights)[:3])
    assert topics["Opposite term"][:3].isna().all()


@pytest.mark.parametrize(
    ("lang", "subjects"), [("en", {"photos", "parcel", "battery"}), ("zh", {"照片", "快递", "电池"})]
)
def test_sample_data_has_one_topic_per_subject(lang, subjects):
    sample = SAMPLES["text"]
    assert (
        set(xl_tsvd.fit(sample.build_rows(lang), **sample.get_options(lang)).table("Topics")["Term"][::10]) == subjects
    )
