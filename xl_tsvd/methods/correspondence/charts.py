"""The charts of ca, mca and famd."""

from dataclasses import replace

import numpy as np

from xl_tsvd.config.methods import METHOD
from xl_tsvd.config.parameters import LANG
from xl_tsvd.datatypes import Floats
from xl_tsvd.i18n import Message
from xl_tsvd.methods.chart_options import resolve_plot_axes
from xl_tsvd.methods.correspondence.solution import Solution
from xl_tsvd.methods.correspondence.tables import INERTIA_RATIO
from xl_tsvd.methods.model import Problem
from xl_tsvd.report.builders import COMPONENT, build_scatter, build_scatter_charts
from xl_tsvd.report.chart import Arrows, Bars, Chart, Curves, Series

_MAX_JOINT_ROW_COUNT = 100  # more rows would hide the columns of a joint map
_MAX_COLORED_FEATURE_COUNT = 10
_MAX_BAR_COUNT = 30


def build_charts(problem: Problem, solution: Solution, eigenvalues: Floats) -> list[Chart]:
    ratios = eigenvalues / solution.matrix.total_inertia
    series = [Series(INERTIA_RATIO, ratios, is_bar=True)]
    scree = Curves(solution.list_axis_names(len(ratios)), series, COMPONENT, INERTIA_RATIO, is_percent=True)
    return [
        _build_category_map(problem, solution) if len(solution.axes) > 1 else _build_category_bars(solution),
        *build_scatter_charts(problem.dataset, solution.scores, solution.axes, solution.ratios),
        Chart("explained_variance", Message("The share of the total inertia on each axis."), scree),
    ]


def _build_category_map(problem: Problem, solution: Solution) -> Chart:
    indices = resolve_plot_axes(problem, len(solution.axes))
    encoding, lang, axes = solution.encoding, problem.settings[LANG], [solution.axes[index] for index in indices]
    plot = build_scatter(problem.dataset, solution.scores[:, indices], axes, solution.ratios[indices])
    points, names = solution.column_coordinates[:, indices], np.array(encoding.list_column_names(), object)
    if problem.settings[METHOD] == "ca" and len(plot.points) <= _MAX_JOINT_ROW_COUNT:
        row_group = Message("Rows", context="of a contingency table").translate(lang)
        column_group = Message("Columns", context="of a contingency table").translate(lang)
        plot = replace(
            plot,
            points=np.vstack([plot.points, points]),
            labels=[*problem.dataset.get_sample_names(lang).values, *names],
            groups=[row_group] * len(plot.points) + [column_group] * len(points),
            legend_title="",
        )
        caption = Message("The rows and columns in principal coordinates on {} and {}.")
        return Chart("category_map", caption.format(*axes), plot)
    caption, is_numeric = Message("The categories on {} and {}."), encoding.is_numeric
    if not is_numeric.all():
        features = np.array(encoding.list_column_features(), object)[~is_numeric].tolist()
        is_colored = any(encoding.levels) and 1 < len(set(features)) <= _MAX_COLORED_FEATURE_COUNT
        groups = features if is_colored else None
        plot = replace(
            plot, points=points[~is_numeric], labels=names[~is_numeric].tolist(), groups=groups, legend_title=""
        )
    if is_numeric.any():
        plot = replace(plot, arrows=Arrows(names[is_numeric].tolist(), points[is_numeric]))
        caption = Message("The features on {} and {}. Arrows are the correlations of the numeric features.")
    return Chart("category_map", caption.format(*axes), plot)


def _build_category_bars(solution: Solution) -> Chart:
    coordinates, names = solution.column_coordinates[:, 0], solution.encoding.list_column_names()
    indices = np.argsort(-solution.column_contributions[:, 0], kind="stable")[:_MAX_BAR_COUNT]
    indices = indices[np.argsort(-coordinates[indices], kind="stable")]
    caption = Message("The categories that contribute most to {}.").format(solution.axes[0])
    return Chart("category_map", caption, Bars([names[i] for i in indices], coordinates[indices], solution.axes[0]))
