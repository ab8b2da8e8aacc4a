"""The tables of a report that do not depend on the method: descriptives, and any result table with its caption."""

from collections.abc import Callable, Collection

import numpy as np

from xl_tsvd.data.dataset import CategoricalDataset, Dataset
from xl_tsvd.datatypes import is_sparse
from xl_tsvd.i18n import EMPTY_MESSAGE, Message
from xl_tsvd.linalg.norms import compute_column_norms
from xl_tsvd.report.builders import COMPONENT, FEATURE
from xl_tsvd.report.report import Report
from xl_tsvd.report.sections import CaptionedTable, Section, select_rows
from xl_tsvd.report.table import INTEGER, Column, NumberBlock, Table, build_number_column, choose_feature_style

_OMITTED_SHEETS = {"Summary", "Metrics", "Score", "Permutations", "U", "R"}
SUBJECTS = {
    "Associations": Message("the association of each feature with the axes"),
    "Categories": Message("the coordinates of the categories"),
    "Centres": Message("the class centroids"),
    "Chosen": Message("the selected columns and rows"),
    "Coefficients": Message("the discriminant coefficients"),
    "Comparison": Message("the trustworthiness of each method"),
    "Components": Message("the coefficients of the components"),
    "Confusion": Message("the cross-validated confusion matrix"),
    "Correlations": Message("the correlation matrix"),
    "ExplainedVariance": Message("the variance explained by each axis"),
    "Mixing": Message("the mixing matrix"),
    "NewRows": Message("the scores of the new samples"),
    "Permanova": Message("the results of PERMANOVA"),
    "Recommendations": Message("the recommended items"),
    "Residuals": Message("the residual correlations"),
    "ResidualVariance": Message("the residual variance by number of dimensions"),
    "Supplementary": Message("the supplementary variables"),
    "Topics": Message("the leading terms of each component"),
    "VIP": Message("the variable importance in projection (VIP)"),
}
_UNKNOWN_SUBJECT = Message("the result table {}")


def build_descriptives_sections(dataset: Dataset) -> list[Section]:
    """Return no section unless the features are numeric columns."""
    values = dataset.values
    if not dataset.has_samples or dataset.has_vocabulary or dataset.rated_mask is not None or is_sparse(values):
        return []
    if isinstance(dataset, CategoricalDataset):
        return []
    n, means = len(values), values.mean(axis=0)
    deviations = compute_column_norms(values - means) / np.sqrt(max(n - 1, 1))
    statistics = np.column_stack([values.min(axis=0), values.max(axis=0), means, deviations])
    headings = [
        Message("Minimum", context="descriptives"),
        Message("Maximum", context="descriptives"),
        Message("Mean", context="descriptives"),
        Message("Standard deviation", context="descriptives"),
    ]
    table = Table(
        [
            Column(FEATURE, dataset.features),
            build_number_column("N", np.full(len(means), n), INTEGER),
            NumberBlock(headings, statistics, choose_feature_style(statistics)),
        ]
    )
    note = Message("The statistics describe the preprocessed values.")
    subject = Message("the descriptive statistics of the features")
    captioned = CaptionedTable(subject, table, note=note if dataset.preprocess_steps else EMPTY_MESSAGE)
    return [Section(Message("Descriptive statistics"), tables=[captioned])]


def list_result_tables(report: Report, excluded_sheets: Collection[str]) -> list[CaptionedTable]:
    """Return the run's tables, except those with a row per training sample. Explained variance comes first."""
    tables = [
        CaptionedTable(
            SUBJECTS.get(name, _UNKNOWN_SUBJECT.format(name)),
            _CONVERTERS[name](table) if name in _CONVERTERS else table,
            name,
        )
        for name, table in report.tables.items()
        if name not in {*excluded_sheets, *_OMITTED_SHEETS}
        and (not table.per_sample or name in {"NewRows", "Recommendations"})
    ]
    return sorted(tables, key=lambda table: table.sheet != "ExplainedVariance")


def _transpose_components(table: Table) -> Table:
    """A page has room for more rows than columns, so list the features in rows."""
    match table.blocks:
        case [Column() as axes, NumberBlock() as weights] if axes.heading == COMPONENT:
            names = list(map(str, axes.values))
            return Table([Column(FEATURE, weights.headings), NumberBlock(names, weights.values.T, weights.style)])
    return table


def _select_compared_methods(table: Table) -> Table:
    """Keep the titles and the trustworthiness of the methods that ran."""
    _, titles, trustworthiness, *_ = table.blocks
    return select_rows(Table([titles, trustworthiness]), np.flatnonzero(np.isfinite(np.array(trustworthiness.values))))


def _drop_blank_columns(table: Table) -> Table:
    return Table([block for block in table.blocks if not isinstance(block, Column) or any(block.values)])


_CONVERTERS: dict[str, Callable[[Table], Table]] = {
    "Components": _transpose_components,
    "Comparison": _select_compared_methods,
    "Supplementary": _drop_blank_columns,
}
