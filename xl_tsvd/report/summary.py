"""The Metrics and Summary tables, and text formatting that reports share."""

from collections.abc import Sequence
from dataclasses import replace

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.methods import METHOD, METHODS
from xl_tsvd.config.parameters import NORMALIZE, RANDOM_STATE
from xl_tsvd.data.dataset import Dataset
from xl_tsvd.i18n import DisplayText, Message, choose_plural, join_messages
from xl_tsvd.report.chart import Chart
from xl_tsvd.report.table import PROSE, STRONG, Column, Entry, StyledCell, Table
from xl_tsvd.version import VERSION

MetricRows = Sequence[tuple[DisplayText, Entry]]

_OWN_WEIGHTS = Message("weighted as the method defines")
_SCALING_DESCRIPTIONS = {
    "none": Message("which were not rescaled"),
    "minmax": Message("each rescaled to the range 0 to 1"),
    "zscore": Message("each standardised to zero mean and unit variance"),
    "center": Message("each centred on its mean"),
    "pareto": Message("each centred and divided by the square root of its standard deviation (Pareto scaling)"),
}


def format_component_count(number: int) -> Message:
    return choose_plural("{:,} component", "{:,} components", number).format(number)


def format_percent(fraction: float) -> str:
    """Format `fraction` with two decimals, without rounding an inexact value to 0% or 100%."""
    text = f"{fraction:.2%}"
    if text == "0.00%" and fraction > 1e-12:
        return "<0.01%"
    return ">99.99%" if text == "100.00%" and fraction < 1 - 1e-12 else text


def format_captions(charts: Sequence[Chart]) -> list[Message]:
    return [Message("Figure {}. {}").format(number, chart.caption) for number, chart in enumerate(charts, 1)]


def build_metrics_table(dataset: Dataset, settings: Settings, job_rows: MetricRows, notes: Sequence[Message]) -> Table:
    """Return the rows that describe the input, then `job_rows`, then `notes`."""
    n, p = dataset.sample_count, len(dataset.features)
    rows: MetricRows = [
        (Message("Source range"), str(dataset.source)),
        *dataset.metrics,
        (Message("Samples (n)"), float(n) if n else None),
        (Message("Features (p)"), float(p)),
        (Message("Normalisation"), settings[NORMALIZE]),
        (Message("Random seed"), float(settings[RANDOM_STATE])),
        *job_rows,
        *((Message("Note {}").format(number), note) for number, note in enumerate(notes, 1)),
    ]
    labels = Column(Message("Metric"), [label for label, _ in rows], PROSE)
    return Table([labels, Column(Message("Value"), [_align_left(value) for _, value in rows], PROSE)])


def append_metrics(table: Table, rows: MetricRows) -> Table:
    """Append `rows` to a result of `build_metrics_table`."""
    columns = [block for block in table.blocks if isinstance(block, Column)]
    blocks = [
        replace(column, values=[*column.values, *(row[index] for row in rows)]) for index, column in enumerate(columns)
    ]
    return replace(table, blocks=blocks)


def describe_methods(dataset: Dataset, settings: Settings, procedure: Message) -> Message:
    """Return the methods paragraph."""
    n, p = dataset.sample_count, len(dataset.features)
    unknown_count = Message("an unstated number of samples")
    data = Message("The data comprised {} and {}, {}.").format(
        choose_plural("{:,} sample", "{:,} samples", n).format(n) if n else unknown_count,
        choose_plural("{:,} feature", "{:,} features", p).format(p),
        _SCALING_DESCRIPTIONS[settings[NORMALIZE]]
        if METHODS[settings[METHOD]].input_type == "numbers"
        else _OWN_WEIGHTS,
    )
    software = Message("The analysis was run with xl-tsvd {}.").format(VERSION)
    return join_messages([data, *dataset.preparation, procedure, software])


def build_summary_table(
    dataset: Dataset, settings: Settings, procedure: Message, outcome: Message, charts: Sequence[Chart]
) -> Table:
    rows = [
        (Message("Methods"), describe_methods(dataset, settings, procedure)),
        (Message("Results"), outcome),
        *((Message("Caption"), caption) for caption in format_captions(charts)),
    ]
    parts = Column(Message("Part"), [part for part, _ in rows], replace(STRONG, wrap=True))
    return Table([parts, Column(Message("Text", context="of a Summary part"), [text for _, text in rows], PROSE)])


def _align_left(entry: Entry) -> Entry:
    """Left-align a styled value, so that it stays next to its label in the wide column."""
    if isinstance(entry, StyledCell):
        return StyledCell(entry.value, replace(entry.style, align="left", wrap=True))
    return entry
