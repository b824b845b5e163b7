"""Splitting on ReLUs, for networks with many inputs."""

import numpy as np

from bench.verify.splitting.goal import Goal, Leaf
from bench.verify.splitting.search import Parts, Search, doubled, select
from encoders.bounds.ascent import Schedule
from encoders.bounds.dual import Relaxation
from encoders.bounds.phases import COLD, WARM, bound_phases, force, forced_domains

# A last, long ascent costs less than a solver does.
THOROUGH = Schedule(150, 0.3, 0.003)


class NeuronSearch(Search):
    def __init__(self, goal: Goal, bound: float) -> None:
        relaxation = Relaxation(goal.network.single, goal.lower[:, None], goal.upper[:, None])
        root = {
            "bound": np.array([bound / goal.unit]),
            "phases": np.zeros((goal.network.neurons, 1), np.int8),
            "slopes": relaxation.default_slopes[:, 0],
            "multipliers": goal.even_weights[:, None],
        }
        super().__init__(goal, root)

    def children(self, parts: Parts) -> Parts:
        goal = self.goal
        schedule = WARM if parts["phases"].any() else COLD
        found = bound_phases(goal.network, goal.lower, goal.upper, None, parts, schedule)
        np.fmax(parts["bound"], found.bound, out=parts["bound"])
        still_open = ~(parts["bound"] > 0)
        self.probe(found.inputs[:, still_open][:, -32:])
        if (stuck := np.flatnonzero(still_open & (found.choice < 0))).size:
            self._hand_over({name: values.copy() for name, values in select(parts, stuck).items()})
        # The worst parts go on top of the stack, as violations are likeliest there.
        order = np.argsort(-parts["bound"])
        splitting = order[(still_open & (found.choice >= 0))[order]]
        children = doubled(parts, splitting)
        force(children["phases"], found.choice[splitting])
        return children

    def _hand_over(self, parts: Parts) -> None:
        goal = self.goal
        found = bound_phases(goal.network, goal.lower, goal.upper, None, parts, THOROUGH)
        lower, upper = forced_domains(goal.network, goal.lower, goal.upper, parts["phases"])
        for part in np.flatnonzero(~(found.bound > 0)):
            bound = goal.unit * parts["bound"][part]
            self.leaves.append(Leaf(goal, lower[:, part], upper[:, part], parts["phases"][:, part], bound))
