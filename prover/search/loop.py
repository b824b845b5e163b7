"""The one search loop. See docs/method.md, "Splitting"."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

import numpy as np

from networks.arrays import Array
from networks.deadline import Deadline
from prover.relaxation.reduced import Reduced
from prover.search.parts import Parts

P = TypeVar("P", bound=Parts)
BATCH_WORK = 1.5e6  # The overhead of bounding a batch, in the units of `cost_of_a_part`.


class Branching(Protocol[P]):
    """A way to branch."""

    def bound(self, parts: P) -> Array:
        """Improve the parts' bounds and set their choices. Returns inputs worth trying."""

    def split(self, parts: P) -> P:
        """Children that between them hold every point of their parent that is still open."""


class Search(ABC, Generic[P]):
    """`fresh` holds the parts to bound next, and is empty when the search is over."""

    def __init__(self, branching: Branching[P], fresh: P) -> None:
        self.branching, self.fresh = branching, fresh
        self.visited = self.batches = 0

    @abstractmethod
    def exchange(self, parts: P, inputs: Array) -> P:
        """Keep those of the bounded parts that are open, and give up the ones to split now."""

    @np.errstate(over="ignore", invalid="ignore")  # In float32, which only proposes.
    def run(self, deadline: Deadline, pause: Callable[[], bool] = lambda: False) -> None:
        while len(self.fresh) and not pause():
            deadline.check()
            self.visited += len(self.fresh)
            self.batches += 1
            inputs = self.branching.bound(self.fresh)
            self.fresh = self.branching.split(self.exchange(self.fresh, inputs))


def cost_of_a_part(network: Reduced) -> float:
    """In units of work, of which about 1e9 take a second. Unlike a clock, they repeat."""
    curves = 3000 * int(network.is_curved.sum())
    skipped = (network.neurons - network.input_readers) * network.inputs
    return network.weights.size - skipped + 100 * max(network.variables, 1) + curves
