import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import cosine_similarity

import xl_tsvd
from tests.udfs.examples import FILMS, RATINGS, TITLES
from xl_tsvd.service import recommendation


def build_frame(values):
    n, p = values.shape
    index = pd.Index([f"u{row}" for row in range(n)], name="user")
    return pd.DataFrame(values, index, pd.Index([f"i{column:03}" for column in range(p)], name="item"))


def to_long_form(table):
    return table.stack().dropna().rename("rating").reset_index()


def generate_ratings(seed):
    random = np.random.default_rng(seed)
    return build_frame(np.where(random.random((14, 9)) < 0.6, random.integers(-2, 6, (14, 9)), np.nan))


@settings(max_examples=12)
@given(st.integers(0, 999), st.integers(1, 4))
def test_wide_and_long_layouts_match_numpy(seed, k):
    table = generate_ratings(seed)
    filled = table.fillna(0)
    axes = np.linalg.svd(filled)[2][:k]
    expected = build_frame(filled.to_numpy() @ axes.T @ axes).where(table.isna())[filled.any(axis=1)].stack().dropna()
    wide = xl_tsvd.fit(table, layout="ratings", n_components=k)
    long = xl_tsvd.fit(table.stack().rename("rating").reset_index(), layout="long", n_components=k)
    assert_allclose(long.embedding, wide.embedding, atol=1e-9)
    for result in wide, long:
        actual = result.recommend().set_index(["user", "Item"])["Score"]
        assert actual.to_dict() == pytest.approx(expected.to_dict(), abs=1e-8)
        assert (actual.groupby("user").diff().dropna() < 1e-8).all()
        user = actual.index[0][0]
        assert result.recommend(user, 2)["Item"].tolist() == actual[user].index[:2].tolist()


def test_hit_rate_exceeds_popularity_baseline():
    random, n, p = np.random.default_rng(3), 600, 120
    liked = np.arange(p) % 6 == random.integers(0, 6, (n, 1))
    seen = random.random((n, p)) < np.where(liked, 0.4, 0.03) * random.uniform(0.5, 1.5, p)
    held_out = (random.random((n, p)) * (seen & liked)).argmax(axis=1)
    seen[np.arange(n), held_out] = False
    table = build_frame(np.where(seen, np.where(liked, 4, 1) + random.integers(0, 2, (n, p)), np.nan))
    actual = xl_tsvd.fit(to_long_form(table), layout="long", n_components=6).recommend(top=10)
    hit_rate = (
        len(
            set(zip(actual["user"], actual["Item"], strict=True))
            & set(zip(table.index, table.columns[held_out], strict=True))
        )
        / n
    )
    popular = np.argsort(-np.where(seen, -1, seen.sum(axis=0)), axis=1)[:, :10]
    popularity_hit_rate = (popular == held_out[:, None]).any(axis=1).mean()
    assert hit_rate > 0.75 > 0.25 > popularity_hit_rate


