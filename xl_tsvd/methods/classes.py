"""Encoding and validation of the class labels in `group_col`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xl_tsvd.data.dataset import Dataset, TextColumn
from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import DisplayText, Message, join_messages

NO_CLASS = -1

_MISSING_GROUP_COLUMN = Message("method={} requires class labels. Set group_col to the column that contains them.")
_COLUMN_SUGGESTION = Message("Is it '{}'?")
_INVALID_CLASS_COUNT = Message("{} requires from 2 to {:,} classes, but the group_col column '{}' has {:,}.")
_UNLABELED_NOTE = Message(
    "Samples with no class: {:,}. They were excluded from the fit; Predictions has their predicted classes."
)


@dataclass(frozen=True, eq=False)
class Classes:
    heading: DisplayText
    names: Sequence[str]  # sorted, so that the codes do not depend on row order
    labeled_rows: Indices | slice  # the samples that have a class
    codes: Indices  # the index into `names` of each labeled sample
    counts: Indices
    notes: Sequence[Message]

    @property
    def priors(self) -> Floats:
        return self.counts / len(self.codes)

    @property
    def degrees_of_freedom(self) -> int:
        """The divisor of the pooled within-class variance."""
        return len(self.codes) - len(self.names)

    def list_singleton_names(self) -> list[str]:
        return [self.names[code] for code in np.flatnonzero(self.counts == 1).tolist()]

    def decode_names(self, codes: Indices) -> list[str | None]:
        """Return the class name of each code, or None for NO_CLASS."""
        return np.array([*self.names, None], dtype=object)[codes].tolist()

    def count_confusion(self, predicted_codes: Indices) -> Indices:
        """Return the counts of true classes × predicted classes. NO_CLASS predictions are excluded."""
        class_count = len(self.names)
        pairs = (self.codes * class_count + predicted_codes)[predicted_codes != NO_CLASS]
        return np.bincount(pairs, minlength=class_count**2).reshape(class_count, class_count)


def encode_classes(groups: TextColumn) -> Classes:
    names = sorted(set(groups.values) - {""}, key=_build_natural_sort_key)
    code_by_name = {name: code for code, name in enumerate(names)} | {"": NO_CLASS}
    all_codes = np.fromiter(map(code_by_name.__getitem__, groups.values), np.intp, len(groups.values))
    labeled_rows = np.flatnonzero(all_codes >= 0) if all_codes.min() < 0 else slice(None)
    codes = all_codes[labeled_rows]
    notes = [_UNLABELED_NOTE.format(len(all_codes) - len(codes))] if len(codes) < len(all_codes) else []
    return Classes(groups.heading, names, labeled_rows, codes, np.bincount(codes), notes)


def require_classes(dataset: Dataset, method: str, max_class_count: int) -> Classes:
    """Encode `dataset.groups`, which must contain from 2 to `max_class_count` classes."""
    groups, labels = dataset.groups, dataset.labels
    if not groups:
        messages = [_MISSING_GROUP_COLUMN.format(method)]
        if labels and 2 * len(set(labels.values)) <= len(labels.values):
            messages.append(_COLUMN_SUGGESTION.format(labels.heading))
        raise InputError(join_messages(messages), code="missing_parameter", parameter="group_col")
    class_count = len(set(groups.values) - {""})
    if not 2 <= class_count <= max_class_count:
        message = _INVALID_CLASS_COUNT.format(method, max_class_count, groups.heading, class_count)
        raise InputError(message, code="invalid_class_count", parameter="group_col")
    return encode_classes(groups)


def _build_natural_sort_key(name: str) -> tuple[str, str]:
    """Zero-pad the numbers in `name`, so that "class 2" sorts before "class 10"."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name), name
