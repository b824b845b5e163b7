"""A network: a DAG over flat vectors with few kinds of node."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias, assert_never

import numpy as np

from networks.arrays import Array, Weights
from networks.curves import CURVES, Curve
from networks.errors import InputError
from networks.rounding import Rounding


@dataclass(frozen=True, eq=False)
class Affine:
    """`bias` plus the sum of `weights @ tensor` over the terms; weights are (outputs, inputs).

    Without `rounding`, the node stands for no operator of a model, and is exact.
    """

    terms: Mapping[int, Weights]
    bias: Array
    rounding: Rounding | None = None

    @cached_property
    def absolute(self) -> dict[int, Weights]:
        return {source: abs(weights) for source, weights in self.terms.items()}


@dataclass(frozen=True, eq=False)
class Relu:
    source: int


@dataclass(frozen=True, eq=False)
class Max:
    """Output i is the largest of `source[groups[i]]`. Short groups repeat one of their members."""

    source: int
    groups: Array


@dataclass(frozen=True, eq=False)
class Smooth:
    """The function that `CURVES` has under this name, applied to each entry.

    Bounds need not follow an entry whose whole range is `negligible`.
    """

    source: int
    function: str
    negligible: Array | float = 0.0

    @property
    def curve(self) -> Curve:
        return CURVES[self.function]


@dataclass(frozen=True, eq=False)
class Product:
    """Entry by entry. A query rewrites it as squares, so bounds and models never meet one."""

    source: int
    other: int


Node: TypeAlias = Affine | Relu | Max | Smooth | Product
Head: TypeAlias = Literal[
    "softmax", "log_softmax", "sigmoid",
    "argmax", "argmax of softmax", "argmax of log_softmax", "argmax of sigmoid",
]  # fmt: skip


def sources(node: Node) -> list[int]:
    if isinstance(node, Affine):
        return list(node.terms)
    return [node.source, node.other] if isinstance(node, Product) else [node.source]


def renumbered(node: Node, number: Callable[[int], int]) -> Node:
    if isinstance(node, Affine):
        return replace(node, terms={number(src): weights for src, weights in node.terms.items()})
    if isinstance(node, Product):
        return Product(number(node.source), number(node.other))
    return replace(node, source=number(node.source))


def unsupported(node: Product) -> TypeError:
    """Ends a match on the nodes of a query, so that a new kind fails both in mypy and when run."""
    return TypeError(f"{type(node).__name__} has no place in a query")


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
        try:
            pairs = [(np.array(weights, float), np.array(bias, float)) for weights, bias in layers]
        except (TypeError, ValueError) as error:
            raise InputError(f"layers must be (weights, bias) pairs of numbers: {error}") from None
        if not pairs:
            raise InputError("a network needs at least one layer")
        nodes: list[Node] = []
        size = inputs = pairs[0][0].shape[-1] if pairs[0][0].ndim else 0
        for number, (weights, bias) in enumerate(pairs):
            if bias.ndim != 1 or weights.shape != (len(bias), size) or not weights.size:
                raise InputError(
                    f"layer {number} has weights of shape {weights.shape} and a bias of shape "
                    f"{bias.shape}; it needs (n, {size}) and (n,)"
                )
            if not (np.isfinite(weights).all() and np.isfinite(bias).all()):
                raise InputError(f"layer {number} holds NaN or infinity")
            nodes += Affine({len(nodes): weights}, bias), Relu(len(nodes) + 1)
            size = len(bias)
        return cls(inputs, tuple(nodes[:-1]))

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        sizes = [self.input_size]
        for node in self.nodes:
            match node:
                case Affine():
                    sizes.append(len(node.bias))
                case Relu() | Smooth() | Product():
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
    def is_curved(self) -> bool:
        return any(isinstance(node, Smooth | Product) for node in self.nodes)

    @property
    def parameter_count(self) -> int:
        """Weights and biases. A convolution counts once for each place it is applied."""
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
                case Smooth():
                    with np.errstate(all="ignore"):
                        value = node.curve.value(values[node.source])
                case Product():
                    value = values[node.source] * values[node.other]
                case _:
                    assert_never(node)
            values.append(value)
        return values

    def __call__(self, inputs: Array) -> Array:
        """The outputs, before any head."""
        if np.shape(inputs)[-1:] != (self.input_size,):
            raise InputError(f"the network takes {self.input_size} inputs, not {np.shape(inputs)}")
        return self.activations(inputs)[-1]