def test_memory_is_below_dense_score_matrix():
    result = xl_tsvd.fit(sp.random_array((20_000, 3_000), density=0.002, rng=1), n_components=3)
    tracemalloc.start()
    actual = result.recommend(top=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(actual) > 39_000
    assert peak < 20_000 * 3_000 * 8 / 10


def test_sheet_overflow_uses_one_row_per_user(monkeypatch):
    result = xl_tsvd.fit(RATINGS, layout="ratings")
    long_table = result.recommend().query("Rank == 2")
    monkeypatch.setattr(recommendation, "MAX_SHEET_ROWS", 10)
    wide_table = result.recommend()
    assert (
        wide_table[["Viewer", "Item 2", "Score 2"]].to_numpy().tolist()
        == long_table.drop(columns="Rank").to_numpy().tolist()
    )


NEW_USERS = [
    [FILMS, [5, None, None, 2, None]],
    [FILMS, [5, 0, 0, 2, 0]],
    [["Viewer", *FILMS], ["Quincy", 5, None, None, 2, None]],
    [["Casablanca", "Matrix"], [2, 5]],
    [["Film", "Stars"], ["matrix", "5"], ["Casablanca ", 2], ["Alien", None]],
    {"Matrix": 5, "Casablanca": 2},
    pd.Series({"Matrix": 5, "Casablanca": 2}),
]


@pytest.mark.parametrize("layout", ["ratings", "long"])
@pytest.mark.parametrize("who", [*NEW_USERS, "alike"])
def test_new_user_formats_are_accepted(layout, who):
    table = pd.DataFrame(RATINGS[1:], columns=RATINGS[0]).set_index("Viewer").astype(float)
    if isinstance(who, str):
        who = [5, None, None, 2, None] if layout == "ratings" else [["Q", "Matrix", 5], ["Q", "Casablanca", 2]]
    axes = np.linalg.svd(table.fillna(0))[2][:2]
    expected = pd.Series([5, 0, 0, 2, 0] @ axes.T @ axes, FILMS).drop(["Matrix", "Casablanca"]).to_dict()
    result = xl_tsvd.fit(table if layout == "ratings" else to_long_form(table), layout=layout)
    assert dict(result.recommend(who).to_numpy()) == pytest.approx(expected)


def test_item_scores_use_original_units():
    result = xl_tsvd.fit(RATINGS, layout="ratings", method="pca", normalize="zscore")
    expected = dict(zip(FILMS[:3], result.inverse_transform(result.embedding)[5], strict=False))
    assert dict(result.recommend("Jenny").to_numpy()) == pytest.approx(expected)


def test_similar_rows_match_sklearn_cosines():
    table = generate_ratings(1)
    result = xl_tsvd.fit(table, layout="ratings", n_components=3)
    expected = pd.Series(cosine_similarity(result.embedding)[4], table.index).drop("u4").nlargest(5)
    actual = result.similar("u4", top=5)
    assert actual["user"].tolist() == expected.index.tolist()
    assert_allclose(actual["Cosine"], expected)
    assert result.similar(table.loc["u4"], top=1).iloc[0].tolist() == ["u4", pytest.approx(1)]


def test_chinese_query_finds_documents():
    texts = ["电池续航很差", "拍照清晰，相机不错", None, "充电快，电池耐用", "相机对焦慢"]
    actual = xl_tsvd.fit(texts, layout="text").similar("续航怎么样？")
    assert set(actual["Text"][:2]) == {texts[0], texts[3]}
    assert len(actual) == 4


@pytest.mark.parametrize(
    ("data", "layout", "query_method", "who", "code", "fragment"),
    [
        (RATINGS, "ratings", "recommend", "Jeny", "unknown_row", "'Jenny'"),
        (RATINGS, "ratings", "recommend", {"Matrix": 5, "Alein": 1}, "unknown_column", "'Alien'"),
        (RATINGS, "ratings", "recommend", {"Matrix": "good"}, "non_numeric_value", "'good'"),
        (RATINGS, "ratings", "recommend", [1, 2, 3, 4, 5], "no_unrated_items", ""),
        (RATINGS, "ratings", "recommend", [0, 0, 0, 0, 0], "empty_query", ""),
        (RATINGS, "ratings", "similar", [[1, 2, 3, 4, 5]] * 3, "invalid_argument", "3"),
        ([*RATINGS, RATINGS[1]], "ratings", "similar", "Joe", "ambiguous_row", "'Joe'"),
        (
            [["user", "item", "n"], ["a", "x", 1], ["a", "y", 2], ["b", "x", 4]],
            "ratings",
            "recommend",
            "b",
            "too_few_features",
            "layout=long",
        ),
        (TITLES, "text", "similar", "the zebra", "empty_query", ""),
        (TITLES, "text", "similar", "", "empty_query", ""),
        (TITLES, "text", "recommend", "human", "unsupported_operation", "layout"),
    ],
)
def test_invalid_query_raises_error(data, layout, query_method, who, code, fragment):
    with pytest.raises(xl_tsvd.InputError) as caught:
        getattr(xl_tsvd.fit(data, layout=layout), query_method)(who)
    assert caught.value.code == code
    assert fragment in str(caught.value)
