"""A Network as an ONNX model."""

from functools import reduce
from pathlib import Path
from typing import Any, assert_never

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper
from scipy import sparse

from networks.arrays import Array, Matrix, dense, unrolled
from networks.curves import GATE
from networks.errors import InputError
from networks.files import write_bytes
from networks.heads import before_index, gives_index
from networks.network import Affine, Max, Network, Node, Product, Relu, Smooth

OPSET, IR_VERSION = 13, 8
HEAD_OPERATORS = {"softmax": "Softmax", "log_softmax": "LogSoftmax", "sigmoid": "Sigmoid"}
# Every verifier reads Gemm, so sparse weights are written as one while that stays this small.
MAX_DENSIFIED = 2**22


def write_onnx(network: Network, path: str | Path) -> None:
    """Write the network's nodes and head as a float32 model."""
    if not isinstance(network, Network):
        raise InputError(f"expected a Network, not {network!r:.40}")
    write_bytes(path, to_model(network).SerializeToString(deterministic=True))


def model_of(network: Network) -> onnx.ModelProto:
    """The user's own model, or a float64 export of a network that came from no file."""
    return (
        onnx.ModelProto.FromString(network.onnx) if network.onnx else to_model(network, np.float64)
    )


def to_model(network: Network, dtype: DTypeLike = np.float32) -> onnx.ModelProto:
    """A model from input `X` of shape (1, inputs) to output `Y` of shape (1, outputs)."""
    writer = _Writer(np.dtype(dtype))
    names = ["X"]
    for node in network.nodes:
        names.append(writer.node(node, names, network.input_size))
    element, outputs = helper.np_dtype_to_tensor_dtype(writer.dtype), network.output_size
    if (head := before_index(network.head)) or not network.nodes:
        names.append(writer.emit(HEAD_OPERATORS[head] if head else "Identity", names[-1]))
    if gives_index(network.head):
        outputs = 1
        writer.emit("Cast", writer.emit("ArgMax", names[-1], axis=1), to=element)
    writer.graph.node[-1].output[0] = "Y"
    writer.graph.input.append(helper.make_tensor_value_info("X", element, [1, network.input_size]))
    writer.graph.output.append(helper.make_tensor_value_info("Y", element, [1, outputs]))
    return helper.make_model(
        writer.graph,
        producer_name="relubench",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )


class _Writer:
    def __init__(self, dtype: np.dtype) -> None:
        self.dtype = dtype
        self.graph = onnx.GraphProto(name="network")

    def emit(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}_{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, values: Array, dtype: DTypeLike | None = None) -> str:
        name = f"constant_{len(self.graph.initializer)}"
        tensor = numpy_helper.from_array(np.asarray(values, dtype or self.dtype), name)
        self.graph.initializer.append(tensor)
        return name

    def gather(self, source: str, indices: Array) -> str:
        return self.emit("Gather", source, self.constant(indices, np.int64), axis=1)

    def node(self, node: Node, names: list[str], input_size: int) -> str:
        match node:
            case Relu():
                return self.emit("Relu", names[node.source])
            case Max():
                groups = self.gather(names[node.source], node.groups)
                return self.emit("ReduceMax", groups, axes=[2], keepdims=0)
            case Affine():
                terms = node.terms or {0: sparse.csr_array((node.bias.size, input_size))}
                biases = [node.bias] + [np.zeros_like(node.bias)] * (len(terms) - 1)
                products = [
                    self.product(names[source], unrolled(weights), bias)
                    for (source, weights), bias in zip(terms.items(), biases, strict=True)
                ]
                return reduce(lambda total, term: self.emit("Add", total, term), products)
            case Smooth():
                return self.smooth(node.function, names[node.source])
            case Product():
                return self.emit("Mul", names[node.source], names[node.other])
            case _:
                assert_never(node)

    def smooth(self, function: str, x: str) -> str:
        def add(value: str, number: float) -> str:
            return self.emit("Add", value, self.constant(np.array(number)))

        def times(value: str, number: float) -> str:
            return self.emit("Mul", value, self.constant(np.array(number)))

        match function:
            case "expm1":
                return add(self.emit("Exp", x), -1)
            case "square" | "cube":
                return self.emit("Mul", x, x if function == "square" else self.smooth("square", x))
            case "silu":
                gate = self.emit("Sigmoid", x)
            case "gelu":
                gate = times(add(self.emit("Erf", times(x, 0.5**0.5)), 1), 0.5)
            case "gelu_tanh":
                inner = self.emit("Add", x, times(self.smooth("cube", x), 0.044715))
                gate = self.emit("Sigmoid", times(inner, GATE))
            case _:
                return self.emit(function.capitalize(), x)
        return self.emit("Mul", x, gate)

    def product(self, source: str, weights: Matrix, bias: Array) -> str:
        if isinstance(weights, np.ndarray) or np.prod(weights.shape) <= MAX_DENSIFIED:
            operands = self.constant(dense(weights)), self.constant(bias)
            return self.emit("Gemm", source, *operands, alpha=1.0, beta=1.0, transB=1)
        columns, values = _padded_rows(weights)
        products = self.emit("Mul", self.gather(source, columns), self.constant(values))
        last_axis = self.constant(np.array([2]), np.int64)
        sums = self.emit("ReduceSum", products, last_axis, keepdims=0)
        return self.emit("Add", sums, self.constant(bias))


def _padded_rows(weights: sparse.csr_array) -> tuple[Array, Array]:
    """Each row's columns and values, padded with zeros to the length of the longest."""
    lengths = np.diff(weights.indptr)
    used = np.arange(max(1, lengths.max())) < lengths[:, None]
    columns, values = np.zeros(used.shape, int), np.zeros(used.shape)
    columns[used], values[used] = weights.indices, weights.data
    return columns, values
