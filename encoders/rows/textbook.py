"""The big-M model as textbooks give it: one M, a binary for every choice, no rescaling."""

from dataclasses import replace

import numpy as np

from encoders.bounds import Bounds
from encoders.expression import Expression
from encoders.rows import big_m
from encoders.rows.interface import Neurons
from networks.arrays import Array
from networks.network import Affine, Max, Network, Relu, Smooth, unsupported


class Rows(big_m.Rows):
    literal = True

    def __init__(self, network: Network, bounds: Bounds) -> None:
        """M covers |a| at every ReLU, and the gap between any two candidates of a maximum."""
        super().__init__(network, bounds)
        largest = 1.0
        for node in network.nodes:
            match node:
                case Affine():
                    pass
                case Relu() | Max() | Smooth():
                    low, high = bounds.lower[node.source].min(), bounds.upper[node.source].max()
                    largest = max(largest, high, -low, 0 if isinstance(node, Relu) else high - low)
                case _:
                    raise unsupported(node)
        self.big_m = float(np.ceil(largest))

    def relu(self, a: Neurons, rewarded: Array) -> Expression:
        m = np.full(len(a.known), self.big_m)
        return super().relu(replace(a, lower=-m, upper=m), rewarded)

    def limits(self, a: Neurons, group: Array) -> tuple[Array, Array, Array]:
        m = np.full(group[-1] + 1, self.big_m)
        return -m, m, m[group]
