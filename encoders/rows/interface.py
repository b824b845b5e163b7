"""What the encoder asks of a kind of rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from encoders.bounds import Bounds
from encoders.expression import Expression
from encoders.model_builder import ModelBuilder
from networks.arrays import Array
from networks.deadline import Deadline
from networks.network import Network


@dataclass(frozen=True, eq=False)
class Neurons:
    """Values in terms of the columns so far, their bounds, and what they are at one known input."""

    value: Expression
    known: Array
    lower: Array
    upper: Array

    def take(self, rows: Array) -> "Neurons":
        return Neurons(self.value.take(rows), self.known[rows], self.lower[rows], self.upper[rows])


class Kind(ABC):
    """Adds one model's columns and rows to `builder`, a layer at a time.

    An output that is not `rewarded` cannot lower z by rising, so rows need not hold it down.
    """

    literal = False  # Whether it is also handed the neurons and atoms that bounds have decided.
    rescaled = True  # Whether columns lie in [0, 1]. If not, the margin allows for the size of M.
    bounds_terms = False  # Whether it works out bounds of its own, on each neuron's terms.
    big_m = 0.0  # The largest M in its rows, if that is more than any ReLU's bounds.

    def __init__(self, network: Network, bounds: Bounds) -> None:
        self.builder = ModelBuilder(scale_rows=self.rescaled)

    @abstractmethod
    def relu(self, a: Neurons, rewarded: Array) -> Expression:
        """max(a, 0), where lower < 0 < upper."""

    @abstractmethod
    def maximum(self, a: Neurons, group: Array, rewarded: Array) -> Expression:
        """The largest of each group. Candidates are sorted by `group`, which counts up from 0."""

    def strengthen(self, z: Expression, deadline: Deadline) -> None:  # noqa: B027
        """Add rows once every layer is in."""

    def choose_one(self, group: Array, known: Array) -> Expression:
        """A binary for each candidate, of which exactly one in each group is set."""
        order = np.lexsort((-known, group))
        chosen = np.zeros(len(group))
        chosen[order[group_starts(group)]] = 1
        winners = self.builder.add_columns(chosen, integral=True)
        self.builder.add_rows(winners.times(group_sums(group)), 1, 1)
        return winners


def group_starts(group: Array) -> Array:
    return np.flatnonzero(np.diff(group, prepend=-1))


def group_maxima(values: Array, group: Array) -> Array:
    return np.maximum.reduceat(values, group_starts(group))


def group_sums(group: Array) -> sparse.csr_array:
    shape = (group.max(initial=-1) + 1, len(group))
    return sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))), shape)
