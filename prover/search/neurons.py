"""Splitting on ReLUs, for networks with many inputs."""

import numpy as np

from prover.relaxation.ascent import Schedule
from prover.search.goal import Goal, Leaf
from prover.search.parts import Parts, select
from prover.search.phases import PhaseSplitting, split
from prover.search.search import Search

# A last, long ascent costs less than a solver does.
THOROUGH = Schedule(150, 0.3, 0.003)
PROBES = 32


class NeuronSearch(Search):
    def __init__(self, goal: Goal, bound: float) -> None:
        self.splitting = PhaseSplitting(goal.network, goal.lower, goal.upper)
        super().__init__(goal, bound, self.splitting.roots(1))

    def children(self, parts: Parts) -> Parts:
        inputs = self.splitting.bound(parts, None)
        # The worst parts go on top of the stack, as violations are likeliest there.
        order = np.argsort(-parts["bound"])
        order = order[parts["bound"][order] <= 0]
        self.probe(inputs[:, order[-PROBES:]])
        stuck = parts["choice"][order] < 0
        if stuck.any():
            self._hand_over(select(parts, order[stuck]))
        return split(parts, order[~stuck])

    def _hand_over(self, parts: Parts) -> None:
        self.splitting.bound(parts, None, THOROUGH)
        lower, upper = self.splitting.domains(parts["phases"])
        for part in np.flatnonzero(parts["bound"] <= 0):
            phases, bound = parts["phases"][:, part], self.goal.unit * parts["bound"][part]
            self.leaves.append(Leaf(self.goal, lower[:, part], upper[:, part], phases, bound))
