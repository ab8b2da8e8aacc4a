import numpy as np

import xl_tsvd


def fit_unscaled(data, method, **options):
    return xl_tsvd.fit(data, **{"method": method, "normalize": "none", **options})


def get_metrics(result):
    return dict(result.table("Metrics").to_numpy())


def make_swiss_roll(n, seed=0):
    """Return the points and their intrinsic 2-dimensional coordinates."""
    rng = np.random.default_rng(seed)
    angle, height = np.pi * rng.uniform(1.5, 4.5, n), rng.uniform(0, 21, n)
    arc_length = (angle * np.hypot(1, angle) + np.arcsinh(angle)) / 2
    return np.column_stack([angle * np.cos(angle), height, angle * np.sin(angle)]), np.column_stack(
        [arc_length, height]
    )


def make_blobs(*sizes, features=4):
    """Return well-separated Gaussian clusters."""
    rng = np.random.default_rng(sizes)
    centers = rng.standard_normal((len(sizes), features)) * 30
    return np.repeat(centers, sizes, axis=0) + rng.standard_normal((sum(sizes), features))
