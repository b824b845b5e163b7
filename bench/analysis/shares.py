"""Where the share of jobs decided falls to a half, without a model of their times."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression


def crossing(widths: ArrayLike, shares: ArrayLike, weights: ArrayLike) -> float:
    """The width at which the nearest falling curve passes a half; 0 or infinity if it never does.

    `widths` ascend.
    """
    falling = isotonic_regression(shares, weights=weights, increasing=False).x
    if falling[0] < 0.5 - 1e-9 or falling[-1] >= 0.5 - 1e-9:
        return np.inf if falling[-1] >= 0.5 - 1e-9 else 0.0
    last = np.flatnonzero(falling >= 0.5 - 1e-9)[-1]
    around = [last + 1, last]
    return float(np.exp(np.interp(0.5, falling[around], np.log(widths)[around])))
