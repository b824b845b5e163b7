"""What both kinds of splitting share: a stack of open parts, worked a batch at a time."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Self

import numpy as np

from networks.arrays import Array
from prover.search.goal import Goal, Leaf
from prover.search.parts import Parts, joined, select

# Parts times variables in a batch: enough for BLAS, few enough for the processor's cache.
BATCH_ENTRIES = 100_000


class Search(ABC):
    """Depth first, so memory stays small. `leaves` and `suspects` gather work for others."""

    def __init__(self, goal: Goal, bound: float, root: Parts) -> None:
        self.goal = goal
        start = {"bound": np.array([bound / goal.unit]), "multipliers": goal.even_weights[:, None]}
        self.stack: list[Parts] = [root | start]
        self.leaves: list[Leaf] = []
        self.suspects: list[Array] = []
        self.visited = 0
        self.batch_size = int(np.clip(BATCH_ENTRIES // goal.network.variables, 64, 512))

    @abstractmethod
    def children(self, parts: Parts) -> Parts:
        """Bound the parts, and split those that stay open."""

    @property
    def bound(self) -> float:
        """A lower bound on z over the parts on the stack."""
        return self.goal.unit * min((parts["bound"].min() for parts in self.stack), default=np.inf)

    def step(self) -> None:
        taken: list[Parts] = []
        room = self.batch_size
        while self.stack and room > 0:
            parts = self.stack.pop()
            if (count := len(parts["bound"])) > room:
                self.stack.append(select(parts, np.arange(count - room)))
                parts = select(parts, np.arange(count - room, count))
            taken.append(parts)
            room -= count
        batch = joined(taken[::-1])
        self.visited += len(batch["bound"])
        if len((children := self.children(batch))["bound"]):
            self.stack.append(children)

    def halved(self) -> list[Self]:
        """Two searches that share out this one's parts, for two processes."""
        halves = [copy(self), copy(self)]
        for first, half in enumerate(halves):
            shares = (
                select(parts, np.arange(first, len(parts["bound"]), 2)) for parts in self.stack
            )
            half.stack = [parts for parts in shares if len(parts["bound"])]
            half.leaves, half.suspects, half.visited = [], [], 0
        return [half for half in halves if half.stack]

    def probe(self, inputs: Array) -> None:
        """Evaluate points, one a column, and report the best if it may be a violation."""
        network = self.goal.network.single
        values = network.evaluate(inputs)[network.layers[-1]].max(axis=0)
        if values.size and values.min() <= 0:
            self.suspects.append(self.goal.box.at(inputs[:, values.argmin()].astype(float)))
