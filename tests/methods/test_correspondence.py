"""ca, mca and famd against FactoMineR and against dense NumPy formulas."""

import pickle
import runpy

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_iris

import xl_tsvd
from tests.needs import require_corpus
from xl_tsvd import InputError, service

HAIR_EYE = [
    ["Hair", "Brown", "Blue", "Hazel", "Green"],
    ["Black", 68, 20, 15, 5],
    ["Brown", 119, 84, 54, 29],
    ["Red", 26, 17, 14, 14],
    ["Blond", 7, 94, 10, 16],
]
CAR_CATEGORIES = ["cyl", "vs", "am", "gear"]


def get_data_path(name):
    return require_corpus() / "data" / f"{name}.csv"


def create_survey(row_count=40):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "Name": [f"person {row}" for row in range(row_count)],
            "Drink": rng.choice(["tea", "coffee", "None"], row_count),
            "Income": rng.normal(50, 10, row_count),
            "Region": rng.choice(["north", "south", "east"], row_count),
            "Shop": rng.choice(["yes", "no"], row_count),
        }
    )


def fit_survey(data, method, **parameters):
    return xl_tsvd.fit(data, method=method, **({"supplementary": "Income"} if method == "mca" else {}) | parameters)


def assert_close_up_to_sign(actual, expected, atol=2e-6):
    assert_allclose(np.abs(np.asarray(actual, float)), np.abs(expected), atol=atol)


def get_quality(result, table_name, row):
    """Return the contributions in percent and the cos² of a two-component result."""
    return result.table(table_name).iloc[row, -4:].to_numpy(float) * [100, 100, 1, 1]


def capture_error(call, *arguments, **parameters):
    with pytest.raises(InputError) as raised:
        call(*arguments, **parameters)
    return raised.value


def test_ca_matches_factominer_on_children():
    result = xl_tsvd.fit(get_data_path("children"), method="ca")  # CA(children)
    assert_allclose(result.singular_values**2, [0.03540154, 0.01311474], atol=1e-8)
    assert dict(result.table("Metrics").values)["χ²"] == pytest.approx(98.80159)
    signs = np.sign(result.embedding[0]) * [-1, 1]
    assert_allclose(result.embedding[0] * signs, [-0.1152675, 0.02004613], atol=1e-7)
    coordinates = result.table("Categories")[["Dim1", "Dim2"]]
    assert_allclose(coordinates.iloc[0] * signs, [-0.2093179, -0.08072742], atol=1e-7)
    assert_allclose(get_quality(result, "Categories", 0), [25.1101929, 10.0818933, 0.676189469, 0.100576805])
    assert_allclose(get_quality(result, "Contributions", 0), [4.549939354, 0.371463138, 0.4284493466, 0.0129582689])


def test_ca_matches_factominer_on_hair_and_eye_color():
    result = xl_tsvd.fit(HAIR_EYE, method="ca", k=3)  # CA(margin.table(HairEyeColor, 1:2)), and chisq.test
    assert_allclose(result.table("ExplainedVariance")["Eigenvalue"], [0.20877265165, 0.02222661457, 0.00259843922])
    assert_close_up_to_sign(result.embedding[0], [0.5045624301, -0.2148204551, -0.0555090896])
    assert_close_up_to_sign(result.table("Categories").iloc[0, 2:5], [0.4921576725, -0.0883215134, -0.0216113052])
    metrics = dict(result.table("Metrics").values)
    assert_allclose([metrics["χ²"], metrics["χ² df"], metrics["χ² p"]], [138.289842, 9, 2.32528679e-25])


def test_mca_matches_factominer_on_tea():
    result = xl_tsvd.fit(get_data_path("tea"), method="mca", k=3)  # MCA(tea[1:18])
    assert_allclose(result.singular_values**2, [0.1482744, 0.1215467, 0.09000954], atol=1e-7)
    assert_close_up_to_sign(result.embedding[0, :2], [-0.5410145, -0.1486055])


def test_mca_matches_factominer_on_cars():
    # MCA(mtcars[c("cyl", "vs", "am", "gear", "mpg")], quanti.sup = 5), with factors
    result = xl_tsvd.fit(get_data_path("mtcars"), method="mca", features=CAR_CATEGORIES, supplementary="mpg")
    eigenvalues = [0.6935867053, 0.3671890420, 0.2514123841, 0.1208080432, 0.0415095823, 0.0254942431]
    assert_allclose(result.table("ExplainedVariance")["Eigenvalue"], eigenvalues)
    assert_close_up_to_sign(result.embedding[0], [0.458777689, 0.167640529])
    assert_close_up_to_sign(result.table("Categories").iloc[0, 3:5], [1.076873075, -0.059118525])
    assert_allclose(get_quality(result, "Categories", 0), [14.3684854602, 0.0817975288, 0.60743865846, 0.00183071429])
    assert_allclose(get_quality(result, "Contributions", 0), [0.948317666, 0.239176416, 0.1125934925, 0.0150337303])
    assert_allclose(result.table("Associations")["Dim1"], [0.876969950, 0.598661309, 0.486418347, 0.812297214])
    assert_close_up_to_sign(result.table("Supplementary").iloc[0, -2:], [0.830007568, 0.00616337296])


