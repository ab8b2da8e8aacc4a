"""Reads the properties of a native chart from its part, in any spreadsheet program's serialization."""

from xl_tsvd.io.xlsx.chart_writer import EMU_PER_POINT, LABEL_FLAGS
from xl_tsvd.io.xlsx.markup import Element, get_tag, is_flag_set, list_children
from xl_tsvd.worksheets.chart_spec import (
    EDITED_CHART,
    AxisSpec,
    ChartSpec,
    Font,
    Label,
    Line,
    Marker,
    SeriesSpec,
    parse_addresses,
)

# Elements that no run writes and no program adds on saving.
_USER_ELEMENTS = (
    *("chart/title", "trendline", "errBars", "dTable", "userShapes", "legendEntry", "minorGridlines"),
    *("logBase", "dispUnits", "gradFill", "pattFill", "blipFill", "outerShdw", "glow", "dropLines"),
    *("legend/layout/manualLayout", "dLbl/layout/manualLayout/x", "orientation[@val='maxMin']"),
    *("barDir[@val='bar']", "grouping[@val='stacked']", "ser/smooth[@val='1']", "delete[@val='1']/../axPos"),
)


def read_chart_spec(root: Element) -> ChartSpec:
    """Return EDITED_CHART if `root` has other elements than a run writes."""
    axes = [axis for axis in list_children(_find(root, "chart/plotArea")) if get_tag(axis).endswith("Ax")]
    if len(axes) != 2 or any(_find(root, "//" + path) is not None for path in _USER_ELEMENTS):
        return EDITED_CHART
    if any(map(_is_point_restyled, root.iter("{*}dPt"))):
        return EDITED_CHART
    base_font = _read_font(_find(root, "txPr"), Font("", 10))
    legend = _find(root, "chart/legend")
    try:
        series = sorted(root.iter("{*}ser"), key=lambda element: int(_get_value(element, "order")))
        return ChartSpec(
            [_read_series(element, base_font) for element in series],
            _read_axis(axes[0], base_font),
            _read_axis(axes[1], base_font),
            _get_value(legend, "legendPos"),
            Font() if legend is None else _read_font(_find(legend, "txPr"), base_font),
            [_read_color(_find(root, path)) for path in ("spPr", "chart/plotArea/spPr")],
        )
    except ValueError:  # a missing number, as in an automatic axis limit
        return EDITED_CHART


def _is_point_restyled(point: Element) -> bool:
    """LibreOffice repeats the format of a series on each of its labeled points."""
    series_formats = [child for child in list_children(point.getparent()) if get_tag(child) in ("marker", "spPr")]
    return not _collect_values(list_children(point)[1:]) <= _collect_values(series_formats)


def _collect_values(elements: list[Element]) -> set[tuple[str, str]]:
    descendants = (child for element in elements for child in element.iterfind(".//*[@val]"))
    return {(get_tag(child), child.get("val", "").upper()) for child in descendants}


def _read_series(series: Element, base_font: Font) -> SeriesSpec:
    outline, symbol = _find(series, "spPr/ln"), _get_value(series, "marker/symbol")
    line = marker = None
    if outline is not None and _find(outline, "noFill") is None:
        is_dashed = _find(outline, "custDash") is not None or _get_value(outline, "prstDash") not in ("", "solid")
        width = round(4 * int(outline.get("w", "0")) / EMU_PER_POINT) / 4  # LibreOffice rounds to 0.01 mm
        line = Line(_read_color(outline), width, is_dashed)
    group_tag = get_tag(series.getparent())
    kinds = {"barChart": "column", "lineChart": "line", "scatterChart": "path" if line else "points"}
    kind = kinds.get(group_tag, group_tag)
    if kind != "column" and symbol != "none":
        marker = Marker(symbol, int(_get_value(series, "marker/size")), _read_color(_find(series, "marker/spPr")))
    elements = list(filter(_shows_label, series.iterfind("{*}dLbls/{*}dLbl")))
    labels = [
        Label(int(_get_value(label, "idx")), _read_text(label), _get_value(label, "dLblPos")) for label in elements
    ]
    if _shows_label(_find(series, "dLbls")):
        labels.append(Label(-1, "", ""))  # a label on every point
    series_font = _read_font(_find(series, "dLbls/txPr"), base_font)
    fonts = {_read_font(_find(label, "tx"), _read_font(_find(label, "txPr"), series_font)) for label in elements}
    return SeriesSpec(
        kind,
        [address for formula in series.iterfind("*/*/{*}f") for address in parse_addresses(formula.text or "")],
        marker,
        line,
        _read_color(_find(series, "spPr")) if kind == "column" else "",
        sorted(labels),
        min(fonts - {Font()}, default=Font()),
    )


def _read_axis(axis: Element, base_font: Font) -> AxisSpec:
    paths = ("scaling/min", "scaling/max", "majorUnit") if get_tag(axis) == "valAx" else ()
    number_format = _find(axis, "numFmt")
    return AxisSpec(
        _read_text(_find(axis, "title")),
        [float(_get_value(axis, path)) for path in paths],
        number_format.get("formatCode", "") if paths and number_format is not None else "",
        _find(axis, "majorGridlines") is not None,
        _read_font(_find(axis, "title/tx"), base_font),
        _read_font(_find(axis, "txPr"), base_font),
    )


def _read_font(text: Element | None, inherited: Font) -> Font:
    """Return the font of the first run, or of a run that differs from it."""
    default = _apply_font(_find(text, "//defRPr"), inherited)
    runs = [] if text is None else text.iterfind(".//{*}r")
    fonts = [_apply_font(_find(run, "rPr"), default) for run in runs] or [default]
    return fonts[0] if len(set(fonts)) == 1 else Font("mixed")


def _apply_font(properties: Element | None, font: Font) -> Font:
    if properties is None:
        return font
    latin = _find(properties, "latin")
    return Font(
        font.name if latin is None else latin.get("typeface", ""),
        float(properties.get("sz", font.size * 100)) / 100,
        is_flag_set(properties, "b") if properties.get("b") else font.is_bold,
        is_flag_set(properties, "i") if properties.get("i") else font.is_italic,
        _read_color(properties) or font.color,
    )


def _shows_label(element: Element | None) -> bool:
    return any(is_flag_set(_find(element, flag), "val") for flag in LABEL_FLAGS)


def _read_text(element: Element | None) -> str:
    return "" if element is None else "".join(run.text or "" for run in element.iterfind(".//{*}t"))


def _read_color(properties: Element | None) -> str:
    """Return the solid fill's color, followed by any modifiers such as transparency."""
    fill = _find(properties, "solidFill")
    return "" if fill is None else "".join(element.get("val", "") for element in fill.iter("*")).upper()


def _get_value(parent: Element | None, path: str) -> str:
    element = _find(parent, path)
    return "" if element is None else element.get("val", "")


def _find(parent: Element | None, path: str) -> Element | None:
    """`path` has local names, and starts with `//` to match at any depth."""
    steps = [step if step in ("", "..") else "{*}" + step for step in path.split("/")]
    return None if parent is None else parent.find(("." if path.startswith("/") else "") + "/".join(steps))
