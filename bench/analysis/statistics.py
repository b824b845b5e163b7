"""Shifted geometric means, and estimates with jackknife intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bench.analysis.labels import number

LARGEST_SHIFT = 10.0


def shift_for(limits: pd.Series) -> float:
    """A tenth of the usual limit, so that neither instant jobs nor time-outs dominate a mean."""
    return min(float(limits.median()) / 10, LARGEST_SHIFT)


def shifted_geometric_mean(seconds: pd.DataFrame, shift: float) -> pd.Series:
    """One mean a column."""
    return seconds.add(shift).apply(np.log).mean().apply(np.exp) - shift


@dataclass(frozen=True, eq=False)
class Estimate:
    """A positive quantity's `log`, and how that `moves` when each unit of the run is left out.

    Units are matched by name, so luck that two estimates share cancels in their ratio.
    """

    log: float
    moves: pd.Series

    def __truediv__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.log - other.log, self.moves.sub(other.moves, fill_value=0))

    @classmethod
    def geometric_mean(cls, estimates: Sequence["Estimate"]) -> "Estimate":
        moves = pd.concat([each.moves for each in estimates]).groupby(level=0).sum()
        return cls(float(np.mean([each.log for each in estimates])), moves / len(estimates))

    @property
    def value(self) -> float:
        return float(np.exp(self.log))

    @cached_property
    def margin(self) -> float:
        """Half the 95% interval of `log`."""
        moves = self.moves.to_numpy()
        if len(moves) < 2 or not np.isfinite(moves).all():
            return np.inf
        variance = (len(moves) - 1) * moves.var()
        return float(stdtrit(len(moves) - 1, 0.975) * np.sqrt(variance))

    @property
    def interval(self) -> tuple[float, float]:
        with np.errstate(over="ignore"):
            return float(np.exp(self.log - self.margin)), float(np.exp(self.log + self.margin))

    @property
    def excludes_one(self) -> bool:
        return abs(self.log) > self.margin + 1e-12

    def ranked(self, if_above_one: str, if_below_one: str) -> str:
        """The only way in which a table or a sentence puts one of two things first."""
        if not self.excludes_one:
            return "no clear difference"
        return if_above_one if self.log > 0 else if_below_one

    def interval_text(self) -> str:
        return " to ".join(map(number, self.interval))

    def __str__(self) -> str:
        return f"{number(self.value)} ({self.interval_text()})"


def ratio_of_means(seconds: np.ndarray, shift: float, units: np.ndarray | None = None) -> Estimate:
    """The first column's shifted geometric mean over the second's. By default a row is a unit."""
    logs = pd.DataFrame(np.log1p(seconds.clip(min=1e-6) / shift), units)
    groups = logs.groupby(level=0)
    total, sums, sizes = logs.sum().to_numpy(), groups.sum(), groups.size().to_numpy()

    def log_ratio(means: np.ndarray) -> np.ndarray:
        return np.log(np.expm1(means)) @ [1, -1]

    whole = float(log_ratio(total / len(logs)))
    with np.errstate(invalid="ignore", divide="ignore"):  # One unit leaves nothing.
        without = log_ratio((total - sums.to_numpy()) / (len(logs) - sizes)[:, None])
    return Estimate(whole, pd.Series(without - whole, sums.index))
