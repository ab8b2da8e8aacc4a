"""Reads layout=correlation, and detects a correlation matrix under layout=table.

Methods take rows, so the matrix becomes p + 1 synthetic rows that have exactly its covariances.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.methods import METHOD
from xl_tsvd.config.parameters import EXCLUDE, FEATURES, HEADER, LAYOUT, N_SAMPLES, NORMALIZE
from xl_tsvd.data.dataset import ColumnRecord, Dataset, TextColumn
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.symmetric import MAX_MATRIX_SIZE, SymmetricMatrix, locate_symmetric
from xl_tsvd.data.table.selection import resolve_selection
from xl_tsvd.data.table.structure import detect_structure
from xl_tsvd.datatypes import Area, Floats, Source, format_column
from xl_tsvd.errors import Choice, InputError
from xl_tsvd.i18n import Message, format_list

_METHODS = ("pca", "fa")
_SAMPLE_PARAMETER_KEYS = ("ranking", "n_clusters", "supplementary", "group_col")
_MAX_MARGIN_SIZE = 20  # rows or columns around the matrix: titles, names and notes
_MAX_ROUNDING_ERROR = 0.01  # of a printed correlation
_NO_SAMPLES = Message(
    "layout=correlation has no samples, so there are no scores and no table with a row for each sample. "
    "Use a table such as Loadings, or analyse the raw data."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class CorrelationDataset(Dataset):
    given: SymmetricMatrix
    feature_indices: list[int]  # into `given`
    n_samples: int | None

    @property
    def has_samples(self) -> bool:
        return False

    @property
    def sample_count(self) -> int | None:
        return self.n_samples

    @property
    def matrix(self) -> Floats:
        return self.given.values[np.ix_(self.feature_indices, self.feature_indices)]

    def get_sample_names(self, lang: str) -> TextColumn:
        raise_no_samples()

    def resolve_normalize(self, settings: Settings) -> str:
        """Return the value of `normalize`. With `auto`, the matrix is analysed as given."""
        if settings[NORMALIZE] != "auto":
            return settings[NORMALIZE]
        return "zscore" if _has_unit_diagonal(self.matrix) or settings[METHOD] == "fa" else "none"


def raise_no_samples(*_: object) -> NoReturn:
    raise InputError(_NO_SAMPLES, code="no_scores", parameter=LAYOUT.key)


def read_correlation(grid: Grid, settings: Settings) -> CorrelationDataset:
    given = locate_symmetric(grid, settings[HEADER], default_diagonal=1)
    names, indices = _select_features(given, settings)
    matrix = given.values[np.ix_(indices, indices)]
    _check_values(grid, given)
    values, notes = _synthesize_rows(matrix)
    is_correlation = _has_unit_diagonal(matrix)
    if not is_correlation and settings[NORMALIZE] == "auto" and settings[METHOD] != "fa":
        note = Message(
            "The diagonal is not 1, so the matrix was analysed as covariances. normalize=zscore converts it to "
            "correlations."
        )
        notes.append(note)
    if settings[N_SAMPLES] is None:
        note = Message("Significance tests require the sample size: set n_samples.")
        notes.append(note)
    kind = Message("correlation matrix") if is_correlation else Message("covariance matrix")
    features, used = [names[index] for index in indices], given.used
    return CorrelationDataset(
        values,
        features,
        Source(
            grid.sheet, Area(grid.top + used.top, grid.left + used.left, grid.top + used.bottom, grid.left + used.right)
        ),
        raise_no_samples,
        metrics=[(Message("Input"), kind), (Message("Feature columns"), format_list(features, 60))],
        notes=[*grid.notes, *notes],
        preparation=[Message("The input was their {}.").format(kind)],
        columns=_list_columns(given, names, set(indices)),
        given=given,
        feature_indices=indices,
        n_samples=settings[N_SAMPLES],
    )


def check_matrix_settings(settings: Settings) -> None:
    """Reject the settings that require samples."""
    if settings[METHOD] not in _METHODS:
        message = Message("method={} requires samples, but layout=correlation has none. Set method=pca or method=fa.")
        raise InputError(message.format(settings[METHOD]), code="unsupported_operation", parameter=METHOD.key)
    for parameter in filter(settings.is_changed, settings.values):
        if parameter.key in _SAMPLE_PARAMETER_KEYS or (parameter is NORMALIZE and settings[NORMALIZE] == "minmax"):
            message = Message("{}={} requires samples, but layout=correlation has none.").format(
                parameter.key, settings.format_value(parameter)
            )
            raise InputError(message, code="unsupported_operation", parameter=parameter.key)


def detect_correlation(grid: Grid, header: int | None) -> SymmetricMatrix | None:
    """Return the correlation or covariance matrix in `grid`, if any. A matrix of integers does not count."""
    height, width = grid.numbers.shape
    if abs(height - width) > _MAX_MARGIN_SIZE or not 2 <= min(height, width) <= MAX_MATRIX_SIZE + _MAX_MARGIN_SIZE:
        return None
    if height > 4 * _MAX_MARGIN_SIZE and not (grid.numbers[height // 2] == 1).any():
        return None  # fast path for a large square table
    try:
        matrix = locate_symmetric(grid, header, default_diagonal=1)
    except InputError:
        return None
    values = matrix.values
    is_correlation = _has_unit_diagonal(values) and np.abs(values).max() <= 1 + 1e-9 and (values % 1).any()
    return matrix if is_correlation or _is_covariance(values) else None


def _is_covariance(matrix: Floats) -> bool:
    """Whether the symmetric `matrix` has positive variances that bound the other values, unlike a distance matrix."""
    variances = matrix.diagonal()
    is_bounded = (variances > 0).all() and (np.square(matrix) <= np.outer(variances, variances)).all()
    return bool(len(matrix) > 2 and is_bounded and ((matrix - np.diag(variances)) % 1).any())


def build_layout_question(grid: Grid, matrix: SymmetricMatrix, settings: Settings) -> InputError:
    body = matrix.body
    if grid.names is not None or body.top > matrix.used.top:
        first, last = matrix.names[0], matrix.names[-1]
    else:
        first, last = format_column(grid.left + body.left), format_column(grid.left + body.right - 1)
    options = {LAYOUT.key: "correlation"} | ({} if settings[METHOD] in _METHODS else {METHOD.key: "pca"})
    label = Message("It is a correlation matrix")
    message = Message("The table is square and symmetric, with values from −1 to 1. Is it a correlation matrix?")
    if not _has_unit_diagonal(matrix.values):
        label = Message("It is a covariance matrix")
        message = Message("The table is square and symmetric. Is it a covariance matrix?")
    choices = [Choice(label, options)]
    if not matrix.is_triangle:
        span = FEATURES.value_type.format_value((f"{first}:{last}",))
        choices.append(Choice(Message("Its rows are samples"), {FEATURES.key: span}))
    return InputError(message, code="ambiguous_layout", parameter=LAYOUT.key, choices=choices)


def _select_features(given: SymmetricMatrix, settings: Settings) -> tuple[Sequence[str], list[int]]:
    """Return the unique names of the columns, and the indices that `features` and `exclude` select."""
    structure = detect_structure(Grid(given.values, names=given.names), Settings())
    selection = resolve_selection(structure, Settings({key: settings[key] for key in (FEATURES, EXCLUDE)}))
    indices = [index for index in selection.features or structure.columns if index not in selection.excluded]
    if not indices:
        message = Message("exclude removes every column of the matrix.")
        raise InputError(message, code="no_features", parameter=EXCLUDE.key)
    return structure.headings, indices


def _list_columns(given: SymmetricMatrix, names: Sequence[str], indices: set[int]) -> list[ColumnRecord]:
    selected = "feature", Message("A column of the matrix")
    unselected = "ignored", Message("Left out by features or exclude")
    return [
        ColumnRecord(given.body.left + index, name, *(selected if index in indices else unselected), 0)
        for index, name in enumerate(names)
    ]


def _has_unit_diagonal(matrix: Floats) -> bool:
    return bool((np.abs(matrix.diagonal() - 1) < 1e-9).all())


def _check_values(grid: Grid, given: SymmetricMatrix) -> None:
    deviations = np.sqrt(np.maximum(given.values.diagonal(), 0))
    is_invalid = np.diag(deviations == 0)
    message = Message("{} is {:.6g}, but the diagonal must be above 0: 1 for correlations, or the variances.")
    if not is_invalid.any():
        is_invalid = np.abs(given.values) > (1 + 1e-9) * np.outer(deviations, deviations)
        message = Message("{} is {:.6g}, which implies a correlation outside −1 to 1.")
    if (is_invalid := is_invalid & given.is_given).any():
        row, column = divmod(int(is_invalid.argmax()), len(is_invalid))
        cell = grid.format_address(given.body.top + row, given.body.left + column)
        raise InputError(message.format(cell, given.values[row, column]), code="invalid_correlation", cell=cell)


def _synthesize_rows(matrix: Floats) -> tuple[Floats, list[Message]]:
    """Return centered rows whose sample covariance matrix is `matrix`, and a note if that had to be adjusted."""
    p, deviations, notes = len(matrix), np.sqrt(matrix.diagonal()), []
    correlations = matrix / np.outer(deviations, deviations)
    eigenvalues, eigenvectors = np.linalg.eigh(correlations)
    factor = (eigenvectors * np.sqrt(np.where(eigenvalues > 1e-15 * eigenvalues[-1], eigenvalues, 0))).T
    factor /= np.linalg.norm(factor, axis=0)
    if eigenvalues[0] < -1e-9:
        change = float(np.abs(factor.T @ factor - correlations).max())
        if change > _MAX_ROUNDING_ERROR:
            message = Message(
                "No data can have these correlations: the matrix has the negative eigenvalue {:.3g}. "
                "Check it for a wrong digit or sign."
            )
            raise InputError(message.format(eigenvalues[0]), code="matrix_not_positive_semidefinite")
        note = Message(
            "The matrix has negative eigenvalues (down to {:.2g}), as rounding can cause. They were set to 0, "
            "which changed no correlation by more than {:.2g}."
        )
        notes.append(note.format(eigenvalues[0], change))
    # A Householder reflection maps the appended zero row to the direction of the mean, and preserves the products.
    totals, root = factor.sum(axis=0), np.sqrt(p + 1)
    rows = np.vstack([factor - totals / (root * (root + 1)), -totals / root])
    return rows * (np.sqrt(p) * deviations), notes
