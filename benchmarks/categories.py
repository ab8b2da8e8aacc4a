"""Correspondence analysis, MCA and FAMD in Python.

Each side starts from the same DataFrame and returns the row coordinates. prince uses its default randomized solver.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import prince

import xl_tsvd
from benchmarks.harness import Comparison, measure_functions
from xl_tsvd.datatypes import Floats

SHAPES = {
    "ca": [(15, 6), (2_000, 200), (50_000, 200)],
    "mca": [(300, 18), (10_000, 20), (100_000, 30)],
    "famd": [(150, 6), (10_000, 20), (100_000, 30)],
}


def run_benchmark(quick: bool) -> Iterator[Comparison]:
    for method, shapes in SHAPES.items():
        for shape in shapes[:2] if quick else shapes:
            frame = _generate_table(method, *shape)
            functions = [partial(function, frame, method) for function in (_fit_own, _fit_peer)]
            own, peer = (function()[:, 0] for function in functions)
            note = f"first axes correlate at {abs(np.corrcoef(own, peer)[0, 1]):.6f}"
            cost, baseline_cost = measure_functions(*functions)
            yield Comparison(f"{method}, {shape[0]:,} × {shape[1]}", cost, "prince", baseline_cost, note)


def _generate_table(method: str, row_count: int, column_count: int) -> pd.DataFrame:
    """Return counts, answers on five levels, or half answers and half numbers, from two latent traits."""
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(row_count, 2)) * [1, 0.5] @ rng.normal(size=(2, column_count))
    names = [f"Q{number}" for number in range(1, column_count + 1)]
    if method == "ca":
        return pd.DataFrame(rng.poisson(10 * np.exp(signal / 4)), columns=names)
    frame = pd.DataFrame(signal + rng.normal(size=signal.shape), columns=names)
    levels = np.array(["never", "rarely", "sometimes", "often", "always"], object)
    for name in names if method == "mca" else names[::2]:
        frame[name] = levels[np.digitize(frame[name], [-1.5, -0.5, 0.5, 1.5])]
    return frame


def _fit_own(frame: pd.DataFrame, method: str) -> Floats:
    return xl_tsvd.fit(frame, method=method).embedding


def _fit_peer(frame: pd.DataFrame, method: str) -> Floats:
    model = getattr(prince, method.upper())(n_components=2, random_state=0).fit(frame)
    return np.asarray(model.row_coordinates(frame), float)
