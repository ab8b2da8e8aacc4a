"""The table, text and charts of a clustering."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from xl_tsvd.config.parameters import LANG
from xl_tsvd.data.dataset import CategoricalDataset, Dataset
from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.i18n import SENTENCE_SEPARATOR, DisplayText, Message, join_messages
from xl_tsvd.methods.chart_options import build_score_charts, resolve_plot_axes
from xl_tsvd.methods.clustering import SILHOUETTE_SAMPLE_COUNT, Clusters, find_subtrees
from xl_tsvd.methods.model import Findings, Model
from xl_tsvd.report.builders import FEATURE
from xl_tsvd.report.chart import Chart, Dendrogram, Scatter
from xl_tsvd.report.sections import CaptionedTable, Section
from xl_tsvd.report.table import (
    INTEGER,
    NUMBER,
    PERCENT,
    Column,
    Entry,
    NumberBlock,
    Style,
    StyledCell,
    Table,
    build_number_column,
)

_MAX_LEAF_COUNT = 50
_CLUSTER_NAME = Message("Cluster {}")

_ProfileRow = tuple[DisplayText, Floats, Style]  # the name, one value per cluster, and the cell style


def build_cluster_column(codes: Indices) -> NumberBlock:
    return build_number_column("Cluster", (codes + 1).astype(float), INTEGER)


def build_clusters_table(dataset: Dataset, clusters: Clusters) -> Table:
    """Return one column per cluster: its size, then the mean of each numeric feature or the share of each category."""
    sizes = np.bincount(clusters.codes)
    rows: list[_ProfileRow] = [
        (Message("Cluster size"), sizes.astype(float), INTEGER),
        *_list_profile_rows(dataset, clusters.codes),
    ]
    heading = FEATURE if dataset.rated_mask is None else Message("Item (means exclude blanks)")
    columns = [
        Column(_CLUSTER_NAME.format(code + 1), [_build_cell(values[code], style) for _, values, style in rows], NUMBER)
        for code in range(len(sizes))
    ]
    return Table([Column(heading, [name for name, _, _ in rows]), *columns])


def _list_profile_rows(dataset: Dataset, codes: Indices) -> Iterator[_ProfileRow]:
    membership = (np.unique(codes)[:, None] == codes).astype(float)
    sizes = membership.sum(axis=1, keepdims=True)
    counts = sizes if dataset.rated_mask is None else membership @ dataset.rated_mask
    means = membership @ dataset.values / np.where(counts > 0, counts, np.nan)
    for index, feature in enumerate(dataset.features):
        if isinstance(dataset, CategoricalDataset) and (levels := dataset.levels[index]):
            for level_index, level in enumerate(levels):
                shares = membership @ (dataset.values[:, index] == level_index) / sizes[:, 0]
                yield f"{feature} = {level}", shares, PERCENT
        else:
            yield feature, means[:, index], NUMBER


def _build_cell(value: float, style: Style) -> Entry:
    if np.isnan(value):
        return None
    return float(value) if style is NUMBER else StyledCell(float(value), style)


def build_cluster_section(dataset: Dataset, clusters: Clusters) -> Section:
    subject = (
        Message("the sizes, means and category shares of the clusters")
        if isinstance(dataset, CategoricalDataset)
        else Message("the sizes and feature means of the clusters")
    )
    return Section(
        Message("Cluster analysis"),
        _describe_outcome(clusters),
        [CaptionedTable(subject, build_clusters_table(dataset, clusters), "Clusters")],
        chart_prefixes=("cluster_scatter", "dendrogram"),
        citations=["kmeans" if clusters.linkage is None else "ward", "silhouette"],
        is_closing=True,
    )


def _describe_outcome(clusters: Clusters) -> Message:
    count = len(clusters.centers)
    template = Message("The samples form {} clusters, with a mean silhouette of {:.3f}.")
    return template.format(count, clusters.silhouettes[count])


def add_cluster_findings(findings: Findings, clusters: Clusters) -> Findings:
    count, silhouettes = len(clusters.centers), clusters.silhouettes
    sentences = [
        Message("The scores were clustered by k-means (best of 10 starts).")
        if clusters.linkage is None
        else Message("The scores were clustered by Ward's method on Euclidean distances.")
    ]
    if len(silhouettes) > 1:
        selection = Message("The cluster count from 2 to {} with the highest mean silhouette was selected.")
        sentences.append(selection.format(max(silhouettes)))
    outcome = _describe_outcome(clusters)
    label = Message("Mean silhouette, {} clusters")
    sampling = Message("The silhouette is estimated from about {:,} random samples.")
    is_sampled = len(clusters.codes) > SILHOUETTE_SAMPLE_COUNT
    return Findings(
        join_messages([findings.procedure, *sentences], SENTENCE_SEPARATOR),
        join_messages([findings.outcome, outcome], SENTENCE_SEPARATOR),
        [
            *findings.metrics,
            (Message("Cluster count"), float(count)),
            *((label.format(candidate), StyledCell(value, NUMBER)) for candidate, value in silhouettes.items()),
        ],
        [*findings.conclusions, outcome],
        [*findings.notes, *([sampling.format(SILHOUETTE_SAMPLE_COUNT)] if is_sampled else [])],
    )


def build_cluster_charts(model: Model, clusters: Clusters) -> list[Chart]:
    dataset, lang, charts = model.problem.dataset, model.problem.settings[LANG], []
    names = [_CLUSTER_NAME.format(code + 1).translate(lang) for code in range(len(clusters.centers))]
    groups = [names[code] for code in clusters.codes.tolist()]
    if len(model.axes) > 1:
        scatter = build_score_charts(model)[0].plot
        assert isinstance(scatter, Scatter)
        axes = [model.axes[index] for index in resolve_plot_axes(model.problem, len(model.axes))]
        caption = Message("The clusters on {} and {}.").format(*axes)
        charts.append(Chart("cluster_scatter", caption, replace(scatter, groups=groups, legend_title="")))
    if clusters.linkage is not None:
        caption = Message(
            "Ward dendrogram. The dashed line separates the clusters; a number in parentheses counts merged samples."
        )
        plot = _build_dendrogram(clusters.linkage, clusters, dataset.get_sample_names(lang).values, groups)
        charts.append(Chart("dendrogram", caption, plot))
    return charts


def _build_dendrogram(linkage: Floats, clusters: Clusters, names: Sequence[str], groups: Sequence[str]) -> Dendrogram:
    """Lay out the last merges of `linkage`, with at most _MAX_LEAF_COUNT leaves."""
    sample_count, cluster_count = len(names), len(clusters.centers)
    roots = find_subtrees(linkage, min(sample_count, _MAX_LEAF_COUNT))
    leaf_names: list[str] = []
    leaf_groups: list[str] = []
    links: list[list[tuple[float, float]]] = []

    def add_subtree(node: int) -> tuple[float, float]:
        rows = clusters.leaf_rows[roots == node]
        if len(rows):
            leaf_names.append(names[rows[0]] if len(rows) == 1 else f"({len(rows)})")
            leaf_groups.append(groups[rows[0]])
            return 0, len(leaf_names) - 1
        left, right, height, _ = linkage[node - sample_count]
        first, second = add_subtree(int(left)), add_subtree(int(right))
        links.append([first, (height, first[1]), (height, second[1]), second])
        return height, (first[1] + second[1]) / 2

    add_subtree(2 * sample_count - 2)
    cut_height = float(linkage[[-cluster_count, 1 - cluster_count], 2].mean())
    return Dendrogram(np.array(links), leaf_names, leaf_groups, cut_height, Message("Ward distance"))
