"""The output of a job."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from xl_tsvd.config.declarations import Settings
from xl_tsvd.data.dataset import Dataset
from xl_tsvd.datatypes import Matrix
from xl_tsvd.i18n import Message
from xl_tsvd.report.chart import Chart
from xl_tsvd.report.sections import Narrative
from xl_tsvd.report.table import Table


@dataclass(frozen=True, eq=False)
class Report:
    job: str  # its key in JOBS
    dataset: Dataset
    processed: Matrix  # the features after scaling
    settings: Settings
    tables: Mapping[str, Table]  # by sheet name, in display order
    charts: Sequence[Chart]
    message: Sequence[Message]  # verdicts and notes
    new_rows: Dataset | None = None
    # Table builders by sheet name, disjoint from `tables`. A rerun calls one only to refresh an existing result sheet.
    optional_tables: Mapping[str, Callable[[], Table]] = field(default_factory=dict)
    narrative: Narrative = field(default_factory=Narrative)  # for the Word report
