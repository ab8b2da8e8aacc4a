"""Builders of the tables and charts that several methods share."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime

from xl_tsvd.data.dataset import Dataset, TypedColumn
from xl_tsvd.datatypes import Floats
from xl_tsvd.i18n import Message
from xl_tsvd.report.chart import Chart, Curves, Scatter, Series
from xl_tsvd.report.summary import format_percent
from xl_tsvd.report.table import DATE, DATE_TIME, GENERAL, TEXT, Block, Column, NumberBlock, Table

CATEGORY = Message("Category", context="level")
COMPONENT = Message("Component")
FEATURE = Message("Feature")
RATIO = Message("Explained variance ratio")
CUMULATIVE_RATIO = Message("Cumulative variance ratio")

_MAX_FEATURE_COLUMNS = 16_000  # feature count; a sheet has 16,384 columns


def build_sample_table(dataset: Dataset, lang: str, *blocks: Block, include_groups: bool = False) -> Table:
    """Return one row per sample: its label and period, `blocks`, and its group if `include_groups` is true."""
    names, groups = dataset.get_sample_names(lang), dataset.groups
    group_columns = [Column(groups.heading, groups.values)] if include_groups and groups else []
    key_columns = list(map(build_typed_column, names.parts)) or [Column(names.heading, names.values)]
    if dataset.periods and dataset.has_separate_periods:
        key_columns.append(build_typed_column(dataset.periods))
    return Table([*key_columns, *blocks, *group_columns], per_sample=True)


def build_typed_column(column: TypedColumn) -> Column:
    """Return `column` with the number format of its values."""
    types = set(map(type, column.values))
    style = DATE_TIME if datetime in types else DATE if date in types else GENERAL if float in types else TEXT
    return Column(column.heading, column.values, replace(style, align="left"))


def build_components_table(dataset: Dataset, axes: Sequence[str], components: Floats) -> Table:
    """Return one row per component, or one per feature for a vocabulary or too many features."""
    if dataset.has_vocabulary or len(dataset.features) > _MAX_FEATURE_COLUMNS:
        return Table([Column(FEATURE, dataset.features), NumberBlock(axes, components.T)])
    return Table([Column(COMPONENT, axes), NumberBlock(dataset.features, components)])


def build_scatter(dataset: Dataset, scores: Floats, axes: Sequence[str], ratios: Floats | None = None) -> Scatter:
    """Plot every column of `scores`. Axis titles include `ratios`, if given."""
    titles = list(axes[: scores.shape[1]])
    if ratios is not None:
        titles = [f"{axis} ({format_percent(ratio)})" for axis, ratio in zip(titles, ratios, strict=False)]
    labels, groups = dataset.labels, dataset.groups
    return Scatter(
        scores,
        titles,
        labels.values if labels else None,
        groups.values if groups else None,
        legend_title=groups.heading if groups else "",
    )


def build_scatter_charts(
    dataset: Dataset, scores: Floats, axes: Sequence[str], ratios: Floats | None = None
) -> list[Chart]:
    """Return the scatter chart of the first two components, or no chart for a single component."""
    if len(axes) < 2:
        return []
    caption = Message("The {:,} samples on {} and {}{}.")
    color_clause = Message(", coloured by {}").format(dataset.groups.heading) if dataset.groups else ""
    plot = build_scatter(dataset, scores[:, :2], axes, ratios)
    return [Chart("embedding_scatter", caption.format(len(scores), *axes[:2], color_clause), plot)]


def build_variance_chart(axes: Sequence[str], ratios: Floats) -> Chart:
    plot = Curves(axes, [Series(RATIO, ratios, is_bar=True)], COMPONENT, RATIO, is_percent=True)
    return Chart("explained_variance", Message("The explained variance ratio of each component."), plot)
