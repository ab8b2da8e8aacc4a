"""The fitted CUR model, and its tables, charts and text."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from xl_tsvd.config.parameters import LANG
from xl_tsvd.datatypes import Floats, is_sparse
from xl_tsvd.i18n import Message, choose_plural, format_list, join_messages
from xl_tsvd.linalg.norms import compute_norm
from xl_tsvd.linalg.svd import SolverOptions, compute_truncated_svd
from xl_tsvd.methods.cur.decomposition import CurFactors, count_candidates
from xl_tsvd.methods.model import Findings, LinearMap, Model, TableBuilders
from xl_tsvd.report.builders import FEATURE, build_components_table, build_sample_table, build_scatter_charts
from xl_tsvd.report.chart import Chart, Curves, Series
from xl_tsvd.report.summary import MetricRows, format_percent
from xl_tsvd.report.table import INTEGER, PERCENT, Column, NumberBlock, StyledCell, Table, build_number_column

_COLUMN, _ROW = Message("Column"), Message("Row")
_PROCEDURE = Message(
    "They were approximated by a CUR decomposition. Columns and rows were drawn with replacement, with probability "
    "proportional to their squared norms, until up to {} different ones of each had come up. The {} and {} that "
    "rebuilt the data best were kept by forward selection, repeated draws were merged and rescaled, and U = C⁺AR⁺."
)
_OUTCOME = Message("The columns kept were {}, and the rows kept were {}.")
_ERROR_COMPARISON = Message(
    "CUR left a reconstruction error of {} and stored {:,} numbers; the SVD of rank {} left {} and stored {:,}."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class CurModel(Model):
    linear: LinearMap
    factors: CurFactors
    k: int  # the requested rank; `axes` is shorter if the selected columns and rows have a lower rank

    def get_table_builders(self) -> TableBuilders:
        return {
            "Chosen": self._build_chosen_table,
            "C": self._build_c_table,
            "U": self._build_u_table,
            "R": self._build_r_table,
            "Components": partial(build_components_table, self.problem.dataset, self.axes, self.factors.components),
        }

    def _build_chosen_table(self) -> Table:
        samples = self.factors.columns, self.factors.rows
        kinds = [_COLUMN] * len(self._column_names) + [_ROW] * len(self._row_names)
        return Table(
            [
                Column(Message("Kind"), kinds),
                Column(Message("Name"), [*self._column_names, *self._row_names]),
                build_number_column(
                    Message("Probability", context="of a CUR draw"),
                    np.concatenate([sample.probabilities for sample in samples]),
                    PERCENT,
                ),
                build_number_column(
                    Message("Times drawn"), np.concatenate([sample.counts for sample in samples]), INTEGER
                ),
                build_number_column(
                    Message("Scale", context="of a CUR draw"), np.concatenate([sample.scales for sample in samples])
                ),
            ]
        )

    def _build_c_table(self) -> Table:
        return build_sample_table(
            self.problem.dataset, self.problem.settings[LANG], NumberBlock(self._column_names, self.factors.c)
        )

    def _build_u_table(self) -> Table:
        return Table([Column(FEATURE, self._column_names), NumberBlock(self._row_names, self.factors.u)])

    def _build_r_table(self) -> Table:
        dataset = self.problem.dataset
        label_column, numbers = build_components_table(dataset, self._row_names, self.factors.r).blocks
        if label_column.values is self._row_names:
            label_column = Column(dataset.get_sample_names(self.problem.settings[LANG]).heading, self._row_names)
        return Table([label_column, numbers])

    def build_findings(self) -> Findings:
        factors, matrix = self.factors, self.problem.scaled.values
        error, svd_error = (float(errors[-1]) for errors in self._errors)
        stored_count = np.count_nonzero(factors.c) + factors.u.size + np.count_nonzero(factors.r)
        svd_stored_count = self.k * (sum(matrix.shape) + 1)
        nonzero_count = matrix.count_nonzero() if is_sparse(matrix) else np.count_nonzero(matrix)
        metrics: MetricRows = [
            (Message("Columns kept"), float(len(self._column_names))),
            (Message("Rows kept"), float(len(self._row_names))),
            (Message("Column draws"), factors.columns.draw_count),
            (Message("Row draws"), factors.rows.draw_count),
            (Message("Error of CUR"), StyledCell(error, PERCENT)),
            (Message("Error of the rank-k SVD"), StyledCell(svd_error, PERCENT)),
            (Message("Numbers stored by CUR"), float(stored_count)),
            (Message("Numbers stored by the rank-k SVD"), float(svd_stored_count)),
            (Message("Non-zero numbers in the data"), float(nonzero_count)),
        ]
        selection = _OUTCOME.format(format_list(self._column_names), format_list(self._row_names))
        comparison = _ERROR_COMPARISON.format(
            format_percent(error), stored_count, self.k, format_percent(svd_error), svd_stored_count
        )
        procedure = _PROCEDURE.format(
            count_candidates(self.k),
            choose_plural("{:,} column", "{:,} columns", len(self._column_names)).format(len(self._column_names)),
            choose_plural("{:,} row", "{:,} rows", len(self._row_names)).format(len(self._row_names)),
        )
        return Findings(procedure, join_messages([selection, comparison]), metrics, [selection, comparison])

    def build_charts(self) -> list[Chart]:
        cur_errors, svd_errors = self._errors
        axis_title = Message("Reconstruction error")
        plot = Curves(
            [str(count) for count in range(1, len(cur_errors) + 1)],
            [Series("CUR", cur_errors), Series("SVD", svd_errors[: len(cur_errors)], is_reference=True)],
            Message("Components"),
            axis_title,
            is_percent=True,
        )
        caption = Message("The reconstruction error of CUR's leading components, beside the SVD's.")
        scatter = build_scatter_charts(self.problem.dataset, self.factors.scores, self.axes)
        return [*scatter, Chart("reconstruction_error", caption, plot)]

    @cached_property
    def _errors(self) -> tuple[Floats, Floats]:
        """The reconstruction errors of CUR and of the SVD, by component count."""
        scaled = self.problem.scaled
        svd = compute_truncated_svd(scaled.values, self.k, compute_norm(scaled.norms), SolverOptions())
        svd_map = LinearMap(scaled, svd.components, svd.components)
        return self.linear.compute_errors(self.factors.scores), svd_map.compute_errors(svd.scores)

    @cached_property
    def _column_names(self) -> list[str]:
        return [self.problem.dataset.features[index] for index in self.factors.columns.indices]

    @cached_property
    def _row_names(self) -> list[str]:
        names = self.problem.dataset.get_sample_names(self.problem.settings[LANG]).values
        return [names[index] for index in self.factors.rows.indices]
