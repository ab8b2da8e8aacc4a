"""t-SNE, Isomap, power iteration and Compare methods.

Each baseline runs with its default parameters, on the same unscaled data. The note gives the quality, xl-tsvd first.
Beyond a few thousand rows scikit-learn takes minutes, and its Isomap about 10 GB at 20,000.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import openTSNE
from scipy.spatial import procrustes
from sklearn.datasets import load_digits, load_iris, make_swiss_roll
from sklearn.decomposition import TruncatedSVD
from sklearn.manifold import TSNE, Isomap

import xl_tsvd
from benchmarks.harness import Comparison, Cost, measure_commands, measure_functions
from benchmarks.inputs import SEED, generate_matrix
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.python_input import convert_to_grid
from xl_tsvd.datatypes import Floats
from xl_tsvd.linalg.neighbours import compute_trustworthiness
from xl_tsvd.service.comparison import compare_methods

_STANDALONE_SCRIPT = """
import numpy, xl_tsvd
angle, height = numpy.random.default_rng(1).uniform([4.7, 0], [14.1, 21], ({n}, 2)).T
roll = numpy.column_stack([angle * numpy.cos(angle), height, angle * numpy.sin(angle)])
xl_tsvd.fit(roll, method="{method}", normalize="none").table("Metrics")
"""


def run_benchmark(quick: bool) -> Iterator[Comparison]:
    digits = load_digits().data
    digits = digits[:, digits.std(axis=0) > 0]
    small = {"iris": load_iris().data, "digits": digits}
    for name, data in (small if quick else small | {"clusters": _generate_clusters(20_000)}).items():
        yield from _compare_tsne(name, data)
    for row_count in (150, 2000) if quick else (150, 2000, 5000, 20_000):
        yield _compare_isomap("Swiss roll", make_swiss_roll(row_count, random_state=SEED)[0])
    yield _compare_isomap("digits", digits)
    yield _compare_isomap("factors", generate_matrix(1_000, 20))
    for row_count, column_count in ((150, 4), (20_000, 50)):
        yield _compare_power_iteration(generate_matrix(row_count, column_count))
    for row_count in (150, 200_000):
        function = partial(compare_methods, convert_to_grid(generate_matrix(row_count, 50)), resolve_settings({}))
        yield Comparison(f"Compare methods, {row_count:,} × 50", measure_functions(function, memory=False)[0])
    for method in () if quick else ("isomap", "tsne"):
        (cost,) = measure_commands([sys.executable, "-c", _STANDALONE_SCRIPT.format(n=100_000, method=method)])
        yield Comparison(f"{method}, Swiss roll 100,000 × 3", cost, note="the whole process, with Metrics")


def _compare_tsne(name: str, data: Floats) -> Iterator[Comparison]:
    thread_count = -1 if len(data) > 1000 else 1  # threading overhead dominates on a small table
    baselines = {
        "scikit-learn": lambda: TSNE(random_state=SEED).fit_transform(data),
        "openTSNE": lambda: np.asarray(openTSNE.TSNE(n_jobs=thread_count, random_state=SEED).fit(data)),
    }
    costs, embeddings = _measure_with_results(partial(_fit_embedding, "tsne", data), *baselines.values())
    scores = [compute_trustworthiness(data, embedding.astype(float), SEED).value for embedding in embeddings]
    for baseline, cost, score in zip(baselines, costs[1:], scores[1:], strict=True):
        yield Comparison(
            _format_case("tsne", name, data), costs[0], baseline, cost, f"trustworthiness {scores[0]:.4f}, {score:.4f}"
        )


def _compare_isomap(name: str, data: Floats) -> Comparison:
    costs, embeddings = _measure_with_results(
        partial(_fit_embedding, "isomap", data), lambda: Isomap(n_neighbors=10).fit_transform(data)
    )
    return Comparison(
        _format_case("isomap", name, data), costs[0], "scikit-learn", costs[1], _format_disparity(embeddings)
    )


def _compare_power_iteration(data: Floats) -> Comparison:
    data = data - data.mean(axis=0)
    costs, embeddings = _measure_with_results(
        partial(_fit_embedding, "tsvd", data, algorithm="power"),
        lambda: TruncatedSVD(algorithm="arpack").fit_transform(data),
    )
    return Comparison(
        _format_case("power", "factors", data),
        costs[0],
        "scikit-learn, arpack",
        costs[1],
        _format_disparity(embeddings),
    )


def _fit_embedding(method: str, data: Floats, algorithm: str = "auto") -> Floats:
    return xl_tsvd.fit(data, method=method, normalize="none", algorithm=algorithm).embedding


def _measure_with_results(*functions: Callable[[], Floats]) -> tuple[list[Cost], list[Floats]]:
    """Return the costs and the results, so that slow baselines need no extra call."""
    results: dict[Callable[[], Floats], Floats] = {}

    def store_result(function: Callable[[], Floats]) -> None:
        results[function] = function()

    costs = measure_functions(*(partial(store_result, function) for function in functions), memory=False)
    return costs, [results[function] for function in functions]


def _generate_clusters(row_count: int, cluster_count: int = 12, column_count: int = 30) -> Floats:
    """Each cluster spans its own 5-dimensional subspace."""
    rng = np.random.default_rng(SEED)
    codes, directions = (
        rng.integers(cluster_count, size=row_count),
        rng.standard_normal((cluster_count, 5, column_count)),
    )
    spread = np.einsum("ij,ijk->ik", rng.standard_normal((row_count, 5)), directions[codes])
    return (
        rng.normal(0, 3, (cluster_count, column_count))[codes] + spread + rng.normal(0, 0.3, (row_count, column_count))
    )


def _format_case(method: str, name: str, data: Floats) -> str:
    return "{}, {} {:,} × {}".format(method, name, *data.shape)


def _format_disparity(embeddings: list[Floats]) -> str:
    return f"Procrustes disparity {procrustes(*embeddings)[2]:.0e}"
