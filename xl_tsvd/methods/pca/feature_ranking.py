"""Composite scores from non-negative feature weights: `ranking=weights`, `entropy` and `topsis`."""

from dataclasses import dataclass

import numpy as np

from xl_tsvd.config.methods import RANKING
from xl_tsvd.datatypes import Floats
from xl_tsvd.methods.pca.ranking import rank_scores
from xl_tsvd.methods.pca.solution import PcaSolution


@dataclass(frozen=True, eq=False)
class FeatureRanking:
    weights: Floats  # one per feature, with sum 1
    scores: Floats
    ranks: Floats
    entropies: Floats | None = None  # one per feature; None for ranking=weights
    distances: Floats | None = None  # ranking=topsis: samples × (D⁺, D⁻)


def compute_feature_ranking(solution: PcaSolution) -> FeatureRanking:
    kind, axes = solution.problem.settings[RANKING], solution.axes
    values = _scale_to_unit_range(solution.problem.scaled.values, solution.directions)
    entropies = None if kind == "weights" else _compute_entropies(values)
    # An oblique axis can have a negative variance ratio, which must not make a weight negative.
    weights = np.maximum(axes.ratios, 0) @ np.abs(axes.patterns) if entropies is None else 1 - entropies
    weights /= weights.sum()
    if kind == "topsis":
        distances = _compute_ideal_distances(values * weights)
        scores = distances[:, 1] / distances.sum(axis=1)
    else:
        distances, scores = None, values @ weights
    return FeatureRanking(weights, scores, rank_scores(scores), entropies, distances)


def _scale_to_unit_range(values: Floats, directions: Floats) -> Floats:
    """Map the worst value of each column to 0 and the best to 1. A constant column becomes 0."""
    scaled = values * directions
    scaled -= scaled.min(axis=0)
    spans = scaled.max(axis=0)
    scaled /= np.where(spans > 0, spans, 1)
    return scaled


def _compute_entropies(values: Floats) -> Floats:
    """Return −Σ p ln p / ln n per column, with 0 ln 0 = 0. A constant column has the maximum entropy, 1."""
    totals = values.sum(axis=0)
    proportions = values / np.where(totals > 0, totals, 1)
    logarithms = np.log(proportions, out=np.zeros_like(proportions), where=proportions > 0)
    return np.where(totals > 0, -np.einsum("ij,ij->j", proportions, logarithms) / np.log(len(values)) + 0.0, 1)


def _compute_ideal_distances(weighted_values: Floats) -> Floats:
    ideal_points = weighted_values.max(axis=0), weighted_values.min(axis=0)
    return np.column_stack([np.linalg.norm(weighted_values - point, axis=1) for point in ideal_points])
