"""A Result survives pickling, for every method, layout and input type."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import xl_tsvd
from xl_tsvd import InputError
from xl_tsvd.config.methods import METHODS
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.python_input import convert_to_grid
from xl_tsvd.service.analysis import fit_data

ROW_COUNT = 40
TERMS = ["apple", "pear", "plum", "grape", "melon", "lemon"]


def create_input(layout):
    """Return a DataFrame in `layout`, with a class column named Kind."""
    rng = np.random.default_rng(0)
    keys = pd.DataFrame({"Name": [f"user{row}" for row in range(ROW_COUNT)], "Kind": ["a", "b", "c", "d"] * 10})
    if layout == "text":
        return keys.assign(Text=[" ".join(rng.choice(TERMS, 8)) for _ in range(ROW_COUNT)])
    values = pd.DataFrame(rng.integers(1, 6, (ROW_COUNT, len(TERMS))).astype(float), columns=TERMS)
    if layout == "table":
        return keys.join(values)
    ratings = keys.join(values.mask(rng.random(values.shape) < 0.2))
    if layout == "ratings":
        return ratings
    entries = ratings.melt(["Name", "Kind"], var_name="Item", value_name="Rating").dropna()
    return entries[["Name", "Item", "Rating", "Kind"]]


def list_table_names(result):
    analysis = result._analysis
    return [*analysis.build_tables(), *analysis.model.get_extra_table_builders()]


def assert_same_outcome(call, result, restored):
    """Assert that `call` returns equal values for both results, or raises the same InputError."""
    try:
        expected = call(result)
    except InputError as error:
        with pytest.raises(InputError) as raised:
            call(restored)
        assert str(raised.value) == str(error)
        return False
    pd.testing.assert_frame_equal(pd.DataFrame(call(restored)), pd.DataFrame(expected), rtol=1e-12, atol=1e-12)
    return True


def assert_same_tables(result, restored):
    assert restored.notes == result.notes
    assert list_table_names(restored) == list_table_names(result)
    for name in list_table_names(result):
        pd.testing.assert_frame_equal(restored.table(name), result.table(name), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("layout", ["table", "ratings", "long", "text"])
@pytest.mark.parametrize("method", METHODS)
def test_unpickled_result_matches_original(method, layout):
    data = create_input(layout)
    if METHODS[method].input_type == "categories" and layout != "table":
        with pytest.raises(InputError) as raised:
            xl_tsvd.fit(data, method=method, layout=layout, group_col="Kind")
        assert raised.value.code == "unsupported_operation"
        return
    result = xl_tsvd.fit(data, method=method, layout=layout, group_col="Kind", k=3, lang="zh")
    restored = pickle.loads(pickle.dumps(result))
    assert_same_tables(result, restored)
    assert assert_same_outcome(lambda candidate: candidate.transform(data.head(5)), result, restored) == (
        method != "tsne"
    )
    assert assert_same_outcome(lambda candidate: candidate.similar("user1"), result, restored)
    has_recommendations = assert_same_outcome(lambda candidate: candidate.recommend(), result, restored)
    assert has_recommendations == (layout in {"ratings", "long"} and method not in {"ca", "tsne", "isomap", "pcoa"})
    # The calls above filled the caches of the lazy properties.
    assert_same_tables(result, pickle.loads(pickle.dumps(result)))


@pytest.mark.parametrize("method", ["tsvd", "cur"])
def test_unpickled_sparse_result_transforms_dense_and_sparse_rows(method):
    matrix = sparse.csr_array(np.random.default_rng(0).poisson(0.5, (30, 8)))
    result = xl_tsvd.fit(matrix, method=method)
    restored = pickle.loads(pickle.dumps(result))
    assert_same_tables(result, restored)
    for rows in matrix[:3], matrix[:3].toarray():
        np.testing.assert_allclose(restored.transform(rows), result.embedding[:3], atol=1e-12)


@pytest.mark.parametrize("missing", ["drop", "mean", "svd"])
def test_unpickled_result_handles_missing_values_in_new_rows(missing):
    data = create_input("ratings")
    result = xl_tsvd.fit(data, missing=missing)
    assert assert_same_outcome(lambda candidate: candidate.transform(data), result, pickle.loads(pickle.dumps(result)))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_result_from_file_unpickles_in_new_process(suffix, tmp_path):
    data, path = create_input("table"), tmp_path / f"data.{suffix}"
    (data.to_csv if suffix == "csv" else data.to_excel)(path, index=False)
    result = xl_tsvd.fit(path, method="pca", rotation="promax", k="60%", reverse="pear")
    before_save = pickle.dumps(result)
    result.save(tmp_path / "output")
    path.unlink()
    code = """
import pickle, sys
payloads = pickle.load(sys.stdin.buffer)
pickle.dump([pickle.loads(payload).table("Ranking") for payload in payloads], sys.stdout.buffer)
"""
    payloads = pickle.dumps([before_save, pickle.dumps(result)])
    output = subprocess.run([sys.executable, "-c", code], input=payloads, stdout=subprocess.PIPE, check=True).stdout
    first, second = pickle.loads(output)
    pd.testing.assert_frame_equal(first, result.table("Ranking"))
    pd.testing.assert_frame_equal(second, result.table("Ranking"))


@pytest.mark.parametrize("method", METHODS)
def test_analysis_does_not_retain_progress_callback(method):
    messages = []
    settings = resolve_settings({"method": method, "group_col": "Kind"})
    # Pickling fails if the lambda is reachable from the analysis.
    analysis = fit_data(convert_to_grid(create_input("table")), settings, lambda message: messages.append(message))
    assert messages
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(analysis)).model.embedding, analysis.model.embedding)
