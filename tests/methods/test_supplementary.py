"""Supplementary columns: their table, their role, and their absence from the fit."""

import runpy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

import xl_tsvd
from tests.needs import require_corpus
from xl_tsvd.methods.supplementary import compute_correlations


def create_table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.gamma(2, size=(30, 5)), columns=[*"abcd", "Price"]).assign(Kind=[*"xyz"] * 10)
    table.loc[4, "Price"] = np.nan
    return table


@pytest.mark.parametrize("method", ["tsvd", "pca", "lda", "pcoa", "isomap"])
def test_supplementary_columns_are_placed_without_shaping_axes(method):
    table = create_table()
    result = xl_tsvd.fit(table, method=method, group_col="Kind", supplementary="Price, Kind")
    assert_allclose(result.embedding, xl_tsvd.fit(table, method=method, group_col="Kind", exclude="Price").embedding)
    scores = pd.DataFrame(result.embedding)
    expected = np.vstack([scores.corrwith(table["Price"]), scores.groupby(table["Kind"]).mean()])
    assert_allclose(result.table("Supplementary").iloc[:, -2:], expected, atol=1e-12)
    assert result.table("Supplementary").iloc[:, 3].tolist() == [29, 10, 10, 10]


def test_pca_matches_factominer():
    # PCA(mtcars[c("mpg", "hp", "wt", "disp", "qsec", "cyl")], quanti.sup = 5, quali.sup = 6)
    options = {"features": "mpg, hp, wt, disp", "supplementary": "qsec, cyl", "categorical": "cyl"}
    result = xl_tsvd.fit(require_corpus() / "data" / "mtcars.csv", method="pca", **options)
    actual = result.table("Supplementary").iloc[:2, -2:] * -np.sign(result.embedding[0])
    assert_allclose(actual, [[-0.464186428, -0.662138985], [-2.028887976, -0.0189623658]])


def test_ca_weights_correlations_by_row_mass():
    # CA(children, quanti.sup = 5)
    result = xl_tsvd.fit(require_corpus() / "data" / "children.csv", method="ca", supplementary="university")
    actual = result.table("Supplementary").iloc[:1, -2:] * np.sign(result.embedding[0]) * [-1, 1]
    assert_allclose(actual, [[0.39118312, 0.190792496]])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(arrays(float, (6, 3), elements=st.floats(-1e300, 1e300)), arrays(float, 6, elements=st.floats(1e-6, 1)))
def test_correlation_is_within_unit_interval(columns, weights):
    correlations = compute_correlations(columns[:, 0], columns, weights)
    is_defined = (np.ptp(columns, axis=0) > 0) & (np.ptp(columns[:, 0]) > 0)
    assert np.isnan(correlations[~is_defined]).all()
    assert (np.abs(correlations[is_defined]) <= 1).all()
    assert not is_defined[0] or correlations[0] == pytest.approx(1)


@pytest.mark.parametrize("preprocess", ["", "diff"])
def test_export_keeps_supplementary_columns(preprocess, tmp_path):
    table = create_table()
    table.loc[7, "a"] = np.nan
    options = {"supplementary": "Price:Kind", "missing": "drop", "preprocess": preprocess, "charts": "none"}
    result = xl_tsvd.fit(table, lang="en", **options)
    directory = result.save(tmp_path / "output")
    runpy.run_path(directory / "repro_tsvd.py")
    sheets = pd.read_excel(directory / "repro_results.xlsx", sheet_name=None)
    pd.testing.assert_frame_equal(sheets["RawData"], table.drop(7).reset_index(drop=True))
    assert_allclose(sheets["Supplementary"].iloc[:, -2:], result.table("Supplementary").iloc[:, -2:], atol=1e-9)
