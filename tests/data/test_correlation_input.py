"""layout=correlation gives the results of the raw data that the matrix summarises."""

import pickle
import runpy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xl_tsvd

RNG = np.random.default_rng(5)
NAMES = ["Maths", "Physics", "Year", "Total", "Music", "Art"]
FRAME = pd.DataFrame(RNG.normal(size=(80, 2)) @ RNG.normal(size=(2, 6)) + RNG.normal(size=(80, 6)), columns=NAMES)
FRAME *= [1, 2, 3, 4, 5, 6]
PRINTED = FRAME.corr().to_numpy().round(2)


def fit_matrix(matrix, **parameters):
    return xl_tsvd.fit(matrix, **{"layout": "correlation", "method": "pca", "lang": "en", **parameters})


def capture_error(function, *arguments, **parameters):
    with pytest.raises(xl_tsvd.InputError) as raised:
        function(*arguments, **parameters)
    return raised.value


def build_rows(format_cell, header=NAMES):
    body = [[name, *(format_cell(i, j, PRINTED[i, j].item()) for j in range(6))] for i, name in enumerate(NAMES)]
    return [[None, *header], *body]


@pytest.mark.parametrize(
    ("statistic", "parameters"),
    [
        ("corr", {"rotation": "varimax"}),
        ("corr", {"rotation": "promax", "k": "parallel"}),
        ("cov", {"normalize": "zscore", "k": "kaiser"}),
        ("cov", {"normalize": "none", "scores": "standard"}),
        ("cov", {"normalize": "pareto"}),
        ("corr", {"method": "fa", "extraction": "ml", "rotation": "oblimin"}),
        ("cov", {"method": "fa"}),
    ],
)
def test_tables_equal_those_of_the_raw_data(statistic, parameters):
    result = pickle.loads(pickle.dumps(fit_matrix(getattr(FRAME, statistic)(), n_samples=80, **parameters)))
    expected = xl_tsvd.fit(FRAME, **{"method": "pca", "features": NAMES, "lang": "en", **parameters})
    for name in "Loadings", "Adequacy", "ExplainedVariance", "Correlations":
        table = result.table(name)
        if parameters.get("method") == "fa":  # the raw data's coefficients include the factor √((n − 1) / n)
            table = table.loc[:, ~table.columns.str.contains("score coefficient")]
        pd.testing.assert_frame_equal(table, expected.table(name)[table.columns], atol=1e-6)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1), st.integers(2, 9), st.integers(3, 20))
def test_eigenvalues_of_any_covariance_matrix(seed, feature_count, sample_count):
    rng = np.random.default_rng(seed)
    matrix = np.cov(rng.normal(size=(feature_count, sample_count)) * rng.lognormal(0, 2, (feature_count, 1)))
    expected = np.linalg.eigvalsh(matrix)[::-1]
    actual = fit_matrix(matrix).table("Eigenvalues")["Eigenvalue"]
    np.testing.assert_allclose(actual, expected, atol=1e-12 * expected[0])


@pytest.mark.parametrize(
    "rows",
    [
        build_rows(lambda i, j, r: r),
        build_rows(lambda i, j, r: r if j <= i else None),
        build_rows(lambda i, j, r: r if j >= i else None),
        build_rows(lambda i, j, r: r if j > i else None),
        build_rows(lambda i, j, r: f"{r}".replace(".", ",")),
        [
            ["Table 2. Correlations"],
            *build_rows(lambda i, j, r: f"{r}**" if j < i else "—" if i == j else None, range(1, 7)),
            ["** p < .01"],
        ],
    ],
    ids=["full", "lower", "upper", "no_diagonal", "decimal_comma", "as_printed"],
)
def test_printed_forms_are_detected_and_read(rows):
    question = capture_error(xl_tsvd.fit, rows)
    assert question.code == "ambiguous_layout"
    result = xl_tsvd.fit(rows, **question.choices[0].options)
    assert result.features == NAMES
    np.testing.assert_allclose(result.explained_variance_ratio, np.linalg.eigvalsh(PRINTED)[:-3:-1] / 6)


@pytest.mark.parametrize("matrix", [PRINTED, PRINTED.tolist(), FRAME.corr(), build_rows(lambda i, j, r: r)])
def test_second_choice_reads_the_rows_as_samples(matrix):
    options = capture_error(xl_tsvd.fit, matrix).choices[1].options
    assert xl_tsvd.fit(matrix, **options).embedding.shape == (6, 2)


