"""Loading curves for ordered features, such as wavelengths or maturities."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from xl_tsvd.i18n import Message, join_messages
from xl_tsvd.methods.model import Model
from xl_tsvd.report.builders import FEATURE
from xl_tsvd.report.chart import Chart, HeatMap, LineAxis, Lines

_MIN_FEATURE_COUNT, _MAX_CURVE_COUNT = 4, 6
_QUANTITY = re.compile(r"(-?[0-9]{1,15}(?:[.,][0-9]+)?)[ _]?([^\W\d_]{1,7}(?:-1)?|%|°[CF]?)?")
_DAYS_BY_UNIT = {
    unit: days
    for days, units in {
        1 / 1440: "min 分钟",
        1 / 24: "h hr hour hours 小时",
        1: "d day days 天 日",
        7: "w wk week weeks 周",
        365 / 12: "m mo month months 月 个月",
        365: "y yr yrs year years 年 年期",
    }.items()
    for unit in units.split()
}


def parse_feature_axis(headings: Sequence[str]) -> LineAxis | None:
    """Return None unless `headings` are strictly monotonic quantities, in one unit or in units of time."""
    numbers, units = [], []
    for heading in headings:
        if not (match := _QUANTITY.fullmatch(unicodedata.normalize("NFKC", heading).strip().replace("−", "-"))):
            return None
        numbers.append(float(match[1].replace(",", ".")))
        units.append(match[2] or "")
    unit_days = np.array([_DAYS_BY_UNIT.get(unit.lower(), np.nan) for unit in units])
    positions, is_duration = np.array(numbers), np.isfinite(unit_days).all()
    steps = np.diff(positions * unit_days if is_duration else positions)
    if len(headings) < _MIN_FEATURE_COUNT or not ((steps > 0).all() or (steps < 0).all()):
        return None
    if len(set(units)) > 1:  # equal spacing keeps short maturities legible
        return LineAxis(FEATURE, "category", np.arange(len(headings), dtype=float), headings) if is_duration else None
    # Small integers such as 1, 2, 4, 5 are item or column numbers.
    if not is_duration and set(numbers) <= set(range(2 * len(numbers))):
        return None
    return LineAxis(Message("{} ({})").format(FEATURE, units[0]) if units[0] else FEATURE, "number", positions)


def add_loading_curves(charts: Sequence[Chart], model: Model) -> list[Chart]:
    """For ordered features, replace the heat map in `charts` with curves, or append curves of the components."""
    dataset = model.problem.dataset
    has_item_ids = dataset.has_vocabulary or dataset.rated_mask is not None
    if model.components is None or has_item_ids or not (x_axis := parse_feature_axis(dataset.features)):
        return list(charts)

    def build_chart(matrix: HeatMap, caption: Message) -> Chart:
        names = matrix.column_names[:_MAX_CURVE_COUNT]
        if len(names) < len(matrix.column_names):
            omission = Message("The first {0} of {1:,} components.").format(len(names), len(matrix.column_names))
            caption = join_messages([caption, omission])
        return Chart(
            "loadings_curves", caption, Lines(x_axis, matrix.values[:, : len(names)], names, matrix.scale_title)
        )

    for index, chart in enumerate(charts):
        if chart.name == "loadings_heat_map" and isinstance(chart.plot, HeatMap):
            return [*charts[:index], build_chart(chart.plot, chart.caption), *charts[index + 1 :]]
    matrix = HeatMap(model.components.T, dataset.features, model.axes, Message("Coefficient"))
    caption = Message("The coefficients of the features in each component.")
    return [*charts, build_chart(matrix, caption)]
