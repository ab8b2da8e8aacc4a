"""Behavior common to t-SNE and Isomap."""

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.manifold import trustworthiness

from tests.methods.manifold.helpers import fit_unscaled, get_metrics, make_blobs, make_swiss_roll
from xl_tsvd import InputError
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.grid import Grid
from xl_tsvd.service.analysis import fit_data

pytestmark = pytest.mark.parametrize("method", ["tsne", "isomap"])


@settings(max_examples=8)
@given(st.integers(8, 40), st.integers(0, 999), st.sampled_from(["none", "zscore", "minmax"]))
def test_embedding_is_independent_of_row_order(method, n, seed, normalize):
    rng = np.random.default_rng(seed)
    points = np.unique(rng.integers(0, 5, (n, 4)), axis=0) / 10  # many equal distances
    order = rng.permutation(len(points))
    original, shuffled = (fit_unscaled(rows, method, normalize=normalize).embedding for rows in (points, points[order]))
    assert (original[order] == shuffled).all()


def test_trustworthiness_is_reported(method):
    points = make_blobs(80, features=6)
    result = fit_unscaled(points, method)
    assert get_metrics(result)["Trustworthiness"] == pytest.approx(trustworthiness(points, result.embedding))


def test_component_tables_raise_error(method):
    result = fit_unscaled(make_blobs(20), method)
    assert result.components is result.explained_variance_ratio is result.singular_values is None
    for name in ("Components", "ExplainedVariance", "Reconstruction"):
        with pytest.raises(InputError) as raised:
            result.table(name)
        assert name in str(raised.value)


def test_progress_is_reported(method):
    messages = []
    fit_data(Grid.from_rows(make_blobs(20).tolist()), resolve_settings({"method": method}), messages.append)
    assert any("% done" in text.translate("en") for text in messages)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_save_writes_expected_sheets(method, lang, tmp_path):
    output_directory = fit_unscaled(make_swiss_roll(60)[0], method, lang=lang).save(tmp_path / "out")
    method_sheets = ["ResidualVariance"] if method == "isomap" else []
    expected = ["Embedding", "Charts", "Summary", *method_sheets, "Metrics", "Parameters", "RawData", "ProcessedData"]
    assert openpyxl.load_workbook(output_directory / "tsvd_results.xlsx").sheetnames == expected
    assert (output_directory / "plots" / "embedding_scatter.png").exists()


def test_sample_count_out_of_range_raises_error(method):
    max_count = {"tsne": 100_000, "isomap": 200_000}[method]
    for n, expected_code in (3, "too_few_samples"), (max_count + 1, "limit_exceeded"):
        with pytest.raises(InputError) as raised:
            fit_unscaled(make_blobs(n), method)
        assert (raised.value.code, raised.value.parameter) == (expected_code, "method")
        assert raised.value.message.arguments == (method, 4, max_count, n)
