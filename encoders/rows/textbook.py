"""The big-M model as textbooks give it: one M, a binary for every choice, no rescaling."""

from typing import assert_never

import numpy as np

from encoders.bounds import Bounds
from encoders.expression import Expression
from encoders.rows.interface import Kind, Neurons, group_maxima
from networks.arrays import Array
from networks.network import Affine, Max, Network, Relu


class Rows(Kind):
    literal, rescaled = True, False

    def __init__(self, network: Network, bounds: Bounds) -> None:
        """M covers |a| at every ReLU, and the gap between any two candidates of a maximum."""
        super().__init__(network, bounds)
        largest = 1.0
        for node in network.nodes:
            match node:
                case Affine():
                    pass
                case Relu() | Max():
                    low, high = bounds.lower[node.source].min(), bounds.upper[node.source].max()
                    largest = max(largest, high, -low, high - low if isinstance(node, Max) else 0)
                case _:
                    assert_never(node)
        self.big_m = float(np.ceil(largest))

    def relu(self, a: Neurons, rewarded: Array) -> Expression:
        builder, m = self.builder, np.full(len(a.known), self.big_m)
        b = builder.add_columns(a.known.clip(0), 0, m)
        d = builder.add_columns(a.known > 0, integral=True)
        builder.add_rows(b - a.value, lower=0)
        builder.add_rows(b - a.value + d.scaled(m), upper=m)
        builder.add_rows(b - d.scaled(m), upper=0)
        return b

    def maximum(self, a: Neurons, group: Array, rewarded: Array) -> Expression:
        builder, m = self.builder, np.full(len(group), self.big_m)
        b = builder.add_columns(group_maxima(a.known, group), -self.big_m, self.big_m)
        d = self.choose_one(group, a.known)
        gap = b.take(group) - a.value
        builder.add_rows(gap, lower=0)
        builder.add_rows(gap + d.scaled(m), upper=m)
        return b
