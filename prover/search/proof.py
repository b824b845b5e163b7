"""The search that proves a goal: depth first, so that memory stays small."""

from collections.abc import Iterator
from copy import copy
from typing import Protocol, Self

import numpy as np

from networks.arrays import Array
from prover.search.goal import Goal
from prover.search.leaf import Leaf
from prover.search.loop import Branching, P, Search


class Splitting(Branching[P], Protocol[P]):
    """`extra_parts` counts work beyond one bound for each part."""

    goal: Goal
    batch_size: int
    extra_parts: float

    def root(self) -> P: ...

    def order(self, parts: P) -> Array:
        """The parts' numbers, with the one to split first at the end."""

    def leaves(self, parts: P) -> Iterator[Leaf]: ...


class Proof(Search[P]):
    """Closes a part once its bound is above zero. `leaves` and `suspects` are work for others."""

    def __init__(self, splitting: Splitting[P], bound: float) -> None:
        super().__init__(splitting, splitting.root())
        self.splitting, self.goal = splitting, splitting.goal
        self.fresh.bound[:] = bound / self.goal.unit
        self.stack: list[P] = []
        self.leaves: list[Leaf] = []
        self.suspects: list[Array] = []

    @property
    def bound(self) -> float:
        """A lower bound on z over the open parts."""
        least = min(parts.bound.min(initial=np.inf) for parts in (self.fresh, *self.stack))
        return self.goal.unit * least

    def exchange(self, parts: P, inputs: Array) -> P:
        self._probe(inputs)
        order = self.splitting.order(parts)
        order = order[~(parts.bound[order] > 0)]
        stuck = parts.choice[order] < 0
        if stuck.any():
            self.leaves += self.splitting.leaves(parts[order[stuck]])
        self.stack.append(parts[order[~stuck]])
        taken: list[P] = []
        room = self.splitting.batch_size // 2
        while self.stack and room > 0:
            parts = self.stack.pop()
            if (count := len(parts)) > room:
                self.stack.append(parts[np.arange(count - room)])
                parts = parts[np.arange(count - room, count)]
            taken.append(parts)
            room -= count
        return parts.joined(taken[::-1])

    def _probe(self, inputs: Array) -> None:
        """Evaluate points, one a column, and report the best if it may be a violation."""
        network = self.goal.network.single
        values = network.evaluate(inputs)[1][network.layers[-1]].max(axis=0)
        if values.size and values.min() <= 0:
            self.suspects.append(self.goal.box.at(inputs[:, values.argmin()].astype(float)))

    def shed_half(self) -> Self:
        """Every other open part, as a proof for another process. It needs two fresh parts."""
        other, pieces = copy(self), [self.fresh, *self.stack]
        for first, half in enumerate((self, other)):
            half.fresh, *half.stack = (parts[np.arange(first, len(parts), 2)] for parts in pieces)
        return other
