"""Expressions over large convolutional networks, whose coefficients stay in their windows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from encoders.expression import Expression
from encoders.rounding import rounding_error
from networks.arrays import Array, fan_in
from networks.convolution import Convolution
from networks.network import Affine, Network, Relu, Smooth
from prover.relaxation.patches import Patches, neighbours


@dataclass(frozen=True, eq=False)
class Patched(Expression):
    """`take` gives an ordinary expression."""

    matrix: Any  # Patches

    @classmethod
    def of_wanted(cls, node: Affine, sources: dict[int, Expression], wanted: Array) -> "Patched":
        """The node's tensor. Only the wanted entries hold."""
        error = rounding_error(sum(map(fan_in, node.terms.values())) + len(node.terms))
        offset, slack = node.bias, error * np.abs(node.bias)
        columns = max((sources[tensor].matrix.shape[1] for tensor in node.terms), default=0)
        matrix = Patches((len(offset), columns), ())
        for tensor, weights in node.terms.items():
            source = sources[tensor]
            assert isinstance(source, Patched)
            matrix += source.matrix.times(weights, wanted)
            offset = offset + weights @ source.offset
            slack = slack + node.absolute[tensor] @ (source.slack + error * source.size)
        return cls(matrix, offset, slack)

    @cached_property
    def size(self) -> Array:
        return self.absolute_times(np.ones(self.matrix.shape[1])) + np.abs(self.offset)

    def absolute_times(self, vector: Array) -> Array:
        return self.matrix.absolute_times(vector)

    def scaled(self, factors: Array) -> "Patched":
        sizes = np.abs(factors)
        result = Patched(self.matrix.scaled(factors), self.offset * factors, self.slack * sizes)
        vars(result)["size"] = self.size * sizes
        return result

    def __add__(self, other: Expression) -> "Patched":
        size = self.size + other.size
        slack = self.slack + other.slack + rounding_error(0) * size
        result = Patched(self.matrix + other.matrix, self.offset + other.offset, slack)
        vars(result)["size"] = size
        return result


class Patcher:
    """Puts each variable in a group with its neighbours, when it first appears."""

    def __init__(self, shapes: dict[int, tuple[int, ...]]) -> None:
        self.shapes, self.grouped = shapes, 0
        self.groups: list[Array] = []

    def __call__(self, tensor: int, value: Expression) -> Patched:
        matrix = sparse.csc_array(value.matrix)
        firsts = np.append(matrix.indices, 0)[matrix.indptr[self.grouped : -1]]
        shape = self.shapes.get(tensor, (len(value.offset),))
        self.groups += [self.grouped + group for group in neighbours(firsts, shape)]
        self.grouped += len(firsts)
        used = np.append(np.diff(matrix.indptr), np.zeros(self.grouped - matrix.shape[1]))
        groups = [group for group in self.groups if used[group].any()]
        return Patched(Patches.of(matrix, groups), value.offset, value.slack)


def image_shapes(network: Network) -> dict[int, tuple[int, ...]]:
    """Channels and axes of the tensors next to a convolution. Most networks have none."""
    shapes = {}
    for tensor, node in enumerate(network.nodes, 1):
        terms = node.terms if isinstance(node, Affine) else {}
        for source, weights in terms.items():
            if isinstance(weights, Convolution):
                shapes[source], shapes[tensor] = weights.input_shape, weights.output_shape
        if isinstance(node, Relu | Smooth) and node.source in shapes:
            shapes[tensor] = shapes[node.source]
    return shapes
