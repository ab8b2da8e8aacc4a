"""PCA ranks the samples only on request."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.methods.pca.helpers import fit_pca, run_report
from xl_tsvd.config.methods import RANKING

RANKING_TERMS = re.compile("rank(ing|ed)|composite|综合得分|排名", re.IGNORECASE)


@pytest.fixture
def data():
    """Sample 1 equals sample 0 except for a higher d, which correlates negatively with the other features."""
    rng = np.random.default_rng(0)
    values = 60 + rng.normal(size=(30, 1)) * [10, 10, 10, -10] + rng.normal(size=(30, 4))
    values[1] = values[0] + [0, 0, 0, 10]
    return pd.DataFrame(values, columns=list("abcd"))


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_default_run_does_not_mention_ranking(data, lang):
    report, result = run_report(data, lang=lang), fit_pca(data, lang=lang)
    assert "Ranking" not in report.tables
    texts = [line.translate(lang) for line in report.message] + [result.table(name).to_csv() for name in report.tables]
    assert not RANKING_TERMS.search(" ".join(texts))


@pytest.mark.parametrize(
    "parameters", [{"ranking": "components"}, {"reverse": "a"}, {"extra_sheets": "ranking"}], ids=str
)
def test_requested_ranking_is_written_and_reported(data, parameters):
    report, result = run_report(data, **parameters), fit_pca(data, **parameters)
    assert "Ranking" in report.tables and not report.optional_tables
    assert report.settings[RANKING] == "components"
    assert all(RANKING_TERMS.search(result.table(name).to_csv()) for name in ("Summary", "Metrics", "Loadings"))


def test_components_ranking_reports_negative_net_weight(data):
    result = fit_pca(data, k=1, ranking="components")
    ranks = result.table("Ranking")["Rank"]
    assert ranks[1] > ranks[0]
    assert any("net weight is negative for d" in note for note in result.notes)


def test_ranking_table_is_available_by_name(data):
    expected = fit_pca(data, ranking="components").table("Ranking")
    pd.testing.assert_frame_equal(fit_pca(data).table("Ranking"), expected)
    optional_tables = run_report(data).optional_tables
    assert list(optional_tables) == ["Ranking", "Weights"]
    assert optional_tables["Ranking"]().translate("en").headings == list(expected.columns)


def test_reverse_does_not_enable_ranking_for_other_methods(data):
    assert run_report(data, method="tsvd", reverse="a").settings[RANKING] == "none"
