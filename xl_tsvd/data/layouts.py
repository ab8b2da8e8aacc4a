"""Selects the reader for the `layout` parameter."""

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.methods import METHOD, METHODS
from xl_tsvd.config.parameters import FEATURES, HEADER, LAYOUT, PREPROCESS, SUPPLEMENTARY
from xl_tsvd.data.correlation import build_layout_question, detect_correlation, read_correlation
from xl_tsvd.data.dataset import Dataset
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.preprocessing import preprocess_dataset
from xl_tsvd.data.table import read_table


def read_dataset(grid: Grid, settings: Settings) -> Dataset:
    dataset = _read_layout(grid, settings)
    if settings[SUPPLEMENTARY] and SUPPLEMENTARY.is_applicable(settings):
        from xl_tsvd.data.supplementary import attach_supplementary

        return attach_supplementary(dataset, settings)
    return dataset


def has_categorical_features(settings: Settings) -> bool:
    return settings[LAYOUT] == "table" and METHODS[settings[METHOD]].input_type == "categories"


def _read_layout(grid: Grid, settings: Settings) -> Dataset:
    if has_categorical_features(settings):
        from xl_tsvd.data.categorical import read_categorical_table

        return read_categorical_table(grid, settings)
    if settings[LAYOUT] == "long":
        from xl_tsvd.data.long import read_long

        return read_long(grid, settings)
    if settings[LAYOUT] == "text":
        from xl_tsvd.data.documents import read_documents

        return read_documents(grid, settings)
    if settings[LAYOUT] == "correlation":
        return read_correlation(grid, settings)
    if settings[LAYOUT] == "ratings":
        return read_table(grid, settings)
    matrix = detect_correlation(grid, settings[HEADER])
    if matrix and (matrix.is_triangle or not settings[FEATURES]):
        raise build_layout_question(grid, matrix, settings)
    dataset = read_table(grid, settings)
    if matrix and len(dataset.features) < len(matrix.values):  # naming all columns states that rows are samples
        raise build_layout_question(grid, matrix, settings)
    return preprocess_dataset(dataset, settings[PREPROCESS]) if settings[PREPROCESS] else dataset
