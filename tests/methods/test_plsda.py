import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_iris
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import xl_tsvd
from tests.needs import require_corpus
from xl_tsvd.methods.plsda.validation import cross_validate, validate_plsda


def build_frame(values, codes):
    return pd.DataFrame(values).add_prefix("x").assign(kind=[f"class {code}" for code in codes])


def fit_plsda(data, **parameters):
    return xl_tsvd.fit(data, **{"method": "plsda", "group_col": "kind", "lang": "en", **parameters})


def generate_classes(row_count, feature_count, shift, seed=0):
    rng, codes = np.random.default_rng(seed), np.arange(row_count) % 3
    return rng.normal(size=(row_count, feature_count)) + shift * rng.normal(size=(3, feature_count))[codes], codes


def test_iris_matches_r():
    result = fit_plsda(build_frame(*load_iris(return_X_y=True)))
    np.testing.assert_allclose(abs(result.embedding[0]), [2.292333, 0.4074454], rtol=1e-6)
    vip = result.table("VIP").set_index("Feature")["VIP"].sort_index()
    np.testing.assert_allclose(vip, [0.8933652, 0.9320558, 1.078111, 1.082057], rtol=1e-6)
    np.testing.assert_allclose(result.table("ExplainedVariance")["Cumulative R²Y"][1], 0.5572689, rtol=1e-6)
    assert "is better than chance" in result.table("Summary")["Text"][1]


def test_mtcars_matches_r():
    # plsr(model.matrix(~ factor(cyl) - 1) ~ x, 2, scale=TRUE, method="oscorespls", validation="LOO")
    cars = pd.read_csv(require_corpus() / "data/mtcars.csv")
    values, codes = cars[["mpg", "disp", "hp", "drat", "wt", "qsec"]].to_numpy(), cars["cyl"].to_numpy() // 2 - 2
    result = fit_plsda(build_frame(values, codes))
    np.testing.assert_allclose(abs(result.embedding[0]) * np.sqrt(31 / 32), [0.7856313226, 0.1559930738])
    np.testing.assert_allclose(result.explained_variance_ratio, [0.6973773072, 0.1244819918])
    np.testing.assert_allclose(result.table("ExplainedVariance")["Cumulative R²Y"][1], 0.5948223233)
    vip = result.table("VIP").set_index("Feature")["VIP"].sort_index()
    np.testing.assert_allclose(vip, [1.11448975, 1.172705348, 1.082981502, 0.8878123629, 0.9553254403, 0.7134201736])
    q2, _ = cross_validate(values, codes[None], np.arange(32)[:, None], "zscore", 2)
    np.testing.assert_allclose(q2[0], [0.4844684617, 0.3951829927])


@pytest.mark.parametrize("feature_count", [5, 32, 200])
def test_cross_validation_matches_pipeline_with_scaling_in_each_fold(feature_count):
    values, codes = generate_classes(35, feature_count, 0.5)
    labelings = np.array([codes, np.random.default_rng(1).permutation(codes)])
    q2, predicted_codes = cross_validate(values, labelings, np.split(np.arange(35), 7), "zscore", 3)
    pipeline = make_pipeline(StandardScaler(), PLSRegression(3, scale=False, tol=1e-22, max_iter=10_000))
    for index, indicators in enumerate(np.eye(3)[labelings]):
        predictions = cross_val_predict(pipeline, values, indicators, cv=KFold(7))
        expected = 1 - np.square(indicators - predictions).sum() / (35 * indicators.var(axis=0).sum())
        assert q2[index, -1] == pytest.approx(expected, abs=1e-7)
        if index == 0:
            np.testing.assert_array_equal(predicted_codes, predictions.argmax(axis=1))


def test_noise_is_reported_as_no_better_than_chance():
    result = fit_plsda(build_frame(*generate_classes(30, 500, 0)))
    assert result.table("ExplainedVariance")["Cumulative R²Y"][1] > 0.9
    assert "no better than chance" in result.table("Summary")["Text"][1]


def test_p_values_of_noise_are_uniform():
    p_values = [validate_plsda(*generate_classes(15, 20, 0, seed), "zscore", 2, 42).p_value for seed in range(40)]
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.14)  # 3 standard errors


def test_results_are_independent_of_row_order():
    data = build_frame(*generate_classes(30, 6, 0.4))
    shuffled = data.sample(frac=1, random_state=1)
    first, second = fit_plsda(data), fit_plsda(shuffled.reset_index(drop=True))
    np.testing.assert_allclose(second.embedding, first.embedding[shuffled.index], atol=1e-10)
    for name in ("VIP", "ExplainedVariance", "Confusion", "Permutations"):
        pd.testing.assert_frame_equal(first.table(name), second.table(name), rtol=1e-9)


def test_unlabeled_rows_are_predicted_without_affecting_the_fit():
    data = build_frame(*generate_classes(36, 50, 2))
    training = fit_plsda(data[:30])
    result = fit_plsda(data.assign(kind=data["kind"].where(data.index < 30)))
    np.testing.assert_allclose(result.embedding, training.transform(data), atol=1e-10)
    assert result.table("Predictions")["Predicted class"].tolist() == data["kind"].tolist()
    _, new_rows = training._analysis.project_new_rows(xl_tsvd.service.load_table(data[30:]).data)
    assert [row[3] for row in new_rows.to_rows()] == data["kind"][30:].tolist()


def test_component_count_is_limited_to_the_rank():
    values, codes = generate_classes(20, 1, 1)
    data = build_frame(values * [1, 2, 3], codes)
    assert fit_plsda(data).embedding.shape == (20, 1)
    with pytest.raises(xl_tsvd.InputError) as raised:
        fit_plsda(data, k=2)
    assert raised.value.code == "too_many_components"


def test_singleton_class_is_rejected_by_name():
    values, codes = generate_classes(12, 3, 1)
    with pytest.raises(xl_tsvd.InputError, match="class 7") as raised:
        fit_plsda(build_frame(values, [*codes[:-1], 7]))
    assert (raised.value.code, raised.value.parameter) == ("too_few_samples", "group_col")
