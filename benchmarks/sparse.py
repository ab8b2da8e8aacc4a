"""Sparse ratings and text.

The baseline is the fastest TruncatedSVD solver, regardless of accuracy; for text it follows TfidfVectorizer.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, product
from pathlib import Path

import numpy as np
import pandas as pd
import rjieba
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

import xl_tsvd
from benchmarks.harness import Comparison, Cost, measure_commands, measure_functions
from benchmarks.inputs import SEED
from xl_tsvd.data.documents.terms import STOP_WORDS
from xl_tsvd.datatypes import Matrix

COMPONENT_COUNT = 20
SOLVERS = ("randomized", "arpack")
_VOCABULARY_SIZE = 20_000
_LANGUAGE_RULES = {
    "en": ("the a and of to is in it for was with very", " ", ",", "."),
    "zh": ("的 了 是 很 也 我 还 就 都 在 没有 非常", "", "，", "。"),
}


def run_benchmark(quick: bool) -> Iterator[Comparison]:
    matrix = generate_ratings(42_800, 3_659, 100_000) if quick else generate_ratings(428_000, 3_659, 1_000_000)
    size = "{:,} × {:,}, {:,} entries".format(*matrix.shape, matrix.nnz)
    yield _compare_svd(matrix, size)
    yield _compare_zipf_columns(30_000 if quick else 300_000)
    yield _compare_cur(matrix, size)
    yield from _measure_cli(matrix, size)
    for lang in ("en", "zh"):
        yield _compare_text(10_000 if quick else 100_000, lang)


def generate_ratings(row_count: int, column_count: int, entries: int) -> Matrix:
    """Every user has at least one rating; user and item frequencies follow power laws."""
    rng = np.random.default_rng([SEED, row_count, column_count])
    users = np.r_[np.arange(row_count), rng.choice(row_count, entries, p=_compute_zipf_weights(row_count, 0.5))]
    cells = users * column_count + rng.choice(column_count, len(users), p=_compute_zipf_weights(column_count, 0.8))
    cells = cells[np.sort(np.unique(cells, return_index=True)[1])[:entries]]
    indices = (cells // column_count).astype(np.int32), (cells % column_count).astype(np.int32)
    return csr_array((rng.integers(1, 6, entries).astype(float), indices), shape=(row_count, column_count))


def generate_documents(row_count: int, lang: str) -> list[str]:
    """Each has 5 to 25 words: a third are function words, and the rest are biased to one of 30 topics."""
    rng = np.random.default_rng([SEED, row_count])
    words = _generate_vocabulary(lang, rng)
    function_words, separator, comma, period = _LANGUAGE_RULES[lang]
    ranks = rng.choice(_VOCABULARY_SIZE, (row_count, 25), p=_compute_zipf_weights(_VOCABULARY_SIZE, 1))
    topics = rng.integers(0, 30, (row_count, 1)) * (rng.random((row_count, 25)) < 0.6)
    tokens = words[(ranks + topics * (_VOCABULARY_SIZE // 30)) % _VOCABULARY_SIZE]
    tokens = np.where(rng.random((row_count, 25)) < 1 / 3, rng.choice(function_words.split(), (row_count, 25)), tokens)
    tokens = np.char.add(tokens, np.where(rng.random((row_count, 25)) < 1 / 6, comma, ""))
    return [
        separator.join(row[:size]).rstrip(comma).capitalize() + period
        for row, size in zip(tokens.tolist(), rng.integers(5, 26, row_count), strict=True)
    ]


def _generate_vocabulary(lang: str, rng: np.random.Generator) -> NDArray[np.str_]:
    """Chinese words are two-character entries of the segmenter's dictionary, because its speed depends on that."""
    if lang == "en":
        return np.array(["".join(word) for word in rng.choice(list("abcdefghiklmnoprstuvwy"), (_VOCABULARY_SIZE, 7))])
    codes = bytes(byte for code in product(range(0xB0, 0xD7), range(0xA1, 0xFF)) for byte in code)
    characters = rng.permutation(list(codes.decode("gb2312"))).tolist()
    known = filter(rjieba.has_word, map("".join, product(characters, repeat=2)))
    return rng.permutation(list(islice(known, _VOCABULARY_SIZE)))


def _compute_zipf_weights(count: int, power: float) -> Matrix:
    weights = np.arange(1, count + 1.0) ** -power
    return weights / weights.sum()


def _fit_baseline(matrix: Matrix, algorithm: str, k: int = COMPONENT_COUNT) -> object:
    return TruncatedSVD(k, algorithm=algorithm, n_iter=5, tol=1e-6, random_state=42).fit_transform(matrix)


