"""Arbitrary cells produce a result or an InputError."""

from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

import xl_tsvd
from tests.udfs.examples import RATINGS, TITLES
from xl_tsvd.datatypes import CellError, Formula

WORDS = [
    "Joe",
    "Matrix",
    "Alien",
    "user",
    "item",
    "rating",
    "Total",
    "Review",
    "red tea",
    "电池",
    "n/a",
    " ",
    "3",
    "Why?",
]
CELL = st.sampled_from(
    [None, None, 0.0, 1.0, 2.0, 2.5, 1e9, True, date(2024, 1, 1), CellError("#N/A"), Formula("A1"), *WORDS]
)
ROWS = st.integers(1, 5).flatmap(lambda p: st.lists(st.lists(CELL, min_size=p, max_size=p), min_size=1, max_size=6))
LONG = [["Joe", "Matrix", 1], ["Joe", "Alien", 2], ["Jim", "Titanic", 3], ["Jim", "Alien", 1]]


@pytest.mark.parametrize("layout", ["long", "text"])
@given(ROWS)
def test_arbitrary_data_fits_or_raises_input_error(layout, rows):
    with suppress(xl_tsvd.InputError):
        result = xl_tsvd.fit(rows, layout=layout)
        assert len(result.table("Embedding")) == len(result.embedding) <= len(rows)


@pytest.mark.parametrize(("data", "layout"), [(RATINGS, "ratings"), (LONG, "long"), (TITLES, "text")])
@given(ROWS)
def test_arbitrary_query_succeeds_or_raises_input_error(data, layout, rows):
    with suppress(xl_tsvd.InputError):
        assert xl_tsvd.fit(data, layout=layout).similar(rows)["Cosine"].between(-1, 1).all()
