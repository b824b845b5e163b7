"""Gradient ascent on a relaxation's slopes and multipliers (Xu et al. 2021; Wang et al. 2021).

It runs in float32 and proves nothing itself: `certify` turns its result into a bound.
"""

from dataclasses import dataclass

import numpy as np

from encoders.bounds.dual import Relaxation, Substitution
from encoders.bounds.reduced import Reduced
from networks.arrays import Array

MEAN_DECAY, SQUARE_DECAY = 0.4, 0.9
MULTIPLIER_PACE = 1.5  # Against the slopes' step, in units of the neuron's own coefficient.
WEIGHT_PACE = 3.0
LEAST_WEIGHT = 1e-4  # Weights change by factors, so one at zero could never return.
AVERAGING = 0.3


@dataclass(frozen=True)
class Schedule:
    steps: int
    first_rate: float
    last_rate: float


@dataclass(frozen=True, eq=False)
class Ascent:
    """Where an ascent ended. `inputs` and `before` (each `a`) average its recent minimisers."""

    slopes: Array
    multipliers: Array | None
    inputs: Array
    before: Array


def ascend(
    relaxation: Relaxation,
    objective: Array | None,
    schedule: Schedule,
    slopes: Array,
    multipliers: Array | None = None,
    phases: Array | None = None,
) -> Ascent:
    """Improve the slopes and multipliers in place.

    `phases` is 1 or -1 where a neuron has been forced on or off, and there it has a multiplier.
    Without an objective, the last layer's multipliers are weights that sum to one, and the bound
    is on that layer's maximum.
    """
    network = relaxation.network
    last = network.layers[-1] if objective is None else slice(0)
    _clip(slopes, relaxation.least_slope, relaxation.most_slope)
    slope_steps, weight_steps, price_steps = _Adam(), _Adam(), _Adam()
    # Few neurons are forced, so their multipliers are handled as a list.
    forced = np.flatnonzero(phases) if phases is not None else np.zeros(0, int)
    sides = -phases.ravel()[forced] if phases is not None else forced
    mean_inputs = mean_before = pace = np.zeros(0)
    for step, rate in enumerate(np.geomspace(schedule.first_rate, schedule.last_rate, schedule.steps).tolist()):
        found = relaxation.substitute(objective, slopes, multipliers)
        values, before = relaxation.minimiser(found, slopes)
        if step == 0:
            mean_inputs, mean_before = values[: network.inputs], before.copy()
            pace = MULTIPLIER_PACE * _coefficient_sizes(network, found).ravel()[forced] if forced.size else pace
        elif phases is not None:
            mean_before += AVERAGING * (before - mean_before)
        else:
            mean_inputs = values[: network.inputs]
        if multipliers is not None and forced.size:
            prices = multipliers.ravel()
            moved = prices[forced] + pace * price_steps(before.ravel()[forced], rate)
            prices[forced] = moved * (moved * sides > 0)
        if multipliers is not None and last.stop - (last.start or 0) > 1:
            weights = multipliers[last]
            excess = before[last] - (weights * before[last]).sum(axis=0)
            weights *= np.exp(weight_steps(excess, WEIGHT_PACE * rate))
            np.maximum(weights, LEAST_WEIGHT, out=weights)
            weights /= weights.sum(axis=0)
        before *= np.maximum(found.on_outputs, 0)
        slopes += slope_steps(before, rate)
        _clip(slopes, relaxation.least_slope, relaxation.most_slope)
    return Ascent(slopes, multipliers, values[: network.inputs], mean_before)


def certify(
    relaxation: Relaxation, objective: Array | None, ascent: Ascent
) -> tuple[Array, Substitution]:
    """The bound that an ascent's result proves on a float64 relaxation."""
    slopes = ascent.slopes.astype(float)
    multipliers = None if ascent.multipliers is None else ascent.multipliers.astype(float)
    found = relaxation.substitute(objective, slopes, multipliers)
    return relaxation.bound(found, multipliers), found


def _coefficient_sizes(network: Reduced, found: Substitution) -> Array:
    sizes = np.abs(found.on_outputs)
    for layer in network.layers:
        sizes[layer] += sizes[layer].mean(axis=0)
    return sizes


def _clip(values: Array, lower: Array, upper: Array) -> None:
    np.minimum(np.maximum(values, lower, out=values), upper, out=values)


class _Adam:
    """Turns gradients into steps of about the rate's length (Kingma and Ba 2015), in place."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, gradient: Array, rate: float) -> Array:
        if self.count == 0:
            self.mean, self.square = np.zeros_like(gradient), np.full_like(gradient, 1e-25)
        self.count += 1
        self.mean *= MEAN_DECAY
        self.mean += gradient
        gradient *= gradient
        self.square *= SQUARE_DECAY
        self.square += gradient
        np.divide(self.mean, np.sqrt(self.square, out=gradient), out=gradient)
        mean_terms = (1 - MEAN_DECAY**self.count) / (1 - MEAN_DECAY)
        square_terms = (1 - SQUARE_DECAY**self.count) / (1 - SQUARE_DECAY)
        gradient *= rate * square_terms**0.5 / mean_terms
        return gradient
