import numpy as np
import pytest
from scipy import sparse

import xl_tsvd
from xl_tsvd import service
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.datatypes import to_dense
from xl_tsvd.service import holdout


def generate_ratings(taste_count, user_count=240, item_count=120):
    """Each user rates half of the items of one of `taste_count` disjoint sets, and a few other items."""
    rng = np.random.default_rng(0)
    matches = np.arange(user_count)[:, None] % taste_count == np.arange(item_count) % taste_count
    return (rng.random(matches.shape) < np.where(matches, 0.5, 0.03)) * rng.integers(3, 6, matches.shape).astype(float)


def run_recommendation(values, **options):
    report = service.run_job("recommend", service.load_table(values), resolve_settings({"lang": "en", **options}))
    return dict(report.tables["Metrics"].translate("en").to_rows()), [text.translate("en") for text in report.message]


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_precision_matches_direct_computation(convert):
    ratings = generate_ratings(4)
    analysis = xl_tsvd.fit(convert(ratings), layout="ratings", k=4, top=5)._analysis
    split = holdout.split_ratings(analysis.dataset, np.random.default_rng(0))
    training = to_dense(split.training.values)
    is_held_out = training != ratings
    np.testing.assert_array_equal(is_held_out.sum(axis=1), np.ceil((ratings > 0).sum(axis=1) / 5))
    is_relevant = is_held_out & (ratings >= (ratings.sum(axis=1) / (ratings > 0).sum(axis=1))[:, None])

    def compute_expected(scores):
        items = np.argsort(np.where(training > 0, np.inf, -scores), axis=1, kind="stable")[:, :5]
        return np.take_along_axis(is_relevant, items, axis=1).mean()

    components = np.linalg.svd(training)[2][:4]
    assert split.compute_model_precisions(analysis.settings, [4]) == [
        compute_expected(training @ components.T @ components)
    ]
    assert split.compute_baseline_precision(5) == compute_expected((training > 0).sum(axis=0))


def test_report_compares_model_with_popularity():
    metrics, messages = run_recommendation(generate_ratings(6), k=6)
    assert metrics["Precision@10, held-out ratings"] > 3 * metrics["Precision@10, popularity baseline"] > 0
    assert not any("no better" in message for message in messages)


def test_overfitted_model_is_reported_as_no_better_than_popularity():
    ratings = (np.random.default_rng(0).random((200, 60)) < np.linspace(0.9, 0, 60) ** 2).astype(float)
    assert any("no better" in message for message in run_recommendation(ratings, k=30)[1])


@pytest.mark.parametrize("taste_count", [3, 6])
def test_selection_finds_the_number_of_tastes(taste_count):
    result = xl_tsvd.fit(generate_ratings(taste_count), layout="ratings", k="precision")
    assert result.embedding.shape[1] == taste_count


def test_large_input_is_evaluated_on_a_subsample(monkeypatch):
    monkeypatch.setattr(holdout, "MAX_TRAINING_USER_COUNT", 100)
    monkeypatch.setattr(holdout, "MAX_TEST_USER_COUNT", 30)
    metrics, messages = run_recommendation(sparse.csr_array(generate_ratings(3)), k=3)
    assert metrics["Users evaluated"] == 30
    assert any("100 random users of the 240" in message for message in messages)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({}, "invalid_value"),
        ({"layout": "ratings", "method": "pca"}, "invalid_value"),
        ({"layout": "ratings"}, "too_few_samples"),
    ],
)
def test_selection_rejects_unsuitable_input(options, code):
    with pytest.raises(xl_tsvd.InputError) as raised:
        xl_tsvd.fit(sparse.csr_array(np.eye(5)), k="precision", **options)
    assert (raised.value.code, raised.value.parameter) == (code, "n_components")
