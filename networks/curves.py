"""Smooth functions of one value, and lines that enclose them. See docs/method.md, "Curves".

A new function is one entry of `CURVES`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from networks.arrays import Array

ROUNDOFFS = 16  # How far a runtime's kernel may be off. The tests measure onnxruntime's.
OWN_ERROR = 1e-13  # The same for the formulas below, in float64, with much to spare.


@dataclass(frozen=True, eq=False)
class Curve:
    """Convex or concave between its `bends`, and finite wherever `defined(lower, upper)`.

    Kernels err in proportion to `|f(a)| + floor + growth * |a|`.
    """

    value: Callable[[Array], Array]
    derivative: Callable[[Array], Array]
    bends: tuple[float, ...] = ()
    floor: float = 1.0
    growth: float = 0.0
    defined: Callable[[Array, Array], Array] = lambda lower, upper: np.isfinite(upper - lower)

    @cached_property
    def _pieces(self) -> list[tuple[float, float, int, Array, Array]]:
        """Each piece's ends, 1 if convex or else -1, and a table from derivative to place."""
        half = np.union1d(np.geomspace(1e-12, 1e12, 2400), np.linspace(0.005, 12, 2400))
        grid, pieces = np.append(-half[::-1], half), []
        for start, stop in pairwise((-math.inf, *self.bends, math.inf)):
            places = grid[(start < grid) & (grid < stop) & self.defined(grid, grid)]
            slopes = self.derivative(places)
            places, slopes = places[np.isfinite(slopes)], slopes[np.isfinite(slopes)]
            sign = 1 if slopes[-1] > slopes[0] else -1
            pieces.append((start, stop, sign, np.maximum.accumulate(sign * slopes), places))
        return pieces

    @np.errstate(all="ignore")
    def offsets(self, lower: Array, upper: Array, slope: Array | float) -> tuple[Array, Array]:
        """Bounds on `f(a) - slope * a` between the limits. Infinite where f is not defined."""
        at_lower, at_upper = self.value(lower), self.value(upper)
        ends = [at_lower - slope * lower, at_upper - slope * upper]
        least, most = np.minimum(*ends), np.maximum(*ends)
        size = np.maximum(abs(at_lower), abs(at_upper)) + self.floor
        for start, stop, sign, slopes, places in self._pieces:
            low, high = np.clip(start, lower, upper), np.clip(stop, lower, upper)
            # A convex piece lies above its tangent at any place, and below the larger of its ends.
            place = np.clip(np.interp(sign * slope, slopes, places), low, high)
            rise = self.derivative(place) - slope
            height = self.value(place) - slope * place
            tangent = [height + rise * (end - place) for end in (low, high)]
            if sign > 0:
                least = np.minimum(least, np.minimum(*tangent))
            else:
                most = np.maximum(most, np.maximum(*tangent))
            if start > -math.inf:
                corner = self.value(low) - slope * low
                least, most = np.minimum(least, corner), np.maximum(most, corner)
        size = size + (np.abs(slope) + self.growth) * np.maximum(-lower, upper)
        room = OWN_ERROR * (size + most - least)
        known = self.defined(lower, upper) & np.isfinite(room)
        return np.where(known, least - room, -np.inf), np.where(known, most + room, np.inf)

    @np.errstate(all="ignore")
    def chord(self, lower: Array, upper: Array) -> Array:
        slope = (self.value(upper) - self.value(lower)) / (upper - lower)
        is_wide = upper - lower > 1e-7 * np.maximum(-lower, upper)
        return np.nan_to_num(np.where(is_wide, slope, self.derivative(upper)), posinf=0, neginf=0)

    @np.errstate(all="ignore")
    def lines(self, lower: Array, upper: Array) -> Array:
        """The slope and offset of a line below, then of a line above: the best of three each."""
        middle = (lower + upper) / 2
        slopes = np.stack([self.chord(lower, upper), self.derivative(middle), 0 * middle])
        least, most = self.offsets(lower, upper, slopes)
        below = np.nan_to_num(least + slopes * middle, nan=-np.inf).argmax(axis=0)[None]
        above = np.nan_to_num(most + slopes * middle, nan=np.inf).argmin(axis=0)[None]
        chosen = (slopes, below), (least, below), (slopes, above), (most, above)
        return np.concatenate([np.take_along_axis(values, at, axis=0) for values, at in chosen])

    @np.errstate(all="ignore")
    def slopes(self, lower: Array, upper: Array) -> tuple[Array, Array]:
        """Bounds on the derivative, which is monotonic between bends."""
        places = [lower, upper, *(np.clip(bend, lower, upper) for bend in self.bends)]
        values = np.where(self.defined(lower, upper), self.derivative(np.array(places)), np.nan)
        room = OWN_ERROR * (abs(values).max(axis=0) + self.floor + self.growth)
        return values.min(axis=0) - room, values.max(axis=0) + room

    @np.errstate(all="ignore")
    def error(self, lower: Array, upper: Array, dtype: type[np.floating]) -> Array:
        """How far a runtime's result can be off. Infinite if it may overflow."""
        (least, most), kind = self.offsets(lower, upper, 0.0), np.finfo(dtype)
        size = np.maximum(-least, most) + self.floor + self.growth * np.maximum(-lower, upper)
        return np.where(size < kind.max / 2, ROUNDOFFS * (kind.eps / 2 * size + kind.tiny), np.inf)


