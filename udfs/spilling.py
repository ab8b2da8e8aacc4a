"""Converts result tables to the rows that a formula spills."""

from dataclasses import replace
from typing import cast

import numpy as np

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.parameters import LANG, PERIOD_COL
from xl_tsvd.data.dataset import Dataset
from xl_tsvd.data.grid import Grid
from xl_tsvd.report.table import Table
from xl_tsvd.service import Analysis
from xl_tsvd.service.analysis import EXCERPT

from .marshalling import Rows


def spill_named_table(analysis: Analysis, name: str) -> Rows:
    return spill_aligned_table(analysis.dataset, analysis.build_table(name), analysis.settings)


def spill_table(table: Table, lang: str) -> Rows:
    translated = table.translate(lang)
    rows = cast(Rows, [translated.headings, *translated.to_rows()])
    if inputs := table.input_area:  # a spilled range is read-only, so omit the input area of Score
        return [row[: inputs.right - 1] for row in rows[: inputs.top - 1] if row[0] is not None]
    return rows


def spill_aligned_table(dataset: Dataset, table: Table, settings: Settings) -> Rows:
    """Align a per-sample `table` with the input rows. It has a header and labels only if the input has them."""
    locations, lang = dataset.locations, settings[LANG]
    if locations is None or not table.per_sample:
        return spill_table(table, lang)
    # Each row spills beside its document, so an excerpt would only repeat it.
    table = replace(table, blocks=[block for block in table.blocks if EXCERPT not in block.headings])
    if dataset.periods and not settings[PERIOD_COL]:
        # The input row shows its period, and an added column would shift the cells that other formulas refer to.
        table = replace(table, blocks=[block for block in table.blocks if block.values is not dataset.periods.values])
    header, *samples = spill_table(table if dataset.labels else replace(table, blocks=table.blocks[1:]), lang)
    rows_by_index = dict(zip(locations.rows.tolist(), samples, strict=True))
    for row in _find_blank_rows(locations.grid):  # an empty document is a sample, but its row stays blank
        rows_by_index.pop(row, None)
    if locations.header_rows:
        rows_by_index[locations.header_rows[-1]] = header
    return [rows_by_index.get(row) or [None] * len(header) for row in range(len(locations.grid.numbers))]


def _find_blank_rows(grid: Grid) -> list[int]:
    is_blank = np.asarray(np.isnan(grid.numbers).all(axis=1))
    for non_numeric in grid.non_numeric.values():
        is_blank[non_numeric.rows] = False
    return np.flatnonzero(is_blank).tolist()
