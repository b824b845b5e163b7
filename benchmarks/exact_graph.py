"""A float32 ONNX graph that works out its real values at a few points while it is built.

It shares no code with the verifier. Real values are decimals of 120 digits, one row a point.
"""

import decimal
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

PRECISE = decimal.Context(prec=120)


def exact(values: ArrayLike) -> NDArray:
    return np.asarray(np.frompyfunc(Decimal, 1, 1)(np.asarray(values, float)), object)


@dataclass(frozen=True, eq=False)
class Tensor:
    """Of shape [1, width] in the model, unless it is a constant. Use it within `PRECISE`."""

    graph: "Graph"
    name: str
    real: NDArray

    @property
    def width(self) -> int:
        return self.real.shape[-1]

    @property
    def values(self) -> NDArray:
        return self.real.astype(float)

    def then(self, operator: str, real: NDArray, *others: "Tensor", **attributes: Any) -> "Tensor":
        name = f"t{len(self.graph.nodes)}"
        inputs = [tensor.name for tensor in (self, *others)]
        self.graph.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return Tensor(self.graph, name, real)

    def _with(self, operator: str, function: Callable, other: "Tensor | ArrayLike") -> "Tensor":
        other = other if isinstance(other, Tensor) else self.graph.constant(other)
        return self.then(operator, function(self.real, other.real), other)

    def __add__(self, other: "Tensor | ArrayLike") -> "Tensor":
        return self._with("Add", np.add, other)

    def __sub__(self, other: "Tensor | ArrayLike") -> "Tensor":
        return self._with("Sub", np.subtract, other)

    def __mul__(self, other: "Tensor | ArrayLike") -> "Tensor":
        return self._with("Mul", np.multiply, other)

    def __truediv__(self, other: "Tensor | ArrayLike") -> "Tensor":
        return self._with("Div", np.divide, other)

    def __matmul__(self, other: ArrayLike) -> "Tensor":
        return self._with("MatMul", np.matmul, other)

    def __neg__(self) -> "Tensor":
        return self.then("Neg", -self.real)

    def __abs__(self) -> "Tensor":
        return self.then("Abs", abs(self.real))

    def maximum(self, other: "Tensor | ArrayLike") -> "Tensor":
        return self._with("Max", np.maximum, other)

    def minimum(self, other: "Tensor | ArrayLike") -> "Tensor":
        return self._with("Min", np.minimum, other)

    def sum_with(self, *others: "Tensor") -> "Tensor":
        return self.then("Sum", sum((other.real for other in others), self.real), *others)

    def gemm(self, weights: ArrayLike, bias: ArrayLike, alpha: float = 1.0) -> "Tensor":
        w, b = self.graph.constant(weights), self.graph.constant(bias)
        real = exact(np.float32(alpha)) * (self.real @ w.real) + b.real
        return self.then("Gemm", real, w, b, alpha=float(alpha))

    def relu(self) -> "Tensor":
        return self.then("Relu", np.maximum(self.real, Decimal(0)))

    def leaky_relu(self, slope: float) -> "Tensor":
        real = np.where(self.real > 0, self.real, self.real * exact(np.float32(slope)))
        return self.then("LeakyRelu", real, alpha=float(slope))

    def clip(self, low: float, high: float) -> "Tensor":
        limits = self.graph.constant(low), self.graph.constant(high)
        return self.then("Clip", self.real.clip(*(limit.real for limit in limits)), *limits)

    def batch_norm(
        self, scale: ArrayLike, bias: ArrayLike, mean: ArrayLike, variance: ArrayLike
    ) -> "Tensor":
        given = [self.graph.constant(np.full(self.width, c)) for c in (scale, bias, mean, variance)]
        s, b, m, v = (constant.real for constant in given)
        real = (self.real - m) / np.sqrt(v + exact(np.float32(1e-5))) * s + b
        return self.then("BatchNormalization", real, *given)

    def concat(self, *others: "Tensor") -> "Tensor":
        real = np.hstack([tensor.real for tensor in (self, *others)])
        return self.then("Concat", real, *others, axis=1)

    def gather(self, indices: list[int]) -> "Tensor":
        index = self.graph.constant(indices, np.int64)
        return self.then("Gather", self.real[:, indices], index, axis=1)

    def reduce_sum(self) -> "Tensor":
        axes = self.graph.constant([1], np.int64)
        return self.then("ReduceSum", self.real.sum(axis=1, keepdims=True), axes)

    def conv(self, kernel: ArrayLike, bias: float) -> "Tensor":
        k, b = self.graph.constant(np.reshape(kernel, (1, 1, 1, -1))), self.graph.constant([bias])
        return self._slide("Conv", k.width, lambda windows: windows @ k.real.ravel() + b.real, k, b)

    def average_pool(self, size: int) -> "Tensor":
        return self._slide("AveragePool", size, lambda windows: windows.sum(axis=-1) / size)

    def max_pool(self, size: int) -> "Tensor":
        return self._slide("MaxPool", size, lambda windows: windows.max(axis=-1))

    def _slide(self, operator: str, size: int, reduce: Callable, *others: "Tensor") -> "Tensor":
        image = self.then("Reshape", self.real, self.graph.constant([1, 1, 1, -1], np.int64))
        real = reduce(sliding_window_view(self.real, size, axis=1))
        return image.then(operator, real, *others, kernel_shape=[1, size]).then("Flatten", real)

    def sigmoid(self) -> "Tensor":
        return self.then("Sigmoid", 1 / (1 + np.exp(-self.real.clip(Decimal(-10_000), None))))


class Graph:
    def __init__(self, points: ArrayLike) -> None:
        self.nodes: list = []
        self._constants: list = []
        self.input = Tensor(self, "x", exact(points))

    def constant(self, values: ArrayLike, dtype: type = np.float32) -> Tensor:
        stored, name = np.asarray(values, dtype), f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(stored, name))
        return Tensor(self, name, exact(stored))

    def model(self, output: Tensor, opset: int = 13) -> bytes:
        inputs, outputs = (
            [helper.make_tensor_value_info(tensor.name, TensorProto.FLOAT, [1, tensor.width])]
            for tensor in (self.input, output)
        )
        graph = helper.make_graph(self.nodes, "trial", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()


def run(model: bytes, points: NDArray) -> NDArray:
    """onnxruntime's outputs. One point at a time, since a batch is summed in another order."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    rows = [session.run(None, {"x": point[None]})[0] for point in points.astype(np.float32)]
    return np.vstack(rows, dtype=float)