def _sigmoid(a: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(a / 2)


def _erf(a: Array) -> Array:
    from scipy.special import erf  # Slow to import, and seldom needed.

    return erf(a)


def _bell(a: Array) -> Array:
    return np.exp(-a * a) * (2 / math.sqrt(math.pi))


def _gelu_slope(a: Array) -> Array:
    return (1 + _erf(a * ROOT_HALF) + a * ROOT_HALF * _bell(a * ROOT_HALF)) / 2


def _gate(a: Array) -> Array:
    return _sigmoid(GATE * (a + 0.044715 * a**3))


def _gelu_tanh_slope(a: Array) -> Array:
    return _gate(a) * (1 + a * (1 - _gate(a)) * GATE * (1 + 3 * 0.044715 * a**2))


def _positive(lower: Array, upper: Array) -> Array:
    return lower > 0


ROOT_HALF, GATE = math.sqrt(0.5), 2 * math.sqrt(2 / math.pi)
GELU_TANH_BEND, SILU_BEND = 1.418504008790828, 2.399357280515468

CURVES: dict[str, Curve] = {
    "sigmoid": Curve(_sigmoid, lambda a: 0.25 - 0.25 * np.tanh(a / 2) ** 2, (0,)),
    "tanh": Curve(np.tanh, lambda a: 1 - np.tanh(a) ** 2, (0,)),
    "erf": Curve(_erf, _bell, (0,)),
    "softplus": Curve(lambda a: np.logaddexp(0, a), _sigmoid),
    "exp": Curve(np.exp, np.exp, floor=0),
    "expm1": Curve(np.expm1, np.exp),
    "log": Curve(np.log, np.reciprocal, defined=_positive),
    "sqrt": Curve(np.sqrt, lambda a: 0.5 / np.sqrt(a), floor=0, defined=_positive),
    "square": Curve(np.square, lambda a: 2 * a, floor=0),
    "cube": Curve(lambda a: a**3, lambda a: 3 * a**2, (0,), floor=0),
    "reciprocal": Curve(
        np.reciprocal, lambda a: -1 / a**2, (0,), floor=0, defined=lambda low, high: low * high > 0
    ),
    "silu": Curve(
        lambda a: a * _sigmoid(a),
        lambda a: _sigmoid(a) * (1 + a * _sigmoid(-a)),
        (-SILU_BEND, SILU_BEND),
        growth=1,
    ),
    "gelu": Curve(
        lambda a: a * (1 + _erf(a * ROOT_HALF)) / 2, _gelu_slope, (-(2**0.5), 2**0.5), growth=1
    ),
    "gelu_tanh": Curve(
        lambda a: a * _gate(a), _gelu_tanh_slope, (-GELU_TANH_BEND, GELU_TANH_BEND), growth=1
    ),
}
