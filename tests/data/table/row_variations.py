"""Seeded tables that vary in language, size, scale and precision, for the tests of row detection."""

from dataclasses import dataclass

import numpy as np

# None of these names is in the vocabulary, so only the values can identify the rows.
_LANGUAGES = [
    ("Näyte", "Yhteensä", "Keskiarvo", "Keskihajonta", "Pienin", "Suurin", "Suomi"),
    ("Próbka", "Razem", "Średnia", "Odchylenie", "Najmniej", "Najwięcej", "Polska"),
    ("표본", "합계", "평균", "표준편차", "최솟값", "최댓값", "전국"),
    ("Образец", "Итого", "Среднее", "Отклонение", "Минимум", "Максимум", "Россия"),
    ("Örnek", "Toplam", "Ortalama", "Sapma", "En az", "En çok", "Türkiye"),
]
_NAME_KEYS = "heading", "sum", "mean", "sd", "min", "max", "nation"


@dataclass(frozen=True)
class Variation:
    rng: np.random.Generator
    words: dict[str, str]
    header: list[str]
    names: list[str]
    values: np.ndarray
    decimals: int

    @property
    def body(self):
        return [[name, *row] for name, row in zip(self.names, self.values.tolist(), strict=True)]

    def build_summary(self, key, members=slice(None)):
        values = self.values[members]
        statistic = values.std(axis=0, ddof=1) if key == "sd" else getattr(values, key)(axis=0)
        return [self.words[key], *statistic.round(self.decimals).tolist()]

    def add_boundary_rows(self, rows):
        """Return the table with `rows` either above or below the samples."""
        return [self.header, *rows, *self.body] if self.rng.random() < 0.5 else [self.header, *self.body, *rows]


def generate_variation(seed, column_count=None):
    rng = np.random.default_rng(seed)
    row_count, column_count = int(rng.integers(10, 80)), column_count or int(rng.integers(4, 9))
    words, decimals = dict(zip(_NAME_KEYS, _LANGUAGES[seed % len(_LANGUAGES)], strict=True)), int(rng.integers(1, 4))
    latent = 0.6 * rng.normal(size=(row_count, 1)) + rng.normal(size=(row_count, column_count))
    values = ((6 + latent) * 10 ** rng.uniform(1, 3, column_count)).round(decimals)
    names = [f"{words['heading'][0]}{number}" for number in range(1, row_count + 1)]
    if rng.random() < 0.5:
        names = ["".join(rng.choice(list("bdfgklmnr"), 7)).title() for _ in names]
    header = [words["heading"], *(f"v{index}" for index in range(column_count))]
    return Variation(rng, words, header, names, values, decimals)
