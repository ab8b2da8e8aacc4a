"""Loads an input table from a file or from memory."""

import os
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.options import Options, resolve_settings
from xl_tsvd.config.parameters import LAYOUT, PREPROCESS
from xl_tsvd.data.dataset import Dataset
from xl_tsvd.data.description import TableDescription, describe_grid
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.layouts import read_dataset
from xl_tsvd.data.preprocessing import reject_sparse_input
from xl_tsvd.data.python_input import convert_to_grid
from xl_tsvd.data.questions import collect_questions
from xl_tsvd.data.sparse import read_sparse
from xl_tsvd.datatypes import is_sparse
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, ProgressCallback, ignore_progress

if TYPE_CHECKING:
    from xl_tsvd.io.readers import FileSource

TableData: TypeAlias = Any  # a Grid, DataFrame, array, sparse matrix or rows of cells


@dataclass(frozen=True, eq=False)
class InputTable:
    data: TableData  # converted only once the layout is known
    stored_options: Options = field(default_factory=dict)  # of a workbook's Parameters sheet, or of a sample
    origin: "FileSource | None" = None

    def resolve_settings(self, options: Options) -> Settings:
        """`options` override the stored options."""
        return resolve_settings(self.stored_options, options)


def load_table(
    source: Any, *, sheet: str | None = None, cell_range: str | None = None, encoding: str | None = None
) -> InputTable:
    """Load `source`, a file path or `TableData`. The keyword arguments apply only to files."""
    if isinstance(source, str | os.PathLike):
        from xl_tsvd.io.readers import FileSource

        grid, stored_options = FileSource(Path(source), sheet, cell_range, encoding).read_table()
        # The absolute path stays valid if the working directory changes before an export.
        return InputTable(grid, stored_options, FileSource(Path(source).absolute(), sheet, cell_range, encoding))
    if sheet or cell_range or encoding:
        message = Message("sheet, range and encoding apply only to a file path, but data is of type {}.")
        raise InputError(message.format(type(source).__name__), code="invalid_argument")
    return InputTable(source)


def load_sample(key: str, lang: str) -> tuple[str, InputTable]:
    """Return the job and the table of the built-in sample `key`."""
    from xl_tsvd.data.samples import SAMPLES

    sample = SAMPLES[key]
    return sample.job, InputTable(Grid.from_rows(sample.build_rows(lang), "Data"), sample.get_options(lang))


def validate_table(table: InputTable, settings: Settings) -> None:
    """Raise `InputError` if `table` cannot be read with `settings`."""
    build_dataset(table.data, settings)


def describe_table(table: InputTable, settings: Settings) -> TableDescription:
    """Report how `table` is read, without fitting it. Questions and errors about its cells are returned, not raised."""
    if is_sparse(table.data):
        message = Message(
            "describe_table requires cells, but data is a sparse matrix, in which every column is a feature."
        )
        raise InputError(message, code="invalid_argument")
    return describe_grid(convert_table_data(table.data, settings), settings)


def build_dataset(data: TableData, settings: Settings, on_progress: ProgressCallback = ignore_progress) -> Dataset:
    on_progress(Message("Checking the data"))
    if is_sparse(data):
        if settings[LAYOUT] == "correlation":
            message = Message("layout=correlation does not accept a sparse matrix. Pass a dense array.")
            raise InputError(message, code="unsupported_operation", parameter=LAYOUT.key)
        reject_sparse_input(settings[PREPROCESS])
        return read_sparse(data)
    return collect_questions(partial(read_dataset, convert_table_data(data, settings)), settings).require_result()


def convert_table_data(data: TableData, settings: Settings) -> Grid:
    """Convert dense `data`. A one-dimensional sequence is one row, or with layout=text a column of documents."""
    if isinstance(data, Grid):
        return data
    if settings[LAYOUT] == "text" and _is_one_dimensional(data):
        data = data.to_frame() if hasattr(data, "to_frame") else {"Text": data}
    return convert_to_grid(data)


def _is_one_dimensional(data: TableData) -> bool:
    if isinstance(data, list | tuple):
        return not any(issubclass(item_type, list | tuple | dict | np.ndarray) for item_type in set(map(type, data)))
    return getattr(data, "ndim", None) == 1
