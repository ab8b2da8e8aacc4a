"""The Python API."""

import os
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from xl_tsvd import service
from xl_tsvd.config.options import Options, resolve_settings
from xl_tsvd.config.parameters import LANG, TOP
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.python_input import convert_to_grid
from xl_tsvd.datatypes import Floats, to_dense
from xl_tsvd.errors import InputError, use_language
from xl_tsvd.i18n import Message
from xl_tsvd.report.overview import TableOverview, build_overview
from xl_tsvd.report.table import Column, Table

if TYPE_CHECKING:
    import pandas as pd

    from xl_tsvd.io.readers import FileSource


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A fitted model. An array attribute is None if the method does not define it."""

    _analysis: service.Analysis
    _origin: "FileSource | None"

    def __repr__(self) -> str:
        n, p = len(self.embedding), len(self.features)
        return f"<xl_tsvd.Result: {n} samples, {p} features -> {', '.join(self._analysis.model.axes)}>"

    @property
    def embedding(self) -> Floats:
        """Samples × components. With layout=correlation, it has no rows."""
        embedding = self._analysis.model.embedding
        return embedding if self._analysis.dataset.has_samples else embedding[:0]

    @property
    def components(self) -> Floats | None:
        return self._analysis.model.components

    @property
    def singular_values(self) -> Floats | None:
        return self._analysis.model.singular_values if self._analysis.dataset.has_samples else None

    @property
    def explained_variance_ratio(self) -> Floats | None:
        return self._analysis.model.explained_variance_ratio

    @property
    def features(self) -> list[str]:
        return list(self._analysis.dataset.features)

    @property
    def notes(self) -> list[str]:
        """The assumptions, exclusions and approximations of the fit."""
        return [note.translate(self._lang) for note in self._analysis.notes]

    def table(self, name: str) -> "pd.DataFrame":
        """Return the result table whose sheet name is `name`."""
        with use_language(self._lang):
            return self._build_frame(self._analysis.build_table(name))

    def recommend(self, who: Any = None, top: int | None = None) -> "pd.DataFrame":
        """Return the `top` unrated items for `who`, a user's name or a new row; by default, for every user."""
        with use_language(self._lang):
            if who is None:
                report = service.recommend_for_all_users(self._analysis, _parse_top(top))
                return self._build_frame(report.tables["Recommendations"])
            return self._build_frame(service.recommend_items(self._analysis, _parse_query(who), _parse_top(top)))

    def similar(self, who: Any, top: int | None = None) -> "pd.DataFrame":
        """Return the `top` rows by cosine similarity to `who`: a row's name, a new row or query text."""
        with use_language(self._lang):
            return self._build_frame(service.find_similar_rows(self._analysis, _parse_query(who), _parse_top(top)))

    def transform(self, rows: Any) -> Floats:
        """Return the scores of `rows`, using the scaling and axes of the training data."""
        with use_language(self._lang):
            return self._analysis.project_values(self._analysis.read_new_rows(service.load_table(rows).data).values)

    def inverse_transform(self, scores: Any) -> Floats:
        """Reconstruct rows from `scores`, in the original units."""
        with use_language(self._lang):
            return self._analysis.reconstruct_rows(_parse_scores(scores, len(self._analysis.model.axes)))

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the workbook, the charts and the repro script into the directory `folder`."""
        with use_language(self._lang):
            target = service.prepare_output("directory", Path(folder))
            return service.export_report(service.build_report(self._analysis), target, self._origin).path

    def save_report(self, path: str | os.PathLike[str]) -> Path:
        """Write the Word report to the new .docx file `path`, or into the directory `path`. Return the file's path."""
        with use_language(self._lang):
            return service.export_document(service.build_report(self._analysis), Path(path), self._origin)

    def _build_frame(self, table: Table) -> "pd.DataFrame":
        import pandas as pd

        table = table.translate(self._lang)
        columns: list[Any] = []
        for block in table.blocks:
            columns += [block.get_values()] if isinstance(block, Column) else list(block.values.T)
        return pd.DataFrame(dict(enumerate(columns))).set_axis(table.headings, axis="columns")

    @property
    def _lang(self) -> str:
        return self._analysis.settings[LANG]


def fit(
    data: Any, *, sheet: str | None = None, range: str | None = None, encoding: str | None = None, **parameters: Any
) -> Result:
    """Fit a model to `data`: a DataFrame, an array, a sparse matrix, rows of cells, or a file path.

    `parameters` are those of the Parameters sheet, such as `method="pca"` and `n_components="90%"`.
    `sheet`, `range` and `encoding` locate the table in a file. Invalid input raises `InputError`.
    """
    settings = resolve_settings(parameters)
    with use_language(settings[LANG]):
        table = service.load_table(data, sheet=sheet, cell_range=range, encoding=encoding)
        if table.stored_options:
            settings = table.resolve_settings(parameters)
        return Result(service.fit_model(table, settings), table.origin)


def describe_table(
    data: Any, *, sheet: str | None = None, range: str | None = None, encoding: str | None = None, **parameters: Any
) -> TableOverview:
    """Report how `fit` reads `data`, without fitting it. Questions and errors about its cells are returned."""
    with use_language(resolve_settings(parameters)[LANG]):
        table = service.load_table(data, sheet=sheet, cell_range=range, encoding=encoding)
        settings = table.resolve_settings(parameters)
        return build_overview(service.describe_table(table, settings), settings[LANG])


def reproduce(
    input_file: Path,
    output_file: Path,
    parameters: Options,
    job: str = "run",
    new_rows: Path | None = None,
    **location: str,
) -> None:
    """The entry point of repro scripts. Users keep those, so the signature must stay backward compatible."""
    new_rows_path = Path(new_rows) if new_rows else None
    service.reproduce_run(job, Path(input_file), new_rows_path, Path(output_file), parameters, **location)


def _parse_query(who: Any) -> str | Grid:
    if isinstance(who, Real):
        return str(who).removesuffix(".0")
    return who if isinstance(who, str) else convert_to_grid(to_dense(who))


def _parse_top(top: int | None) -> int | None:
    return None if top is None else TOP.parse_value(str(top))


def _parse_scores(scores: Any, component_count: int) -> Floats:
    try:
        matrix = np.atleast_2d(np.asarray(scores, dtype=float))
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape[1:] != (component_count,) or not np.isfinite(matrix).all():
        message = Message("Each row of scores must contain {} finite numbers.")
        raise InputError(message.format(component_count), code="invalid_argument", parameter="scores")
    return matrix
