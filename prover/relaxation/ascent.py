"""Gradient ascent on a relaxation's slopes and multipliers (Xu et al. 2021; Wang et al. 2021).

It runs in float32 and proves nothing itself: `certify` turns its result into a bound.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from networks.arrays import Array
from prover.relaxation.dual import Relaxation, Substitution
from prover.relaxation.reduced import Reduced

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

    @cached_property
    def rates(self) -> list[float]:
        return np.geomspace(self.first_rate, self.last_rate, self.steps).tolist()


@dataclass(frozen=True, eq=False)
class Ascent:
    """Where an ascent ended: its last minimising inputs, and the recent mean of each `a`."""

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
    _clip(slopes, relaxation.least_slope, relaxation.most_slope)
    slope_steps, weight_steps, prices = Adam(), Adam(), None
    for step, rate in enumerate(schedule.rates):
        found = relaxation.substitute(objective, slopes, multipliers)
        values, before = relaxation.minimiser(found, slopes)
        if step == 0:
            mean_before = before.copy()
        if multipliers is not None and phases is not None:
            mean_before += AVERAGING * (before - mean_before)
            prices = prices or Prices(network, found, phases)
            prices.step(multipliers, before, rate)
        if multipliers is not None and objective is None:
            last = network.layers[-1]
            _reweigh(multipliers[last], before[last], weight_steps, rate)
        step_slopes(slopes, relaxation, found, before, slope_steps, rate)
    return Ascent(values[: network.inputs], mean_before)


def step_slopes(
    slopes: Array,
    relaxation: Relaxation,
    found: Substitution,
    before: Array,
    steps: "Adam",
    rate: float,
) -> None:
    """In place. It overwrites `before`, which is each `a` at the minimiser."""
    before *= np.maximum(found.on_outputs, 0)
    slopes += steps(before, rate)
    _clip(slopes, relaxation.least_slope, relaxation.most_slope)


def certify(
    relaxation: Relaxation, objective: Array | None, slopes: Array, multipliers: Array | None
) -> tuple[Array, Substitution]:
    """The bound that an ascent's result proves on a float64 relaxation."""
    slopes = slopes.astype(float)
    multipliers = None if multipliers is None else multipliers.astype(float)
    found = relaxation.substitute(objective, slopes, multipliers)
    return relaxation.bound(found, multipliers), found


class Prices:
    """Steps for the multipliers of forced neurons. Those are few, so they are kept as a list.

    The multipliers are in units of `scales`.
    """

    def __init__(
        self, network: Reduced, found: Substitution, phases: Array, scales: Array | float = 1.0
    ) -> None:
        self.forced = np.flatnonzero(phases)
        self.phases = phases.ravel()[self.forced]
        sizes = np.abs(found.on_outputs) / scales
        for layer in network.layers:
            sizes[layer] += sizes[layer].mean(axis=0)
        self.pace = MULTIPLIER_PACE * sizes.ravel()[self.forced]
        self.steps = Adam()

    def step(self, multipliers: Array, before: Array, rate: float) -> None:
        moved = multipliers.take(self.forced) + self.pace * self.steps(
            before.take(self.forced), rate
        )
        multipliers.put(self.forced, moved * (moved * self.phases < 0))


def _reweigh(weights: Array, margins: Array, steps: "Adam", rate: float) -> None:
    """Shift weight towards the margins that are largest at the minimiser."""
    if len(weights) > 1:
        weights *= np.exp(steps(margins - (weights * margins).sum(axis=0), WEIGHT_PACE * rate))
        np.maximum(weights, LEAST_WEIGHT, out=weights)
        weights /= weights.sum(axis=0)


def _clip(values: Array, lower: Array, upper: Array) -> None:
    np.minimum(np.maximum(values, lower, out=values), upper, out=values)


class Adam:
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
