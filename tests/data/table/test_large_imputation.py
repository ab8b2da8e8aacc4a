"""missing=svd on tables that are large enough for subspace iteration and holdout validation."""

import numpy as np
import pytest

from xl_tsvd.data.table.missing import fit_imputer


def build_table(n, p, rank, noise):
    rng = np.random.default_rng([n, p])
    signal = rng.standard_normal((n, rank)) @ rng.standard_normal((rank, p))
    values = signal + noise * rng.standard_normal((n, p))
    values[rng.random((n, p)) < 0.1] = np.nan
    return signal, values


def impute_table(values):
    return fit_imputer(values, "svd").impute_values(values)


@pytest.mark.parametrize("shape", [(200, 200), (130, 400), (400, 130)])
def test_imputation_error_is_near_that_of_the_true_rank(shape):
    signal, values = build_table(*shape, rank=4, noise=1)
    expected_error = np.sqrt(4 * sum(shape) / (0.9 * values.size))  # of least squares with rank 4
    assert (impute_table(values) - signal)[np.isnan(values)].std() < 1.3 * expected_error


def test_noiseless_table_is_recovered():
    signal, values = build_table(150, 140, rank=3, noise=0)
    np.testing.assert_allclose(impute_table(values), signal, atol=1e-3)


def test_imputation_is_independent_of_row_order_and_units():
    _, values = build_table(150, 140, rank=3, noise=1)
    order, units = np.random.default_rng(0).permutation(150), np.geomspace(1e-6, 1e6, 140)
    np.testing.assert_allclose(impute_table(values[order] * units) / units, impute_table(values)[order], atol=1e-8)
