"""preprocess, and normalize=center and pareto."""

import pickle
import runpy

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats

import xl_tsvd
from tests.needs import convert_with_libreoffice, require_corpus
from xl_tsvd.config.parameters import PREPROCESS
from xl_tsvd.data.steps import STEPS

VALUES = np.random.default_rng(3).lognormal(1, 0.8, (12, 4)).round(3)
FRAME = pd.DataFrame(VALUES, columns=["Cu", "Zn", "Pb", "Cd"])
EXPECTED_VALUES = {
    "log10": np.log(VALUES) / np.log(10),
    "log2": np.log(VALUES) / np.log(2),
    "ln": np.log(VALUES),
    "log1p": np.log(1 + VALUES),
    "sqrt": VALUES**0.5,
    "total": FRAME.div(FRAME.sum(axis=1), axis=0),
    "hellinger": FRAME.div(FRAME.sum(axis=1), axis=0) ** 0.5,
    "clr": np.log(VALUES / stats.gmean(VALUES, axis=1)[:, None]),
    "snv": stats.zscore(VALUES, axis=1, ddof=1),
    "rank": FRAME.rank(),
    "diff": FRAME.diff().dropna(),
    "sqrt, total, ln": np.log(VALUES**0.5 / (VALUES**0.5).sum(axis=1, keepdims=True)),
}
ROW_WISE_STEPS = [steps for steps in EXPECTED_VALUES if steps not in {"rank", "diff"}]


def fit_pca(data, **parameters):
    return xl_tsvd.fit(data, **{"method": "pca", "normalize": "center", "lang": "en", **parameters})


def capture_error(function, *arguments, **parameters):
    with pytest.raises(xl_tsvd.InputError) as raised:
        function(*arguments, **parameters)
    return raised.value


def test_every_declared_step_is_implemented_and_tested():
    assert PREPROCESS.parse_value(", ".join(STEPS)) == tuple(STEPS)
    assert set(STEPS) < set(EXPECTED_VALUES)
    assert capture_error(fit_pca, FRAME, preprocess="log").code == "invalid_value"


@pytest.mark.parametrize("steps", EXPECTED_VALUES)
def test_scores_equal_those_of_independently_transformed_values(steps):
    centered = np.asarray(EXPECTED_VALUES[steps]) - np.asarray(EXPECTED_VALUES[steps]).mean(axis=0)
    left, singular_values, _ = np.linalg.svd(centered, full_matrices=False)
    scores = fit_pca(FRAME, preprocess=steps).embedding
    np.testing.assert_allclose(np.abs(scores), np.abs(left * singular_values)[:, :2], atol=1e-10)


def test_pareto_divides_by_the_root_of_the_sample_standard_deviation():
    expected = np.linalg.svd((FRAME - FRAME.mean()) / FRAME.std() ** 0.5, compute_uv=False)[:2]
    result = xl_tsvd.fit(FRAME, normalize="pareto")
    np.testing.assert_allclose(result.singular_values, expected)
    np.testing.assert_allclose(result.transform(FRAME), result.embedding, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        # rda(decostand(dune, "hellinger")); prcomp(NIR); prcomp(t(scale(t(NIR))))
        ("dune", {"preprocess": "hellinger"}, [0.305666, 0.1997832]),
        ("gasoline", {"exclude": "octane"}, [0.7256514, 0.1133802]),
        ("gasoline", {"exclude": "octane", "preprocess": "snv"}, [0.7986339, 0.09007012]),
    ],
)
def test_published_variance_ratios(name, parameters, expected):
    result = fit_pca(require_corpus() / "data" / f"{name}.csv", **parameters)
    np.testing.assert_allclose(result.explained_variance_ratio, expected, atol=1e-6)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1))
def test_rank_gives_spearman_correlations_with_ties(seed):
    values = np.random.default_rng(seed).integers(0, 5, (30, 3)) * 1.5
    result = fit_pca(values, preprocess="rank", normalize="zscore")
    expected = np.linalg.eigvalsh(stats.spearmanr(values).statistic)[::-1] / 3
    np.testing.assert_allclose(result.explained_variance_ratio, expected[:2])


@pytest.mark.parametrize("steps", ROW_WISE_STEPS)
def test_new_rows_get_the_same_steps(steps):
    result = pickle.loads(pickle.dumps(fit_pca(FRAME, preprocess=steps)))
    np.testing.assert_allclose(result.transform(FRAME[3:6]), result.embedding[3:6], atol=1e-12)


@pytest.mark.parametrize("steps", ["log10", "log2", "ln", "log1p", "sqrt", "sqrt, ln"])
def test_reconstruction_is_in_the_original_units(steps):
    result = fit_pca(FRAME, preprocess=steps, k=4)
    np.testing.assert_allclose(result.inverse_transform(result.embedding), VALUES)
    np.testing.assert_allclose(result.table("Reconstruction").iloc[:, 1:], VALUES)


