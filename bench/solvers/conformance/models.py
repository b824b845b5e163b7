"""Small models whose answers are known without a solver."""

import itertools
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from encoders.milp import Milp


def small_model(
    matrix: ArrayLike,
    rows: tuple[ArrayLike, ArrayLike],
    objective: ArrayLike,
    columns: tuple[ArrayLike, ArrayLike] = (0, 1),
    integral: ArrayLike = True,
    offset: float = 0.0,
) -> Milp:
    """A model from a dense matrix and (lower, upper) pairs. Scalars apply to all."""
    entries = sparse.csr_array(np.asarray(matrix, float))
    height, width = entries.shape
    row_lower, row_upper = (np.full(height, side, float) for side in rows)
    lower, upper, costs = (np.full(width, vector, float) for vector in (*columns, objective))
    kinds = np.full(width, integral, bool)
    return Milp(entries, row_lower, row_upper, lower, upper, kinds, costs, offset)


def knapsack(seed: int = 0, offset: float = 7.25) -> tuple[Milp, float]:
    """Twelve items under three capacities, and the minimum found by trying every choice."""
    random = np.random.default_rng(seed)
    weights = random.uniform(1, 2, (3, 12))
    costs, capacities = -weights.mean(0) - random.uniform(0, 0.1, 12), weights.sum(1) / 2
    choices = np.array(list(itertools.product((0, 1), repeat=12)))
    fitting = choices[(choices @ weights.T <= capacities).all(1)]
    milp = small_model(weights, (-np.inf, capacities), costs, offset=offset)
    return milp, float((fitting @ costs).min() + offset)


def market_split(offset: float = -3.0) -> tuple[Milp, float]:
    """Easy to satisfy, but out of reach of a proof (Cornuejols and Dawande), and its minimum.

    Slacks pay for missing seven sums. A planted choice misses each by a half, and no choice can
    do better, but the relaxation misses none.
    """
    random = np.random.default_rng(0)
    weights = random.integers(1, 100, (7, 60))
    sums = weights @ random.integers(0, 2, 60) + 0.5
    integral = np.arange(74) < 60
    matrix = np.hstack([weights, np.eye(7), -np.eye(7)])
    limits = (0, np.where(integral, 1, 6000))
    return small_model(matrix, (sums, sums), ~integral, limits, integral, offset), 3.5 + offset


def exact_market_split() -> Milp:
    """Only the planted choice, or one as rare, is feasible: no solver finds an incumbent."""
    milp, _ = market_split()
    return replace(milp, column_upper=np.where(milp.integral, 1.0, 0.5))


def set_cover() -> Milp:
    """Full of ties, which solvers break at random."""
    members = np.random.default_rng(0).random((150, 60)).argsort(1) < 3
    return small_model(members, (1, np.inf), 1)


def every_kind_of_bound() -> tuple[Milp, float]:
    """Free, one-sided, ranged and fixed rows and columns, least at (-7, 9, -3, 2, -2.5)."""
    matrix = np.vstack([np.eye(5)[[0, 1, 4]], np.ones(5)])
    rows = [-7.5, 2, -2.5, -np.inf], [np.inf, 9.5, -2.5, np.inf]
    columns = [-np.inf, 0, -np.inf, 2, -9], [np.inf, np.inf, -3, 2, -1]
    integral = [True, True, False, False, False]
    return small_model(matrix, rows, [1, -1, -1, 1, 1], columns, integral, offset=-0.5), -14.0
