"""The properties of a native chart, which both writers set and later read back to detect the user's edits."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

NAME_PREFIX = "native_"  # of the shape names; other charts are never read
CHARTS_SHEET_NAME, DATA_SHEET_NAME = "Charts", "ChartData"
MAX_LABELED_POINT_COUNT = 45  # per series; each label costs several calls to Excel
AXIS_COLOR, GRIDLINE_COLOR = "808080", "E4E6EA"
CATEGORY_KINDS = "column", "line"  # the series kinds whose x axis has categories
COLUMN_GAP_PERCENT = 60

_ADDRESS = re.compile(r"!(\$[A-Z]+\$\d+(?::\$[A-Z]+\$\d+)?)")


class Font(NamedTuple):
    name: str = "Arial"
    size: float = 9
    is_bold: bool = False
    is_italic: bool = False
    color: str = "000000"


class Line(NamedTuple):
    color: str
    width: float  # in points
    is_dashed: bool = False


class Marker(NamedTuple):
    symbol: str  # circle, triangle, square or diamond
    size: int
    color: str


class Label(NamedTuple):
    point_index: int
    text: str
    position: str  # r, l, t or b


class SeriesSpec(NamedTuple):
    kind: str  # one of CATEGORY_KINDS, `points`, or `path` for connected points
    addresses: Sequence[str]  # absolute, on the data sheet: the name, the x values and the y values
    marker: Marker | None = None
    line: Line | None = None
    fill: str = ""  # of columns
    labels: Sequence[Label] = ()
    label_font: Font = Font()
    has_arrowheads: bool = False


class AxisSpec(NamedTuple):
    title: str
    scale: Sequence[float] = ()  # minimum, maximum and major unit; empty for categories
    number_format: str = ""
    has_gridlines: bool = False
    title_font: Font = Font(size=10)
    tick_font: Font = Font()


class ChartSpec(NamedTuple):
    series: Sequence[SeriesSpec]
    x_axis: AxisSpec
    y_axis: AxisSpec
    legend_position: str = ""  # r or b; empty for no legend
    legend_font: Font = Font()
    backgrounds: Sequence[str] = ("FFFFFF", "FFFFFF")  # of the chart area and the plot area

    def compute_fingerprint(self) -> str:
        """Stored digests include this text, so its format must not change. LibreOffice drops arrowheads on saving."""
        spec = self._replace(series=[series._replace(has_arrowheads=False) for series in self.series])
        return json.dumps(json.loads(json.dumps(spec), parse_int=_round_number, parse_float=_round_number))


EDITED_CHART = ChartSpec((), AxisSpec(""), AxisSpec(""))  # stands for a chart with elements that no run writes


def parse_addresses(formula: str) -> list[str]:
    """Return the absolute addresses in `formula`, without their sheet names."""
    return _ADDRESS.findall(formula)


def _round_number(text: str) -> str:
    return f"{float(text) + 0.0:.6g}"
