import numpy as np
import pandas as pd

import xl_tsvd
from tests.methods.pca.helpers import load_published_data


def fit_fa(data, n_components=None, **parameters):
    return xl_tsvd.fit(data, method="fa", n_components=n_components, **parameters)


def load_bfi():
    return load_published_data("bfi").loc[:, "A1":"O5"].dropna().reset_index(drop=True)


def load_holzinger():
    return load_published_data("HolzingerSwineford1939_x1_x9")


def read_indexed_table(result, name):
    frame = result.table(name)
    return frame.set_index(frame.columns[0])


def generate_exact_sample(correlations, n=200):
    """Return `n` rows whose sample correlation matrix is exactly `correlations`."""
    noise = np.random.default_rng(0).normal(size=(n, len(correlations)))
    values = np.linalg.qr(noise - noise.mean(axis=0)).Q @ np.linalg.cholesky(correlations).T
    return pd.DataFrame(values, columns=[f"x{i + 1}" for i in range(len(correlations))])
