"""Seeded synthetic inputs."""

import csv
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from xl_tsvd.datatypes import Floats

SEED = int(os.environ.get("XL_TSVD_SEED", "2027"))


def generate_matrix(row_count: int, column_count: int, rank: int = 8) -> Floats:
    """Return a low-rank matrix plus Gaussian noise, rounded to 3 decimals like measured data."""
    rng, rank = np.random.default_rng([SEED, row_count, column_count]), min(rank, column_count)
    signal = rng.standard_normal((row_count, rank)) @ rng.standard_normal((rank, column_count))
    return np.round((signal + rng.standard_normal(signal.shape)) * 10 + 50, 3)


def generate_table(row_count: int, column_count: int, label_prefix: str = "s") -> Iterator[list[object]]:
    """Yield a header, then the rows of `generate_matrix`, each preceded by a label."""
    yield ["name", *(f"f{number}" for number in range(1, column_count + 1))]
    for number, values in enumerate(generate_matrix(row_count, column_count), 1):
        yield [f"{label_prefix}{number}", *values.tolist()]


def write_csv(path: Path, table: Iterable[list[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(table)


def write_xlsx(path: Path, *tables: Iterable[list[object]]) -> None:
    """Write one sheet per table, with cell references and shared strings as Excel does."""
    import xlsxwriter

    with xlsxwriter.Workbook(path) as workbook:
        for table in tables:
            sheet = workbook.add_worksheet()
            for row_index, row in enumerate(table):
                sheet.write_row(row_index, 0, row)
