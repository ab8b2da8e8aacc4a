"""Resolves a feature name that a parameter contains to the feature's index."""

from collections.abc import Sequence

from xl_tsvd.config.value_types import normalize_text
from xl_tsvd.data.table.headings import suggest_name
from xl_tsvd.data.table.vocabulary import normalize_heading
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, format_list

_UNKNOWN_FEATURE = Message("{} contains '{}', which is not an analysed feature.{} The features are {}.")
_AMBIGUOUS_FEATURE = Message("{} contains '{}', which matches several features: {}. Enter the full name.")


def find_feature_index(name: str, features: Sequence[str], parameter_key: str) -> int:
    indices = match_features(name, features)
    if not indices:
        message = _UNKNOWN_FEATURE.format(parameter_key, name, suggest_name(name, features), format_list(features, 12))
        raise InputError(message, code="unknown_column", parameter=parameter_key)
    if len(indices) > 1:
        message = _AMBIGUOUS_FEATURE.format(parameter_key, name, format_list([features[i] for i in indices]))
        raise InputError(message, code="ambiguous_column", parameter=parameter_key)
    return indices[0]


def match_features(name: str, features: Sequence[str]) -> list[int]:
    """Return the indices that match `name` exactly, else ignoring case, else ignoring the unit suffix."""
    for normalize, expected in (
        (str, name),
        (normalize_text, normalize_text(name)),
        (lambda heading: normalize_text(normalize_heading(heading)), normalize_text(name)),
    ):
        if indices := [i for i, feature in enumerate(features) if normalize(feature) == expected]:
            return indices
    return []