def test_famd_matches_factominer_on_iris():
    iris = load_iris(as_frame=True)
    result = xl_tsvd.fit(iris.data.assign(Species=iris.target_names[iris.target]), method="famd", k=3)  # FAMD(iris)
    assert_allclose(result.singular_values**2, [3.870159, 1.342224, 0.5917088], atol=1e-6)
    assert_close_up_to_sign(result.embedding[0, :2], [-2.643907, 0.6039665])


def test_famd_matches_factominer_on_cars():
    # FAMD(mtcars[c("mpg", "hp", "wt", "cyl", "vs", "am", "gear")]), with factors
    features = ["mpg", "hp", "wt", *CAR_CATEGORIES]
    result = xl_tsvd.fit(get_data_path("mtcars"), method="famd", features=features, categorical=CAR_CATEGORIES)
    assert_allclose(result.singular_values**2, [4.93277185, 1.70112669])
    assert_close_up_to_sign(result.embedding[0], [-1.09316835, 0.28490621])
    coordinates = result.table("Categories").loc[[0, 3], ["Dim1", "Dim2"]]
    assert_close_up_to_sign(coordinates, [[-0.9293694450, 0.0548762222], [-2.53481961457, 0.00674351697]])
    assert_allclose(get_quality(result, "Categories", 0), [17.509984057, 0.177023839, 0.86372756524, 0.00301139976])
    assert_allclose(get_quality(result, "Categories", 3), [9.077259814779, 5.40184725e-4, 0.925307102, 6.54884462e-6])
    assert_allclose(get_quality(result, "Contributions", 0), [0.757064870, 0.149113579, 0.14607083078, 0.00992186304])
    assert_allclose(result.table("Associations")["Dim2"][2:4], [0.05948744236, 0.03843943222])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(6, 30), st.integers(1, 4), st.integers(1, 3), st.booleans())
def test_mca_matches_dense_svd_despite_ties_and_rank_deficiency(seed, row_count, feature_count, k, is_duplicated):
    codes = np.random.default_rng(seed).integers(0, 4, (row_count, feature_count))
    codes = np.hstack([codes, codes]) if is_duplicated else codes
    assume(np.ptp(codes, axis=0).all())
    indicators = pd.get_dummies(pd.DataFrame(codes).astype(str)).to_numpy(float)
    frequencies = indicators.mean(axis=0)
    expected = np.linalg.svd((indicators - frequencies) / np.sqrt(frequencies * codes.size), compute_uv=False)[:k]
    if expected[-1] < 1e-9 or len(expected) < k:
        assert capture_error(xl_tsvd.fit, codes, method="mca", k=k).code == "too_many_components"
        return
    scores = xl_tsvd.fit(codes, method="mca", k=k).embedding
    assert_allclose(scores.T @ scores / row_count, np.diag(expected**2), atol=1e-11)
    assert_allclose(scores.mean(axis=0), 0, atol=1e-11)


@pytest.mark.parametrize("shape", [(30, 8), (8, 30), (400, 300)])
def test_sparse_ca_matches_dense_ca(shape):
    counts = np.random.default_rng(0).poisson(1.5, shape)
    dense, result = xl_tsvd.fit(counts, method="ca"), xl_tsvd.fit(sparse.csr_array(counts), method="ca")
    assert_allclose(result.embedding, dense.embedding, atol=1e-7)
    assert_allclose(result.transform(counts[:3] * 2), dense.embedding[:3], atol=1e-7)
    pd.testing.assert_frame_equal(result.table("Categories"), dense.table("Categories"), atol=1e-7)


@pytest.mark.parametrize("method", ["mca", "famd"])
def test_scores_do_not_depend_on_row_order_and_new_rows_repeat_them(method):
    survey = create_survey()
    result = pickle.loads(pickle.dumps(fit_survey(survey, method, component_names="Taste")))
    assert list(result.table("Embedding")) == ["Name", "Taste", "Dim2"]
    assert_allclose(fit_survey(survey[::-1], method).embedding[::-1], result.embedding, atol=1e-10)
    assert sparse.issparse(result._analysis.model.solution.matrix.values)
    for rows in survey.iloc[:3, ::-1], survey[:3].values.tolist(), survey[result.features][:3].values.tolist():
        assert_allclose(result.transform(rows), result.embedding[:3], atol=1e-12)


