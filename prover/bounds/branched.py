"""Optimised slopes, then branching on earlier ReLUs, which gets past what any LP can prove."""

from dataclasses import dataclass

import numpy as np

from encoders.bounds import Bounds
from encoders.expression import Expression
from networks.arrays import Array
from networks.deadline import Deadline
from networks.input_set import InputSet
from networks.network import Network
from prover.bounds import slopes
from prover.relaxation.back_substitution import both_sides
from prover.relaxation.propagation import Propagation
from prover.relaxation.reduced import Reduced
from prover.search.loop import Search, cost_of_a_part
from prover.search.phases import Patterns, PhaseSplitting

BRANCHING_WORK = 3e8
ROWS_AT_ONCE = 24
SPLITS_A_ROUND = 128
# Stop once a bound is within this share of the neuron's range of a value that really occurs.
CLOSE_ENOUGH = 0.02


def bounds(network: Network, box: InputSet, deadline: Deadline) -> Bounds:
    tighteners = slopes.tighteners(deadline)
    if box.constraints:  # After branching, LPs add nothing but these rows.
        from prover.bounds.lp import LinearPrograms  # Imports HiGHS.

        tighteners.append(LinearPrograms(box, deadline))
    for_hidden = [Branching(BRANCHING_WORK, deadline)]
    return Propagation(network, box.lower, box.upper, tighteners, None, for_hidden).bounds


@dataclass(frozen=True)
class Branching:
    """A tightener. `work` is for each layer."""

    work: float
    deadline: Deadline

    def __call__(
        self, network: Reduced, lower: Array, upper: Array, value: Expression
    ) -> tuple[Array, Array]:
        splits = self.work / cost_of_a_part(network) / (4 * len(value.offset))

        def branch(objectives: Array, offsets: Array) -> Array:
            if not network.neurons or splits < 4:
                return np.full(len(offsets), -np.inf)
            splitting = PhaseSplitting(network, lower, upper, objectives)
            search = _WorstFirst(splitting, objectives, offsets, splits * len(offsets))
            search.run(self.deadline)
            return search.least

        return both_sides(network, value, ROWS_AT_ONCE, branch)


class _WorstFirst(Search[Patterns]):
    """Grows a tree for every objective at once. `least` bounds each over all of its parts."""

    def __init__(
        self, splitting: PhaseSplitting, objectives: Array, offsets: Array, splits: float
    ) -> None:
        super().__init__(splitting, splitting.roots())
        self.network, self.objectives, self.offsets = splitting.network, objectives, offsets
        self.splits = splits
        self.waiting: list[Patterns] = []
        self.attained, self.settled, self.least = np.full((3, len(offsets)), np.inf)

    def exchange(self, parts: Patterns, inputs: Array) -> Patterns:
        values, _ = self.network.single.evaluate(inputs)
        objective = np.take(self.objectives, parts.owner, axis=1)
        np.minimum.at(self.attained, parts.owner, np.einsum("vp,vp->p", objective, values))

        parts = Patterns.joined([*self.waiting, parts])
        owner, bound, offsets = parts.owner, parts.bound, self.offsets
        least = self.least = self.settled.copy()
        np.minimum.at(least, owner, bound)
        opposite = np.roll(np.arange(len(least)), len(least) // 2)
        enough = np.minimum(self.attained + CLOSE_ENOUGH * (least + least[opposite]), -offsets)
        enough[(least + offsets >= 0)[opposite]] = -np.inf  # The neuron's sign is known.
        done = (bound >= enough[owner]) | (parts.choice < 0) | (self.splits <= 0)
        np.minimum.at(self.settled, owner[done], bound[done])

        order = np.lexsort((bound, owner))
        order = order[~done[order]]
        rank = np.arange(len(order)) - np.searchsorted(owner[order], owner[order])
        chosen = rank < np.ceil(SPLITS_A_ROUND / (np.count_nonzero(rank == 0) or 1))
        self.waiting = [parts[order[~chosen]]]
        self.splits -= np.count_nonzero(chosen)
        return parts[order[chosen]]
