"""Each negator is attached to its term, in English and Chinese."""

import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import xl_tsvd
from xl_tsvd.data.documents.negation import NEGATOR_PATTERN, PREFIXES
from xl_tsvd.data.documents.terms import count_terms

EXPECTED_TERMS = {
    "Not clean": "not clean",
    "The room wasn’t very clean and quiet": "room|not clean|quiet",
    "I don't think it is clean": "think|not clean",
    "never late, cannot sleep, hardly any noise": "not late|not sleep|not noise",
    "no wifi; without a view": "no wifi|no view",
    "didnt work": "not work",
    "not 100% clean": "not clean",
    "neither clean nor quiet": "not clean|not quiet",
    "No, clean": "clean",
    "It was not. Clean rooms": "clean|rooms",
    "cheap or not - clean": "cheap|clean",
    "cheap or not—clean": "cheap|clean",
    "not only clean but cheap": "clean|cheap",
    "piano notes, nothing broken": "piano|notes|not broken",
    "不好吃": "不好吃",
    "不太好吃": "不好吃",
    "不是很好吃": "不好吃",
    "一点都不好吃": "不好吃",
    "不 好吃": "不好吃",
    "不太好，不是很好，不好": "不好|不好|不好",
    "菜不新鲜": "菜|不新鲜",
    "没有异味，没味道": "没异味|没味道",
    "无异味，未收到，别推荐": "无异味|未收到|别推荐",
    "沒有異味": "沒異味",
    "房间没有WiFi": "房间|没wifi",
    "不给发票": "不给发票",
    "不是不好吃": "好吃",
    "没有了很失望": "失望",
    "不怎么样": "不怎么样",
    "不，好吃": "好吃",
    "异味没有 好吃": "异味|好吃",
    "分量不够很失望": "分量|不够|失望",
    "特别好吃，味道不错": "好吃|味道|不错",
    "是不是正品": "是不是|正品",
    "不锈钢，未来": "不锈钢|未来",
}


def count_by_document(documents, *stop_words):
    counts, vocabulary = count_terms(documents, *stop_words)
    return [{term: count for term, count in zip(vocabulary, row, strict=True) if count} for row in counts.toarray()]


@pytest.mark.parametrize(("text", "expected"), EXPECTED_TERMS.items())
def test_negator_is_attached_to_its_term(text, expected):
    assert count_by_document([text]) == [Counter(expected.split("|"))]


@given(st.lists(st.lists(st.sampled_from([*EXPECTED_TERMS, "not", "不"]), max_size=3), max_size=5))
def test_scope_crosses_no_sentence_or_document(documents):
    expected = [
        Counter(term for text in texts if text in EXPECTED_TERMS for term in EXPECTED_TERMS[text].split("|"))
        for texts in documents
    ]
    assert count_by_document([". ".join(texts) for texts in documents]) == expected


def test_prefilter_matches_every_negator():
    assert [negator for negator in PREFIXES if not re.search(NEGATOR_PATTERN, negator)] == []


def test_negation_without_stop_words():
    assert count_by_document(["not very clean", "不是很好吃", "no"], ()) == [
        {"very": 1, "not clean": 1},
        {"很": 1, "不好吃": 1},
        {"no": 1},
    ]


@pytest.mark.parametrize("stop_words", ["", "none"])
@pytest.mark.parametrize(
    ("positive", "negative", "query"), [("clean", "not clean", "isn't clean"), ("好吃", "不好吃", "不太好吃")]
)
def test_scores_new_rows_and_queries_keep_negation(positive, negative, query, stop_words):
    documents = [positive] * 3 + [negative] * 2 + ["slow delivery"]
    result = xl_tsvd.fit(documents, layout="text", header=0, stop_words=stop_words)
    assert_allclose(result.embedding[[0, 3]], np.eye(2), atol=1e-12)
    assert_allclose(result.transform([positive, query]), np.eye(2), atol=1e-12)
    assert result.similar(query, top=2)["Text"].tolist() == [negative] * 2


def test_summary_lists_leading_terms_by_absolute_weight():
    documents = ["room clean quiet"] * 3 + ["room noisy"] * 2
    result = xl_tsvd.fit(documents, layout="text", header=0)
    weights = dict(zip(result.features, result.components[1], strict=True))
    summary = " ".join(map(str, result.table("Summary").to_numpy().ravel()))
    listed = re.findall(r'"(\w+)" \(([+-][\d.]+)\)', summary.split("leading terms of TSVD2")[1])
    assert [term for term, _ in listed] == sorted(weights, key=lambda term: -round(abs(weights[term]), 9))
    assert {term: float(weight) for term, weight in listed} == pytest.approx(weights, abs=0.005)
    assert min(weights.values()) < -0.3


@pytest.mark.parametrize("pair", [("好吃", "不好吃"), ("clean", "not clean")])
def test_default_component_count_keeps_tied_components(pair):
    documents = [*pair, "slow delivery", "fast delivery", "friendly", "not friendly"]
    result = xl_tsvd.fit(documents, layout="text", header=0)
    isolated_scores = result.embedding[[0, 1, 4, 5]]
    assert result.embedding.shape == (6, 5)
    assert_allclose(isolated_scores @ isolated_scores.T, np.eye(4), atol=1e-12)


def test_note_names_documents_with_terms_and_zero_scores():
    documents = ["slow"] * 3 + ["fast"] * 2 + ["clean", "not clean", "the"]
    result = xl_tsvd.fit(documents, layout="text", header=0)
    assert result.embedding.shape == (8, 2)
    assert re.findall(r"Sample (\d)", " ".join(result.notes)) == ["6", "7"]
