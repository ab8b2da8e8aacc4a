"""Figure sizes in points. Sheet layout needs them before rendering, so matplotlib is not imported."""

import math
from dataclasses import dataclass

from xl_tsvd.report.chart import Bars, Curves, Dendrogram, HeatMap, Lines, Panels, Plot, Scatter, Signals

WIDTH = 432  # six inches: the text width of an A4 page
LEGEND_WIDTH = 96
MAX_SIGNAL_COUNT = 12
PANEL_SIZE = 168


@dataclass(frozen=True)
class HeatMapLayout:
    """Layout of a heat map whose rows wrap into adjacent blocks."""

    row_count: int  # displayed rows, summed over all blocks
    column_count: int
    block_count: int

    @property
    def rows_per_block(self) -> int:
        return math.ceil(self.row_count / self.block_count)

    @property
    def row_height(self) -> float:
        return min(26, max(9, 330 / self.rows_per_block))


def compute_heat_map_layout(plot: HeatMap) -> HeatMapLayout:
    rows, columns = len(plot.row_names), min(len(plot.column_names), 30)
    blocks = min(math.ceil(rows / 50), 4 if columns <= 6 else 2 if columns <= 15 else 1)
    return HeatMapLayout(min(rows, 60 * blocks), columns, blocks)


def compute_panel_shape(plot: Panels) -> tuple[int, int]:
    """Return the row count and the column count."""
    count = len(plot.scatters)
    columns = 2 if count == 4 else min(count, 3)
    return math.ceil(count / columns), columns


def get_figure_size(plot: Plot) -> tuple[float, float]:
    """Return the width and the height."""
    match plot:
        case Scatter():
            return WIDTH + 48 * (plot.groups is not None), 360 if plot.arrows or len(plot.titles) == 3 else 324
        case Curves():
            return WIDTH, 264
        case Lines():
            return WIDTH, max(200, 60 + 84 * len(plot.names)) if plot.is_stacked else 264
        case Bars():
            return WIDTH, max(120, 52 + 13 * len(plot.names))
        case Dendrogram():
            return WIDTH, max(160, 52 + 9 * len(plot.names))
        case Signals():
            count = min(len(plot.titles), MAX_SIGNAL_COUNT)
            return WIDTH, 60 + count * (84 if count <= 4 else 48)
        case HeatMap():
            layout = compute_heat_map_layout(plot)
            width = max(
                layout.block_count * (88 + 16 * layout.column_count), min(WIDTH - 66, 190 + 44 * layout.column_count)
            )
            header_height = min(112, max(60, 8 * max(map(len, plot.column_names))))  # long names are rotated
            return 66 + width, max(120, round(header_height + layout.rows_per_block * layout.row_height))
        case Panels():
            rows, columns = compute_panel_shape(plot)
            return 12 + columns * PANEL_SIZE + LEGEND_WIDTH * (
                plot.scatters[0].groups is not None
            ), 12 + rows * PANEL_SIZE
