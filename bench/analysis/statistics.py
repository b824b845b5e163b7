"""Shifted geometric means and the bootstrap."""

import numpy as np
import pandas as pd

RESAMPLES = 1000
LARGEST_SHIFT = 10.0
WEIGHTS_AT_ONCE = 1_000_000


def shift_for(limits: pd.Series) -> float:
    """A tenth of the usual limit, so that neither instant jobs nor time-outs dominate a mean."""
    return min(float(limits.median()) / 10, LARGEST_SHIFT)


def shifted_geometric_mean(seconds: pd.DataFrame, shift: float) -> pd.Series:
    """One mean a column."""
    return seconds.add(shift).apply(np.log).mean().apply(np.exp) - shift


def resampled_means(values: np.ndarray, seed: int = 0) -> np.ndarray:
    """Column means of `values` under each resample of its rows: RESAMPLES x columns.

    All columns see the same resamples, which keeps comparisons between them paired.
    """
    generator = np.random.default_rng(seed)
    rows = len(values)
    step = max(1, WEIGHTS_AT_ONCE // rows)
    means = []
    for done in range(0, RESAMPLES, step):
        batch = min(step, RESAMPLES - done)
        picks = generator.integers(rows, size=(batch, rows)) + rows * np.arange(batch)[:, None]
        weights = np.bincount(picks.ravel(), minlength=batch * rows).reshape(batch, rows)
        means.append(weights @ values / rows)
    return np.concatenate(means)


def interval(samples: np.ndarray) -> np.ndarray:
    """The central 95% of each column. Both ends are values that occurred."""
    return np.nanquantile(samples, [0.025, 0.975], axis=0, method="nearest")
