"""Repeated pairs in layout=long, against pandas."""

import runpy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import xl_tsvd
from tests.data.test_long import get_entries, join_notes, read_long_dataset
from xl_tsvd.data.long.duplicates import infer_rule
from xl_tsvd.udfs import TSVD_EMBED

ROWS = [["Ann", "tea", 5], ["Ann", "jam", 3], ["Bo", "tea", 4], ["Bo", "rye", 1], ["Cy", "jam", 2], ["Ann", "tea", 4]]
STARS = np.repeat([1, 2, 3, 4, 5], [5, 8, 20, 40, 27])
BASKET_QUANTITIES = np.repeat([1, 2, 3, 4, 5], [60, 22, 10, 5, 3])
UNIFORM = np.repeat([1, 2, 3, 4, 5], 20)


def make_table(heading):
    return [["user", "item", heading], *ROWS]


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xyz"), st.integers(-3, 5)), min_size=1),
    st.sampled_from(["sum", "mean", "last"]),
)
def test_explicit_rule_matches_pandas(rows, rule):
    expected = pd.DataFrame(rows).groupby([0, 1])[2].agg(rule)
    dataset = read_long_dataset([["user", "item", "value"], *rows], duplicates=rule)
    assert get_entries(dataset) == pytest.approx(expected.to_dict())
    assert (f"duplicates={rule}" in join_notes(dataset)) == (len(expected) < len(rows))


@pytest.mark.parametrize(("heading", "expected"), [("rating", 4.5), ("评分", 4.5), ("OrderQty", 9), ("购买数量", 9)])
def test_auto_averages_ratings_and_sums_quantities(heading, expected):
    assert get_entries(read_long_dataset(make_table(heading)))["Ann", "tea"] == expected


@pytest.mark.parametrize(
    ("values", "heading", "expected"),
    [
        (STARS, "Bewertung", "mean"),
        (STARS / 2 + 2.5, "X3", "mean"),
        (BASKET_QUANTITIES, "Menge", "sum"),
        ([3, 12, 1, 250, 7], "value", "sum"),
        ([1, 1, 1], "value", "sum"),
        (UNIFORM, "value", None),
        (UNIFORM, "quantity", "sum"),
        (UNIFORM, "user_rating", "mean"),
        ([88, 132, 101], "成绩", "mean"),
        ([21.5, -3, 18], "temperature", None),
        (STARS, "quantity", None),
        (BASKET_QUANTITIES, "rating", None),
    ],
)
def test_infer_rule_uses_values_and_heading(values, heading, expected):
    assert infer_rule(np.array(values, float), heading) == expected


def test_ambiguous_rule_raises_only_for_repeated_pair():
    with pytest.raises(xl_tsvd.InputError) as raised:
        read_long_dataset(make_table("value"))
    assert (raised.value.code, raised.value.parameter, raised.value.cell) == (
        "ambiguous_duplicates",
        "duplicates",
        "B7",
    )
    assert all(name in str(raised.value) for name in ("Ann", "tea"))
    result = xl_tsvd.fit(make_table("value")[:-1], layout="long")
    with pytest.raises(xl_tsvd.InputError) as raised:
        result.transform([["Di", "tea", 5], ["Di", "tea", 4]])
    assert raised.value.code == "ambiguous_duplicates"


@pytest.mark.parametrize(
    ("heading", "rule", "expected"), [("rating", "auto", 3.5), ("qty", "auto", 7), ("rating", "last", 2)]
)
def test_new_rows_and_new_users_follow_the_training_rule(heading, rule, expected):
    result = xl_tsvd.fit(make_table(heading), layout="long", duplicates=rule)
    assert_allclose(result.transform([["Di", "tea", 5], ["Di", "tea", 2]]), [expected * result.components[:, 2]])
    pd.testing.assert_frame_equal(result.recommend([["tea", 5], ["tea", 2]]), result.recommend({"tea": expected}))


def test_formula_accepts_duplicates():
    expected = xl_tsvd.fit(make_table("value")[:1] + ROWS[-1:] + ROWS[1:-1], layout="long").embedding
    assert_allclose(
        [row[1:] for row in TSVD_EMBED(make_table("value"), 2, "layout=long; duplicates=last")[1:]], expected
    )


def run_repro_script(script):
    runpy.run_path(str(script))
    return pd.read_excel(script.parent / "repro_results.xlsx", "Embedding").iloc[:, 1:]


@pytest.mark.parametrize(("heading", "rule"), [("rating", "auto"), ("qty", "auto"), ("value", "last")])
def test_repro_script_gives_the_same_scores(tmp_path, heading, rule):
    result = xl_tsvd.fit(make_table(heading), layout="long", duplicates=rule, lang="en")
    result.save(tmp_path / "results")
    assert_allclose(run_repro_script(next(tmp_path.rglob("repro_tsvd.py"))), result.embedding, atol=1e-12)


@pytest.mark.parametrize("heading", ["rating", "value"])
def test_repro_script_without_the_key_sums(tmp_path, heading):
    result = xl_tsvd.fit(make_table(heading), layout="long", duplicates="sum", lang="en")
    result.save(tmp_path / "results")
    script = next(tmp_path.rglob("repro_tsvd.py"))
    lines = script.read_text(encoding="utf-8").splitlines()
    script.write_text("\n".join(line for line in lines if "'duplicates'" not in line), encoding="utf-8")
    assert_allclose(run_repro_script(script), result.embedding, atol=1e-12)
