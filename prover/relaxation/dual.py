"""Lower bounds on linear objectives over a reduced network, by back-substitution.

Arrays are shaped (variables or neurons, objectives, domains), so that one pass bounds several
objectives on each of several domains. Any slopes in [0, 1] and any multipliers give a valid bound:
see docs/method.md, "The dual bound".
"""

from dataclasses import dataclass

import numpy as np

from encoders.rounding import rounding_error
from networks.arrays import Array, Matrix
from prover.relaxation.reduced import Reduced

# Freeing one large block makes glibc keep freed memory, where it would otherwise return each
# batch's arrays to the system and fault them in again: an eighth of a search's time.
np.empty(30 << 20, np.uint8)

LEAST_GAP = 1e-9  # Between the lines around a curve, below which it counts as straight.


@dataclass(frozen=True, eq=False)
class Substitution:
    """The objective's coefficients on the inputs, on each neuron's output and on each `a`."""

    on_inputs: Array
    on_outputs: Array
    on_neurons: Array


class Relaxation:
    """On each domain, `slope * a <= relu(a) <= chord * a + intercept`, for slopes in a range.

    `lower` and `upper` bound the neurons. The inputs lie in `box`, or else in [-1, 1].
    A curved neuron has one slope, and its line below starts at `floor`. `gap` is about how far
    apart a neuron's lines are.
    """

    def __init__(
        self, network: Reduced, lower: Array, upper: Array, box: tuple[Array, Array] | None = None
    ) -> None:
        self.network, self.has_box, ones = network, box is not None, np.ones((network.inputs, 1))
        self.lower, self.upper, least, most = (
            side[:, None].astype(network.bias.dtype)
            for side in (lower, upper, *(box or (-ones, ones)))
        )
        self.centre, self.radius = (most + least) / 2, (most - least) / 2
        above, below = np.maximum(self.upper, 0), np.minimum(self.lower, 0)
        self.chord = above / np.maximum(above - below, np.finfo(above.dtype).tiny)
        self.intercept = -self.chord * below
        self.most_slope = (self.upper > 0).astype(above.dtype)
        self.least_slope = self.most_slope * (self.lower >= 0)
        self.gap, self.floor = self.intercept, None
        if network.curved_layers:
            self._add_curves(lower, upper)

    @classmethod
    def on(cls, network: Reduced, lower: Array, upper: Array) -> "Relaxation":
        """On domains, which bound the inputs too."""
        first = network.inputs
        return cls(network, lower[first:], upper[first:], (lower[:first], upper[:first]))

    def _add_curves(self, lower: Array, upper: Array) -> None:
        self.gap, self.floor = self.intercept.copy(), np.zeros_like(self.intercept)
        for layer, curved in self.network.curved_layers:
            slope, floor, chord, intercept = curved.lines(lower[layer], upper[layer])[:, :, None]
            middle = (lower[layer] + upper[layer])[:, None] / 2
            gap = (chord - slope) * middle + intercept - floor
            self.gap[layer] = gap * (gap > LEAST_GAP)
            room = 4 * rounding_error(self.network.variables) * (1 + abs(floor) + abs(intercept))
            self.floor[layer], self.intercept[layer] = floor - room, intercept + room
            self.least_slope[layer] = self.most_slope[layer] = slope
            self.chord[layer] = chord

    @property
    def default_slopes(self) -> Array:
        """Whichever of 0 and 1 leaves the smaller area."""
        slopes = self.chord.round()
        return slopes if self.floor is None else slopes.clip(self.least_slope, self.most_slope)

    def substitute(
        self, objective: Array | None, slopes: Array, multipliers: Array | None = None
    ) -> Substitution:
        """Multipliers price the domain's bounds on `a`: the upper if positive, else the lower."""
        network = self.network
        if self.floor is not None:
            slopes = np.where(network.is_curved[:, None, None], self.least_slope, slopes)
        shape = slopes.shape[1:] if objective is None else objective.shape[1:]
        on_neurons = np.empty((network.neurons, *shape), self.chord.dtype)
        on_outputs = np.empty_like(on_neurons)
        for layer, weights in zip(network.layers[::-1], network.outgoing[::-1], strict=True):
            output, neuron = on_outputs[layer], on_neurons[layer]
            _product(weights, on_neurons[layer.stop :], output)
            if objective is not None:
                output += objective[network.inputs :][layer]
            negative = np.minimum(output, 0)
            np.subtract(output, negative, out=neuron)
            neuron *= slopes[layer]
            negative *= self.chord[layer]
            neuron += negative
            if multipliers is not None:
                neuron += multipliers[layer]
        on_inputs = np.empty((network.inputs, *shape), on_neurons.dtype)
        (neurons, weights), *others = network.from_inputs
        _product(weights, on_neurons[neurons], on_inputs)
        for neurons, weights in others:
            on_inputs += _product(weights, on_neurons[neurons], np.empty_like(on_inputs))
        if objective is not None:
            on_inputs += objective[: network.inputs]
        return Substitution(on_inputs, on_outputs, on_neurons)

    def bound(self, found: Substitution, multipliers: Array | None = None) -> Array:
        """The bound that a substitution proves, less all rounding errors but the objective's own.

        Those of a neuron are at most its coefficient times the size of its terms, so they join
        its slack.
        """
        network = self.network
        error = 4 * rounding_error(network.variables)
        slack = network.slack + error * (network.size + 1)
        total = _weighted(self.centre, found.on_inputs)
        total -= _weighted(self.radius, np.abs(found.on_inputs))
        total += _weighted(self.intercept, np.minimum(found.on_outputs, 0))
        if self.floor is not None:
            total += _weighted(self.floor, np.maximum(found.on_outputs, 0))
        total += np.tensordot(network.bias, found.on_neurons, 1)
        total -= np.tensordot(slack, np.abs(found.on_neurons), 1)
        if multipliers is not None:
            room = error * (network.size[:, None, None] + 1)
            total -= _weighted(self.upper + room, np.maximum(multipliers, 0))
            total -= _weighted(self.lower - room, np.minimum(multipliers, 0))
        return total

    def minimiser(self, found: Substitution, slopes: Array) -> tuple[Array, Array]:
        """The variables, and each `a`, where the relaxation attains its bound."""
        network = self.network
        before = np.empty_like(found.on_neurons)
        values = np.empty((network.variables, *before.shape[1:]), before.dtype)
        inputs, outputs = values[: network.inputs], values[network.inputs :]
        inputs[:] = 2 * (found.on_inputs < 0).view(np.int8) - 1
        if self.has_box:
            inputs *= self.radius
            inputs += self.centre
        for layer, (columns, weights) in zip(network.layers, network.readings, strict=True):
            a, output = before[layer], outputs[layer]
            _product(weights, values[columns], a)
            a += network.bias[layer, None, None]
            np.multiply(a, slopes[layer], out=output)
            if self.floor is not None:
                output += self.floor[layer]
            rise = a * self.chord[layer]
            rise += self.intercept[layer]
            rise -= output
            rise *= found.on_outputs[layer] < 0
            output += rise
        return values, before


def _product(weights: Matrix, values: Array, out: Array) -> Array:
    columns = out.shape[1] * out.shape[2]
    flat, flat_out = values.reshape(len(values), columns), out.reshape(len(out), columns)
    if isinstance(weights, np.ndarray):
        np.matmul(weights, flat, out=flat_out)
    else:
        flat_out[:] = weights @ flat
    return out


def _weighted(per_domain: Array, coefficients: Array) -> Array:
    if per_domain.shape[2] == 1:
        return np.tensordot(per_domain[:, 0, 0], coefficients, 1)
    return np.einsum("nd,nkd->kd", per_domain[:, 0], coefficients)
