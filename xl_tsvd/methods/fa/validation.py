"""The conditions under which common factors can be extracted."""

from collections.abc import Sequence

import numpy as np

from xl_tsvd.config.methods import EXTRACTION
from xl_tsvd.config.parameters import N_COMPONENTS
from xl_tsvd.datatypes import Floats
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.linalg.factors import Extraction, count_degrees_of_freedom
from xl_tsvd.methods.model import Problem
from xl_tsvd.methods.pca.adequacy import find_singularity

MIN_FEATURE_COUNT, MAX_FEATURE_COUNT = 3, 1000
_MIN_RELATIVE_LOADING_NORM = 1e-4

_FEATURE_COUNT = Message(
    "Factor analysis requires from {} to {:,} features; the data has {:,}. Select other features, or use method=pca."
)
_SAMPLE_COUNT = Message(
    "Factor analysis requires more samples ({:,}) than features ({:,}). Select fewer features, or use method=pca."
)
_SINGULAR = Message("Factor analysis is impossible, because {}. Exclude such features, or use method=pca.")
_TOO_MANY_FACTORS = Message(
    "With extraction={} and {} features, n_components can be at most {}: the model would otherwise have more "
    "parameters than there are correlations. Received n_components={} (factor count {})."
)
_NOT_IDENTIFIED_NOTE = Message(
    "The model is not identified: {} features determine at most {} of the {} factors, so other loadings fit equally "
    "well. Reduce n_components."
)
_LOWERED_DEFAULT_NOTE = Message(
    "One factor was extracted instead of the default 2, because {} features cannot determine more."
)
_EMPTY_FACTORS = Message(
    "The correlations contain common variance for only {} of the {} factors. Reduce n_components, or use method=pca."
)


def check_shape(problem: Problem) -> None:
    n, p = problem.dataset.values.shape
    if not MIN_FEATURE_COUNT <= p <= MAX_FEATURE_COUNT:
        code = "too_few_features" if p < MIN_FEATURE_COUNT else "limit_exceeded"
        raise InputError(
            _FEATURE_COUNT.format(MIN_FEATURE_COUNT, MAX_FEATURE_COUNT, p), code=code, parameter="features"
        )
    if n <= p:
        raise InputError(_SAMPLE_COUNT.format(n, p), code="too_few_samples", parameter="features")


def check_invertibility(correlations: Floats, features: Sequence[str]) -> None:
    if reason := find_singularity(correlations, features):
        raise InputError(_SINGULAR.format(reason), code="singular_matrix", parameter="features")


def count_identified_factors(feature_count: int) -> int:
    """Return Ledermann's bound: the largest factor count with nonnegative degrees of freedom."""
    return max(k for k in range(feature_count) if count_degrees_of_freedom(feature_count, k) >= 0)


def check_factor_count(problem: Problem, k: int) -> list[Message]:
    """Return notes on the factor count `k`. Least squares accepts a model that is not identified, as SPSS does."""
    settings, p = problem.settings, len(problem.dataset.features)
    identified_count = count_identified_factors(p)
    max_count = identified_count if settings[EXTRACTION] == "ml" else p - 1
    if k > max_count:
        message = _TOO_MANY_FACTORS.format(settings[EXTRACTION], p, max_count, settings.format_value(N_COMPONENTS), k)
        raise InputError(message, code="too_many_components", parameter="n_components")
    if k > identified_count:
        return [_NOT_IDENTIFIED_NOTE.format(p, identified_count, k)]
    return [_LOWERED_DEFAULT_NOTE.format(p)] if settings[N_COMPONENTS] is None and k == 1 else []


def check_extraction(extraction: Extraction) -> None:
    norms = np.linalg.norm(extraction.loadings, axis=0)
    if (count := int((norms > _MIN_RELATIVE_LOADING_NORM * max(1, norms.max())).sum())) < len(norms):
        raise InputError(_EMPTY_FACTORS.format(count, len(norms)), code="too_many_components", parameter="n_components")
