"""How far an affine node can be off when the model runs. See docs/method.md, "Rounding"."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from networks.arrays import Array, Matrix, Weights
from networks.convolution import Convolution

Limits: TypeAlias = Callable[[int], tuple[Array, Array]]  # Of each tensor.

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
    """A bound on the errors of a model that computes in `dtype`.

    A `probabilistic` one takes the errors within a sum to be independent. One that is `pooled` too
    takes those of different sums to be, so that they add in squares.
    """

    dtype: type[np.floating]
    probabilistic: bool = False
    pooled: bool = False

    @property
    def name(self) -> str:
        return "probabilistic" if self.probabilistic else "worst-case"

    @property
    def unit(self) -> float:
        return float(np.finfo(self.dtype).eps) / 2

    def rate(self, rounding: Rounding) -> float:
        """The worst error for each unit of the terms' magnitudes, with room for our own."""
        return math.expm1(rounding.count * self.unit) * (1 + 1e-6)

    def assumes(self, rounding: Rounding) -> bool:
        """Whether the sums are long enough for independent errors to give a smaller bound."""
        return self.probabilistic and rounding.count > (2 * DEVIATIONS) ** 2

    def weight(self, error: Array) -> Array:
        """What a tensor's errors count for, where they add in squares. Equal sums round alike."""
        _, which, repeats = np.unique(error, return_inverse=True, return_counts=True)
        return error * np.sqrt(repeats[which])

    @np.errstate(over="ignore", invalid="ignore", divide="ignore")
    def error(
        self,
        absolute: Mapping[int, Weights],
        rounding: Rounding,
        magnitudes: Mapping[int, Array],
        share: Array | float = 1.0,
    ) -> Array:
        """For each output, given its sources' greatest magnitudes. Infinite if it may overflow.

        `absolute` holds the magnitudes of the weights, and `share` of the worst case can occur.
        """
        size = sum((w @ magnitudes[src] for src, w in absolute.items()), rounding.bias_size)
        error = self.rate(rounding) * size * share
        if self.assumes(rounding):
            biased = sum(
                _biased_terms(w, magnitudes[src], size, math.sqrt(4 * self.unit * rounding.count))
                for src, w in absolute.items()
            )
            error *= np.fmin(1, (DEVIATIONS * math.sqrt(rounding.count) + biased) / rounding.count)
        elif self.pooled:
            # Below its worst case, a short sum still counts for that many deviations.
            error *= max(1, DEVIATIONS / math.sqrt(max(rounding.count, 1)))
        largest = max((magnitudes[source].max(initial=0) for source in absolute), default=0)
        peak = np.maximum(size, rounding.peak[0] * largest + rounding.peak[1])
        fits = peak * (1 + self.rate(rounding)) < np.finfo(self.dtype).max
        return np.where(fits, error + rounding.floor, np.inf)


@np.errstate(all="ignore")
def convolution_share(
    terms: Mapping[int, Weights],
    absolute: Mapping[int, Weights],
    rounding: Rounding,
    limits: Limits,
) -> Array | float:
    """The share of the worst case that is left once convolutions' sums are charged by their values.

    Adding a zero is exact, and no partial sum exceeds the total of the positive or negative terms.
    """
    if not any(isinstance(weights, Convolution) for weights in terms.values()):
        return 1.0
    size = partial = rounding.bias_size
    others, additions = rounding.count, np.zeros(len(size))
    for source, weights in terms.items():
        lower, upper = limits(source)
        above, below = upper.clip(0), (-lower).clip(0)
        size = size + (own := absolute[source] @ np.maximum(above, below))
        if isinstance(weights, Convolution):
            used = absolute[source] > 0
            others -= max(int(used.row_sums().max()) - 1, 0)  # type: ignore[union-attr]
            additions += used @ (above + below > 0).astype(np.float32)
            both = absolute[source] @ (above + below) if below.any() else own
            own = np.minimum(own, (both + np.abs(weights @ (above - below))) / 2)
        partial = partial + own
    return np.fmin(1, (others + additions * partial / size) / rounding.count)


def _biased_terms(weights: Weights, magnitudes: Array, size: Array, small: float) -> Array:
    """About how many terms of each sum may err in one direction, and so are charged in full.

    Equal terms round alike, and tiny ones are absorbed. A term is not tiny unless its weight or its
    source is below the share `small` of what is usual in its sum.
    """
    total = weights @ np.ones(len(magnitudes))
    if isinstance(weights, Convolution):  # A window on the padding holds some of its filter.
        mean = total / np.maximum((weights > 0).row_sums(), 1)
        biased = _biased_weights(weights.filters, small)[0].repeat(
            len(total) // len(weights.filters)
        )
    else:
        biased, mean = _biased_weights(weights, small)
    usual = np.where(total > 0, size / total, 0)
    is_tiny = (magnitudes > 0) & (magnitudes < small * usual.max(initial=0))
    on_tiny = np.where(total > 0, weights @ (1.0 * is_tiny) / mean, 0)
    return biased + on_tiny


def _biased_weights(weights: Matrix, small: float) -> tuple[Array, Array]:
    """For each row, how many weights repeat another or are tiny, and their mean magnitude."""
    if isinstance(weights, np.ndarray):
        values = np.sort(weights, axis=1)
        mean = values.sum(axis=1) / np.maximum(np.count_nonzero(values, axis=1), 1)
        is_biased = (np.diff(values, prepend=0) == 0) | (values < small * mean[:, None])
        return (is_biased & (values > 0)).sum(axis=1), mean
    rows = sparse.csr_array(weights)
    counts = np.diff(rows.indptr)
    row, mean = np.repeat(np.arange(len(counts)), counts), rows.sum(axis=1) / np.maximum(counts, 1)
    values = rows.data[np.lexsort((rows.data, row))]
    is_biased = (np.diff(values, prepend=0) == 0) | (values < small * mean[row])
    return np.bincount(row, is_biased, len(counts)), mean