@pytest.mark.parametrize("step", ["total", "hellinger", "clr", "snv", "rank", "diff"])
def test_unsupported_operations_name_the_step(step):
    result = fit_pca(FRAME, preprocess=f"sqrt, {step}")
    errors = [capture_error(result.inverse_transform, [0, 0]), capture_error(result.table, "Reconstruction")]
    if step in {"rank", "diff"}:
        errors += [capture_error(result.transform, FRAME), capture_error(result.table, "Score")]
    for error in errors:
        assert (error.code, error.parameter) == ("unsupported_operation", "preprocess")
        assert f"preprocess={step}" in str(error)


def test_sparse_input_is_not_silently_left_unprocessed():
    matrix = sparse.csr_array(VALUES)
    assert capture_error(fit_pca, matrix, preprocess="ln").parameter == "preprocess"
    assert capture_error(fit_pca(VALUES, preprocess="ln").transform, matrix).parameter == "preprocess"


@pytest.mark.parametrize(
    ("step", "row", "cell", "alternative"),
    [
        ("log10", [1, 0, 2, 3], "B4", "log1p"),
        ("ln", [1, 2, -5, 3], "C4", "rank"),
        ("log1p", [1, 2, 3, -1], "D4", "rank"),
        ("sqrt", [-2, 2, 3, 1], "A4", "rank"),
        ("clr", [1, 0, 2, 3], "B4", "hellinger"),
        ("hellinger", [1, -1, 2, 3], "B4", "total"),
        ("hellinger", [0, 0, 0, 0], "A4", "log1p"),
        ("total", [0, 0, 0, 0], "A4", "rank"),
        ("snv", [0.1, 0.1, 0.1, 0.1], "A4", "total"),
    ],
)
def test_value_outside_the_domain_names_the_cell_and_a_step_that_works(step, row, cell, alternative):
    rows = [list(FRAME), *VALUES[:2].tolist(), row, *VALUES[2:].tolist()]
    error = capture_error(fit_pca, rows, preprocess=step)
    assert (error.code, error.cell) == ("outside_domain", cell)
    assert str(error).endswith(f"{alternative}.")
    assert len(fit_pca(rows, preprocess=alternative).embedding) == 13


def test_diff_of_a_linear_trend_is_constant_despite_rounding():
    frame = FRAME.assign(Trend=1000 + 0.1 * np.arange(12))
    assert capture_error(fit_pca, frame, preprocess="diff", features=list(frame)).code == "constant_feature"


def test_diff_of_panel_data_stays_within_each_entity():
    frame = FRAME.assign(Firm=list("ABC") * 4, Year=np.repeat([2019, 2020, 2021, 2022], 3))
    result = fit_pca(frame, preprocess="diff", label_col="Firm", period_col="Year")
    expected = fit_pca(frame.groupby("Firm")[list(FRAME)].diff().dropna().to_numpy())
    np.testing.assert_allclose(result.embedding, expected.embedding)
    assert result.table("Embedding")[["Firm", "Year"]].values.tolist() == frame[["Firm", "Year"]][3:].values.tolist()


def test_repro_script_repeats_the_steps_on_the_unprocessed_rows(tmp_path):
    result = fit_pca(FRAME.assign(Site=list("abcdefghijkl")), preprocess="clr, diff", charts="none")
    assert "log-ratio" in result.table("Summary").iloc[0, 1]
    directory = result.save(tmp_path / "results")
    runpy.run_path(str(directory / "repro_tsvd.py"))
    sheets = pd.read_excel(directory / "repro_results.xlsx", sheet_name=None)
    np.testing.assert_allclose(sheets["Embedding"].iloc[:, 1:3], result.embedding, atol=1e-14)
    np.testing.assert_array_equal(sheets["RawData"][list(FRAME)], VALUES)


def test_score_formulas_apply_the_steps(tmp_path):
    results = {}
    for index, steps in enumerate(["log10, total, snv", "log1p, hellinger", "sqrt, clr", "log2", "ln"]):
        result = fit_pca(FRAME * 10, preprocess=steps, normalize="pareto", charts="none")
        book = openpyxl.load_workbook(result.save(tmp_path / str(index)) / "tsvd_results.xlsx")
        sheet = book["Score"]
        for column, value in enumerate(VALUES[0] * 10, 2):
            sheet.cell(sheet.max_row, column, value)
        book.save(path := tmp_path / f"{index}.xlsx")
        results[path] = result
    paths = convert_with_libreoffice(list(results), "xlsx", tmp_path / "recalculated")
    for path, result in zip(paths, results.values(), strict=True):
        scores = pd.read_excel(path, sheet_name="Score")[["PC1", "PC2"]].dropna().to_numpy(float)
        np.testing.assert_allclose(scores, result.embedding[:1], atol=1e-10)
