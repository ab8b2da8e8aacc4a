"""The parameters that name, orient and display the components. They do not change the fitted subspace."""

from xl_tsvd.config.declarations import Parameter, ValueType
from xl_tsvd.config.value_types import NAME, NAMES, normalize_text
from xl_tsvd.i18n import Message

_BOOLEAN_TEXTS = ("no", "yes", "false", "true", "0", "1", "否", "是")  # false at even indices


def _parse_boolean(text: str) -> bool:
    return bool(_BOOLEAN_TEXTS.index(normalize_text(text)) % 2)


def _parse_fraction(text: str) -> float:
    number = float(normalize_text(text).replace(",", "."))
    if not 0 <= number <= 1:
        raise ValueError
    return number


COMPONENT_NAMES = Parameter(
    "component_names",
    "",
    NAMES,
    Message("Names for the components, separated by commas. Every table, chart and paragraph uses them."),
)
SIGN_FEATURE = Parameter(
    "sign_feature",
    "",
    NAME,
    Message(
        "A feature whose loading is made positive on every component, so that signs stay stable as the data changes."
    ),
)
SORT_LOADINGS = Parameter(
    "sort_loadings",
    "yes",
    ValueType(_parse_boolean, Message("yes or no"), lambda value: "yes" if value else "no", ("yes", "no")),
    Message("SortedLoadings and the report: group the features by their largest loading."),
)
MIN_LOADING = Parameter(
    "min_loading",
    "0.4",
    ValueType(_parse_fraction, Message("a number from 0 to 1")),
    Message("SortedLoadings and the report: loadings with a smaller absolute value are left blank."),
)

LOADING_PARAMETERS = (SIGN_FEATURE, SORT_LOADINGS, MIN_LOADING)
