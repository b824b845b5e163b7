"""A tabular model's inputs one by one: their ranges, their types and how far each may move."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real

import numpy as np
from scipy import sparse

from networks.arrays import Array
from networks.errors import InputError
from networks.input_set import Constraints, InputSet


@dataclass(frozen=True)
class Feature:
    """One input. Of the features that name one `one_hot` group, one is 1 and the others are 0.

    Around a sample it moves by up to `radius` times the question's own, so 0 keeps it fixed.
    """

    name: str = ""
    low: float = -math.inf
    high: float = math.inf
    integer: bool = False
    one_hot: str = ""
    radius: float = 1.0

    def __post_init__(self) -> None:
        given = self.low, self.high, self.radius
        if not all(isinstance(number, Real) for number in given):
            raise InputError(f"feature {self.name!r}: low, high and radius must be numbers")
        if not self.low <= self.high:
            raise InputError(f"feature {self.name!r} cannot run from {self.low} to {self.high}")
        if not 0 <= self.radius < math.inf:
            raise InputError(f"feature {self.name!r} cannot have the radius {self.radius}")


class Features:
    """All of a model's inputs, in its flat order."""

    def __init__(self, features: Sequence[Feature], size: int) -> None:
        if not (isinstance(features, Sequence) and all(isinstance(f, Feature) for f in features)):
            raise InputError(f"expected a list of Feature, not {features!r:.40}")
        if len(features) != size:
            raise InputError(f"{len(features)} features are given, but the model has {size} inputs")
        self.each = [replace(f, name=f.name or f"X_{index}") for index, f in enumerate(features)]
        self.names = [feature.name for feature in self.each]
        [(name, count)] = Counter(map(str.lower, self.names)).most_common(1)
        if count > 1:
            raise InputError(f"{count} features are called {name!r}")
        for group, count in Counter(f.one_hot for f in features if f.one_hot).items():
            if count == 1:
                raise InputError(f"the one-hot group {group!r} has only one feature")
        self.radii = np.array([feature.radius for feature in features], float)
        self.whole = np.array([bool(f.integer or f.one_hot) for f in features])
        limits = np.array([(f.low, f.high) for f in features], float)
        is_hot = np.array([bool(feature.one_hot) for feature in features])
        self.low, self.high = np.where(is_hot[:, None], limits.clip(0, 1), limits).T

    @cached_property
    def groups(self) -> dict[str, Array]:
        """A mask for each one-hot group."""
        names = np.array([feature.one_hot for feature in self.each])
        return {name: names == name for name in dict.fromkeys(names.tolist()) if name}

    def index(self, feature: str | int) -> int:
        """Of a feature that is given by its name, or by its position from 0."""
        known = {str(index): index for index in range(len(self.names))}
        known |= {name.lower(): index for index, name in enumerate(self.names)}
        if not isinstance(feature, str | Integral) or str(feature).lower() not in known:
            raise InputError(f"no feature is called {feature!r}; see {', '.join(self.names[:20])}")
        return known[str(feature).lower()]

    def everywhere(self) -> InputSet:
        """Every valid input."""
        for index in np.flatnonzero(~np.isfinite(self.high - self.low))[:1]:
            raise InputError(f"feature {self.names[index]!r} needs a finite low and high value")
        return self._between(self.low, self.high, (self.low + self.high) / 2)

    def around(self, sample: Array, radius: float) -> InputSet:
        """The valid inputs that keep each feature within `radius` of its radii of the sample."""
        self.check(sample)
        # A whole step must not be lost to the rounding of, say, 0.1 * 10.
        reach = np.where(self.whole, np.round(radius * self.radii, 9), radius * self.radii)
        low, high = np.maximum(sample - reach, self.low), np.minimum(sample + reach, self.high)
        return self._between(np.minimum(low, sample), np.maximum(high, sample), sample)

    def check(self, sample: Array) -> None:
        """In single precision, so that rounding pushes no value out of its range."""
        if sample.shape != self.low.shape:
            raise InputError(f"the sample has {sample.size} values, not {self.low.size}")
        with np.errstate(over="ignore"):
            low, value, high = np.array([self.low, sample, self.high], np.float32)
        for index in np.flatnonzero(~((low <= value) & (value <= high)))[:1]:
            limits = f"{self.low[index]:g} to {self.high[index]:g}"
            raise InputError(f"{self.names[index]} is {sample[index]:g}, outside {limits}")
        for index in np.flatnonzero(self.whole & (sample != sample.round()))[:1]:
            raise InputError(f"{self.names[index]} is {sample[index]:g}, not a whole number")
        for name, members in self.groups.items():
            if sample[members].sum() != 1:
                raise InputError(f"the one-hot group {name!r} does not hold exactly one 1")

    def draw(self, count: int, random: np.random.Generator) -> Array:
        """Valid inputs, one a row, with a share of their values at the ends of their ranges."""
        box = self.everywhere()
        shares = random.uniform(-0.2, 1.2, (count, len(self.names))).clip(0, 1)
        points = (box.lower + shares * (box.upper - box.lower)).clip(box.lower, box.upper)
        return np.array([self._snapped(box.lower, box.upper, point) for point in points])

    def _between(self, low: Array, high: Array, near: Array) -> InputSet:
        low = np.where(self.whole, np.ceil(low), low)
        high = np.where(self.whole, np.floor(high), high)
        for index in np.flatnonzero(low > high)[:1]:
            raise InputError(f"the range of {self.names[index]!r} holds no whole number")
        for name, members in self.groups.items():
            if not low[members].sum() <= 1 <= high[members].sum():
                raise InputError(f"the ranges in the one-hot group {name!r} allow no single 1")
        integral = self.whole & (low < high)
        if not integral.any():
            return InputSet(low, high)
        rows = sparse.csr_array(np.reshape([*self.groups.values()], (-1, low.size)).astype(float))
        ones, anchor = np.ones(len(self.groups)), self._snapped(low, high, near)
        return InputSet(low, high, Constraints(rows, ones, ones, integral, anchor))

    def _snapped(self, low: Array, high: Array, near: Array) -> Array:
        point = np.where(self.whole, near.round(), near).clip(low, high)
        for members in self.groups.values():
            preference = (4 * low + 2 * high + near)[members]
            point[members] = np.arange(members.sum()) == preference.argmax()
        return point
