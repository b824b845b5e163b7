"""Bounds on a part's neurons that hold only where it is violated. See docs/method.md, "Narrowing".

A part that is nearly closed leaves violations little room, so its neurons' ranges there are far
smaller than on the whole part. Only `_raise_limits` is trusted.
"""

import math

import numpy as np

from networks.arrays import Array
from prover.relaxation.ascent import Adam, Prices, Schedule, certify, step_slopes
from prover.relaxation.dual import Relaxation
from prover.relaxation.reduced import Reduced
from prover.search.loop import cost_of_a_part
from prover.search.phases import Patterns, Survey

# A round takes about this much work for each side. Cheap steps are worth taking many of, since
# such networks tend to be deep and dense, and their duals converge slowly.
SIDE_WORK, FEWEST_STEPS, MOST_STEPS = 8e6, 4, 24
FIRST_SCALE, SCALES, SCALE_PACE = 5.0, (0.02, 100.0), 2
# The share of a range that a round is expected to remove: at first, and at least.
FIRST_YIELD, LEAST_YIELD, LEARNING_RATE = 0.3, 0.002, 0.4
LEAST_PROMISE = 0.3  # A round must be expected to gain this share of the largest loss.
# Nor does it pay unless splits would need this many levels for each doubling of its cost.
DEPTH, FIRST_SPLIT_GAIN, SPLIT_RATE = 0.5, 0.1, 0.3
MOST_PARTS = 16  # In one round, so that little is spent before the yields are known.


class Narrowing:
    """Learns, for each side of each neuron, how much a round yields and at what `scales`."""

    def __init__(self, network: Reduced) -> None:
        steps = int(np.clip(SIDE_WORK / cost_of_a_part(network), FEWEST_STEPS, MOST_STEPS))
        self.schedule = Schedule(steps, 0.45, max(0.6 / steps, 0.05))
        self.network, self.sides = network, min(36 + 3 * steps, 2 * network.neurons)
        self.split_gain, self.depth = FIRST_SPLIT_GAIN, DEPTH * math.log2(self.sides * steps)
        self.yields = np.full(2 * network.neurons, FIRST_YIELD)
        self.scales = np.full(2 * network.neurons, FIRST_SCALE, np.float32)

    def note_splits(self, parts: Patterns, survey: Survey, inherited: Array) -> None:
        """Learn the share of the largest loss that a split gains. Siblings lie side by side."""
        if len(parts) % 2 or not np.isfinite(inherited).all():
            return
        gains = (np.minimum(parts.bound, 0) - inherited).reshape(-1, 2)
        is_open = ~(parts.bound > 0).reshape(-1, 2).all(axis=1)
        if is_open.any():
            largest = survey.losses.max(axis=0).reshape(-1, 2).max(axis=1) + 1e-300
            shares = (np.sqrt(gains.clip(0).prod(axis=1)) / largest)[is_open].clip(0, 1)
            self.split_gain += SPLIT_RATE * (shares.mean() - self.split_gain)

    def plan(self, parts: Patterns, survey: Survey, among: Array) -> tuple[Array, Array]:
        """The parts that are worth a round, and their sides. Lower bounds are numbered first."""
        largest = survey.losses.max(axis=0)
        is_far = -parts.bound > self.depth * self.split_gain * largest
        live = np.flatnonzero(among & is_far & (parts.choice >= 0))
        lower, upper = parts.lower[:, live], parts.upper[:, live]
        a, losses = survey.before[:, live], survey.losses[:, live]
        # How fast the chord above a falls with each side, for each unit of its height at zero.
        with np.errstate(all="ignore"):
            falls = np.nan_to_num([(upper - a) / -lower, (a - lower) / upper], posinf=0, neginf=0)
        falls[:, self.network.is_curved] = 1
        promise = (falls * losses).reshape(len(self.yields), -1) * self.yields[:, None]
        sides = np.argpartition(-promise, self.sides - 1, axis=0)[: self.sides]
        pays = np.take_along_axis(promise, sides, 0).sum(axis=0) > LEAST_PROMISE * largest[live]
        chosen = np.flatnonzero(pays)[:MOST_PARTS]
        return live[chosen], sides[:, chosen]

    def narrow(self, parts: Patterns, sides: Array) -> None:
        is_upper, rows = np.divmod(sides, self.network.neurons)
        at = rows, *np.indices(sides.shape)
        slopes, multipliers = self._ascend(parts, sides, at, 1 - 2 * is_upper)
        shares = _raise_limits(self.network, parts, at, slopes, multipliers)
        self.yields[sides] += LEARNING_RATE * (shares.clip(LEAST_YIELD, 0.5) - self.yields[sides])

    def _ascend(
        self, parts: Patterns, sides: Array, at: tuple[Array, ...], signs: Array
    ) -> tuple[Array, Array]:
        """Each side's objective joins a multiple of the part's own, and starts from its duals."""
        rough = Relaxation(self.network.single, parts.lower, parts.upper)
        slopes, own, phases = (
            np.repeat(each[:, None], len(sides), axis=1)
            for each in (parts.slopes, parts.multipliers, parts.phases)
        )
        scales, slope_steps, scale_steps, prices = self.scales[sides], Adam(), Adam(), None

        def multipliers() -> Array:
            scaled = own * scales
            scaled[at] = signs
            return scaled

        for rate in self.schedule.rates:
            found = rough.substitute(None, slopes, multipliers())
            _, before = rough.minimiser(found, slopes)
            prices = prices or Prices(self.network, found, phases, scales)
            prices.step(own, before, rate)
            scales *= np.exp(scale_steps(np.einsum("nsp,nsp->sp", own, before), SCALE_PACE * rate))
            step_slopes(slopes, rough, found, before, slope_steps, rate)
        self.scales[sides] = scales.clip(*SCALES)
        return slopes, multipliers()


def _raise_limits(
    network: Reduced, parts: Patterns, at: tuple[Array, ...], slopes: Array, multipliers: Array
) -> Array:
    """Each column's multiplier `at` its own neuron is 1 or -1. Returns the shares of range removed.

    No multiplier's term is positive at a violation, so there a - upper, or lower - a, is at least
    the column's bound.
    """
    bound, _ = certify(Relaxation(network, parts.lower, parts.upper), None, slopes, multipliers)
    rows, _, columns = at
    lower, upper = parts.lower[rows, columns], parts.upper[rows, columns]
    is_lower = multipliers[at] > 0
    np.fmax.at(
        parts.lower,
        (rows, columns),
        np.where(is_lower, np.nextafter(upper + bound, -np.inf), lower),
    )
    np.fmin.at(
        parts.upper, (rows, columns), np.where(is_lower, upper, np.nextafter(lower - bound, np.inf))
    )
    parts.bound[(parts.lower > parts.upper).any(axis=0)] = np.inf
    return 1 + bound / np.maximum(upper - lower, 1e-9)
