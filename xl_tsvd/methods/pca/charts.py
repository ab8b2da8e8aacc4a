"""The charts of a pca run."""

from dataclasses import replace

import numpy as np

from xl_tsvd.i18n import Message
from xl_tsvd.methods.chart_options import resolve_plot_axes
from xl_tsvd.methods.pca.solution import PcaSolution
from xl_tsvd.methods.pca.tables import EIGENVALUE, NULL_QUANTILE_HEADING
from xl_tsvd.report.builders import COMPONENT, build_scatter, build_scatter_charts, build_variance_chart
from xl_tsvd.report.chart import Arrows, Chart, Curves, HeatMap, Series

_SCREE_POINT_COUNT = 30  # or twice the retained component count, if that is larger


def build_charts(solution: PcaSolution) -> list[Chart]:
    dataset, axes = solution.problem.dataset, solution.axes
    return [
        *build_scatter_charts(dataset, solution.scores, axes.names, axes.ratios),
        build_variance_chart(axes.names, axes.ratios),
        build_scree_chart(solution),
        *([_build_biplot(solution)] if len(axes.names) >= 2 else []),
        _build_loadings_heat_map(solution),
        *([_build_3d_scatter(solution)] if len(axes.names) >= 3 else []),
    ]


def build_scree_chart(solution: PcaSolution) -> Chart:
    total_variance, null_quantiles = solution.total_variance, solution.retention.null_quantiles
    ratios = solution.eigenvalue_ratios[: max(_SCREE_POINT_COUNT, 2 * len(solution.unrotated_names))]
    if null_quantiles is None:
        name = Message("Eigenvalue = 1") if solution.uses_correlations else Message("Mean eigenvalue")
        thresholds = np.full(len(ratios), total_variance / len(solution.directions))
    else:
        name, thresholds = NULL_QUANTILE_HEADING, null_quantiles[: len(ratios)] * total_variance
    tick_labels = [str(number) for number in range(1, len(ratios) + 1)]
    plot = Curves(
        tick_labels,
        [Series(EIGENVALUE, ratios * total_variance), Series(name, thresholds, is_reference=True)],
        COMPONENT,
        EIGENVALUE,
    )
    caption = Message("Scree plot of the eigenvalues.")
    if len(ratios) < min(len(solution.scores) - 1, len(solution.directions)):
        caption = Message("Scree plot of the first {} eigenvalues.").format(len(ratios))
    return Chart("scree", caption, plot)


def _build_biplot(solution: PcaSolution) -> Chart:
    dataset, axes = solution.problem.dataset, solution.axes
    indices = resolve_plot_axes(solution.problem, len(axes.names))
    names = [axes.names[index] for index in indices]
    scatter = build_scatter(dataset, solution.scores[:, indices], names, axes.ratios[indices])
    plot = replace(scatter, arrows=Arrows(dataset.features, solution.loadings[:, indices]))
    caption = Message(
        "Biplot of {} and {}. Points are the samples' scores; arrows are the features' loadings, "
        "read on the top and right axes.{}"
    )
    return Chart("biplot", caption.format(*names, ""), plot)


def _build_loadings_heat_map(solution: PcaSolution) -> Chart:
    plot = HeatMap(solution.loadings, solution.problem.dataset.features, solution.axes.names, Message("Loading"))
    caption = Message("The loadings of the features on each component.")
    if solution.rotation != "none":
        template = Message("The loadings of the features after {} rotation.")
        caption = template.format(solution.rotation)
    return Chart("loadings_heat_map", caption, plot)


def _build_3d_scatter(solution: PcaSolution) -> Chart:
    axes = solution.axes
    plot = build_scatter(solution.problem.dataset, solution.scores[:, :3], axes.names, axes.ratios)
    caption = Message("The samples on {}, {} and {}.")
    return Chart("embedding_scatter_3d", caption.format(*axes.names[:3]), plot)
