import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from xl_tsvd.linalg.selection import select_row_maxima


@given(st.integers(1, 6), st.integers(1, 400), st.integers(1, 30), st.sampled_from([2, 10, 10_000]), st.integers(0, 99))
def test_row_maxima_match_stable_sort_despite_rounding(n, p, top, levels, seed):
    rng = np.random.default_rng(seed)
    exact = rng.integers(-levels, levels, (n, p)).astype(float)
    exact[rng.random((n, p)) < rng.random((n, 1)) * 1.2] = -np.inf
    columns, values = select_row_maxima(exact + rng.standard_normal((n, p)) * 1e-12, top, np.full(n, 1e-9))
    for row, actual_columns, actual_values in zip(exact, columns, values, strict=True):
        expected = [column for column in np.argsort(-row, kind="stable")[:top] if np.isfinite(row[column])]
        padding_count = top - len(expected)
        assert actual_columns.tolist() == expected + [-1] * padding_count
        np.testing.assert_allclose(actual_values, [*row[expected], *[np.nan] * padding_count], atol=1e-9)
