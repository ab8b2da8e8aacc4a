"""`xl-tsvd run --in-place`, in a large workbook and over existing results.

The goal is at most 1.5 times the baseline's time, which is a speed-up of 0.7× or more.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.harness import Comparison, Cost, measure_commands
from benchmarks.inputs import generate_table, write_xlsx

COMMAND = [sys.executable, "-m", "xl_tsvd", "run", "--in-place"]
_DATA_SHAPE = 2_000, 20
_EXTRA_SHEET_SHAPE = 80_000, 25  # four such sheets take 50 MB


def run_benchmark(quick: bool) -> Iterator[Comparison]:
    extra_shape = (_EXTRA_SHEET_SHAPE[0] // 10, _EXTRA_SHEET_SHAPE[1]) if quick else _EXTRA_SHEET_SHAPE
    row_count, column_count = (20_000 if quick else 200_000), 50
    with tempfile.TemporaryDirectory() as directory:
        single_sheet, multi_sheet, large = (Path(directory) / f"{name}.xlsx" for name in ("alone", "crowded", "large"))
        _write_workbook(single_sheet, [_DATA_SHAPE])
        _write_workbook(multi_sheet, [_DATA_SHAPE, *[extra_shape] * 4])
        case = f"{_DATA_SHAPE[0]:,} × {_DATA_SHAPE[1]} in a {multi_sheet.stat().st_size / 1e6:.0f} MB workbook"
        for workbook_path, baseline_path, run in (
            (multi_sheet, single_sheet, "first run"),
            (_copy_with_results(multi_sheet), _copy_with_results(single_sheet), "rerun"),
        ):
            cost, baseline_cost = _compare_workbooks(workbook_path, baseline_path)
            yield Comparison(f"{case}, {run}", cost, "the same data alone", baseline_cost)
        _write_workbook(large, [(row_count, column_count)])
        for method in "tsvd", "pca":
            cost, baseline_cost = _compare_workbooks(
                _copy_with_results(large, "--method", method), large, "--method", method
            )
            yield Comparison(f"{row_count:,} × {column_count}, {method}, rerun", cost, "the first run", baseline_cost)


def _write_workbook(path: Path, shapes: Iterable[tuple[int, int]]) -> None:
    write_xlsx(path, *(generate_table(*shape, f"sample {index}-") for index, shape in enumerate(shapes)))


def _copy_with_results(path: Path, *flags: str) -> Path:
    copy = shutil.copyfile(path, path.with_stem(f"{path.stem} with results"))
    subprocess.run([*COMMAND, copy, *flags], check=True, stdout=subprocess.DEVNULL)
    return copy


def _compare_workbooks(workbook_path: Path, baseline_path: Path, *flags: str) -> list[Cost]:
    copies = {path: path.with_stem(f"{path.stem} copy") for path in (workbook_path, baseline_path)}

    def restore_copies() -> None:
        for path, copy in copies.items():
            shutil.copyfile(path, copy)

    return measure_commands(*([*COMMAND, copy, *flags] for copy in copies.values()), setup=restore_copies)
