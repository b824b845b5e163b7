"""Branching on a goal's ReLUs, for networks with many inputs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from networks.arrays import Array
from prover.relaxation.ascent import Schedule
from prover.search.goal import Goal
from prover.search.leaf import THOROUGH, Leaf
from prover.search.loop import BATCH_WORK, cost_of_a_part
from prover.search.narrowing import Narrowing
from prover.search.phases import WARM, Patterns, PhaseSplitting, Survey, best_of

# Parts times variables in a batch: enough for BLAS, few enough for the processor's cache.
BATCH_ENTRIES = 100_000
LONGEST_BATCH = 8  # With narrowing, against a full one without.
FEW_NEURONS = 80  # With no more, splits are too cheap for narrowing to pay.
PROBES = 32
# A part is narrowed again while a round closes this share of its gap.
MOST_ROUNDS, LEAST_GAIN = 6, 0.1


class NeuronSplitting:
    def __init__(self, goal: Goal) -> None:
        self.goal, self.phases = goal, PhaseSplitting(goal.network, goal.lower, goal.upper)
        self.narrowing, self.extra_parts = Narrowing(goal.network), 0.0
        self.columns = int(np.clip(BATCH_ENTRIES // goal.network.variables, 64, 512))
        self.batch_size = self.columns

    def root(self) -> Patterns:
        return replace(self.phases.roots(), multipliers=self.goal.even_weights)

    def bound(self, parts: Patterns) -> Array:
        inherited = parts.bound.copy()
        survey = self.phases.survey(parts)
        narrowed = 0
        if self.goal.network.neurons > FEW_NEURONS:
            self.narrowing.note_splits(parts, survey, inherited)
            narrowed = self._narrow(parts, survey)
        self.extra_parts += narrowed
        # Narrowing makes a part dear, and a batch is never interrupted.
        affordable = LONGEST_BATCH * self.columns * len(parts) // (len(parts) + narrowed)
        self.batch_size = max(2, min(affordable, self.columns))
        if (stuck := parts.stuck()).size:
            self.phases.survey(again := parts[stuck], THOROUGH)
            parts.bound[stuck] = again.bound
        worst = np.argsort(parts.bound)[:PROBES]
        return survey.inputs[:, worst[parts.bound[worst] <= 0]]

    def _narrow(self, parts: Patterns, survey: Survey) -> int:
        """Narrow and bound by turns while that gains enough. Returns that work, in parts."""
        narrowing, places, group, columns = self.narrowing, np.arange(len(parts)), parts, 0.0
        gaining, steps = np.ones(len(parts), bool), narrowing.schedule.steps
        overhead = BATCH_WORK / cost_of_a_part(self.goal.network)
        for _ in range(MOST_ROUNDS):
            chosen, sides = narrowing.plan(group, survey, gaining)
            if not chosen.size:
                break
            places, group = places[chosen], group[chosen]
            gap, chunks = -group.bound, -(-sides.size // (2 * self.columns))
            for chunk in np.array_split(np.arange(len(group)), chunks):
                narrowing.narrow(some := group[chunk], sides[:, chunk])
                group[chunk] = some
            survey = self.phases.survey(group, Schedule(steps + 1, 0.2, 0.04))
            # The children are narrowed too, so the neuron that loses most is the one to split.
            group.choice = best_of(survey.losses)
            parts[places], gaining = group, -group.bound < (1 - LEAST_GAIN) * gap
            columns += sides.size + len(group) + (chunks + 1) * overhead
        return int(columns * steps / WARM.steps)

    def split(self, parts: Patterns) -> Patterns:
        return self.phases.split(parts)

    def order(self, parts: Patterns) -> Array:
        """Violations are likeliest in the worst parts."""
        return np.argsort(-parts.bound)

    def leaves(self, parts: Patterns) -> Iterator[Leaf]:
        """A sign that narrowing fixed holds only at violations, so the leaf must enforce it."""
        goal, inputs = self.goal, self.goal.network.inputs
        for lower, upper, bound in zip(parts.lower.T, parts.upper.T, parts.bound, strict=True):
            was_open = (goal.lower[inputs:] < 0) & (goal.upper[inputs:] > 0)
            phases = was_open * np.where(lower >= 0, 1, np.where(upper <= 0, -1, 0))
            domain = np.append(goal.lower[:inputs], lower), np.append(goal.upper[:inputs], upper)
            yield Leaf(goal, *domain, phases, goal.unit * bound)