def test_features_and_exclude_select_a_submatrix():
    result = fit_matrix(FRAME.corr(), features="Physics:Art", exclude="Total")
    expected = np.linalg.eigvalsh(FRAME[["Physics", "Year", "Music", "Art"]].corr())[:-3:-1] / 4
    np.testing.assert_allclose(result.explained_variance_ratio, expected)
    assert capture_error(xl_tsvd.fit, FRAME.corr(), features="Maths, Art").code == "ambiguous_layout"


def test_without_n_samples_there_is_kmo_but_no_bartlett_test():
    adequacy = fit_matrix(FRAME.corr()).table("Adequacy")["Value"]
    assert adequacy[0] == fit_matrix(FRAME.corr(), n_samples=80).table("Adequacy")["Value"][0]
    assert np.isnan(adequacy[1])
    assert capture_error(fit_matrix, FRAME.corr(), k="parallel").parameter == "n_samples"


@pytest.mark.parametrize("method", ["pca", "fa"])
def test_synthetic_rows_are_never_exposed(method):
    result = fit_matrix(FRAME.corr(), method=method)
    assert result.embedding.shape == (0, 2)
    assert result.singular_values is None
    errors = [capture_error(result.table, "Embedding"), capture_error(result.table, "Score")]
    errors += [capture_error(result.transform, FRAME), capture_error(result.inverse_transform, [0, 0])]
    assert {error.code for error in [*errors, capture_error(result.similar, 1)]} == {"no_scores"}


@pytest.mark.parametrize(
    ("key", "value"), [("method", "tsvd"), ("method", "tsne"), ("ranking", "entropy"), ("normalize", "minmax")]
)
def test_settings_that_need_samples_are_refused(key, value):
    error = capture_error(fit_matrix, FRAME.corr(), **{key: value})
    assert (error.code, error.parameter) == ("unsupported_operation", key)


@pytest.mark.parametrize(
    ("rows", "code", "cell"),
    [
        ([[1, None], [5.3, 1]], "invalid_correlation", "A2"),
        ([[1, 0.5], [0.5, 0]], "invalid_correlation", "B2"),
        ([[1, 0.5], [0.4, 1]], "matrix_not_symmetric", "B1"),
        ([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]], "matrix_not_positive_semidefinite", None),
    ],
)
def test_invalid_matrices(rows, code, cell):
    error = capture_error(fit_matrix, rows)
    assert (error.code, error.cell) == (code, cell)


def test_negative_eigenvalues_from_rounding_are_noted():
    matrix = FRAME[:4].corr().round(3)
    result = fit_matrix(matrix)
    assert any("negative eigenvalues" in note for note in result.notes)
    np.testing.assert_allclose(result.explained_variance_ratio, np.linalg.eigvalsh(matrix)[:-3:-1] / 6, atol=1e-3)


def test_export_has_no_sample_sheets_and_is_reproduced(tmp_path):
    result = fit_matrix(build_rows(lambda i, j, r: r if j <= i else None), n_samples=80, exclude="Art")
    directory = result.save(tmp_path / "results")
    assert {path.stem for path in (directory / "plots").iterdir()}.isdisjoint({"biplot", "embedding_scatter"})
    assert xl_tsvd.fit(directory / "tsvd_results.xlsx").features == NAMES[:5]
    runpy.run_path(str(directory / "repro_tsvd.py"))
    sheets = pd.read_excel(directory / "repro_results.xlsx", sheet_name=None)
    assert set(sheets).isdisjoint({"Embedding", "Score", "Outliers", "ProcessedData"})
    np.testing.assert_array_equal(sheets["RawData"], PRINTED[:5, :5])
    for name in "Loadings", "Adequacy":
        np.testing.assert_allclose(sheets[name].iloc[:, 1], result.table(name).iloc[:, 1])


def test_covariance_matrix_without_layout_is_a_question():
    question = capture_error(xl_tsvd.fit, FRAME.cov())
    assert question.code == "ambiguous_layout"
    eigenvalues = np.linalg.eigvalsh(FRAME.cov())[::-1]
    result = xl_tsvd.fit(FRAME.cov(), **question.choices[0].options)
    np.testing.assert_allclose(result.explained_variance_ratio, eigenvalues[:2] / eigenvalues.sum())
