"""`component_names` and `sign_feature`, for every method that supports them."""

import re

import numpy as np
import pandas as pd
import pytest

import xl_tsvd
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.python_input import convert_to_grid
from xl_tsvd.i18n import translate_text
from xl_tsvd.report.chart import list_plot_texts
from xl_tsvd.service import jobs

DEFAULT_PREFIXES = {
    "tsvd": "TSVD",
    "pca": "PC",
    "lda": "LD",
    "ica": "IC",
    "cur": "CUR",
    "isomap": "ISOMAP",
    "tsne": "TSNE",
}


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    codes = np.arange(30) % 3
    values = rng.uniform(size=(30, 4)) @ rng.normal(size=(4, 4)) + rng.normal(size=(3, 4))[codes]
    return pd.DataFrame(values, columns=list("abcd")).assign(kind=np.array(list("xyz"))[codes])


def list_report_texts(data, **parameters):
    settings = resolve_settings({"lang": "en", "group_col": "kind", **parameters})
    report = jobs.run_analysis(convert_to_grid(data), settings)
    tables = [table.translate("en") for table in report.tables.values()]
    texts = [*report.message, *(text for chart in report.charts for text in list_plot_texts(chart.plot))]
    texts += [str(cell) for table in tables for row in [table.headings, *table.to_rows()] for cell in row]
    return [translate_text(text, "en") for text in texts]


@pytest.mark.parametrize(("method", "prefix"), DEFAULT_PREFIXES.items())
def test_names_replace_defaults_in_all_tables_charts_and_paragraphs(data, method, prefix):
    text = "\n".join(list_report_texts(data, method=method, ranking="components", component_names="Size, {0}"))
    assert "Size" in text and "{0}" in text
    assert not re.search(rf"{prefix}[12]\b", text)


def test_names_apply_to_rotated_components_only(data):
    result = xl_tsvd.fit(data, method="pca", k=3, rotation="varimax", component_names=["Size", "Shape"])
    assert list(result.table("Loadings"))[1:4] == ["Size loading", "Shape loading", "RC3 loading"]
    assert list(result.table("Components")["Component"]) == ["PC1", "PC2", "PC3"]


def test_surplus_names_are_reported(data):
    assert any("Colour" in note for note in xl_tsvd.fit(data, k=2, component_names="Size, Shape, Colour").notes)


@pytest.mark.parametrize(
    ("key", "value", "code"),
    [
        ("component_names", "Size, Size", "invalid_value"),
        ("component_names", "TSVD2", "invalid_value"),
        ("sign_feature", "e", "unknown_column"),
    ],
)
def test_invalid_name_is_rejected(data, key, value, code):
    with pytest.raises(xl_tsvd.InputError) as error:
        xl_tsvd.fit(data, **{key: value})
    assert (error.value.code, error.value.parameter) == (code, key)


@pytest.mark.parametrize("feature_index", range(4))
@pytest.mark.parametrize("method", ["tsvd", "pca", "lda", "cur"])
def test_sign_feature_changes_only_the_signs(data, method, feature_index):
    baseline = xl_tsvd.fit(data, method=method, group_col="kind")
    result = xl_tsvd.fit(data, method=method, group_col="kind", sign_feature=data.columns[feature_index])
    signs = np.sign(baseline.components[:, feature_index])
    np.testing.assert_allclose(result.components, baseline.components * signs[:, None])
    np.testing.assert_allclose(result.embedding, baseline.embedding * signs)
    np.testing.assert_allclose(result.transform(data), baseline.transform(data) * signs)


@pytest.mark.parametrize("feature", "abcd")
@pytest.mark.parametrize("parameters", [{"method": "ica"}, {"method": "pca", "rotation": "varimax"}], ids=str)
def test_sign_feature_correlates_positively_with_rotated_scores(data, parameters, feature):
    embedding = xl_tsvd.fit(data, k=3, sign_feature=feature, **parameters).embedding
    assert (np.corrcoef(data[feature], embedding.T)[0, 1:] > 0).all()


@pytest.mark.parametrize("method", ["tsvd", "pca"])
def test_sign_feature_stabilizes_a_rolling_window(method):
    rng = np.random.default_rng(0)
    level_and_slope = rng.normal(size=(200, 2)) @ [[3, 3, 3, 3], [1, 0.3, -0.3, -1]]
    yields = pd.DataFrame(level_and_slope + rng.normal(size=(200, 4)) / 10, columns=["1y", "2y", "5y", "10y"])

    def collect_slope_signs(**parameters):
        windows = (yields[start : start + 50] for start in range(0, 150, 10))
        return {np.sign(xl_tsvd.fit(window, method=method, **parameters).components[1, 3]) for window in windows}

    assert collect_slope_signs() == {-1, 1}
    assert collect_slope_signs(sign_feature="10y") == {1}


@pytest.mark.parametrize("feature", "abcd")
def test_sign_feature_does_not_change_the_ranking(data, feature):
    expected = xl_tsvd.fit(data, method="pca", k=3).table("Ranking")["Composite score"]
    result = xl_tsvd.fit(data, method="pca", k=3, sign_feature=feature)
    np.testing.assert_allclose(result.table("Ranking")["Composite score"], expected)
    assert result.table("Weights")["Weight"].sum() == pytest.approx(1)


def test_zero_loading_falls_back_to_default_rule_with_note():
    data = pd.DataFrame({"a": [3.0, -1, 0, 0], "b": [-6.0, 2, 0, 0], "c": [0.0, 0, 1, 2]})
    result = xl_tsvd.fit(data, normalize="none", features=list(data), sign_feature="a")
    assert result.components[0, 0] > 0 and result.components[1, 2] > 0
    assert any("sign_feature=a" in note and "TSVD2" in note for note in result.notes)
