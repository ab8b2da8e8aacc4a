"""The whole `xl-tsvd run` process.

The baselines are the `tuned` and `plain` scripts of baseline.py. Peak memory is that of the largest process, so it
excludes the subprocess that renders our charts (about 100 MB).
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Comparison, measure_commands
from benchmarks.inputs import generate_table, write_csv, write_xlsx

SHAPES = [(150, 4), (2_000, 20), (20_000, 50), (200_000, 50)]
_METHODS = "tsvd", "pca"
_PLAIN_CASE = (20_000, 50), "xlsx", "tsvd"  # `plain` is too slow to run on every input
_BASELINE_PATH = Path(__file__).with_name("baseline.py")


def run_benchmark(quick: bool) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as directory:
        output_directory = Path(directory, "output")
        remove_output = partial(shutil.rmtree, output_directory, ignore_errors=True)
        for shape in SHAPES[:3] if quick else SHAPES:
            for extension, write_table in (("xlsx", write_xlsx), ("csv", write_csv)):
                input_path = Path(directory, f"data.{extension}")
                write_table(input_path, generate_table(*shape))
                for method in _METHODS:
                    command = [sys.executable, "-m", "xl_tsvd", "run", input_path, "--method", method]
                    command += ["--n-components", "2", "--out", output_directory]
                    has_plain = (shape, extension, method) == _PLAIN_CASE and not quick
                    for script in ("tuned", "plain") if has_plain else ("tuned",):
                        baseline = [sys.executable, "-P", _BASELINE_PATH, script, method, input_path, "2"]
                        cost, baseline_cost = measure_commands(
                            command, [*baseline, output_directory], setup=remove_output
                        )
                        case = f"{method}, {shape[0]:,} × {shape[1]}, {extension}"
                        yield Comparison(case, cost, script, baseline_cost)
