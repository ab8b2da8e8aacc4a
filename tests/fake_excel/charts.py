"""Embedded charts. They exist only in memory: saving a workbook omits them."""

from tests.fake_excel.objects import Collection, Shape
from tests.fake_excel.ranges import parse_bounds
from tests.fake_excel.wire import ExcelRuntimeError, InvalidCallError, RemoteObject

COLUMN_CLUSTERED, AUTOMATIC = 51, -4105
THEME_BLUE = 0xC47244


class Element(RemoteObject):
    """An object of the class `type_name` in Excel's type library, with the default values of its properties."""

    def __init__(self, type_name, **members):
        vars(self).update(members, type_name=type_name)


class Font(Element):
    """A property that was never set comes from `parent`, the chart area's font."""

    def __init__(self, parent):
        super().__init__("Font", parent=parent)

    def __getattr__(self, name):
        return getattr(self.parent, name)


class Text(Element):
    def __init__(self, type_name, base_font, **members):
        super().__init__(type_name, Font=Font(base_font), text="", **members)

    @property
    def Text(self):
        return self.text

    @Text.setter
    def Text(self, text):
        if text.startswith("="):
            raise InvalidCallError(f"Excel would parse {text} as a formula")
        self.text = text


class ChartObject(Shape):
    type_name = "ChartObject"

    def __init__(self, sheet, left, top, width, height):
        sheet.check_unprotected()
        super().__init__(sheet, f"Chart {len(sheet.Application.wire.calls)}", b"", top, width, height)
        self.Left, self.Placement, self.Chart = left, 1, Chart()


class Chart(Element):
    def __init__(self):
        font = Element("Font", Name="Calibri", Size=10, Bold=False, Italic=False, Color=0x595959)
        self.series, self.axes = [], [build_axis(font), build_axis(font)]
        self.group = Element("ChartGroup", GapWidth=150)
        super().__init__(
            "Chart",
            ChartType=COLUMN_CLUSTERED,
            HasTitle=True,
            HasLegend=True,
            HasDataTable=False,
            Shapes=Collection([]),
            Legend=Element("Legend", Position=-4152, Font=Font(font)),
            ChartArea=Element("ChartArea", Font=font, Interior=Element("Interior", Color=0), Border=build_border()),
            PlotArea=Element("PlotArea", Interior=Element("Interior", Color=0), Border=build_border()),
        )
        Series(self)  # Excel plots the selected cells

    def SeriesCollection(self, *index):
        return _select_item(Collection(self.series, NewSeries=lambda: Series(self)), index)

    def ChartGroups(self, *index):
        return _select_item(Collection([self.group]), index)

    def Axes(self, *type_and_group):
        return _select_item(Collection(self.axes), type_and_group[:1])

    def has_axis(self, axis_type):
        return bool(self.series and self.axes[axis_type - 1])


class Series(Element):
    def __init__(self, chart):
        line = Element("LineFormat", ForeColor=build_color(), Weight=2.25, DashStyle=1, EndArrowheadStyle=1)
        super().__init__(
            "Series",
            **dict.fromkeys(["Name", "XValues", "Values"], ""),
            **dict.fromkeys(["MarkerBackgroundColor", "MarkerForegroundColor"], THEME_BLUE),
            MarkerStyle=AUTOMATIC,
            MarkerSize=7,
            InvertIfNegative=True,
            HasErrorBars=False,
            HasDataLabels=False,
            Format=Element("ChartFormat", Line=line, Fill=Element("FillFormat", ForeColor=build_color())),
        )
        self.chart, self.own_type, self.points, self.trendlines = chart, None, {}, []
        chart.series.append(self)

    Formula = property(lambda self: f"=SERIES({self.Name[1:]},{self.XValues[1:]},{self.Values[1:]},1)")

    @property
    def ChartType(self):
        """The type of a line follows its markers."""
        chart_type, has_markers = self.own_type or self.chart.ChartType, self.MarkerStyle != -4142
        return {65: (4, 65), 75: (75, 74)}.get(chart_type, (chart_type, chart_type))[has_markers]

    @ChartType.setter
    def ChartType(self, chart_type):
        self.own_type = chart_type

    def Points(self, *index):
        top, _, bottom, _ = parse_bounds(self.Values.rpartition("!")[2])

        def get_point(number):
            if not 1 <= number <= bottom - top + 1:
                raise ExcelRuntimeError("Invalid parameter")
            return self.points.setdefault(number, Point(self.chart.ChartArea.Font))

        return _select_item(Element("Points", Item=get_point), index)

    def Trendlines(self):
        return Collection(self.trendlines)

    def Delete(self):
        self.chart.series.remove(self)


class Point(Element):
    def __init__(self, base_font):
        super().__init__("Point", HasDataLabel=False, label=Text("DataLabel", base_font, Position=-4152))

    @property
    def DataLabel(self):
        if not self.HasDataLabel:
            raise ExcelRuntimeError("The point has no data label")
        return self.label


def build_axis(base_font):
    return Element(
        "Axis",
        **dict.fromkeys(["HasTitle", "HasMinorGridlines", "ReversePlotOrder"], False),
        HasMajorGridlines=True,
        MinimumScale=0.0,
        MaximumScale=1.0,
        MajorUnit=0.1,
        MajorTickMark=3,
        TickLabelPosition=4,
        AxisTitle=Text("AxisTitle", base_font),
        Border=build_border(),
        MajorGridlines=Element("Gridlines", Border=build_border()),
        TickLabels=Element("TickLabels", NumberFormat="General", Font=Font(base_font)),
    )


def build_border():
    return Element("Border", Color=0, LineStyle=1)


def build_color():
    return Element("ColorFormat", RGB=THEME_BLUE)


def _select_item(collection, index):
    """COM's collection methods return one item if they get an index."""
    return collection.Item(*index) if index else collection
