"""Serializes a native chart as a DrawingML chart part."""

from collections.abc import Sequence
from itertools import groupby

from xl_tsvd.datatypes import Area
from xl_tsvd.io.xlsx.markup import Element, Namespaces, escape_text, escape_xml, parse_xml
from xl_tsvd.worksheets.chart_spec import (
    AXIS_COLOR,
    CATEGORY_KINDS,
    COLUMN_GAP_PERCENT,
    GRIDLINE_COLOR,
    AxisSpec,
    Font,
    Line,
    SeriesSpec,
)
from xl_tsvd.worksheets.contents import to_stored_value
from xl_tsvd.worksheets.records import format_reference
from xl_tsvd.worksheets.sheet import NativeChart

EMU_PER_POINT = 12_700
LABEL_FLAGS = "showLegendKey", "showVal", "showCatName", "showSerName", "showPercent", "showBubbleSize"

_GROUP_TAGS = {"column": "barChart", "line": "lineChart", "points": "scatterChart", "path": "scatterChart"}
_X_AXIS_ID, _Y_AXIS_ID = 1001, 1002
_NO_LINE = "<a:ln><a:noFill/></a:ln>"


def build_chart_xml(chart: NativeChart, namespaces: Namespaces) -> Element:
    spec = chart.spec
    has_categories = spec.series[0].kind in CATEGORY_KINDS
    groups = [
        _format_group(tag, [_format_series(chart, index, series) for index, series in members], namespaces)
        for tag, members in groupby(enumerate(spec.series), lambda entry: _GROUP_TAGS[entry[1].kind])
    ]
    chart_fill, plot_fill = map(_format_fill, spec.backgrounds)
    plot_area = _wrap(
        "plotArea",
        "<c:layout/>",
        *groups,
        _format_axis(spec.x_axis, is_vertical=False, has_categories=has_categories),
        _format_axis(spec.y_axis, is_vertical=True, has_categories=has_categories),
        _wrap("spPr", plot_fill, _format_line(Line(AXIS_COLOR, 0.75))),
    )
    legend = _format_values(legendPos=spec.legend_position, overlay=0) + _format_text_properties(spec.legend_font)
    body = _wrap(
        "chart",
        _format_values(autoTitleDeleted=1),
        plot_area,
        _wrap("legend", legend) if spec.legend_position else "",
        _format_values(plotVisOnly=1, dispBlanksAs="gap"),
    )
    return parse_xml(
        f'<c:chartSpace xmlns:c="{namespaces.charts}" xmlns:a="{namespaces.shapes}">{_format_values(roundedCorners=0)}'
        f"{body}{_wrap('spPr', chart_fill, _NO_LINE)}{_format_text_properties(Font())}</c:chartSpace>"
    )


def _format_group(tag: str, series: Sequence[str], namespaces: Namespaces) -> str:
    gap_width = f"{COLUMN_GAP_PERCENT}{namespaces.percent_suffix}"
    prefix, suffix = {
        "barChart": (_format_values(barDir="col", grouping="clustered"), _format_values(gapWidth=gap_width)),
        "lineChart": (_format_values(grouping="standard"), _format_values(marker=1)),
        "scatterChart": (_format_values(scatterStyle="lineMarker"), ""),
    }[tag]
    axis_ids = _format_values(axId=_X_AXIS_ID) + _format_values(axId=_Y_AXIS_ID)
    return _wrap(tag, prefix, _format_values(varyColors=0), *series, suffix, axis_ids)


def _format_series(chart: NativeChart, index: int, series: SeriesSpec) -> str:
    name, x_values, y_values = (_format_cells(chart, address) for address in series.addresses)
    x_tag, y_tag = ("cat", "val") if series.kind in CATEGORY_KINDS else ("xVal", "yVal")
    head = _format_values(idx=index, order=index) + _wrap("tx", name)
    cells = _wrap(x_tag, x_values) + _wrap(y_tag, y_values)
    if series.kind == "column":
        shape = _wrap("spPr", _format_fill(series.fill), _NO_LINE)
        return _wrap("ser", head, shape, _format_values(invertIfNegative=0), cells)
    marker = _format_values(symbol="none")
    if series.marker:
        marker = _format_values(symbol=series.marker.symbol, size=series.marker.size)
        marker += _wrap("spPr", _format_fill(series.marker.color), _format_line(Line(series.marker.color, 0.75)))
    shape = _wrap("spPr", _format_line(series.line, series.has_arrowheads) if series.line else _NO_LINE)
    return _wrap("ser", head, shape, _wrap("marker", marker), _format_labels(series), cells, _format_values(smooth=0))


