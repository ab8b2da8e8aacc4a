"""The parameters of the score plots."""

from xl_tsvd.config.declarations import Parameter, ValueType
from xl_tsvd.config.value_types import define_choice, normalize_text
from xl_tsvd.i18n import Message


def _parse_axis_pair(text: str) -> tuple[int, int]:
    # In a decimal-comma locale, Excel stores the entry 1,2 as the number 1.2.
    first, second = map(int, normalize_text(text).translate(str.maketrans(",，、;.", "     ")).split())
    if first == second or min(first, second) < 1:
        raise ValueError
    return first, second


PLOT_AXES = Parameter(
    "plot_axes",
    "1,2",
    ValueType(
        _parse_axis_pair, Message("two different component numbers, such as 1,3"), lambda pair: f"{pair[0]},{pair[1]}"
    ),
    Message("The two components on the score plot and the biplot."),
)
POINT_LABELS = Parameter(
    "point_labels",
    "auto",
    define_choice("auto", "all", "outliers", "none"),
    Message("The samples to label in score plots. Labels never overlap."),
)
ELLIPSES = Parameter(
    "ellipses",
    "auto",
    define_choice("auto", "groups", "hotelling", "none"),
    Message("95% ellipses in score plots: one per group, or Hotelling's T² limit."),
)
