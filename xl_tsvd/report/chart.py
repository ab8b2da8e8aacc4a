"""Chart descriptions, which `xl_tsvd.plotting` renders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from xl_tsvd.datatypes import Floats
from xl_tsvd.i18n import DisplayText, Message


@dataclass(frozen=True, eq=False)
class Arrows:
    """Feature vectors drawn from the origin, as in a biplot."""

    names: Sequence[str]
    endpoints: Floats  # features × 2, scaled independently of the points


@dataclass(frozen=True, eq=False)
class Scatter:
    points: Floats  # samples × 2, or × 3
    titles: Sequence[DisplayText]  # one for each axis
    labels: Sequence[str] | None = None  # drawn where there is space
    groups: Sequence[str] | None = None
    show_ellipses: bool = False  # draw a 95% ellipse for each group
    arrows: Arrows | None = None
    legend_title: DisplayText = ""
    label_all: bool = False  # try every nonempty label, whatever the sample count
    show_hotelling: bool = False  # draw the 95% limit of Hotelling's T²


@dataclass(frozen=True, eq=False)
class Series:
    name: DisplayText
    values: Floats
    is_bar: bool = False
    is_reference: bool = False  # draw as a dashed reference line


@dataclass(frozen=True, eq=False)
class Curves:
    """Values by component, as bars or lines."""

    categories: Sequence[str]
    series: Sequence[Series]
    x_title: DisplayText
    y_title: DisplayText
    is_percent: bool = False


@dataclass(frozen=True, eq=False)
class Bars:
    """One horizontal bar per name, from top to bottom."""

    names: Sequence[str]
    values: Floats
    value_title: DisplayText


@dataclass(frozen=True, eq=False)
class Signals:
    """Columns plotted against the row number, in stacked subplots."""

    values: Floats
    titles: Sequence[DisplayText]
    x_title: DisplayText


@dataclass(frozen=True, eq=False)
class LineAxis:
    title: DisplayText
    scale: Literal["number", "date", "category"]
    positions: Floats  # monotonic; for dates, days since 1970-01-01
    labels: Sequence[str] = ()  # for categories, one per position


@dataclass(frozen=True, eq=False)
class Lines:
    """Up to ten lines over ordered features or time."""

    x_axis: LineAxis
    values: Floats  # positions × lines; NaN is missing
    names: Sequence[str]  # one for each line
    y_title: DisplayText
    legend_title: str = ""
    is_stacked: bool = False  # one subplot per line, with its name as the y title


@dataclass(frozen=True, eq=False)
class HeatMap:
    """A matrix with a diverging color scale centered on zero."""

    values: Floats
    row_names: Sequence[str]
    column_names: Sequence[str]
    scale_title: DisplayText


@dataclass(frozen=True, eq=False)
class Panels:
    """Small scatter plots of the same samples, side by side."""

    titles: Sequence[DisplayText]
    scatters: Sequence[Scatter]


@dataclass(frozen=True, eq=False)
class Dendrogram:
    links: Floats  # merges × 4 vertices × (height, leaf index)
    names: Sequence[str]  # one for each leaf, as are `groups`
    groups: Sequence[str]
    cut_height: float
    height_title: DisplayText


Plot = Scatter | Curves | Bars | Signals | Lines | HeatMap | Panels | Dendrogram


@dataclass(frozen=True, eq=False)
class Chart:
    name: str  # the file name without its extension
    caption: Message
    plot: Plot


def list_plot_texts(plot: Plot) -> list[DisplayText]:
    """Return every text that `plot` can display."""
    match plot:
        case Scatter():
            names = [plot.labels, plot.groups, plot.arrows.names if plot.arrows else None]
            return [*plot.titles, plot.legend_title, *("".join(texts) for texts in names if texts is not None)]
        case Curves():
            return [*plot.categories, *(series.name for series in plot.series), plot.x_title, plot.y_title]
        case Bars():
            return [*plot.names, plot.value_title]
        case Signals():
            return [*plot.titles, plot.x_title]
        case Lines():
            return [*plot.names, *plot.x_axis.labels, plot.x_axis.title, plot.y_title, plot.legend_title]
        case HeatMap():
            return [*plot.row_names, *plot.column_names, plot.scale_title]
        case Dendrogram():
            return [*plot.names, *plot.groups, plot.height_title]
        case Panels():
            return [*plot.titles, *list_plot_texts(plot.scatters[0])]
