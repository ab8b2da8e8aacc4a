"""Applies `plot_axes`, `point_labels` and `ellipses` to the score plots and category maps of any method."""

from dataclasses import replace

from xl_tsvd.config.charts import ELLIPSES, PLOT_AXES, POINT_LABELS
from xl_tsvd.config.parameters import LANG
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, join_messages
from xl_tsvd.methods.model import Model, Problem
from xl_tsvd.report.builders import build_scatter_charts
from xl_tsvd.report.chart import Chart, Scatter
from xl_tsvd.report.hotelling import find_outliers

_SCORE_CHART_NAMES = {"embedding_scatter", "embedding_scatter_3d", "biplot", "cluster_scatter", "discriminant_scores"}
_GROUP_ELLIPSES = Message("Each ellipse covers 95% of a normal distribution fitted to its group.")


def resolve_plot_axes(problem: Problem, component_count: int) -> list[int]:
    """Return the zero-based indices of `plot_axes`."""
    numbers = problem.settings[PLOT_AXES]
    if max(numbers) > component_count:
        message = Message("plot_axes={},{} exceeds the component count, {}. Increase n_components.")
        raise InputError(message.format(*numbers, component_count), code="invalid_value", parameter=PLOT_AXES.key)
    return [number - 1 for number in numbers]


def build_score_charts(model: Model) -> list[Chart]:
    """Return the score plot on `plot_axes`."""
    indices, ratios = resolve_plot_axes(model.problem, len(model.axes)), model.explained_variance_ratio
    names = [model.axes[index] for index in indices]
    return build_scatter_charts(
        model.problem.dataset, model.embedding[:, indices], names, None if ratios is None else ratios[indices]
    )


def apply_chart_options(chart: Chart, model: Model) -> Chart:
    dataset, settings = model.problem.dataset, model.problem.settings
    if chart.name == "embedding_scatter" and settings.is_changed(PLOT_AXES):
        (chart,) = build_score_charts(model)
    plot, caption = chart.plot, chart.caption
    is_category_map = chart.name == "category_map"
    if not (is_category_map or chart.name in _SCORE_CHART_NAMES) or not isinstance(plot, Scatter):
        return chart
    if settings[POINT_LABELS] == "none":
        plot = replace(plot, labels=None)
    elif settings[POINT_LABELS] != "auto":
        names = plot.labels or dataset.get_sample_names(settings[LANG]).values
        if settings[POINT_LABELS] == "outliers":
            names = [
                name if is_outlier else ""
                for name, is_outlier in zip(names, find_outliers(plot.points[:, :2]), strict=True)
            ]
        plot = replace(plot, labels=names, label_all=True)
    if len(plot.titles) == 2 and len(model.axes) > 1 and not is_category_map:
        ellipses = "groups" if settings[ELLIPSES] == "auto" and plot.arrows else settings[ELLIPSES]
        plot = replace(
            plot,
            show_ellipses=ellipses == "groups" and plot.groups is not None,
            show_hotelling=ellipses == "hotelling" and len(plot.points) > 2,
        )
        if plot.show_ellipses:
            caption = join_messages([caption, _GROUP_ELLIPSES])
    return Chart(chart.name, caption, plot)
