"""Aggregates the rows that repeat a pair of user and item."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xl_tsvd.config.value_types import normalize_text
from xl_tsvd.datatypes import Floats, Indices, Matrix
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message

_HEADING_PATTERNS = {
    "mean": re.compile(
        r"\b(?:rating|rate|score|star|grade|mark|satisfaction)s?\b|[评評打得][分价價]|分[数數值]|星[级級数]|成[绩績]|满意度"
    ),
    "sum": re.compile(
        r"\b(?:quantit(?:y|ies)|(?:qty|count|amount|unit|sale|revenue|spend|play|click|view|visit|order|purchase"
        r"|minute|hour|duration|freq)s?|frequency|times|sold|number of|(?:play|watch) ?time|n)\b"
        r"|[数數销銷]量|[次件个份频笔][数數]|[金售][额額]|[买放击览]量|时长"
    ),
}
_MIN_DISTRIBUTION_SIZE = 20
_RATING_SCALE_MAXIMA = (5, 7, 10)
_RULE_DESCRIPTIONS = {
    "sum": Message("The values of each repeated pair were summed"),
    "mean": Message("The values of each repeated pair were averaged"),
    "last": Message("The last row of each repeated pair was used"),
}
_AMBIGUOUS_RULE = Message(
    "{} occurs more than once, and duplicates=auto cannot determine whether '{}' contains quantities or ratings. "
    "Set duplicates=sum to add the values, duplicates=mean to average them, or duplicates=last to keep the last row."
)


@dataclass(frozen=True, eq=False)
class DuplicatePolicy:
    """The `duplicates` parameter with the training data that resolves `auto`, so that new rows get the same rule."""

    parameter_value: str
    training_values: Floats
    heading: str

    @cached_property
    def _rule(self) -> str | None:
        if self.parameter_value != "auto":
            return self.parameter_value
        return infer_rule(self.training_values[~np.isnan(self.training_values)], self.heading)

    def require_rule(self, repeated_pair: Message, cell: str | None = None) -> str:
        if self._rule is None:
            raise InputError(
                _AMBIGUOUS_RULE.format(repeated_pair, self.heading),
                code="ambiguous_duplicates",
                parameter="duplicates",
                cell=cell,
            )
        return self._rule


def infer_rule(values: Floats, heading: str) -> str | None:
    """Return `sum` or `mean`, or None if there is no evidence or `heading` contradicts `values`."""
    words = re.sub(r"[_\d]", " ", normalize_text(re.sub("(?<=[a-z])(?=[A-Z])", " ", heading)))
    heading_rules = [rule for rule, pattern in _HEADING_PATTERNS.items() if pattern.search(words)]
    if value_rule := _infer_rule_from_values(values):
        return value_rule if not heading_rules or value_rule in heading_rules else None
    return heading_rules[0] if len(heading_rules) == 1 else None


def _infer_rule_from_values(values: Floats) -> str | None:
    """Quantities are concentrated at the low end, with a tail. Ratings are concentrated at the top of a fixed scale."""
    minimum, maximum = values.min(), values.max()
    if minimum < 0:
        return None
    if minimum == maximum == 1 or (maximum > max(_RATING_SCALE_MAXIMA) and maximum / 4 >= np.median(values) > 0):
        return "sum"
    if len(values) < _MIN_DISTRIBUTION_SIZE or (values % 0.5).any():
        return None
    # Above the midpoint minus below it, in standard errors of a symmetric distribution.
    imbalance = np.sign(values - minimum - (maximum - minimum) / 2).sum() / np.sqrt(len(values))
    if maximum in _RATING_SCALE_MAXIMA and imbalance > 3:
        return "mean"
    frequencies = [np.count_nonzero(values == value) for value in range(1, 6)]
    is_decreasing = frequencies == sorted(frequencies, reverse=True)
    return "sum" if minimum == 1 and is_decreasing and imbalance < -3 else None


def build_matrix(values: Floats, rows: Indices, columns: Indices, shape: tuple[int, int], rule: str) -> Matrix:
    """Build a CSR matrix, aggregating repeated pairs by `rule`. A 0 is stored explicitly, because it is a rating."""
    from scipy.sparse import csr_array

    coordinates = rows.astype(np.int32), columns.astype(np.int32)
    if rule == "last":
        last_indices = len(values) - 1 - np.unique(encode_pairs(rows, columns)[::-1], return_index=True)[1]
        return build_matrix(values[last_indices], rows[last_indices], columns[last_indices], shape, "sum")
    matrix = csr_array((values, coordinates), shape=shape)
    if rule == "mean":
        matrix.data /= csr_array((np.ones(len(values)), coordinates), shape=shape).data
    if not np.isfinite(matrix.data).all():
        message = Message("The sum of a repeated pair exceeds the largest supported number.")
        raise InputError(message, code="limit_exceeded")
    return matrix


def encode_pairs(rows: Indices, columns: Indices) -> Indices:
    return rows.astype(np.intp) * (columns.max() + 1) + columns


def find_first_repeat(rows: Indices, columns: Indices) -> int:
    """Return the index of the first entry whose pair occurred earlier."""
    is_first = np.zeros(len(rows), bool)
    is_first[np.unique(encode_pairs(rows, columns), return_index=True)[1]] = True
    return int(is_first.argmin())


def describe_rule(rule: str) -> Message:
    return Message("{} (duplicates={}).").format(_RULE_DESCRIPTIONS[rule], rule)