def _format_cells(chart: NativeChart, address: str) -> str:
    """Include the cached values, which a viewer and a copy in another document display."""
    area, table = Area.parse(address), chart.data_sheet.table
    if area.top == 0:
        values = [to_stored_value(table.headings[area.left])]
    else:
        values = list(map(to_stored_value, list(table.iter_columns(area.top - 1, area.bottom - 1))[area.left]))
    kind = "num" if any(isinstance(value, float) for value in values) else "str"
    points = (
        f'<c:pt idx="{index}"><c:v>{_escape(str(value))}</c:v></c:pt>'
        for index, value in enumerate(values)
        if value is not None
    )
    formula = _wrap("f", _escape(format_reference(chart.data_sheet.name, address)))
    return _wrap(f"{kind}Ref", formula, _wrap(f"{kind}Cache", _format_values(ptCount=len(values)), *points))


def _format_labels(series: SeriesSpec) -> str:
    flags = dict.fromkeys(LABEL_FLAGS, 0)
    labels = [
        _wrap(
            "dLbl",
            _format_values(idx=label.point_index),
            _format_rich_text(label.text, series.label_font, 'wrap="none"'),
            _format_values(dLblPos=label.position, **flags | {"showVal": 1}),
        )
        for label in series.labels
    ]
    return _wrap("dLbls", *labels, _format_values(**flags)) if labels else ""


def _format_axis(axis: AxisSpec, is_vertical: bool, has_categories: bool) -> str:
    """The axis lines cross at zero, and the tick labels stay at the edge."""
    own_id, other_id = (_Y_AXIS_ID, _X_AXIS_ID) if is_vertical else (_X_AXIS_ID, _Y_AXIS_ID)
    limits = _format_values(max=axis.scale[1], min=axis.scale[0]) if axis.scale else ""
    title = _format_rich_text(axis.title, axis.title_font, 'rot="-5400000" vert="horz"' if is_vertical else "")
    gridlines = _wrap("majorGridlines", _wrap("spPr", _format_line(Line(GRIDLINE_COLOR, 0.75))))
    cross_between = "between" if has_categories else "midCat"
    return _wrap(
        "valAx" if axis.scale else "catAx",
        _format_values(axId=own_id),
        _wrap("scaling", _format_values(orientation="minMax"), limits),
        _format_values(delete=0, axPos="l" if is_vertical else "b"),
        gridlines if axis.has_gridlines else "",
        _wrap("title", title, _format_values(overlay=0)),
        f'<c:numFmt formatCode="{axis.number_format}" sourceLinked="0"/>' if axis.scale else "",
        _format_values(majorTickMark="none", minorTickMark="none", tickLblPos="low"),
        _wrap("spPr", _format_line(Line(AXIS_COLOR, 0.75))),
        _format_text_properties(axis.tick_font),
        _format_values(crossAx=other_id, crosses="autoZero"),
        _format_values(crossBetween=cross_between, majorUnit=axis.scale[2]) if axis.scale else "",
    )


def _format_rich_text(text: str, font: Font, body_attributes: str) -> str:
    run = f"<a:r>{_format_font('rPr', font)}<a:t>{escape_xml(text)}</a:t></a:r>"
    paragraph = f"<a:p><a:pPr>{_format_font('defRPr', font)}</a:pPr>{run}</a:p>"
    return _wrap("tx", _wrap("rich", f"<a:bodyPr {body_attributes}/>", paragraph))


def _format_text_properties(font: Font) -> str:
    return _wrap("txPr", f"<a:bodyPr/><a:p><a:pPr>{_format_font('defRPr', font)}</a:pPr></a:p>")


def _format_font(tag: str, font: Font) -> str:
    attributes = f'sz="{round(font.size * 100)}" b="{font.is_bold:d}" i="{font.is_italic:d}"'
    return f'<a:{tag} {attributes}>{_format_fill(font.color)}<a:latin typeface="{font.name}"/></a:{tag}>'


def _format_line(line: Line, has_arrowheads: bool = False) -> str:
    details = '<a:prstDash val="dash"/>' * line.is_dashed + '<a:tailEnd type="triangle"/>' * has_arrowheads
    return f'<a:ln w="{round(line.width * EMU_PER_POINT)}">{_format_fill(line.color)}{details}</a:ln>'


def _format_fill(color: str) -> str:
    return f'<a:solidFill><a:srgbClr val="{color}"/></a:solidFill>'


def _format_values(**values: object) -> str:
    return "".join(f'<c:{tag} val="{value}"/>' for tag, value in values.items())


def _wrap(tag: str, *children: str) -> str:
    return f"<c:{tag}>{''.join(children)}</c:{tag}>"


def _escape(text: str) -> str:
    return escape_xml(escape_text(text))
