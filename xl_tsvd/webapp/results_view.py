"""The Results view: the conclusions, the charts and the summary paragraphs."""

import base64
from collections.abc import Callable, Mapping, Sequence

from nicegui import background_tasks, ui
from nicegui.events import GenericEventArguments

from xl_tsvd import plotting
from xl_tsvd.config.charts import PLOT_AXES
from xl_tsvd.config.parameters import GROUP_COL, N_COMPONENTS
from xl_tsvd.i18n import Message, ignore_progress
from xl_tsvd.report.chart import Chart, Panels, Scatter
from xl_tsvd.webapp.grid import format_cell
from xl_tsvd.webapp.session import ChartOptions, Outcome, Session
from xl_tsvd.webapp.worker import run_in_worker

ChangeOptions = Callable[[Mapping[str, object]], None]

_CLUSTER_CHARTS = {"cluster_scatter", "dendrogram"}  # displayed first, since they exist only on request
_COMPONENT_COUNT_CHARTS = {"scree", "explained_variance"}  # category i is component i + 1


def show_results(session: Session, outcome: Outcome, change_options: ChangeOptions) -> None:
    report = outcome.report
    if report.message:
        with ui.element("ul").classes("card findings"):
            for line in report.message:
                with ui.element("li"):
                    ui.label(session.translate(line))
    with ui.element().classes("charts"):
        charts = zip(report.charts, outcome.chart_options, strict=True)
        for chart, options in sorted(charts, key=lambda pair: pair[0].name not in _CLUSTER_CHARTS):
            with ui.element("figure").classes("card wide" if isinstance(chart.plot, Panels) else "card") as figure:
                figure.props["data-chart"] = chart.name
                with ui.element():
                    _show_chart(session, chart, options, change_options)
                if chart.name == "embedding_scatter" and isinstance(chart.plot, Scatter) and (model := outcome.model):
                    with ui.element().classes("chart-controls"):
                        if len(model.axes) > 2:
                            _show_axis_controls(model.axes, outcome.settings[PLOT_AXES], change_options)
                        _show_color_control(session, outcome, change_options)
    if summary := report.tables.get("Summary"):
        with ui.element().classes("card summary"):
            for part, text, *_ in summary.to_rows():
                if part != Message("Caption"):
                    ui.label(format_cell(part, session.lang)).classes("card-title")
                    ui.label(session.translate(text) if isinstance(text, Message) else str(text))


def _show_chart(session: Session, chart: Chart, options: ChartOptions | None, change_options: ChangeOptions) -> None:
    def select_component_count(event: GenericEventArguments) -> None:
        change_options({N_COMPONENTS.key: str(event.args["dataIndex"] + 1)})

    if options is None:
        image = ui.element("img").classes("chart")
        image.props["alt"] = session.translate(chart.caption)
        background_tasks.create(_load_image(image, chart, session.lang))
    else:
        element = ui.echart(options).classes("chart")
    with ui.element("figcaption"):
        ui.label(session.translate(chart.caption))
        if options and chart.name in _COMPONENT_COUNT_CHARTS:
            element.on("componentClick", select_component_count, ["dataIndex"])
            hint = Message("Click a component to keep it and those before it.")
            ui.label(session.translate(hint)).classes("hint")


async def _load_image(image: ui.element, chart: Chart, lang: str) -> None:
    content = await run_in_worker(lambda _: plotting.render_chart(chart.plot, lang), ignore_progress)
    image.props["src"] = f"data:image/png;base64,{base64.b64encode(content).decode()}"


def _show_axis_controls(axes: Sequence[str], numbers: tuple[int, int], change_options: ChangeOptions) -> None:
    """`numbers` is the value of `plot_axes`. Selecting the other axis's component swaps the two."""

    def select_axes() -> None:
        x, y = (select.value for select in selects)
        x, y = (x, y) if x != y else numbers[::-1]
        change_options({PLOT_AXES.key: f"{x},{y}"})

    selects = [
        ui.select(dict(enumerate(axes, 1)), label=title, value=number, on_change=select_axes).props(
            "dense outlined options-dense"
        )
        for title, number in zip("XY", numbers, strict=True)
    ]


def _show_color_control(session: Session, outcome: Outcome, change_options: ChangeOptions) -> None:
    if session.description and (names := [column.name for column in session.description.columns]):
        group_name = outcome.settings[GROUP_COL]
        ui.select(
            list(dict.fromkeys([*names, *filter(None, [group_name])])),
            label=session.translate(Message("Colour by")),
            value=group_name or None,
            clearable=True,
            on_change=lambda event: change_options({GROUP_COL.key: event.value}),
        ).props("dense outlined options-dense")
