"""Factor analysis of mixed data, as FactoMineR's FAMD."""

from xl_tsvd.i18n import ProgressCallback
from xl_tsvd.methods.correspondence.indicators import fit_indicators
from xl_tsvd.methods.model import Model, Problem


def fit(problem: Problem, on_progress: ProgressCallback) -> Model:
    return fit_indicators(problem, category_weight=1, uses_centroids=True)