def _measure_against_solvers(
    fit_model: Callable[[], object], fit_baseline: Callable[[str], object]
) -> tuple[Cost, str, Cost]:
    cost, *baseline_costs = measure_functions(fit_model, *(partial(fit_baseline, solver) for solver in SOLVERS))
    return cost, *min(zip(SOLVERS, baseline_costs, strict=True), key=lambda entry: entry[1].seconds)


def _compare_svd(matrix: Matrix, size: str) -> Comparison:
    fit_model = partial(xl_tsvd.fit, matrix, n_components=COMPONENT_COUNT)
    exact = svds(matrix, COMPONENT_COUNT, tol=0, return_singular_vectors=False, rng=1)
    relative_error = np.abs(fit_model().singular_values / np.sort(exact)[::-1] - 1).max()
    note = f"singular values within {relative_error:.0e} of ARPACK's at full precision"
    return Comparison(
        f"{size}, k={COMPONENT_COUNT}", *_measure_against_solvers(fit_model, partial(_fit_baseline, matrix)), note
    )


def _compare_zipf_columns(row_count: int, column_count: int = 5_000, k: int = 15) -> Comparison:
    """Rows are uniform, with 8 entries on average, and columns follow Zipf's law."""
    rng, entry_count = np.random.default_rng([SEED, row_count]), 8 * row_count
    rows = rng.integers(row_count, size=entry_count, dtype=np.int32)
    columns = rng.choice(column_count, entry_count, p=_compute_zipf_weights(column_count, 1)).astype(np.int32)
    matrix = csr_array((rng.uniform(1, 5, entry_count), (rows, columns)), shape=(row_count, column_count))
    cost, baseline_cost = measure_functions(
        partial(xl_tsvd.fit, matrix, n_components=k), partial(_fit_baseline, matrix, "arpack", k)
    )
    return Comparison(f"{row_count:,} × {column_count:,}, Zipf columns, k={k}", cost, "arpack", baseline_cost)


def _compare_cur(matrix: Matrix, size: str) -> Comparison:
    cur, svd = (
        partial(xl_tsvd.fit, matrix, n_components=COMPONENT_COUNT, method=method, lang="en")
        for method in ("cur", "tsvd")
    )
    metrics = dict(cur().table("Metrics").to_numpy())
    note = (
        f"error {metrics['Error of CUR']:.1%} versus {metrics['Error of the rank-k SVD']:.1%}; "
        f"{metrics['Numbers stored by CUR']:,.0f} numbers versus {metrics['Numbers stored by the rank-k SVD']:,.0f}"
    )
    cost, baseline_cost = measure_functions(cur, svd)
    return Comparison(f"CUR of {size}, k={COMPONENT_COUNT}", cost, "xl-tsvd tsvd", baseline_cost, note)


def _measure_cli(matrix: Matrix, size: str) -> Iterator[Comparison]:
    entries = matrix.tocoo()
    with tempfile.TemporaryDirectory() as directory:
        file, output_directory = Path(directory, "ratings.csv"), Path(directory, "out")
        columns = {"user": [f"U{row}" for row in entries.row], "item": [f"I{column}" for column in entries.col]}
        pd.DataFrame({**columns, "rating": entries.data.astype(int)}).to_csv(file, index=False)
        for job in ("run", "recommend"):
            command = [
                sys.executable,
                "-m",
                "xl_tsvd",
                job,
                str(file),
                "--layout=long",
                f"-k={COMPONENT_COUNT}",
                f"--out={output_directory}",
            ]
            (cost,) = measure_commands(command, setup=partial(shutil.rmtree, output_directory, ignore_errors=True))
            yield Comparison(f"`xl-tsvd {job}` on a csv of {size}, k={COMPONENT_COUNT}", cost)


def _compare_text(row_count: int, lang: str) -> Comparison:
    texts = generate_documents(row_count, lang)
    table = pd.DataFrame({"text": texts})

    def fit_baseline(algorithm: str) -> object:
        return _fit_baseline(_create_vectorizer(lang).fit_transform(texts), algorithm)

    fit_model = partial(xl_tsvd.fit, table, layout="text", n_components=COMPONENT_COUNT)
    name, note = ("Chinese", "the baseline has the same segmenter and stop words") if lang == "zh" else ("English", "")
    return Comparison(
        f"{row_count:,} short {name} documents, k={COMPONENT_COUNT}",
        *_measure_against_solvers(fit_model, fit_baseline),
        note,
    )


def _create_vectorizer(lang: str) -> TfidfVectorizer:
    if lang == "en":
        return TfidfVectorizer(stop_words="english")
    stop_words = [word for word in STOP_WORDS if not word.isascii()]
    return TfidfVectorizer(tokenizer=rjieba.cut, token_pattern=None, stop_words=[*stop_words, "，", "。"])
