"""A piecewise-linear network: a DAG over flat vectors with three kinds of node."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias, assert_never

import numpy as np

from networks.arrays import Array, Matrix
from networks.rounding import Rounding


@dataclass(frozen=True, eq=False)
class Affine:
    """`bias` plus the sum of `weights @ tensor` over the terms; weights are (outputs, inputs).

    Without `rounding`, the node stands for no operator of a model, and is exact.
    """

    terms: dict[int, Matrix]
    bias: Array
    rounding: Rounding | None = None


@dataclass(frozen=True, eq=False)
class Relu:
    source: int


@dataclass(frozen=True, eq=False)
class Max:
    """Output i is the largest of `source[groups[i]]`. Short groups repeat one of their members."""

    source: int
    groups: Array


Node: TypeAlias = Affine | Relu | Max
Head: TypeAlias = Literal["softmax", "log_softmax", "sigmoid"]


@dataclass(frozen=True, eq=False)
class Network:
    """Tensor 0 is the input, tensor i + 1 is the value of `nodes[i]`, and the last is the output.

    Tensors are flat, row-major and float64. `head` names a final non-linear operator that the
    nodes leave out. `onnx` is the model as the user gave it, on which witnesses are replayed,
    and `dtype` the coarsest type that it computes in.
    """

    input_size: int
    nodes: tuple[Node, ...]
    head: Head | None = None
    onnx: bytes | None = None
    dtype: type[np.floating] = np.float64

    @classmethod
    def from_layers(cls, layers: list[tuple[Array, Array]]) -> "Network":
        """A dense network from (weights, bias) pairs, with a ReLU after all but the last."""
        nodes: list[Node] = []
        for weights, bias in layers:
            nodes.append(Affine({len(nodes): np.array(weights, float)}, np.array(bias, float)))
            nodes.append(Relu(len(nodes)))
        return cls(np.shape(layers[0][0])[1], tuple(nodes[:-1]))

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        sizes = [self.input_size]
        for node in self.nodes:
            match node:
                case Affine():
                    sizes.append(len(node.bias))
                case Relu():
                    sizes.append(sizes[node.source])
                case Max():
                    sizes.append(len(node.groups))
                case _:
                    assert_never(node)
        return tuple(sizes)

    @property
    def output_size(self) -> int:
        return self.sizes[-1]

    @property
    def relu_count(self) -> int:
        return sum(self.sizes[node.source] for node in self.nodes if isinstance(node, Relu))

    @property
    def parameter_count(self) -> int:
        """Stored weights and biases. A convolution counts once for each place it is applied."""
        return sum(
            node.bias.size + sum(weights.size for weights in node.terms.values())
            for node in self.nodes
            if isinstance(node, Affine)
        )

    def activations(self, inputs: Array) -> list[Array]:
        """Every tensor, for one flat input or for a batch with one input a row."""
        values = [np.asarray(inputs)]
        for node in self.nodes:
            match node:
                case Affine():
                    value = np.tile(node.bias, (*values[0].shape[:-1], 1))
                    for source, weights in node.terms.items():
                        value += values[source] @ weights.T
                case Relu():
                    value = np.maximum(values[node.source], 0)
                case Max():
                    value = values[node.source][..., node.groups.T].max(axis=-2)
                case _:
                    assert_never(node)
            values.append(value)
        return values

    def __call__(self, inputs: Array) -> Array:
        """The outputs, before any head."""
        return self.activations(inputs)[-1]
