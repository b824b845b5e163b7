"""How far an affine node can be off when the model runs. See docs/method.md, "Rounding"."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from networks.arrays import Array, Matrix

# By Hoeffding's inequality, n independent errors add up to more than DEVIATIONS * sqrt(n) times
# their bound with at most this chance.
DEVIATIONS = 8.0
FAILURE_CHANCE = 2 * math.exp(-(DEVIATIONS**2) / 2)


@dataclass(frozen=True, eq=False)
class Rounding:
    """What the operators that were folded into one affine node do in floating point.

    Each output is a sum of terms `weight * source`, and of constants whose magnitudes add up to
    `bias_size`. No term passes through more than `count` roundings, and underflow moves the output
    by at most `floor`. With no source above m in magnitude, no value on the way exceeds
    `peak[0] * m + peak[1]`.
    """

    count: int
    bias_size: Array
    floor: Array
    peak: tuple[float, float]


@dataclass(frozen=True)
class ErrorModel:
    """A bound on the errors of a model that computes in `dtype`."""

    dtype: type[np.floating]
    probabilistic: bool = False

    @property
    def name(self) -> str:
        return "probabilistic" if self.probabilistic else "worst-case"

    def rates(self, rounding: Rounding) -> tuple[float, float]:
        """The error for each unit of the terms' 1-norm, and of their 2-norm."""
        count, unit = rounding.count, float(np.finfo(self.dtype).eps) / 2
        worst = math.expm1(count * unit) * (1 + 1e-6)  # The last factor is for our own rounding.
        share = DEVIATIONS / math.sqrt(count or 1)
        # The 2-norm pays for sums in which a few large terms absorb the rest.
        return (share * worst, worst) if self.probabilistic and share < 0.5 else (worst, 0.0)

    @np.errstate(over="ignore", invalid="ignore")
    def error(
        self, terms: Mapping[int, Matrix], rounding: Rounding, magnitudes: Mapping[int, Array]
    ) -> Array:
        """For each output, given its sources' greatest magnitudes. Infinite if it may overflow."""
        linear, quadratic = self.rates(rounding)
        size = sum((abs(w) @ magnitudes[src] for src, w in terms.items()), rounding.bias_size)
        error = linear * size + rounding.floor
        if quadratic:
            squares = (w**2 @ magnitudes[src] ** 2 for src, w in terms.items())
            error += quadratic * np.sqrt(sum(squares, rounding.bias_size**2))
        largest = max((magnitudes[source].max(initial=0) for source in terms), default=0)
        peak = np.maximum(size + error, rounding.peak[0] * largest + rounding.peak[1])
        return np.where(peak * (1 + linear + quadratic) < np.finfo(self.dtype).max, error, np.inf)
