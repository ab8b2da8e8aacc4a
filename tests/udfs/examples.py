"""Input tables for the formulas, and independently computed expected results."""

import numpy as np

VALUES = np.random.default_rng(5).normal(size=(12, 4)) * [1, 5, 0.2, 30] + [0, 10, 3, -40]
LABELS = ["甲", "=1+1", "000001", "#N/A", *(f"s{number}" for number in range(8))]
HEADER = ["名称", "长", "width", "depth", "mass"]
TABLE = [HEADER, *([label, *row] for label, row in zip(LABELS, VALUES.tolist(), strict=True))]
SCALED = (VALUES - VALUES.mean(axis=0)) / VALUES.std(axis=0)

# Leskovec, Rajaraman and Ullman, Mining of Massive Datasets, chapter 11
FILMS = ["Matrix", "Alien", "Star Wars", "Casablanca", "Titanic"]
STARS = {
    "Joe": "11100",
    "Jim": "33300",
    "John": "44400",
    "Jack": "55500",
    "Jill": "02044",
    "Jenny": "00055",
    "Jane": "01022",
}
RATINGS = [["Viewer", *FILMS], *([name, *(float(star) or None for star in stars)] for name, stars in STARS.items())]
NEW_VIEWER = [[5.0, None, None, None, None]]

# Deerwester and others, 1990: the indexed words of the nine titles
TITLES = [
    ["Title"],
    ["human interface computer"],
    ["computer user system response time survey"],
    ["interface user system EPS"],
    ["human system system EPS"],
    ["user response time"],
    ["trees"],
    ["trees graph"],
    ["trees graph minors"],
    ["survey graph minors"],
]
COSINES = [0.998093, 0.937486, 0.998445, 0.986589, 0.907559, -0.124168, -0.106393, -0.098795, 0.050042]


def compute_axes(matrix=SCALED, k=2):
    """Return the first `k` right singular vectors, each with its largest weight positive."""
    rows = np.linalg.svd(matrix, full_matrices=False)[2][:k]
    return rows * np.sign(rows[np.arange(k), np.abs(rows).argmax(axis=1)])[:, None]


def compute_scores(matrix=SCALED, k=2):
    return matrix @ compute_axes(matrix, k).T


def extract_numbers(rows):
    """Return the numbers of `rows`, without the header row and the label column."""
    return np.array([row[1:] for row in rows[1:]], float)
