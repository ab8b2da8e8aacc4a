"""A seeded generator of tables with one special column, varying its heading, values, position and the table's size."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Kind(NamedTuple):
    """`outcomes` are the acceptable readings of the column: feature, ignored, or question."""

    headings: str  # separated by |
    generate_values: Callable[[np.random.Generator, np.ndarray], np.ndarray]  # from the measurements
    outcomes: set[str]
    position: str = "any"  # or first, last


def generate_codes(random, measurements):
    width = random.integers(4, 8)
    return 10 ** int(width) + random.choice(9 * 10 ** int(width), len(measurements), replace=False)


def generate_row_numbers(random, measurements):
    return np.arange(len(measurements)) + random.choice([0, 1, 101])


def generate_runs(random, measurements):
    return np.arange(len(measurements)) * random.integers(2, 5) // len(measurements) + random.integers(2)


def generate_shuffled_runs(random, measurements):
    return random.permutation(generate_runs(random, measurements))


def generate_shuffled_classes(random, measurements):
    return random.permutation(np.arange(len(measurements)) % random.integers(2, 4) + random.integers(2))


def generate_nested_numbers(random, measurements):
    first_count = len(measurements) // 4
    sizes = first_count, first_count + 1, len(measurements) - 2 * first_count - 1
    return np.concatenate([np.arange(size) + 1 for size in sizes])


def generate_years(random, measurements):
    return np.arange(len(measurements)) % random.integers(3, 6) + random.integers(1985, 2020)


def generate_serial_dates(random, measurements):
    return random.integers(44_000, 45_000) + random.integers(0, 700, len(measurements))


def generate_counts(random, measurements):
    return random.integers(11, 900, len(measurements))


def generate_ratings(random, measurements):
    return random.integers(1, 6, len(measurements))


def compute_sums(random, measurements):
    return measurements.sum(axis=1).round(2)


def compute_means(random, measurements):
    return measurements.mean(axis=1).round(2)


def compute_ranks(random, measurements):
    return (measurements[:, 0] > measurements[:, :1]).sum(axis=1) + 1


IGNORED, FEATURE, NOT_FEATURE = {"ignored"}, {"feature"}, {"ignored", "question"}
UNLISTED_HEADINGS = "Tunnus|Азонос|Kimlik|รหัส|Zxq"  # in no word list
KINDS = {
    "identifier": Kind(
        "Patient ID|userid|Matrikelnummer|Código de cliente|样品编号|社員番号|학번|Matricule", generate_codes, IGNORED
    ),
    "unlisted identifier": Kind(UNLISTED_HEADINGS, generate_codes, NOT_FEATURE, "first"),
    "row number": Kind("No|Plot|Probe|Muestra|#|S. No.|序號", generate_row_numbers, IGNORED, "first"),
    "unlisted row number": Kind(UNLISTED_HEADINGS, generate_row_numbers, NOT_FEATURE),
    "class": Kind(
        "Klasse|Groupe|Soil type|企业类别|性别(1男2女)|Sex (M/F)|그룹|Tipo de suelo", generate_shuffled_runs, IGNORED
    ),
    "factor": Kind("Treatment|Age group|Versuchsgruppe|Bloque|处理", generate_runs, IGNORED),
    "unlisted class": Kind(UNLISTED_HEADINGS, generate_runs, NOT_FEATURE),
    "unlisted shuffled class": Kind(UNLISTED_HEADINGS, generate_shuffled_classes, NOT_FEATURE),
    "replicate number": Kind(f"Individual|{UNLISTED_HEADINGS}", generate_nested_numbers, NOT_FEATURE),
    "year": Kind(f"Erntejahr|Année|年份 Year|연도|{UNLISTED_HEADINGS}", generate_years, IGNORED),
    "date": Kind("Sampling date|Messdatum|Fecha de ingreso|调查日期|測定日時", generate_serial_dates, IGNORED),
    "unlisted date": Kind(UNLISTED_HEADINGS, generate_serial_dates, NOT_FEATURE),
    "sum": Kind(f"Gesamt|Somme|合計|{UNLISTED_HEADINGS}", compute_sums, IGNORED, "last"),
    "leading sum": Kind(f"Total|{UNLISTED_HEADINGS}", compute_sums, IGNORED, "first"),
    "mean": Kind(f"Moyenne|평균|{UNLISTED_HEADINGS}", compute_means, IGNORED, "last"),
    "rank": Kind(f"Platz|順位|{UNLISTED_HEADINGS}", compute_ranks, IGNORED, "last"),
    "count": Kind(
        "NO|Pipe ID (mm)|Tiller no.|Total P|Grains per group|电话(万户)|Year|Upper class|Rank|Date",
        generate_counts,
        FEATURE,
        "last",
    ),
    "rating": Kind(
        "I like my study group|Q7|Number of classes|Expiry date|Class size|我很喜欢现在的班级",
        generate_ratings,
        FEATURE,
    ),
}


def generate_table(kind: Kind, seed: int) -> tuple[list[list], str, list[str]]:
    """Return the rows, the heading of the special column, and the headings of the measurements."""
    random = np.random.default_rng(seed)
    row_count, feature_count = random.choice([12, 17, 30, 64, 250]), random.integers(3, 9)
    measurements = random.uniform(5, 95, (row_count, feature_count)).round(2)
    features = [f"v{number}" for number in range(feature_count)]
    headings = kind.headings.split("|")
    heading = headings[seed % len(headings)]
    columns = [[name, *values] for name, values in zip(features, measurements.T.tolist(), strict=True)]
    if random.random() < 0.5:
        columns.insert(0, ["name", *(f"s{number}x" for number in range(row_count))])
    index = {"first": 0, "last": len(columns), "any": random.integers(len(columns) + 1)}[kind.position]
    columns.insert(index, [heading, *kind.generate_values(random, measurements).astype(float).tolist()])
    return [list(row) for row in zip(*columns, strict=True)], heading, features
