"""The steps of `preprocess`, as functions of arrays and as Excel expressions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xl_tsvd.datatypes import Floats, Mask
from xl_tsvd.i18n import Message


@dataclass(frozen=True)
class Domain:
    find_invalid: Callable[[Floats], Mask]  # one flag for each cell, or a single column with one for each row
    requirement: Message


@dataclass(frozen=True)
class Step:
    description: Message
    apply: Callable[[Floats], Floats]
    formula: str = ""  # of the row {x} with {p} cells; empty if the result depends on other rows
    domains: tuple[Domain, ...] = ()
    invert: Callable[[Floats], Floats] | None = None
    alternatives: tuple[str, ...] = ()  # steps with a wider domain, in order of preference


def _divide_by_row_total(values: Floats) -> Floats:
    return values / values.sum(axis=1, keepdims=True)


def _center_rows(values: Floats) -> Floats:
    return values - values.mean(axis=1, keepdims=True)


def _standardize_rows(values: Floats) -> Floats:
    centered = _center_rows(values)
    centered /= np.abs(centered).max(axis=1, keepdims=True)  # keeps the squares in range
    return centered / centered.std(axis=1, ddof=1, keepdims=True)


def _rank_columns(values: Floats) -> Floats:
    """Equal values share the mean of their ranks."""
    ranks = np.empty_like(values)
    for index, column in enumerate(values.T):
        _, inverse, counts = np.unique(column, return_inverse=True, return_counts=True)
        ranks[:, index] = (counts.cumsum() - (counts - 1) / 2)[inverse]
    return ranks


_POSITIVE = Domain(lambda x: x <= 0, Message("values above 0"))
_NON_NEGATIVE = Domain(lambda x: x < 0, Message("values of 0 or more"))
_ABOVE_MINUS_ONE = Domain(lambda x: x <= -1, Message("values above −1"))
_POSITIVE_TOTAL = Domain(
    lambda x: x.sum(axis=1, keepdims=True) <= 1e-14 * np.abs(x).sum(axis=1, keepdims=True),
    Message("a total above 0 in each sample"),
)
_VARYING_ROW = Domain(
    lambda x: np.ptp(x, axis=1, keepdims=True) <= 1e-15 * np.abs(x[:, :1]),
    Message("at least two different values in each sample"),
)
_CELL_ALTERNATIVES = ("log1p", "rank")
_ROW_ALTERNATIVES = ("hellinger", "total", "snv", "rank")

STEPS = {
    "log10": Step(
        Message("the base-10 logarithm"),
        np.log10,
        "LOG10({x})",
        (_POSITIVE,),
        lambda y: 10**y,
        _CELL_ALTERNATIVES,
    ),
    "log2": Step(
        Message("the base-2 logarithm"),
        np.log2,
        "(LN({x})/LN(2))",
        (_POSITIVE,),
        np.exp2,
        _CELL_ALTERNATIVES,
    ),
    "ln": Step(Message("the natural logarithm"), np.log, "LN({x})", (_POSITIVE,), np.exp, _CELL_ALTERNATIVES),
    "log1p": Step(Message("ln(1 + x)"), np.log1p, "LN(1+{x})", (_ABOVE_MINUS_ONE,), np.expm1, ("rank",)),
    "sqrt": Step(
        Message("the square root"),
        np.sqrt,
        "SQRT({x})",
        (_NON_NEGATIVE,),
        lambda y: np.maximum(y, 0) ** 2,
        _CELL_ALTERNATIVES,
    ),
    "total": Step(
        Message("division by each sample's total"),
        _divide_by_row_total,
        "({x}/SUMPRODUCT({x}))",
        (_POSITIVE_TOTAL,),
        alternatives=_ROW_ALTERNATIVES,
    ),
    "hellinger": Step(
        Message("the Hellinger transformation"),
        lambda x: np.sqrt(_divide_by_row_total(x)),
        "SQRT({x}/SUMPRODUCT({x}))",
        (_NON_NEGATIVE, _POSITIVE_TOTAL),
        alternatives=("total", "log1p", "snv", "rank"),
    ),
    "clr": Step(
        Message("the centred log-ratio (CLR) transformation"),
        lambda x: _center_rows(np.log(x)),
        "(LN({x})-SUMPRODUCT(LN({x}))/{p})",
        (_POSITIVE,),
        alternatives=_ROW_ALTERNATIVES,
    ),
    "snv": Step(
        Message("the standard normal variate (SNV) transformation"),
        _standardize_rows,
        "(({x}-SUMPRODUCT({x})/{p})/SQRT(SUMPRODUCT(({x}-SUMPRODUCT({x})/{p})^2)/({p}-1)))",
        (_VARYING_ROW,),
        alternatives=("total", "rank"),
    ),
    "rank": Step(Message("ranking within each feature"), _rank_columns),
    "diff": Step(Message("first differences"), lambda x: np.diff(x, axis=0)),
}
