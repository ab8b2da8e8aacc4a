"""The whole `xl-tsvd run --report` process.

The baseline is the same run without the Word report, which may add at most 1 s.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Comparison, measure_commands
from benchmarks.inputs import generate_table, write_csv

_CASES = {"pca": ["--rotation", "varimax", "--ranking", "entropy", "-k", "5"], "tsvd": []}


def run_benchmark(quick: bool) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as directory:
        input_path, output_directory = Path(directory, "data.csv"), Path(directory, "output")
        write_csv(input_path, generate_table(2_000, 20))
        remove_output = partial(shutil.rmtree, output_directory, ignore_errors=True)
        for method, flags in list(_CASES.items())[: 1 if quick else None]:
            command = [sys.executable, "-m", "xl_tsvd", "run", input_path, "--out", output_directory]
            command += ["--method", method, *flags]
            cost, baseline_cost = measure_commands([*command, "--report"], command, setup=remove_output)
            note = f"adds {cost.seconds - baseline_cost.seconds:.2f} s"
            yield Comparison(f"2,000 × 20, {method}", cost, "no report", baseline_cost, note)
