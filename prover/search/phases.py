"""Bounds where some ReLUs are forced on or off, and the choice of which to force next."""

from dataclasses import dataclass

import numpy as np

from networks.arrays import Array
from prover.relaxation.ascent import Schedule, ascend, certify
from prover.relaxation.dual import Relaxation
from prover.relaxation.reduced import Reduced
from prover.search.parts import Parts

COLD = Schedule(20, 0.5, 0.04)
WARM = Schedule(6, 0.35, 0.07)  # For a part that starts from its parent's slopes.
CURVE_WEIGHT = 2  # A curve's gap against a ReLU's gain, in the choice of what to split.


@dataclass(eq=False)
class Patterns(Parts):
    """`lower` and `upper` bound each neuron's `a`. `phases` is 1 or -1 where it is forced on or
    off. A curved neuron's phase is the side that its last split left.
    """

    phases: Array
    lower: Array
    upper: Array


@dataclass(frozen=True, eq=False)
class Survey:
    """Where each part's bound is attained, with each `a` there, and what each neuron costs it."""

    inputs: Array
    before: Array
    losses: Array


@dataclass(frozen=True, eq=False)
class PhaseSplitting:
    """Splits one domain by ReLUs. `objectives` has a column for each owner.

    Without objectives, the bound is on the maximum of the last layer.
    """

    network: Reduced
    lower: Array
    upper: Array
    objectives: Array | None = None

    def roots(self) -> Patterns:
        """The whole domain, once for each objective."""
        count = 1 if self.objectives is None else self.objectives.shape[1]
        phases = np.zeros((self.network.neurons, count), np.int8)
        lower, upper = (
            np.repeat(side[self.network.inputs :, None], count, 1)
            for side in (self.lower, self.upper)
        )
        slopes = Relaxation(self.network.single, lower, upper).default_slopes[:, 0]
        bound, choice = np.full(count, -np.inf), np.zeros(count, int)
        multipliers = phases.astype(np.float32)
        return Patterns(np.arange(count), bound, choice, slopes, multipliers, phases, lower, upper)

    def bound(self, parts: Patterns) -> Array:
        return self.survey(parts).inputs

    def survey(self, parts: Patterns, schedule: Schedule | None = None) -> Survey:
        """Improve the parts' bounds and set their choices."""
        phases, objective = parts.phases, None
        if self.objectives is not None:
            objective = np.take(self.objectives, parts.owner, axis=1)[:, None]
        rough = Relaxation(self.network.single, parts.lower, parts.upper)
        duals = parts.slopes[:, None], parts.multipliers[:, None]
        ascent = ascend(
            rough,
            None if objective is None else objective.astype(np.float32),
            schedule or (WARM if phases.any() else COLD),
            *duals,
            phases,
        )
        bound, found = certify(
            Relaxation(self.network, parts.lower, parts.upper), objective, *duals
        )
        np.fmax(parts.bound, bound[0], out=parts.bound)

        # Where the minimiser puts a neuron far from zero, one child of a split loses that point
        # by a long way and closes soon. That gives smaller trees than the chord's height alone.
        a = np.minimum(np.maximum(ascent.before, rough.lower), rough.upper)
        gain = (np.abs(a) + 0.7 * rough.intercept * rough.chord) * (rough.intercept > 0)
        weights = 1e-9 - np.minimum(found.on_outputs, 0)
        scores, losses = (gain * weights)[:, 0], (rough.intercept * weights)[:, 0]
        if (curved := self.network.is_curved).any():
            losses[curved] = (rough.gap * abs(found.on_outputs))[curved, 0]
            scores[curved] = CURVE_WEIGHT * losses[curved]
        parts.choice = best_of(scores)
        return Survey(ascent.inputs[:, 0], a[:, 0], losses)

    def split(self, parts: Patterns) -> Patterns:
        children = parts.doubled()
        rows, columns = parts.choice, np.arange(len(parts))
        is_curved = self.network.is_curved[rows]
        cuts = is_curved * (parts.lower[rows, columns] + parts.upper[rows, columns]) / 2
        above, below = (rows, 2 * columns), (rows, 2 * columns + 1)
        children.lower[above] = children.upper[below] = cuts
        children.phases[above], children.phases[below] = 1, -1
        children.multipliers[above] = children.multipliers[below] = 0
        return children


def best_of(scores: Array) -> Array:
    """For each part, the neuron with the highest score, or -1 if none is positive."""
    return np.where(scores.max(axis=0) > 0, scores.argmax(axis=0), -1)
