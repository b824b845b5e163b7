"""Bounds where some ReLUs are forced on or off, and the choice of which to force next."""

import numpy as np

from networks.arrays import Array
from prover.relaxation.ascent import Schedule, ascend, certify
from prover.relaxation.dual import Relaxation
from prover.relaxation.reduced import Reduced
from prover.search.parts import Parts, doubled

COLD = Schedule(20, 0.5, 0.04)
WARM = Schedule(6, 0.35, 0.07)  # For a part that starts from its parent's slopes.


class PhaseSplitting:
    """Parts of one domain. Their "phases" are 1 or -1 where a neuron is forced on or off."""

    def __init__(self, network: Reduced, lower: Array, upper: Array) -> None:
        self.network, self.lower, self.upper = network, lower[:, None], upper[:, None]

    def roots(self, count: int) -> Parts:
        """The whole domain, `count` times."""
        slopes = Relaxation(self.network.single, self.lower, self.upper).default_slopes[:, 0]
        return {
            "bound": np.full(count, -np.inf),
            "phases": np.zeros((self.network.neurons, count), np.int8),
            "slopes": np.repeat(slopes, count, axis=1),
            "multipliers": np.zeros((self.network.neurons, count), np.float32),
        }

    def domains(self, phases: Array) -> tuple[Array, Array]:
        lower, upper = (
            np.repeat(side, phases.shape[1], axis=1) for side in (self.lower, self.upper)
        )
        lower[self.network.inputs :] *= phases <= 0
        upper[self.network.inputs :] *= phases >= 0
        return lower, upper

    def bound(
        self, parts: Parts, objective: Array | None, schedule: Schedule | None = None
    ) -> Array:
        """Improve the parts' bounds in place, and return each one's minimising inputs.

        Each part's "choice" becomes the neuron to split next, or -1 if no split would help.
        """
        phases = parts["phases"]
        domains = self.domains(phases)
        rough = Relaxation(self.network.single, *domains)
        ascent = ascend(
            rough,
            None if objective is None else objective.astype(np.float32),
            schedule or (WARM if phases.any() else COLD),
            parts["slopes"][:, None],
            parts["multipliers"][:, None],
            phases,
        )
        bound, found = certify(Relaxation(self.network, *domains), objective, ascent)
        np.fmax(parts["bound"], bound[0], out=parts["bound"])

        # Where the minimiser puts a neuron far from zero, one child of a split loses that point
        # by a long way and closes soon. That gives smaller trees than the chord's height alone.
        a = np.minimum(np.maximum(ascent.before, rough.lower), rough.upper)
        gain = (np.abs(a) + 0.7 * rough.intercept * rough.chord) * (rough.intercept > 0)
        scores = (gain * (1e-9 - np.minimum(found.on_outputs, 0)))[:, 0]
        parts["choice"] = np.where(scores.max(axis=0) > 0, scores.argmax(axis=0), -1)
        return ascent.inputs[:, 0]


def split(parts: Parts, which: Array) -> Parts:
    """The children of some parts, each with its chosen neuron forced on and forced off."""
    children = doubled(parts, which)
    columns = np.arange(2 * len(which))
    children["phases"][children["choice"], columns] = 1 - 2 * (columns % 2)
    return children
