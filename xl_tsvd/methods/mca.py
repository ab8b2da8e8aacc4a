"""Multiple correspondence analysis of the indicator matrix, as FactoMineR's MCA."""

from xl_tsvd.i18n import ProgressCallback
from xl_tsvd.methods.correspondence.indicators import fit_indicators
from xl_tsvd.methods.model import Model, Problem


def fit(problem: Problem, on_progress: ProgressCallback) -> Model:
    return fit_indicators(problem, category_weight=1 / len(problem.dataset.features), uses_centroids=False)
