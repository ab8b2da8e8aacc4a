import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data import symmetric
from xl_tsvd.data.grid import Grid
from xl_tsvd.datatypes import CellError
from xl_tsvd.errors import InputError
from xl_tsvd.service.eigen import build_eigen_table

parametrize_solver = pytest.mark.parametrize("algorithm", ["auto", "power"])
MATRIX = [[3, 2], [2, 6]]  # Mining of Massive Datasets, example 11.2


def build_table(rows, **options):
    return build_eigen_table(Grid.from_rows(rows), resolve_settings(options)).translate("en")


def catch_error(rows, **options):
    with pytest.raises(InputError) as caught:
        build_table(rows, **options)
    return caught.value


def compute_eigenpairs(rows, **options):
    _, values, vectors, *_ = build_table(rows, **options).blocks
    return values.values[:, 0], vectors.values


@parametrize_solver
def test_eigenpairs_match_textbook_example(algorithm):
    values, vectors = compute_eigenpairs(MATRIX, algorithm=algorithm)
    np.testing.assert_allclose(values, [7, 2])
    np.testing.assert_allclose(vectors, np.array([[1, 2], [2, -1]]) / 5**0.5)


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        (MATRIX, ["X1", "X2"]),
        ([["a", "b"], *MATRIX], ["a", "b"]),
        ([["a", 3, 2], ["b", 2, 6]], ["a", "b"]),
        ([[None, "a", "b"], ["a", 3, 2], ["b", 2, 6]], ["a", "b"]),
        ([["变量", "a", "b"], ["a", 3, None], ["b", 2, 6]], ["a", "b"]),
        ([["变量", 1, 2], ["1.焦虑", 3, None], ["2.抑郁", 2, 6]], ["1.焦虑", "2.抑郁"]),
        ([[3, 2], [None, 6]], ["X1", "X2"]),
        ([["3", " 2"], ["２", 6]], ["X1", "X2"]),
        ([[None] * 4, [None, 3, 2, None], [None, 2, 6, " "], [None] * 4], ["X1", "X2"]),
    ],
)
def test_matrix_layouts_are_accepted(rows, names):
    assert build_table(rows).headings == ["Eigenvector", "Eigenvalue", *names]
    np.testing.assert_allclose(compute_eigenpairs(rows)[0], [7, 2])


def test_numeric_names_require_header_option():
    rows = [[None, 2020, 2021], [2020, 3, 2], [2021, 2, 6]]
    error = catch_error(rows)
    assert (error.cell, error.parameter) == ("A1", "header")
    assert build_table(rows, header=1).headings[2:] == ["2020", "2021"]
    np.testing.assert_allclose(compute_eigenpairs(rows, header=1)[0], [7, 2])


@pytest.mark.parametrize("rows", [[[1, 2, 3], [2, 5, 4], [3, 4, 9]], [[1, 1, 1]] * 3, [[0] * 3] * 3])
def test_sequential_and_constant_columns_are_data(rows):
    np.testing.assert_allclose(np.sort(compute_eigenpairs(rows, k=3)[0]), np.linalg.eigvalsh(rows), atol=1e-12)


@parametrize_solver
@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_opposite_eigenvalues_sort_positive_first(algorithm, scale):
    path = (np.eye(12, k=1) + np.eye(12, k=-1)) * scale
    top, second = 2 * np.cos(np.pi * np.array([1, 2]) / 13) * scale
    np.testing.assert_allclose(compute_eigenpairs(path.tolist(), k=3, algorithm=algorithm)[0], [top, -top, second])


@parametrize_solver
@given(half=st.integers(1, 7).flatmap(lambda n: arrays(int, (n, n), elements=st.integers(-4, 4))), k=st.integers(1, 7))
def test_eigenpairs_are_dominant_and_orthonormal(algorithm, half, k):
    matrix, k = half + half.T, min(k, len(half))
    values, vectors = compute_eigenpairs(matrix.tolist(), k=k, algorithm=algorithm)
    np.testing.assert_allclose(np.abs(values), np.linalg.svd(matrix, compute_uv=False)[:k], atol=1e-7)
    np.testing.assert_allclose(vectors @ matrix, values[:, None] * vectors, atol=1e-4)
    np.testing.assert_allclose(vectors @ vectors.T, np.eye(k), atol=1e-12)
    assert (vectors.max(axis=1) > np.abs(vectors).max(axis=1) - 1e-5).all()


@parametrize_solver
@pytest.mark.parametrize("unit", [1e5, 1e9])
@pytest.mark.parametrize("column", [0, 5])
def test_large_units_preserve_small_eigenvalues(algorithm, unit, column):
    random = np.random.default_rng(0)
    data = random.standard_normal((50, 8)) @ random.standard_normal((8, 8))
    data[:, 0] *= unit
    expected = np.linalg.svd(data - data.mean(axis=0), compute_uv=False)[:3] ** 2 / 49
    covariances = np.cov(np.roll(data, column, axis=1).T)
    np.testing.assert_allclose(
        compute_eigenpairs(covariances.tolist(), k=3, algorithm=algorithm)[0], expected, rtol=1e-6
    )


@parametrize_solver
def test_rounding_error_becomes_zero(algorithm):
    values, _ = compute_eigenpairs(np.outer([0.1, 0, 0.7, 0.3], [0.1, 0, 0.7, 0.3]).tolist(), k=4, algorithm=algorithm)
    assert values.tolist() == [pytest.approx(0.59), 0, 0, 0]


def test_power_iteration_reports_iterations_and_nonconvergence():
    rows = np.diag(np.arange(1.0, 21)).tolist()
    loose, tight = (build_table(rows, algorithm="power", tol=tol).to_rows()[0][-1] for tol in (1e-5, 1e-12))
    assert 1 < loose < tight
    assert catch_error(rows, algorithm="power", tol=0.5).code == "not_converged"
    rows[0][0] = 1e9  # convergence of the first eigenvalue must not hide a failure of the second
    assert catch_error(rows, algorithm="power", tol=0.5).code == "not_converged"


@pytest.mark.parametrize(
    ("rows", "options", "code", "cell"),
    [
        ([[1, 2], [3, 4]], {}, "matrix_not_symmetric", "B1"),
        ([[1e20, 0, 0], [0, 1, 0.5], [0, 0.4, 1]], {}, "matrix_not_symmetric", "C2"),
        ([[1, 3, 2], [2, 2, 6]], {}, "matrix_not_square", None),
        ([[1, 2, 3], [2, 1, None], [3, 4, 1]], {}, "non_numeric_value", "C2"),
        ([[1, 2], [2, CellError("#N/A")]], {}, "non_numeric_value", "B2"),
        ([[1, 2], [2, "inf"]], {}, "non_numeric_value", "B2"),
        ([["a", None]], {}, "empty_data", None),
        (MATRIX, {"k": 3}, "too_many_components", None),
        (MATRIX, {"k": "90%"}, "invalid_value", None),
        (MATRIX, {"algorithm": "arpack"}, "invalid_value", None),
    ],
)
def test_invalid_matrix_raises_error(rows, options, code, cell):
    error = catch_error(rows, **options)
    assert (error.code, error.cell) == (code, cell)


def test_oversized_matrix_raises_error(monkeypatch):
    monkeypatch.setattr(symmetric, "MAX_MATRIX_SIZE", 1)
    assert catch_error(MATRIX).code == "limit_exceeded"
