"""A snapshot reads back as the dataset that it was written from, bit for bit."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xl_tsvd
from tests.io.xlsx.builders import raises_code
from xl_tsvd.config.options import PARAMETERS, resolve_settings
from xl_tsvd.io import snapshot
from xl_tsvd.io.snapshot import extract_input
from xl_tsvd.service.analysis import fit_data

HEADINGS = ["a", "A", " a ", "", "0", "2020", "a, b", 'it\'s "x"', "x\ny", "Total", "id", "Sample", "=A1", "产量、面积"]


def assert_round_trip(result, path):
    analysis = result._analysis
    analysed_input = extract_input(analysis.dataset, "en")
    with path.open("wb") as file:
        snapshot.write_snapshot(file, analysed_input, analysis.dataset.values)
    selected = snapshot.select_snapshot_columns(analysis.settings, analysed_input)
    script_parameters = {key: selected.format_value(parameter) for key, parameter in PARAMETERS.items()}
    reproduced = fit_data(snapshot.read_snapshot(path), resolve_settings(script_parameters))
    np.testing.assert_array_equal(reproduced.model.embedding, result.embedding)
    assert list(reproduced.dataset.features) == result.features
    for role in "labels", "groups":
        actual, expected = (getattr(each.dataset, role) for each in (reproduced, analysis))
        assert (actual and list(actual.values)) == (expected and list(expected.values))


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    headings=st.lists(st.sampled_from(HEADINGS), min_size=3, max_size=9),
    seed=st.integers(0, 1000),
    missing=st.sampled_from(["error", "drop", "mean", "svd"]),
    method=st.sampled_from(["tsvd", "pca"]),
    normalize=st.sampled_from(["none", "zscore", "minmax"]),
    container=st.sampled_from(["C", "F", "frame", "indexed frame"]),
)
def test_table_round_trip(tmp_path_factory, headings, seed, missing, method, normalize, container):
    values = np.random.default_rng(seed).normal(size=(40, len(headings)))
    if missing != "error":
        values[[3, 11], [0, 2]] = np.nan
    index = [f"{row:03}" for row in range(40)] if container == "indexed frame" else None
    data = np.asarray(values, order=container) if len(container) == 1 else pd.DataFrame(values, index, headings)
    result = xl_tsvd.fit(data, missing=missing, method=method, normalize=normalize)
    assert_round_trip(result, tmp_path_factory.mktemp("snapshot") / "data.json")


@pytest.mark.parametrize(
    ("data", "parameters"),
    [
        (["red tea " * 5000 + "zebra", "green tea", "red jam", "", ""], {"layout": "text"}),
        ([["user", "item"], [1, 7], [1, 8], [2, 8], [3, 9]], {"layout": "long"}),
        (
            [["city", "rating", "item", "user"], ["X", 5, "a", "u"], [None, 2, "b", "u"], ["Y", 1, "b", "v"]],
            {"layout": "long", "group_col": "city"},
        ),
        ([["k", "a", "b"], ["x", 1, 2], ["x", 3, 1], ["y", 4, 7]], {"label_col": "k", "group_col": "k"}),
    ],
    ids=["document longer than a cell", "long without values", "long with groups", "label is the group"],
)
def test_other_layouts_round_trip(tmp_path, data, parameters):
    assert_round_trip(xl_tsvd.fit(data, **parameters), tmp_path / "data.json")


@pytest.mark.parametrize("content", ["", "[]", '{"order": "C", "columns": {"a": [1, 2], "b": [1, "x"]}}'])
def test_malformed_snapshot_raises_input_error(tmp_path, content):
    (path := tmp_path / "data.json").write_text(content)
    with raises_code("file_corrupt"):
        xl_tsvd.reproduce(path, tmp_path / "out.xlsx", {"lang": "en"})
    assert list(tmp_path.iterdir()) == [path]
