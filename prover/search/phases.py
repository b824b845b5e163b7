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
    """`phases` is 1 or -1 where a neuron is forced on or off.

    `limits` holds the lower and upper bounds of the curved neurons. Their phase is the side that
    their last split left.
    """

    phases: Array
    limits: Array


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
        curved = self.network.inputs + np.flatnonzero(self.network.is_curved)
        limits = np.repeat(np.array([self.lower[curved], self.upper[curved]])[..., None], count, 2)
        slopes = Relaxation(self.network.single, *self.domains(phases, limits)).default_slopes[:, 0]
        bound, choice = np.full(count, -np.inf), np.zeros(count, int)
        return Patterns(
            np.arange(count), bound, choice, slopes, phases.astype(np.float32), phases, limits
        )

    def domains(self, phases: Array, limits: Array) -> tuple[Array, Array]:
        lower, upper = (
            np.repeat(side[:, None], phases.shape[1], axis=1) for side in (self.lower, self.upper)
        )
        lower[self.network.inputs :] *= phases <= 0
        upper[self.network.inputs :] *= phases >= 0
        curved = self.network.inputs + np.flatnonzero(self.network.is_curved)
        lower[curved], upper[curved] = limits
        return lower, upper

    def bound(self, parts: Patterns, schedule: Schedule | None = None) -> Array:
        phases, objective = parts.phases, None
        if self.objectives is not None:
            objective = np.take(self.objectives, parts.owner, axis=1)[:, None]
        domains = self.domains(phases, parts.limits)
        rough = Relaxation(self.network.single, *domains)
        ascent = ascend(
            rough,
            None if objective is None else objective.astype(np.float32),
            schedule or (WARM if phases.any() else COLD),
            parts.slopes[:, None],
            parts.multipliers[:, None],
            phases,
        )
        bound, found = certify(Relaxation(self.network, *domains), objective, ascent)
        np.fmax(parts.bound, bound[0], out=parts.bound)

        # Where the minimiser puts a neuron far from zero, one child of a split loses that point
        # by a long way and closes soon. That gives smaller trees than the chord's height alone.
        a = np.minimum(np.maximum(ascent.before, rough.lower), rough.upper)
        gain = (np.abs(a) + 0.7 * rough.intercept * rough.chord) * (rough.intercept > 0)
        scores = (gain * (1e-9 - np.minimum(found.on_outputs, 0)))[:, 0]
        if (curved := self.network.is_curved).any():
            scores[curved] = (CURVE_WEIGHT * rough.gap * abs(found.on_outputs))[curved, 0]
        parts.choice = np.where(scores.max(axis=0) > 0, scores.argmax(axis=0), -1)
        return ascent.inputs[:, 0]

    def split(self, parts: Patterns) -> Patterns:
        children = parts.doubled()
        columns = np.arange(len(children))
        children.phases[children.choice, columns] = 1 - 2 * (columns % 2)
        curved = self.network.is_curved
        columns = columns[curved[children.choice]]
        rows = np.cumsum(curved)[children.choice[columns]] - 1
        children.limits[columns % 2, rows, columns] = children.limits[:, rows, columns].mean(axis=0)
        children.multipliers[children.choice[columns], columns] = 0
        return children
