import pytest

from tests.udfs.examples import RATINGS, TABLE, VALUES
from tests.wine.vba import pack_range
from xl_tsvd import service, udfs
from xl_tsvd.udfs import TSVD_EMBED, cache


@pytest.fixture(autouse=True)
def fit_calls(monkeypatch):
    """The settings of each fit that missed the cache."""
    calls, fit_model = [], service.fit_model
    monkeypatch.setattr(cache, "_entries", [])
    monkeypatch.setattr(
        service, "fit_model", lambda table, settings: calls.append(settings) or fit_model(table, settings)
    )
    return calls


def test_formulas_with_same_input_share_fit(fit_calls):
    TSVD_EMBED(pack_range(TABLE), 2.0)
    udfs.TSVD_COMPONENTS(pack_range(TABLE), None, "k=2; normalize=auto")
    udfs.TSVD_METRICS(pack_range(TABLE), 2.0, [["method", "TSVD"]])
    udfs.TSVD_TRANSFORM(pack_range(TABLE), VALUES[:2], 2.0)
    assert len(fit_calls) == 1


def test_queries_share_fit_regardless_of_who_and_top(fit_calls):
    assert len(udfs.TSVD_RECOMMEND(RATINGS, "Jenny", 2, 1)) == 2
    assert len(udfs.TSVD_SIMILAR(RATINGS, "Joe", 2, 3)) == 4
    TSVD_EMBED(RATINGS, 2, "layout=ratings")
    assert len(fit_calls) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        (pack_range([*TABLE[:-1], [*TABLE[-1][:-1], TABLE[-1][-1] + 1e-13]]),),
        (pack_range([*TABLE[:-1], ["renamed", *TABLE[-1][1:]]]),),
        (pack_range([*TABLE, [None] * 5]),),
        (pack_range([TABLE[0], *([row[0], *row[:0:-1]] for row in TABLE[1:])]),),
        (pack_range(TABLE, row=2),),
        (pack_range(TABLE, sheet="Other"),),
        (pack_range(TABLE), 3.0),
        (pack_range(TABLE), None, "normalize=none"),
        (pack_range(TABLE), None, "lang=zh"),
    ],
)
def test_changed_input_misses_cache(fit_calls, arguments):
    for _ in range(2):
        TSVD_EMBED(pack_range(TABLE))
        TSVD_EMBED(*arguments)
    assert len(fit_calls) == 2


def test_mutating_input_or_result_does_not_corrupt_cache():
    values = VALUES.copy()
    first = TSVD_EMBED(values)
    expected, first[0][0] = first[0][0], 99.0
    assert TSVD_EMBED(values)[0][0] == expected
    values[0] *= 2
    assert TSVD_EMBED(values)[0][0] != expected


def test_generated_seed_survives_cache_eviction(fit_calls):
    options = "algorithm=randomized; n_iter=0; random_state={}"
    first = TSVD_EMBED(TABLE, 2, options.format(0))
    cache._entries.clear()
    (seed,) = [value for label, value in udfs.TSVD_METRICS(TABLE, 2, options.format(0)) if "seed" in str(label).lower()]
    assert float(seed) not in {0, 42}
    assert TSVD_EMBED(TABLE, 2, options.format(seed)) == first
    assert len(fit_calls) == 2
    assert fit_calls[0] == fit_calls[1]


@pytest.mark.parametrize(("limit", "value"), [("MAX_CACHED_FITS", 2), ("MAX_CACHED_CELLS", 2 * VALUES.size)])
def test_cache_evicts_least_recently_used_fit(fit_calls, monkeypatch, limit, value):
    monkeypatch.setattr(cache, limit, value)
    for k in (1, 2, 1, 3, 1):
        TSVD_EMBED(VALUES, k)
    assert len(fit_calls) == 3
    TSVD_EMBED(VALUES, 2)
    assert len(fit_calls) == 4


def test_cache_keeps_latest_fit_above_limit(fit_calls, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHED_CELLS", 1)
    TSVD_EMBED(VALUES)
    udfs.TSVD_VARIANCE(VALUES)
    assert len(fit_calls) == 1
