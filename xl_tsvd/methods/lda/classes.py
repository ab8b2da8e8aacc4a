"""The requirements of lda on the numbers of classes, features and samples."""

from dataclasses import replace

from xl_tsvd.data.dataset import Dataset
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, format_list, join_messages
from xl_tsvd.methods.classes import Classes, require_classes

MAX_CLASS_COUNT, MAX_FEATURE_COUNT = 500, 3_000

_TOO_MANY_FEATURES = Message("lda supports at most {:,} features, but the data has {:,}.")
_TOO_FEW_SAMPLES = Message(
    "lda requires more samples than features plus classes, but the data has {:,} samples, {:,} features and "
    "{:,} classes. With so few samples, even arbitrary classes are perfectly separable."
)
_REDUCE_FEATURES_HINT = Message(
    "List fewer columns in features, or run pca first and apply lda to its Embedding sheet."
)
_CHECK_COLUMN_HINT = Message("Check that the column '{}' contains class labels, not sample names or measurements.")
_SINGLETON_CLASS_NOTE = Message(
    "There is only one sample of {}. Cross-validation always misclassifies it, because omitting it empties its class."
)


def read_lda_classes(dataset: Dataset) -> Classes:
    classes, feature_count = require_classes(dataset, "lda", MAX_CLASS_COUNT), len(dataset.features)
    names, codes = classes.names, classes.codes
    if feature_count > MAX_FEATURE_COUNT:
        raise InputError(
            join_messages([_TOO_MANY_FEATURES.format(MAX_FEATURE_COUNT, feature_count), _REDUCE_FEATURES_HINT]),
            code="limit_exceeded",
            parameter="features",
        )

    if len(codes) <= feature_count + len(names):
        has_tiny_classes = 2 * len(names) > len(codes)
        hint = _CHECK_COLUMN_HINT.format(classes.heading) if has_tiny_classes else _REDUCE_FEATURES_HINT
        raise InputError(
            join_messages([_TOO_FEW_SAMPLES.format(len(codes), feature_count, len(names)), hint]),
            code="too_few_samples",
            parameter="group_col" if has_tiny_classes else "features",
        )

    if singleton_names := classes.list_singleton_names():
        return replace(classes, notes=[*classes.notes, _SINGLETON_CLASS_NOTE.format(format_list(singleton_names))])
    return classes
