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
from prover.search.parts import Parts, joined, select
from prover.search.phases import PhaseSplitting, split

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
    """`work` is for each layer, in parts bounded times weights."""

    work: float
    deadline: Deadline

    def __call__(
        self, network: Reduced, lower: Array, upper: Array, value: Expression
    ) -> tuple[Array, Array]:
        cost = network.weights.size + 100 * network.variables
        splits = self.work / cost / (4 * len(value.offset))
        splitting = PhaseSplitting(network, lower, upper)

        def branch(objectives: Array, offsets: Array) -> Array:
            if not network.neurons or splits < 4:
                return np.full(len(offsets), -np.inf)
            return self._branch(splitting, objectives, offsets, splits)

        return both_sides(network, value, ROWS_AT_ONCE, branch)

    def _branch(
        self, splitting: PhaseSplitting, objectives: Array, offsets: Array, splits: float
    ) -> Array:
        """Grow a tree for every objective at once, splitting the worst few parts of each."""
        network, count = splitting.network, len(offsets)
        opposite = np.roll(np.arange(count), count // 2)
        fresh = splitting.roots(count) | {"owner": np.arange(count)}
        waiting: list[Parts] = []
        attained, settled = np.full((2, count), np.inf)
        budget = splits * count
        while True:
            self.deadline.check()
            objective = np.take(objectives, fresh["owner"], axis=1)
            inputs = splitting.bound(fresh, objective[:, None])
            values = np.vstack([inputs, network.single.evaluate(inputs).clip(0)])
            np.minimum.at(attained, fresh["owner"], np.einsum("vp,vp->p", objective, values))

            parts = joined([*waiting, fresh])
            owner, bound = parts["owner"], parts["bound"]
            least = settled.copy()
            np.minimum.at(least, owner, bound)
            enough = np.minimum(attained + CLOSE_ENOUGH * (least + least[opposite]), -offsets)
            enough[(least + offsets >= 0)[opposite]] = -np.inf  # The neuron's sign is known.
            done = (bound >= enough[owner]) | (parts["choice"] < 0)
            np.minimum.at(settled, owner[done], bound[done])
            if done.all() or budget <= 0:
                return least

            order = np.lexsort((bound, owner))
            order = order[~done[order]]
            rank = np.arange(len(order)) - np.searchsorted(owner[order], owner[order])
            chosen = rank < np.ceil(SPLITS_A_ROUND / np.count_nonzero(rank == 0))
            waiting, fresh = [select(parts, order[~chosen])], split(parts, order[chosen])
            budget -= np.count_nonzero(chosen)
