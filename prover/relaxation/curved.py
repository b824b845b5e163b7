"""A layer of a reduced network that applies a smooth function, not a ReLU."""

from dataclasses import dataclass, field

import numpy as np

from networks.arrays import Array
from networks.curves import Curve


@dataclass(eq=False)
class Curved:
    """Neuron i outputs `f(scale[i] * a) / height[i]`. Arrays have a column for each domain."""

    curve: Curve
    scale: Array
    height: Array
    _last: list[Array] = field(default_factory=list, repr=False)

    def __call__(self, a: Array) -> Array:
        with np.errstate(all="ignore"):
            return self.curve.value(self.scale[:, None] * a) / self.height[:, None]

    def range(self, lower: Array, upper: Array) -> Array:
        """For one domain."""
        return (
            np.array(self.curve.offsets(self.scale * lower, self.scale * upper, 0.0)) / self.height
        )

    def lines(self, lower: Array, upper: Array) -> Array:
        """As `Curve.lines`. One batch asks many times for the same ones."""
        limits = np.array([lower, np.maximum(lower, upper)]) * self.scale[:, None]
        if not (self._last and np.array_equal(self._last[0], limits)):
            lines = self.curve.lines(*limits) / self.height[:, None]
            lines[::2] *= self.scale[:, None]
            self._last = [limits, lines]
        return self._last[1]
