"""Compare PCA with the published output of other programs."""

import numpy as np
import pytest
from sklearn.datasets import load_iris

from tests.methods.pca.helpers import fit_pca, has_note, load_published_data, read_labeled_values, select_columns

TIMED_EVENTS = "100m, 400m, 110m.hurdle, 1500m"


@pytest.fixture
def decathlon():
    return load_published_data("decathlon").drop(columns=["Rank", "Points", "Competition"])


@pytest.fixture
def holzinger():
    return load_published_data("HolzingerSwineford1939_x1_x9")


def test_us_arrests_matches_prcomp():
    result = fit_pca(load_published_data("USArrests"), k=4)
    deviations = np.sqrt(result.table("ExplainedVariance")["Eigenvalue"])
    assert list(deviations) == pytest.approx([1.5748783, 0.9948694, 0.5971291, 0.4164494], abs=1e-7)
    assert result.components[0] == pytest.approx([0.5358995, 0.5831836, 0.2781909, 0.5434321], abs=1e-7)


def test_iris_correlation_eigenvalues_match_reference():
    eigenvalues = fit_pca(load_iris().data).table("Eigenvalues")
    expected = [2.91849782, 0.91403047, 0.14675688, 0.02071484]
    assert list(eigenvalues["Eigenvalue"]) == pytest.approx(expected, abs=1e-8)
    assert list(eigenvalues["Kept"]) == ["Yes", "Yes", "No", "No"]


def test_covariance_eigenvalues_match_smith_tutorial():
    x = [2.5, 0.5, 2.2, 1.9, 3.1, 2.3, 2, 1, 1.5, 1.1]
    y = [2.4, 0.7, 2.9, 2.2, 3, 2.7, 1.6, 1.1, 1.6, 0.9]
    actual = fit_pca(np.column_stack([x, y]), normalize="none").table("ExplainedVariance")["Eigenvalue"]
    assert list(actual) == pytest.approx([1.28402771, 0.0490833989], abs=1e-8)


def test_decathlon_matches_factominer(decathlon):
    result = fit_pca(decathlon, k=3)
    assert list(result.table("ExplainedVariance")["Eigenvalue"]) == pytest.approx([3.272, 1.737, 1.405], abs=5e-4)
    assert np.abs(result.embedding[0, :2]) == pytest.approx([0.792, 0.772], abs=5e-4)
    assert select_columns(result, "Contributions", "contribution")[0, :2] == pytest.approx([0.00467, 0.00836], abs=5e-6)
    assert select_columns(result, "Contributions", "cos²")[0, :2] == pytest.approx([0.112, 0.106], abs=5e-4)


def test_decathlon_ranking_reports_negative_pole_vault_weight(decathlon):
    result = fit_pca(decathlon, k=3, reverse=TIMED_EVENTS)
    loadings = result.table("Loadings")
    assert list(loadings["Feature"][loadings["Net weight in ranking"] < 0]) == ["Pole.vault"]
    assert has_note(result, "negative for Pole.vault")
    assert "negative for Pole.vault" in read_labeled_values(result, "Summary")["Results"]
    assert set(result.table("Ranking").nsmallest(3, "Rank").iloc[:, 0]) == {
        "Sebrle",
        "Clay",
        "Karpov",
    }  # the Olympic medalists


def test_adequacy_matches_jamovi(holzinger):
    kmo, chi_square, degrees_of_freedom, p_value, *feature_kmo = fit_pca(holzinger).table("Adequacy")["Value"]
    assert [kmo, chi_square, degrees_of_freedom] == pytest.approx([0.752, 904.097, 36], abs=5e-4)
    assert feature_kmo == pytest.approx([0.805, 0.778, 0.734, 0.763, 0.739, 0.808, 0.593, 0.683, 0.788], abs=5e-4)
    assert p_value == pytest.approx(1.912078874e-166, rel=1e-6, abs=0)  # psych::cortest.bartlett


def test_varimax_matches_jamovi(holzinger):
    result = fit_pca(holzinger, k="kaiser", rotation="varimax")
    assert list(result.table("ExplainedVariance")["Rotated variance"]) == pytest.approx([2.501, 1.872, 1.847], abs=2e-3)
    assert select_columns(result, "Loadings", "loading")[4] == pytest.approx([0.903, 0.060, 0.077], abs=2e-3)


def test_varimax_matches_converged_r(holzinger):
    """stats::varimax(loadings, eps = 1e-15) in R 4.2."""
    loadings = select_columns(fit_pca(holzinger, k=3, rotation="varimax"), "Loadings", "loading")
    assert loadings[4] == pytest.approx([0.90295398, 0.06050457, 0.07722255], abs=1e-7)
    assert loadings[6] == pytest.approx([0.09794347, -0.15317290, 0.82988778], abs=1e-7)


def test_promax_matches_r(holzinger):
    """stats::promax(converged varimax loadings / h) * h in R 4.2, where h is each row's length."""
    result = fit_pca(holzinger, k=3, rotation="promax")
    loadings = select_columns(result, "Loadings", "loading")
    assert loadings[0] == pytest.approx([0.21075356, 0.64686771, 0.07234407], abs=1e-6)
    assert loadings[6] == pytest.approx([0.04473485, -0.28475446, 0.87563713], abs=1e-6)
    assert result.explained_variance_ratio * 9 == pytest.approx([2.50518829, 1.86582242, 1.84920605], abs=1e-6)
    score_correlations = result.table("ExplainedVariance")["Correlation with RC1"]
    assert list(score_correlations) == pytest.approx([1, 0.31427023, 0.23125981], abs=1e-6)


def test_mtcars_outlier_statistics_match_mdatools():
    mazda = fit_pca(load_published_data("mtcars").drop(columns=["vs", "am"])).table("Outliers").iloc[0]
    assert mazda.iloc[0] == "Mazda RX4"
    assert list(mazda.iloc[1:3]) == pytest.approx([0.7393467, 6.852714], abs=1e-6)
    assert list(mazda.iloc[3:5] * 31 / 32) == pytest.approx([0.8461148, 3.054654], abs=1e-6)
