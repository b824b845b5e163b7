"""Branching on a goal's ReLUs, for networks with many inputs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from networks.arrays import Array
from prover.relaxation.ascent import Schedule
from prover.search.goal import Goal
from prover.search.leaf import Leaf
from prover.search.phases import Patterns, PhaseSplitting

# Parts times variables in a batch: enough for BLAS, few enough for the processor's cache.
BATCH_ENTRIES = 100_000
PROBES = 32
THOROUGH = Schedule(150, 0.3, 0.003)  # A last, long ascent costs less than a solver does.


class NeuronSplitting:
    def __init__(self, goal: Goal) -> None:
        self.goal, self.phases = goal, PhaseSplitting(goal.network, goal.lower, goal.upper)
        self.batch_size = int(np.clip(BATCH_ENTRIES // goal.network.variables, 64, 512))

    def root(self) -> Patterns:
        return replace(self.phases.roots(), multipliers=self.goal.even_weights)

    def bound(self, parts: Patterns) -> Array:
        inputs = self.phases.bound(parts)
        if (stuck := np.flatnonzero((parts.choice < 0) & ~(parts.bound > 0))).size:
            self.phases.bound(again := parts[stuck], THOROUGH)
            parts.bound[stuck] = again.bound
        worst = np.argsort(parts.bound)[:PROBES]
        return inputs[:, worst[parts.bound[worst] <= 0]]

    def split(self, parts: Patterns) -> Patterns:
        return self.phases.split(parts)

    def order(self, parts: Patterns) -> Array:
        """Violations are likeliest in the worst parts."""
        return np.argsort(-parts.bound)

    def leaves(self, parts: Patterns) -> Iterator[Leaf]:
        lower, upper = self.phases.domains(parts.phases, parts.limits)
        for part, bound in enumerate(self.goal.unit * parts.bound):
            yield Leaf(self.goal, lower[:, part], upper[:, part], parts.phases[:, part], bound)
