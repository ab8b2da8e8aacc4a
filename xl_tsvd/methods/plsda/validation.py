"""Cross-validation and the permutation test of plsda. Each fold fits all permutations in batches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xl_tsvd.data.scaling import scale_features
from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.linalg.norms import compute_norm
from xl_tsvd.linalg.permutations import compute_canonical_order, compute_p_value, draw_permutations
from xl_tsvd.linalg.pls import compute_pls
from xl_tsvd.methods.plsda.solution import select_classes

FOLD_COUNT, PERMUTATION_COUNT = 7, 200

_BATCH_CELL_COUNT = 2**21
_MAX_REDUCED_SIZE = 1000  # above this, a QR factorization or Gram matrix costs more than it saves


@dataclass(frozen=True, eq=False)
class Validation:
    fold_count: int
    q2: Floats  # for the first 1, 2, … components
    permuted_q2: Floats  # for all components, by permutation
    predicted_codes: Indices  # of each labeled sample, from the fold that excludes it

    @property
    def p_value(self) -> float:
        return compute_p_value(np.append(self.q2[-1], self.permuted_q2))

    @property
    def is_better_than_chance(self) -> bool:
        return bool(self.q2[-1] > 0 and self.p_value <= 0.05)


def validate_plsda(values: Floats, codes: Indices, normalize: str, k: int, seed: int) -> Validation:
    """`values` is in the original units. The result does not depend on row order."""
    rng = np.random.default_rng(seed)
    # Folds stratified by the true classes would favor them over the permutations, and invalidate the p value.
    order = rng.permutation(compute_canonical_order(values, codes))
    folds = np.array_split(np.arange(len(codes)), min(FOLD_COUNT, len(codes)))
    labelings = draw_permutations(codes[order].astype(np.int8), PERMUTATION_COUNT, rng)
    q2, predicted_codes = cross_validate(values[order], labelings, folds, normalize, k)
    return Validation(len(folds), q2[0], q2[1:, -1], predicted_codes[np.argsort(order)])


def cross_validate(
    values: Floats, labelings: Indices, folds: Sequence[Indices], normalize: str, k: int
) -> tuple[Floats, Indices]:
    """Return Q² = 1 − PRESS / SS as labelings × components, and the predicted codes for row 0 of `labelings`."""
    class_counts = np.bincount(labelings[0])
    class_codes = np.arange(len(class_counts), dtype=labelings.dtype)[:, None]
    press, predicted_codes = np.zeros((len(labelings), k)), np.empty(len(values), np.intp)
    for test_rows in folds:
        training_rows = np.delete(np.arange(len(values)), test_rows)
        training, test = _prepare_fold(values[training_rows], values[test_rows], normalize)
        n, p = training.shape
        gram_factors = (training.T @ training,) if p <= min(n, _MAX_REDUCED_SIZE) else (training.T, training)
        batch_size = max(1, _BATCH_CELL_COUNT // (max(n, p) * max(len(class_counts), k)))
        for start in range(0, len(labelings), batch_size):
            batch = labelings[start : start + batch_size, None]
            indicators = (batch.take(training_rows, axis=2) == class_codes).astype(float)  # batch × classes × samples
            cross_products = (indicators.reshape(-1, n) @ training).reshape(len(batch), -1, p)
            factors = compute_pls(cross_products, gram_factors, k)
            scores = (factors.rotations.reshape(-1, p) @ test.T).reshape(len(batch), k, -1)
            test_indicators = batch.take(test_rows, axis=2) == class_codes
            residuals = test_indicators - (class_counts[:, None] - test_indicators.sum(axis=2, keepdims=True)) / n
            for index in range(k):
                residuals -= factors.y_loadings[:, index, :, None] * scores[:, index, None]
                press[start : start + batch_size, index] += np.einsum("bcn,bcn->b", residuals, residuals)
            if start == 0:
                predicted_codes[test_rows] = select_classes((test_indicators[0] - residuals[0]).T)
    return 1 - press / (len(values) - class_counts @ class_counts / len(values)), predicted_codes


def _prepare_fold(training_values: Floats, test_values: Floats, normalize: str) -> tuple[Floats, Floats]:
    """Scale both parts with the statistics of the training part. Wide data is rotated to fewer columns."""
    scaled = scale_features(training_values, normalize).center_columns()
    rows = np.vstack([scaled.values, scaled.scaling.transform(test_values)])
    rows /= compute_norm(scaled.norms) or 1  # prevents overflow; predictions are invariant to it
    if len(rows) < min(rows.shape[1], _MAX_REDUCED_SIZE):
        rows = np.asarray(np.linalg.qr(rows.T, mode="r")).T  # predictions are invariant to a rotation of the features
    return rows[: len(training_values)], rows[len(training_values) :]
