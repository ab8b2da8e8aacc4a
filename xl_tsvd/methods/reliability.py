"""The Reliability table: the internal consistency of all items, and of each factor's items."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xl_tsvd.data.scaling import ScaledMatrix
from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import DisplayText, Message
from xl_tsvd.linalg.factors import extract_minimum_residual
from xl_tsvd.report.table import INTEGER, Column, NumberBlock, Table, build_number_column

MAX_ITEM_COUNT = 1000
_SCALE_HEADINGS: list[DisplayText] = [Message("Cronbach's α"), Message("McDonald's ω"), "AVE", "CR"]
_ITEM_HEADINGS = [
    Message("Corrected item-total correlation"),
    Message("α if deleted"),
]


@dataclass(frozen=True, eq=False)
class ScaleReliability:
    """The statistics of a sum of items. An undefined statistic is NaN."""

    name: DisplayText
    items: Indices
    signs: Floats  # −1 for a reversed item, or else 1
    alpha: float
    omega: float
    average_variance_extracted: float
    composite_reliability: float
    item_total_correlations: Floats
    alphas_if_deleted: Floats


def check_item_count(item_count: int) -> None:
    if item_count > MAX_ITEM_COUNT:
        message = Message("The Reliability table is limited to {:,} features; the data has {:,}.")
        raise InputError(message.format(MAX_ITEM_COUNT, item_count), code="limit_exceeded", parameter="features")


def compute_reliability(
    scaled: ScaledMatrix, correlations: Floats, loadings: Floats, axes: Sequence[str]
) -> list[ScaleReliability]:
    """Return the scale of all items as entered, then one for each axis on which an item has its largest loading.

    `scaled` is centered, and `loadings` (features × axes) are standardized. Constant features are excluded.
    """
    deviations = scaled.norms * scaled.scaling.scale
    primary_axes = np.abs(loadings).round(9).argmax(axis=1)
    primary_loadings = loadings[np.arange(len(loadings)), primary_axes]

    def evaluate_scale(name: DisplayText, items: Indices, signs: Floats, factor_count: int = 1) -> ScaleReliability:
        keyed = correlations[np.ix_(items, items)] * np.outer(signs, signs)
        weights, magnitudes = deviations[items] / deviations[items].max(), np.abs(primary_loadings[items])
        alpha, item_totals, alphas_if_deleted = _analyze_items(keyed * np.outer(weights, weights))
        omega = _compute_omega(_fit_factors(keyed, factor_count)) if len(items) > 2 else math.nan
        validity = float(np.mean(magnitudes**2)), _compute_omega(magnitudes[:, None])
        if len(items) == 1:
            validity = math.nan, math.nan
        return ScaleReliability(name, items, signs, alpha, omega, *validity, item_totals, alphas_if_deleted)

    all_items = np.flatnonzero(scaled.norms)
    # A one-factor model of several subscales would count most of their common variance as error.
    factor_count = max(1, min(len(set(primary_axes[all_items])), len(all_items) // 3))
    scales = [evaluate_scale(Message("All items"), all_items, np.ones(len(all_items)), factor_count)]
    for axis, name in enumerate(axes):
        if len(items := all_items[primary_axes[all_items] == axis]):
            scales.append(evaluate_scale(name, items, np.where(primary_loadings[items] < 0, -1.0, 1.0)))
    return scales


def build_reliability_table(scales: Sequence[ScaleReliability], features: Sequence[str]) -> Table:
    """Return one row per scale, followed by one row per item of each scale."""
    items = [(scale.name, *item) for scale in scales for item in zip(scale.items, scale.signs, strict=True)]
    scale_values = np.full((len(scales) + len(items), 1 + len(_SCALE_HEADINGS)), np.nan)
    scale_values[: len(scales)] = [
        (len(scale.items), scale.alpha, scale.omega, scale.average_variance_extracted, scale.composite_reliability)
        for scale in scales
    ]
    item_values = [np.column_stack([scale.item_total_correlations, scale.alphas_if_deleted]) for scale in scales]
    blanks = [None] * len(scales)
    reversal_labels = [Message("Yes") if sign < 0 else None for _, _, sign in items]
    return Table(
        [
            Column(Message("Subscale"), [*(scale.name for scale in scales), *(name for name, _, _ in items)]),
            Column(Message("Item", context="of a scale"), [*blanks, *(features[i] for _, i, _ in items)]),
            build_number_column(Message("Item count"), scale_values[:, 0], INTEGER),
            NumberBlock(_SCALE_HEADINGS, scale_values[:, 1:]),
            NumberBlock(_ITEM_HEADINGS, np.vstack([np.full((len(scales), 2), np.nan), *item_values])),
            Column(Message("Reverse-scored"), [*blanks, *reversal_labels]),
        ]
    )


def _analyze_items(covariances: Floats) -> tuple[float, Floats, Floats]:
    """Return α, the corrected item-total correlations, and α without each item."""
    count, variances, sums = len(covariances), covariances.diagonal(), covariances.sum(axis=1)
    # Entry i describes the sum without item i; the last entry describes the full sum.
    totals = sums.sum() - np.append(2 * sums - variances, 0)
    traces, counts = variances.sum() - np.append(variances, 0), count - np.append(np.ones(count), 0)
    totals[totals <= 1e-13 * variances.sum()] = np.nan
    alphas = counts / np.where(counts > 1, counts - 1, np.nan) * (1 - traces / totals)
    return float(alphas[-1]), (sums - variances) / np.sqrt(variances * totals[:-1]), alphas[:-1]


def _fit_factors(correlations: Floats, factor_count: int) -> Floats:
    extraction = extract_minimum_residual(correlations, factor_count)
    return extraction.loadings if extraction.converged else np.full_like(extraction.loadings, np.nan)


def _compute_omega(loadings: Floats) -> float:
    """Return the common share of the variance of the item sum. `loadings` is items × orthogonal factors."""
    true_variance = np.square(loadings.sum(axis=0)).sum()
    error_variance = np.maximum(1 - np.square(loadings).sum(axis=1), 0).sum()
    return float(true_variance / ((true_variance + error_variance) or math.nan))