def test_unseen_category_is_located():
    result = fit_survey(create_survey(), "mca")
    error = capture_error(result.transform, [["Drink", "Region", "Shop"], ["tea", "east", "no"], ["tea", "west", "no"]])
    assert (error.code, error.cell) == ("unknown_category", "B3")
    assert "west" in str(error)


@pytest.mark.parametrize(("missing", "replacement"), [("drop", None), ("zero", "own"), ("mean", "mode")])
def test_blank_categories_follow_missing(missing, replacement):
    survey = create_survey()
    survey.loc[[3, 7], "Region"] = [None, "NA"]
    assert capture_error(fit_survey, survey, "famd").code == "missing_value"
    expected = survey.drop([3, 7])
    if replacement:
        expected = survey.copy()
        expected.loc[[3, 7], "Region"] = survey["Region"].mode()[0] if replacement == "mode" else "own"
    result = fit_survey(survey, "famd", missing=missing)
    assert_allclose(result.embedding, fit_survey(expected, "famd").embedding, atol=1e-10)
    assert_allclose(result.transform(survey), result.embedding, atol=1e-12)


@pytest.mark.parametrize(
    ("rows", "code", "cell"),
    [
        ([["a", 1, 2, 9], ["b", 3, -1, 4], ["c", 5, 7, 1]], "negative_value", "C3"),
        ([["a", 1, 2, 9], ["b", 0, 0, 0], ["c", 5, 7, 1]], "empty_row", "B3"),
        ([["a", 1, 0, 9], ["b", 3, 0, 4], ["c", 5, 0, 1]], "constant_feature", None),
        ([["a", 1, 2, 4], ["b", 2, 4, 8], ["c", 5, 10, 20]], "no_variance", None),
    ],
)
def test_ca_rejects_tables_without_profiles(rows, code, cell):
    error = capture_error(xl_tsvd.fit, [["Name", "x", "y", "z"], *rows], method="ca")
    assert (error.code, error.cell) == (code, cell)


def test_ca_accepts_column_of_equal_counts():
    result = xl_tsvd.fit([["Name", "x", "y"], ["a", 10, 30], ["b", 10, 10]], method="ca")
    assert dict(result.table("Metrics").values)["χ²"] == pytest.approx(3.75)


def test_column_with_level_per_row_is_a_question():
    survey = create_survey()
    error = capture_error(xl_tsvd.fit, survey, method="mca")
    assert error.code == "too_many_categories"
    assert [choice.options for choice in error.choices] == [{"exclude": "Income"}, {"method": "famd"}]


def test_describe_table_reports_roles_and_keeps_none_as_category():
    overview = xl_tsvd.describe_table(create_survey(), method="mca", supplementary="Income")
    assert [column.role for column in overview.columns] == ["label", "feature", "supplementary", "feature", "feature"]
    assert not any(column.missing_count for column in overview.columns)


@pytest.mark.parametrize("method", ["mca", "famd"])
def test_export_keeps_categories_and_script_reproduces_results(method, tmp_path):
    survey = create_survey().assign(Floor=[1, 2, 10, 2] * 10, Notes="private")
    survey.loc[5, "Region"] = None
    table = service.load_table(survey)
    options = {"method": method, "missing": "zero", "categorical": "Floor", "exclude": "Notes", "charts": "none"}
    options |= {"supplementary": "Income, Shop" if method == "mca" else "Shop", "lang": "en"}
    report = service.run_job("run", table, table.resolve_settings(options), service.load_table(survey[:6]))
    directory = service.export_report(report, service.prepare_output("directory", tmp_path / "output")).path
    runpy.run_path(directory / "repro_tsvd.py")
    original, repeated = (
        pd.read_excel(directory / name, sheet_name=None, keep_default_na=False)
        for name in ("tsvd_results.xlsx", "repro_results.xlsx")
    )
    expected = survey.drop(columns="Notes").fillna("")
    pd.testing.assert_frame_equal(original["RawData"], expected, check_like=True, check_dtype=False)
    for name in "Embedding", "Categories", "Supplementary", "NewRows":
        pd.testing.assert_frame_equal(repeated[name], original[name])
    rerun = xl_tsvd.fit(directory / "tsvd_results.xlsx", sheet="RawData")
    assert_allclose(rerun.embedding, original["Embedding"][["Dim1", "Dim2"]], atol=1e-9)
