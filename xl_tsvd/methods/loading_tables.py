"""The tables SortedLoadings, Correlations and Residuals, for any model with standardized loadings."""

from collections.abc import Sequence

import numpy as np

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.interpretation import MIN_LOADING, SORT_LOADINGS
from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import DisplayText, Message
from xl_tsvd.report.builders import FEATURE
from xl_tsvd.report.table import P_VALUE, Block, Column, NumberBlock, Style, Table

MAX_CORRELATED_FEATURES = 2000
_COEFFICIENT_STYLE = Style("0.000")


def is_sorted_loadings_requested(settings: Settings) -> bool:
    return settings.is_changed(SORT_LOADINGS) or settings.is_changed(MIN_LOADING)


def sort_features_by_loading(loadings: Floats) -> Indices:
    """Return the row indices of `loadings`, by the axis of the largest absolute loading, then by its size."""
    magnitudes = np.nan_to_num(np.abs(loadings)).round(9)  # rounding errors must not break ties
    largest = magnitudes.max(axis=1)
    return np.lexsort((-largest, magnitudes.argmax(axis=1), largest == 0))


def build_sorted_loadings_table(
    features: Sequence[str], axes: Sequence[DisplayText], loadings: Floats, settings: Settings
) -> Table:
    """Apply `sort_loadings` and `min_loading` to `loadings` (features × axes)."""
    order = sort_features_by_loading(loadings) if settings[SORT_LOADINGS] else np.arange(len(features))
    visible_loadings = np.where(np.abs(loadings) >= settings[MIN_LOADING] - 1e-12, loadings, np.nan)
    return Table(
        [
            Column(FEATURE, [features[index] for index in order]),
            NumberBlock(axes, visible_loadings[order], _COEFFICIENT_STYLE),
        ]
    )


def check_correlation_size(feature_count: int) -> None:
    """Call this before computing a correlation matrix for Correlations or Residuals."""
    if feature_count > MAX_CORRELATED_FEATURES:
        message = Message("The tables Correlations and Residuals support at most {:,} features, but the data has {:,}.")
        raise InputError(
            message.format(MAX_CORRELATED_FEATURES, feature_count), code="limit_exceeded", parameter="features"
        )


def build_correlations_table(features: Sequence[str], correlations: Floats, sample_count: int | None) -> Table:
    """Return the matrix of r, followed by that of two-sided p values if `sample_count` is known and above 2."""
    blocks: list[Block] = [Column(FEATURE, features), NumberBlock(features, correlations, _COEFFICIENT_STYLE)]
    if sample_count is not None and sample_count > 2:
        from scipy.special import betainc

        p_values = betainc((sample_count - 2) / 2, 0.5, np.maximum(1 - correlations**2, 0))
        np.fill_diagonal(p_values, np.nan)
        blocks.append(NumberBlock([f"p ({feature})" for feature in features], p_values, P_VALUE))
    return Table(blocks)


def build_residuals_table(features: Sequence[str], correlations: Floats, unrotated_loadings: Floats) -> Table:
    """Return the observed minus the reproduced correlations. The diagonal is 1 − communality."""
    residuals = correlations - unrotated_loadings @ unrotated_loadings.T
    return Table([Column(FEATURE, features), NumberBlock(features, residuals, _COEFFICIENT_STYLE)])
