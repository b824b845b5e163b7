"""How time grows with size: power laws that allow for time-outs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bench.analysis.walls import ORDINARY_PARAMETERS

# Narrower networks measure fixed overheads, not growth.
FITTED_WIDTHS = 4
LEAST_WIDTHS = 3
LEAST_SCATTER = 0.01  # Of log time. Without it, an exact line would have no best fit.


@dataclass(frozen=True)
class Growth:
    """Median time is `extrapolated * (parameters / ORDINARY_PARAMETERS) ** exponent`."""

    sweep: str
    configuration: str
    depth: int
    largest: float
    jobs: int
    undecided: int
    exponent: float
    error: float
    extrapolated: float


def growth_fits(sweep: pd.DataFrame, sweep_name: str) -> Iterator[Growth]:
    """One fit for each configuration and depth, over the widest networks that it ran."""
    usable = sweep[(sweep.network_parameters > 0) & (sweep.charged_seconds > 0)]
    for depth, at_depth in usable.groupby("depth"):
        for name, own in at_depth.groupby("configuration", sort=False):
            jobs = own[own.width.rank(method="dense", ascending=False) <= FITTED_WIDTHS]
            decided_sizes = jobs.network_parameters[jobs.decided].nunique()
            if jobs.width.nunique() >= LEAST_WIDTHS and decided_sizes > 1:
                counts = jobs.network_parameters.max(), len(jobs), int((~jobs.decided).sum())
                yield Growth(sweep_name, str(name), int(depth), *counts, *_power_law(jobs))


def _power_law(jobs: pd.DataFrame) -> tuple[float, float, float]:
    x = np.log(jobs.network_parameters.to_numpy())
    y = np.log(jobs.charged_seconds.to_numpy())
    level, slope, error = censored_line(x - x.mean(), y, jobs.decided.to_numpy())
    with np.errstate(over="ignore"):
        return slope, error, np.exp(level + slope * (np.log(ORDINARY_PARAMETERS) - x.mean()))


def censored_line(x: np.ndarray, y: np.ndarray, exact: np.ndarray) -> tuple[float, float, float]:
    """Intercept, slope and the slope's standard error, where y is a lower limit unless `exact`.

    This is Tobit regression. In (intercept, slope, 1) / scatter its log-likelihood is concave.
    """
    from scipy.optimize import minimize  # Slow to import, and the figures do without.
    from scipy.special import log_ndtr

    design = np.column_stack([-np.ones_like(x), -x, y])
    count, floor = exact.sum(), len(x) * LEAST_SCATTER**2

    def terms(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The negative log-likelihood, its gradient and its Hessian."""
        residuals, precision = design @ point, max(point[2], 1e-9)
        tails = log_ndtr(-residuals)
        hazards = np.exp(-(residuals**2) / 2 - tails) / np.sqrt(2 * np.pi)
        cost = np.where(exact, residuals**2 / 2, -tails).sum()
        gradient = np.where(exact, residuals, hazards) @ design
        hessian = design.T * np.where(exact, 1, hazards * (hazards - residuals)) @ design
        gradient[2] += floor * precision - count / precision
        hessian[2, 2] += floor + count / precision**2
        return cost + floor * precision**2 / 2 - count * np.log(precision), gradient, hessian

    point = minimize(
        lambda point: terms(point)[:2],
        np.array([y.mean(), 0, 1]),
        method="trust-ncg",
        jac=True,
        hess=lambda point: terms(point)[2],
    ).x
    intercept, slope = point[:2] / point[2]
    direction = np.array([0, 1, -slope]) / point[2]
    return intercept, slope, np.sqrt(direction @ np.linalg.solve(terms(point)[2], direction))
