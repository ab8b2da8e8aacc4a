"""The PLS regression of the centered class indicators on the scaled features."""

from dataclasses import dataclass

import numpy as np

from xl_tsvd.config.parameters import NORMALIZE
from xl_tsvd.data.scaling import ScaledMatrix, scale_features
from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.linalg.norms import choose_safe_scale, compute_column_norms, compute_norm
from xl_tsvd.linalg.pls import compute_pls
from xl_tsvd.methods.classes import Classes
from xl_tsvd.methods.interpretation import build_sign_rule
from xl_tsvd.methods.model import LinearMap, Problem

MAX_COMPONENT_COUNT = 30

_EQUAL_MEANS = Message("The classes have the same mean in every feature, so no axis separates them.")
_LIMIT_REASON = Message("that is the maximum for plsda on {:,} labeled samples and {:,} features")
_RANK_REASON = Message("no covariance between the features and the classes remains after that")


@dataclass(frozen=True, eq=False)
class Solution:
    classes: Classes
    linear: LinearMap
    scores: Floats  # of all samples, including the unlabeled ones
    weights: Floats  # k × features, unit length
    y_loadings: Floats  # k × classes
    r2x: Floats  # of each component, as is `r2y`
    r2y: Floats

    @property
    def vip(self) -> Floats:
        """The variable importance in projection of each feature. The mean square is 1."""
        return np.sqrt(self.weights.shape[1] * (self.r2y @ self.weights**2) / self.r2y.sum())

    def predict_codes(self, scores: Floats) -> Indices:
        return select_classes(scores @ self.y_loadings + self.classes.priors)


def select_classes(indicators: Floats) -> Indices:
    """Return the argmax of each row. Values within rounding error are tied, and the first class is selected."""
    return (indicators >= indicators.max(axis=1, keepdims=True) - 1e-10).argmax(axis=1)


def solve_plsda(problem: Problem, classes: Classes) -> Solution:
    values = problem.dataset.values
    if len(classes.codes) == len(values):
        training = scaled = problem.scaled.center_columns()
    else:
        training = scale_features(values[classes.labeled_rows], problem.settings[NORMALIZE]).center_columns()
        all_values = training.scaling.transform(values)
        scaled = ScaledMatrix(all_values, training.scaling, compute_column_norms(all_values))
    n, p = training.values.shape
    k = problem.resolve_component_count(min(n - 1, p, MAX_COMPONENT_COUNT), _LIMIT_REASON.format(n, p))
    norm = compute_norm(training.norms)
    unit = choose_safe_scale(norm) if norm else 1.0
    predictors = training.values if unit == 1 else training.values / unit
    indicators = np.eye(len(classes.names))[classes.codes] - classes.priors
    cross_products = indicators.T @ predictors
    if np.linalg.norm(cross_products) <= 1e-13 * np.sqrt(n) * norm / unit:
        raise InputError(_EQUAL_MEANS, code="no_variance", parameter="group_col")
    factors = compute_pls(cross_products[None], (predictors.T, predictors), k)
    k = min(k, problem.resolve_component_count(int(factors.y_loadings[0].any(axis=1).sum()), _RANK_REASON))
    signs = build_sign_rule(problem)(factors.weights[0, :k])[:, None]
    weights, rotations, x_loadings, y_loadings = (
        array[0, :k] * signs for array in (factors.weights, factors.rotations, factors.x_loadings, factors.y_loadings)
    )
    scores = scaled.values @ rotations.T
    score_norms = compute_column_norms(scores[classes.labeled_rows])
    return Solution(
        classes,
        LinearMap(scaled, rotations, x_loadings),
        scores,
        weights,
        y_loadings / unit,
        r2x=np.square(x_loadings * (score_norms / norm)[:, None]).sum(axis=1),
        r2y=np.square(y_loadings * (score_norms / unit)[:, None]).sum(axis=1) / np.square(indicators).sum(),
    )
