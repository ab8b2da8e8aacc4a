import re
import unicodedata
from collections import Counter

import pytest
import rjieba
from hypothesis import given, settings
from hypothesis import strategies as st

from xl_tsvd.data.documents.terms import STOP_WORDS, count_terms


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The user’s Battery-life isn't GOOD, good!", "battery good not_good life user"),
        ("Café cafe\u0301 ＷｉＦｉ wifi", "café café wifi wifi"),
        ("4K in 2024: a 12.5% x", "4k"),
        ("物流很快，客服的态度非常好", "好 客服 很快 态度 物流"),
        ("iPhone15的电池and屏幕　太贵了", "iphone15 太贵 屏幕 电池"),
        ("system\ninterest\tbill\u00a0fire", "bill fire interest system"),
        ("A股和a股，“T恤”，x的iPad股", "a股 a股 t恤 ipad 股"),
        ("soft\u00adware™ don‘t ‘bat\u200btery’ ⼈⼯智能", "software not_battery 人工智能"),
        ("2024年5月3日入住，6月份退款，明月", "入住 退款 明月"),
        ("😀 -- 的", ""),
        ('Good<br />tea&hellip; <a href="x.html">caf&eacute;</a> &amp; jam', "good tea café jam"),
        ("price <ten and size> six", "price ten size six"),
    ],
)
def test_count_terms_returns_expected_counts(text, terms):
    counts, vocabulary = count_terms([text])
    assert dict(zip(vocabulary, counts.toarray()[0], strict=True)) == Counter(
        term.replace("_", " ") for term in terms.split()
    )


def tokenize_reference(text):
    """Reference tokenizer that applies the rules word by word."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    for run in re.findall("[电池的好]+", text):
        yield from rjieba.cut(run)
    for word in re.findall("[a-zéÿ0-9]+(?:'[a-zéÿ0-9]+)*", text):
        if len(word := word.removesuffix("'s")) > 1 and not word.isdigit():
            yield word


@settings(max_examples=300)
@given(st.lists(st.text("asABＳ'’ ,._，\u3000\r\n\0电池的好Éÿ1", max_size=20), max_size=8))
def test_count_terms_matches_reference_tokenizer(documents):
    counts, vocabulary = count_terms(documents)
    assert vocabulary == sorted(set(vocabulary))
    assert counts.shape == (len(documents), len(vocabulary))
    for document, row in zip(documents, counts.toarray(), strict=True):
        expected = Counter(word for word in tokenize_reference(document) if word not in STOP_WORDS)
        assert {term: count for term, count in zip(vocabulary, row, strict=True) if count} == expected
