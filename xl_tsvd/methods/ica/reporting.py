"""The fitted ICA model, and its tables, charts and text."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from xl_tsvd.data.dataset import SAMPLE
from xl_tsvd.datatypes import Floats
from xl_tsvd.i18n import Message, choose_plural, format_list, join_messages
from xl_tsvd.methods.ica.solver import TOLERANCE, FastIcaResult, detect_gaussian_sources
from xl_tsvd.methods.model import Findings, LinearMap, Model, TableBuilders
from xl_tsvd.methods.spectrum_report import build_ratio_block
from xl_tsvd.report.builders import (
    COMPONENT,
    FEATURE,
    build_components_table,
    build_scatter_charts,
    build_variance_chart,
)
from xl_tsvd.report.chart import Chart, Signals
from xl_tsvd.report.summary import MetricRows, format_percent
from xl_tsvd.report.table import PERCENT, SCIENTIFIC, Column, NumberBlock, StyledCell, Table, choose_feature_style

_PROCEDURE = Message(
    "They were centred, whitened by principal component analysis, and separated into {} by FastICA (symmetric, "
    "log cosh contrast, tolerance {:g}). The components have unit variance, and are in order of the variance that "
    "they explain."
)
_CONVERGED = Message("FastICA converged in {}.")
_NOT_CONVERGED_NOTE = Message(
    "FastICA has not converged after {:,} iterations (last change {:.1e}), so the sources are unreliable. "
    "Try fewer components or another random_state."
)
_GAUSSIAN_NOTE = Message(
    "{} cannot be told from normally distributed noise. ICA cannot separate such sources, so how they are split is "
    "down to chance."
)


def list_solver_notes(solver_result: FastIcaResult) -> list[Message]:
    return (
        []
        if solver_result.converged
        else [_NOT_CONVERGED_NOTE.format(solver_result.iteration_count, solver_result.last_change)]
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class IcaModel(Model):
    """`embedding` holds the sources, samples × sources."""

    explained_variance_ratio: Floats
    linear: LinearMap
    solver_result: FastIcaResult

    def get_table_builders(self) -> TableBuilders:
        return {
            "Mixing": self._build_mixing_table,
            "ExplainedVariance": self._build_variance_table,
            "Components": partial(build_components_table, self.problem.dataset, self.axes, self.linear.weights),
        }

    def _build_mixing_table(self) -> Table:
        """The coefficients apply to the original units, regardless of `normalize`."""
        linear, scale = self.linear, self.linear.scaling.scale
        matrices = {Message("{} mixing"): linear.patterns * scale, Message("{} unmixing"): linear.weights / scale}
        blocks = (
            NumberBlock([heading.format(axis) for axis in self.axes], rows.T, choose_feature_style(rows.T))
            for heading, rows in matrices.items()
        )
        means = NumberBlock([Message("Mean")], linear.scaling.center[:, None])
        return Table([Column(FEATURE, self.problem.dataset.features), *blocks, means])

    def _build_variance_table(self) -> Table:
        ratios = self.explained_variance_ratio
        rows, squares = self.embedding.T, self.embedding.T**2
        moments = np.column_stack([np.vecdot(squares, rows), np.vecdot(squares, squares)]) / len(self.embedding) - [
            0,
            3,
        ]
        return Table(
            [
                Column(COMPONENT, self.axes),
                build_ratio_block(ratios),
                NumberBlock([Message("Skewness"), Message("Excess kurtosis")], moments),
            ]
        )

    def build_charts(self) -> list[Chart]:
        ratios = self.explained_variance_ratio
        caption = Message("The independent components, in the order of the samples.")
        return [
            Chart("sources", caption, Signals(self.embedding, self.axes, SAMPLE)),
            *build_scatter_charts(self.problem.dataset, self.embedding, self.axes, ratios),
            build_variance_chart(self.axes, ratios),
        ]

    def build_findings(self) -> Findings:
        ratios = self.explained_variance_ratio
        fastica, total_ratio = self.solver_result, float(ratios.sum())
        source_text = choose_plural("{:,} independent component", "{:,} independent components", len(self.axes)).format(
            len(self.axes)
        )
        ratio_list = format_list(
            [f"{axis} {format_percent(ratio)}" for axis, ratio in zip(self.axes, ratios, strict=True)]
        )
        explained = Message("The {} explained {} of the variance ({}).")
        iteration_text = choose_plural("{:,} iteration", "{:,} iterations", fastica.iteration_count).format(
            fastica.iteration_count
        )
        converged = [_CONVERGED.format(iteration_text, fastica.iteration_count)] if fastica.converged else []
        conclusions = [*converged, explained.format(source_text, format_percent(total_ratio), ratio_list)]
        metrics: MetricRows = [
            (Message("Solver"), "FastICA"),
            (Message("Iterations"), float(fastica.iteration_count)),
            (Message("Last change"), StyledCell(fastica.last_change, SCIENTIFIC)),
            (Message("Converged"), Message("Yes") if fastica.converged else Message("No")),
            (Message("Total variance ratio"), StyledCell(total_ratio, PERCENT)),
        ]
        indices = np.flatnonzero(detect_gaussian_sources(self.embedding)).tolist()
        notes = [_GAUSSIAN_NOTE.format(format_list([self.axes[i] for i in indices]))] if len(indices) > 1 else []
        outcome = join_messages([*list_solver_notes(fastica), *conclusions, *notes])
        return Findings(_PROCEDURE.format(source_text, TOLERANCE), outcome, metrics, conclusions, notes)
