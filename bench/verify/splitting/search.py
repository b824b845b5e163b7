"""What both kinds of splitting share: a stack of open parts, worked a batch at a time."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Self, TypeAlias

import numpy as np

from bench.verify.splitting.goal import Goal, Leaf
from networks.arrays import Array

# Named arrays whose last axis runs over parts of the goal. "bound" is the proven bound on each.
Parts: TypeAlias = dict[str, Array]

# Parts times variables in a batch: enough for BLAS, few enough for the processor's cache.
BATCH_ENTRIES = 100_000


class Search(ABC):
    """Depth first, so memory stays small. `leaves` and `suspects` gather what others must finish."""

    def __init__(self, goal: Goal, root: Parts) -> None:
        self.goal = goal
        self.stack: list[Parts] = [root]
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
                self.stack.append(select(parts, slice(count - room)))
                parts = select(parts, slice(count - room, None))
            taken.append(parts)
            room -= count
        batch = {name: np.concatenate([p[name] for p in taken[::-1]], axis=-1) for name in taken[0]}
        self.visited += len(batch["bound"])
        if len((children := self.children(batch))["bound"]):
            self.stack.append(children)

    def halved(self) -> list[Self]:
        """Two searches that share out this one's parts, for two processes."""
        halves = [copy(self), copy(self)]
        for first, half in enumerate(halves):
            shares = (select(parts, slice(first, None, 2)) for parts in self.stack)
            half.stack = [parts for parts in shares if len(parts["bound"])]
            half.leaves, half.suspects, half.visited = [], [], 0
        return [half for half in halves if half.stack]

    def probe(self, inputs: Array) -> None:
        """Evaluate points, one a column, and report the best if it may be a violation."""
        network = self.goal.network.single
        values = network.evaluate(inputs)[network.layers[-1]].max(axis=0)
        if values.size and values.min() <= 0:
            self.suspects.append(self.goal.box.at(inputs[:, values.argmin()].astype(float)))


def select(parts: Parts, which: Array | slice) -> Parts:
    return {name: values[..., which] for name, values in parts.items()}


def doubled(parts: Parts, which: Array) -> Parts:
    """Each chosen part twice, side by side, ready to become its two children."""
    return {name: np.take(values, np.repeat(which, 2), axis=-1) for name, values in parts.items()}
