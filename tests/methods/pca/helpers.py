import numpy as np
import pandas as pd

import xl_tsvd
from tests.needs import require_corpus
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.python_input import convert_to_grid
from xl_tsvd.service import jobs


def fit_pca(data, **parameters):
    return xl_tsvd.fit(data, method="pca", **parameters)


def load_published_data(name):
    return pd.read_csv(require_corpus() / "data" / f"{name}.csv")


def generate_data(n=80, p=7, seed=0, factors=3):
    """Return `n` × `p` values from a latent factor model with noise, with a different scale in each column."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, factors)) @ rng.normal(size=(factors, p)) + rng.normal(size=(n, p))
    return pd.DataFrame(values * np.arange(1, p + 1) + 3, columns=[f"x{i + 1}" for i in range(p)])


def compute_z_scores(data):
    return ((data - data.mean()) / data.std(ddof=0)).to_numpy()


def select_columns(result, sheet, suffix):
    """Return the columns of `sheet` whose headings end with `suffix`."""
    return result.table(sheet).filter(regex=f"{suffix}$").to_numpy(float)


def read_labeled_values(result, sheet):
    frame = result.table(sheet)
    return dict(zip(frame.iloc[:, 0], frame.iloc[:, 1], strict=True))


def has_note(result, fragment):
    return any(fragment in note for note in result.notes)


def run_report(data, **parameters):
    return jobs.run_analysis(convert_to_grid(data), resolve_settings({"method": "pca", "lang": "en", **parameters}))
