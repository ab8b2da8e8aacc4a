"""For `layout=text`: the default component count, and the highest-weighted terms of each component."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from xl_tsvd.config.parameters import LANG, N_COMPONENTS, TOP
from xl_tsvd.datatypes import Floats, Indices
from xl_tsvd.i18n import LIST_SEPARATOR, Message, format_list, join_messages
from xl_tsvd.linalg.exact import compute_squared_singular_values
from xl_tsvd.linalg.selection import select_row_maxima
from xl_tsvd.methods.model import Findings, Problem
from xl_tsvd.report.builders import COMPONENT
from xl_tsvd.report.chart import Chart, HeatMap
from xl_tsvd.report.table import INTEGER, Block, Column, Table, build_number_column

RANK_HEADING = Message("Rank", context="of a term or item")
_WEIGHT = Message("Weight")
_HEADINGS_BY_SIGN = {1: (Message("Term"), _WEIGHT), -1: (Message("Opposite term"), Message("Its weight"))}
_MAX_SUMMARY_COUNT = 5  # limits both the components and the terms per component in text and charts
_MAX_TIED_COUNT = 10
_MAX_TIE_CHECK_SIZE = 200  # maximum min(documents, terms); the leading singular values of larger corpora rarely tie


def choose_topic_count(problem: Problem) -> int:
    """Return the count that keeps every component tied with the second, or 0 to defer to `n_components`.

    Documents that share no term have equal singular values. Truncating within them gives arbitrary ones scores of 0.
    """
    matrix = problem.scaled.values
    if problem.settings[N_COMPONENTS] is not None or not 2 < min(matrix.shape) <= _MAX_TIE_CHECK_SIZE:
        return 0
    squares = compute_squared_singular_values(matrix)
    tolerance = 1e-10 * squares[0]
    count = int(np.count_nonzero(squares >= squares[1] - tolerance))
    return count if squares[1] > tolerance and 2 < count <= _MAX_TIED_COUNT else 0


def list_zero_score_notes(problem: Problem, scores: Floats) -> list[Message]:
    """Name the documents that have terms, but are orthogonal to every component."""
    magnitudes = np.abs(scores).max(axis=1)
    zero_rows = np.flatnonzero(magnitudes <= 1e-8 * magnitudes.max())
    zero_rows = zero_rows[abs(problem.scaled.values[zero_rows]).sum(axis=1) > 0]
    if not len(zero_rows):
        return []
    names = problem.dataset.get_sample_names(problem.settings[LANG]).values
    note = Message(
        "These documents share no term with the components, so their scores are 0 even if their texts differ: {}. "
        "Increase n_components to separate them."
    )
    return [note.format(format_list([names[row] for row in zero_rows.tolist()]))]


def build_topics_table(problem: Problem, axes: Sequence[str], weights: Floats) -> Table:
    terms = _get_terms(problem)
    term_count = min(problem.settings[TOP], weights.shape[1])
    blocks: list[Block] = [
        Column(COMPONENT, [axis for axis in axes for _ in range(term_count)]),
        build_number_column(RANK_HEADING, np.tile(np.arange(1.0, term_count + 1), len(weights)), INTEGER),
    ]
    for sign, (term, weight) in _HEADINGS_BY_SIGN.items():
        indices, magnitudes = _select_top_terms(weights * sign, term_count)
        blocks += [
            Column(term, terms[indices.ravel()].tolist()),
            build_number_column(weight, magnitudes.ravel() * sign),
        ]
    return Table(blocks)


def add_topic_findings(findings: Findings, problem: Problem, axes: Sequence[str], weights: Floats) -> Findings:
    terms = _get_terms(problem)
    sentence = Message("The leading terms of {}, with their weights, were {}.")
    weighted_term = Message('"{}" ({:+.2g})')
    topics = []
    for axis, row, indices in zip(
        axes, weights, _select_top_terms(np.abs(weights[:_MAX_SUMMARY_COUNT]), _MAX_SUMMARY_COUNT)[0], strict=False
    ):
        if top_terms := [weighted_term.format(terms[index], float(row[index])) for index in indices[indices >= 0]]:
            topics.append(sentence.format(axis, join_messages(top_terms, LIST_SEPARATOR)))
    return replace(
        findings, outcome=join_messages([findings.outcome, *topics]), conclusions=[*topics, *findings.conclusions]
    )


def build_topics_chart(problem: Problem, axes: Sequence[str], weights: Floats) -> Chart:
    terms = _get_terms(problem)
    chart_weights = weights[: 2 * _MAX_SUMMARY_COUNT]
    indices = _select_top_terms(np.vstack([chart_weights, -chart_weights]), _MAX_SUMMARY_COUNT)[0]
    indices = np.unique(indices[indices >= 0])
    # Group the terms by the component in which their absolute weight is largest, then sort by weight.
    dominant_axes = np.abs(chart_weights[:, indices]).argmax(axis=0)
    indices = indices[np.lexsort([-chart_weights[dominant_axes, indices], dominant_axes])]
    plot = HeatMap(chart_weights[:, indices].T, terms[indices].tolist(), axes[: len(chart_weights)], _WEIGHT)
    return Chart("topics", Message("The weights of the components' leading terms."), plot)


def _get_terms(problem: Problem) -> NDArray[np.object_]:
    """Return the vocabulary followed by None, so that index -1 selects a blank."""
    return np.array([*problem.dataset.features, None], dtype=object)


def _select_top_terms(weights: Floats, term_count: int) -> tuple[Indices, Floats]:
    """Return the indices and values of each row's largest positive weights, ignoring rounding errors."""
    zero_thresholds = 1e-9 * np.abs(weights).max(axis=1)
    return select_row_maxima(
        np.where(weights > zero_thresholds[:, None], weights, -np.inf), term_count, zero_thresholds
    )
