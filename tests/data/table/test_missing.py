import numpy as np
import pytest
from sklearn.impute import SimpleImputer

import xl_tsvd
from tests.data.tables import (
    CLEAN,
    NAMES,
    VALUES,
    assert_dataset_equal,
    assert_rejected,
    insert_column,
    join_notes,
    read_dataset,
    replace_cell,
)
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.python_input import convert_to_grid
from xl_tsvd.data.table import read_table

INCOMPLETE = replace_cell("B3", None, replace_cell("D6", "n/a"))


def impute_values(values, strategy):
    return read_table(convert_to_grid(values), resolve_settings({"missing": strategy}))


def make_low_rank_matrix(n, p, rank, noise, seed=0):
    """Return a matrix whose columns differ in offset and scale, and a copy with 10% of the cells set to NaN."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(n, rank)) @ rng.normal(size=(rank, p)) + noise * rng.normal(size=(n, p))
    truth = (truth + 10 * rng.normal(size=p)) * 10 ** rng.uniform(-3, 3, p)
    return truth, np.where(rng.random((n, p)) < 0.1, np.nan, truth)


def compute_error(values, truth):
    return np.linalg.norm((values - truth) / truth.std(axis=0))


def test_default_raises_error_listing_first_cells():
    assert "B3, D6" in assert_rejected(INCOMPLETE, "missing_value", "missing", "B3")
    message = assert_rejected(insert_column("age", [None] * 6), "missing_value", "missing", "E2", features="mass, age")
    assert "E2, E3, E4, E5, E6 and 1 more" in message


def test_drop_reports_dropped_rows():
    dataset = read_dataset(INCOMPLETE, missing="drop")
    assert_dataset_equal(dataset, VALUES[[0, 2, 3, 5]], names=["Ash", "Cedar", "Elm", "Oak"])
    assert dataset.locations.rows.tolist() == [1, 3, 4, 6]
    assert join_notes(dataset) == "2 of 6 rows had missing values and were dropped: row 3 (Birch), row 6 (Fir)."
    assert "2 of 6 rows" in dataset.preparation[0].translate("en")


def test_mean_matches_sklearn_and_reports_cells():
    _, incomplete = make_low_rank_matrix(40, 5, 2, 0.1)
    before = incomplete.copy()
    np.testing.assert_allclose(
        impute_values(incomplete, "mean").values, SimpleImputer().fit_transform(incomplete), 1e-13
    )
    np.testing.assert_array_equal(incomplete, before)
    assert join_notes(read_dataset(INCOMPLETE, missing="mean")).endswith(
        "(2 of 18 cells) were filled in by the feature's mean: B3, D6."
    )


@pytest.mark.parametrize(
    "shape",
    [(30, 6, 1, 0.05), (100, 10, 2, 0), (100, 8, 3, 0.1), (200, 20, 5, 0.3), (20, 200, 3, 0.2), (300, 40, 12, 0.1)],
)
def test_svd_has_less_than_half_the_error_of_mean(shape):
    truth, incomplete = make_low_rank_matrix(*shape)
    dataset = impute_values(incomplete, "svd")
    assert compute_error(dataset.values, truth) < compute_error(impute_values(incomplete, "mean").values, truth) / 2
    np.testing.assert_array_equal(dataset.values[~np.isnan(incomplete)], truth[~np.isnan(incomplete)])
    assert any(f"iterated SVD of rank {shape[2] + extra_rank}:" in join_notes(dataset) for extra_rank in range(3))


@pytest.mark.parametrize("shape", [(12, 4), (100, 3), (100, 10), (10, 100)])
def test_svd_is_comparable_to_mean_on_noise(shape):
    truth, incomplete = make_low_rank_matrix(*shape, 1, 100)
    assert compute_error(impute_values(incomplete, "svd").values, truth) < 1.2 * compute_error(
        impute_values(incomplete, "mean").values, truth
    )


def test_svd_is_invariant_to_row_order():
    _, incomplete = make_low_rank_matrix(50, 8, 2, 0.2)
    np.testing.assert_allclose(
        impute_values(incomplete[::-1], "svd").values[::-1], impute_values(incomplete, "svd").values, 1e-8
    )


@pytest.mark.parametrize("strategy", ["drop", "mean", "svd"])
def test_new_rows_are_imputed_from_training_rows(strategy):
    _, incomplete = make_low_rank_matrix(50, 8, 2, 0.2)
    result = xl_tsvd.fit(incomplete, missing=strategy)
    first = result.transform(incomplete[:10])
    np.testing.assert_allclose(first, result.embedding[: len(first)], atol=1e-10)


@pytest.mark.parametrize("strategy", ["mean", "svd"])
def test_empty_rows_and_columns_are_not_imputed(strategy):
    dataset = read_dataset([*CLEAN[:3], ["Pine"], *CLEAN[3:]], missing=strategy)
    assert_dataset_equal(dataset)
    assert "no values at all and were dropped: row 4 (Pine)" in join_notes(dataset)
    rows = insert_column("age", [None] * 6)
    assert "'age'" in assert_rejected(rows, "missing_value", "exclude", features="mass, age", missing=strategy)
    rows = insert_column("age", [0.1, None, 0.1, 0.1, None, 0.1])
    assert_rejected(rows, "constant_feature", "exclude", "E2", missing=strategy)


def test_dropping_every_row_raises_error():
    assert_rejected([["a", "b"], [1, None], [None, 2]], "empty_data", "missing", missing="drop")


def test_blank_ratings_are_unrated():
    dataset = read_dataset([*insert_column("unseen", [None] * 6, rows=INCOMPLETE), ["Pine"]], layout="ratings")
    expected = np.pad(VALUES, (0, 1))
    expected[1, 0] = expected[4, 2] = 0
    assert_dataset_equal(dataset, expected, ["height", "mass", "speed", "unseen"], [*NAMES, "Pine"])
    np.testing.assert_array_equal(dataset.rated_mask, expected != 0)


def test_ratings_accept_numeric_item_headings():
    dataset = read_dataset([["userId", 318, 50, 527], [7, None, 0, 5], [2, 3], [30, 1, 2]], layout="ratings")
    assert_dataset_equal(dataset, [[0, 0, 5], [3, 0, 0], [1, 2, 0]], ["318", "50", "527"], ["7", "2", "30"])
    assert dataset.rated_mask[0].tolist() == [False, True, True]
