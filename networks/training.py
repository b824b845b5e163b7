"""Gradient training of an ONNX classifier's weights, leaving its graph as it is."""

from collections.abc import Callable
from functools import reduce
from itertools import product
from typing import Any, TypeAlias

import autograd.numpy as anp
import numpy as np
import onnx
from autograd import grad
from autograd.misc.optimizers import adam
from autograd.scipy.special import logsumexp
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from networks.arrays import Array
from networks.datasets import Dataset
from networks.errors import InputError

Weights: TypeAlias = dict[str, Array]
Attributes: TypeAlias = dict[str, Any]

BATCH_SIZE = 64
LAYERS = ("Gemm", "MatMul", "Conv")
RESHAPES = ("Flatten", "Reshape", "Squeeze", "Unsqueeze", "Identity", "Dropout")
HEADS = ("Softmax", "LogSoftmax", "Sigmoid")

# Every operand below has one more axis than in the ONNX graph: the first, which runs over a batch
# and has length 1 for weights. That lets graphs that were exported for one sample train on many.


def _broadcast(operation: Callable[..., Array]) -> Callable[..., Array]:
    def apply(_: Attributes, *operands: Array) -> Array:
        rank = max(operand.ndim for operand in operands)
        padded = ((len(x), *[1] * (rank - x.ndim), *x.shape[1:]) for x in operands)
        return operation(*map(anp.reshape, operands, padded))

    return apply


def _matmul(_: Attributes, left: Array, right: Array) -> Array:
    if len(right) == 1 and right.ndim == 3:  # One large product is far quicker than many small.
        rows = anp.dot(anp.reshape(left, (-1, left.shape[-1])), right[0])
        return anp.reshape(rows, (*left.shape[:-1], -1))
    return anp.matmul(left, right if right.ndim > 2 else right[..., None])


def _gemm(given: Attributes, left: Array, right: Array, bias: Array | None = None) -> Array:
    left = anp.swapaxes(left, 1, 2) if given.get("transA") else left
    right = anp.swapaxes(right, 1, 2) if given.get("transB") else right
    result = given.get("alpha", 1) * _matmul(given, left, right)
    return result if bias is None else OPERATORS["Add"](given, result, given.get("beta", 1) * bias)


def _windows(given: Attributes, images: Array, kernel: tuple[int, ...]) -> list[Array]:
    """For each position in the kernel, the values that it meets as it slides over the images."""
    rank = len(kernel)
    pads = given.get("pads", [0] * 2 * rank)
    if any(pads):
        widths = [(0, 0)] * 3 + list(zip(pads[:rank], pads[rank:], strict=True))
        images = anp.pad(images, widths, "constant")
    strides, dilations = (given.get(name, [1] * rank) for name in ("strides", "dilations"))
    axes = [
        [slice(at * gap, size - (length - 1 - at) * gap, stride) for at in range(length)]
        for size, length, stride, gap in zip(
            images.shape[3:], kernel, strides, dilations, strict=True
        )
    ]
    return [images[window] for window in product(*[[slice(None)]] * 3, *axes)]


def _conv(given: Attributes, images: Array, kernels: Array, bias: Array | None = None) -> Array:
    windows = anp.stack(_windows(given, images, kernels.shape[3:]), axis=3)
    filters = anp.reshape(kernels, (*kernels.shape[1:3], -1))
    result = anp.tensordot(windows, filters, ([2, 3], [1, 2]))
    return anp.moveaxis(result if bias is None else result + bias[0], -1, 2)


def _max_pool(given: Attributes, images: Array) -> Array:
    inside = _windows(given, np.ones((1, 1, 1, *images.shape[3:])), given["kernel_shape"])
    windows = _windows(given, images, given["kernel_shape"])
    return reduce(anp.maximum, map(anp.where, inside, windows, [-1e30] * len(windows)))


def _batch_norm(given: Attributes, tensor: Array, *statistics: Array) -> Array:
    scale, shift, mean, variance = (x.reshape(-1, *[1] * (tensor.ndim - 3)) for x in statistics)
    return (tensor - mean) * (scale / np.sqrt(variance + given.get("epsilon", 1e-5))) + shift


def _transpose(given: Attributes, tensor: Array) -> Array:
    order = given.get("perm", range(tensor.ndim - 2, -1, -1))
    return anp.transpose(tensor, (0, *(axis + 1 for axis in order)))


OPERATORS: dict[str, Callable[..., Array]] = {
    "Gemm": _gemm,
    "MatMul": _matmul,
    "Conv": _conv,
    "MaxPool": _max_pool,
    "Relu": lambda _, x: x * (x > 0),
    "LeakyRelu": lambda given, x: x * anp.where(x > 0, 1, given.get("alpha", 0.01)),
    "Add": _broadcast(anp.add),
    "Sub": _broadcast(anp.subtract),
    "Mul": _broadcast(anp.multiply),
    "Div": _broadcast(anp.divide),
    "BatchNormalization": _batch_norm,
    "Transpose": _transpose,
}


def _attributes(node: onnx.NodeProto) -> Attributes:
    return {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}


def _check_trainable(node: onnx.NodeProto) -> None:
    known = (*OPERATORS, *RESHAPES, *HEADS)
    if node.op_type not in known:
        raise InputError(
            f"cannot train a network with a {node.op_type} operator; "
            f"the trainable operators are {', '.join(known)}"
        )
    given = _attributes(node)
    for name, plain in (("group", [1]), ("ceil_mode", [0]), ("auto_pad", [b"NOTSET", b"VALID"])):
        if given.get(name, plain[0]) not in plain:
            raise InputError(f"cannot train a {node.op_type} operator that sets {name}")


class Trainer:
    """Trains the weights and biases of dense and convolutional layers. Other constants stay."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._model = model
        stored = {entry.name: numpy_helper.to_array(entry) for entry in model.graph.initializer}
        source = next(entry for entry in model.graph.input if entry.name not in stored)
        tensor = source.type.tensor_type
        blank = np.zeros(
            [max(axis.dim_value, 1) for axis in tensor.shape.dim],
            helper.tensor_dtype_to_np_dtype(tensor.elem_type),
        )
        self._input = source.name
        # One run gives every tensor's shape, and the value of those that are constant.
        evaluator = ReferenceEvaluator(model)
        self._traced: Any = evaluator.run(None, {source.name: blank}, intermediate=True)
        self.weights: Weights = {name: stored[name] for name in self._parameters(set(stored))}
        if not self.weights:
            raise InputError("the network has no Gemm, MatMul or Conv weights to train")
        varying = {source.name, *self.weights}
        self._nodes = []
        for node in model.graph.node:
            if node.op_type != "Shape" and varying.intersection(node.input):
                _check_trainable(node)
                varying.update(node.output)
                self._nodes.append((node, _attributes(node)))

    def _parameters(self, stored: set[str]) -> list[str]:
        """Constants that a layer reads, perhaps transposed, or that are added to its result."""
        origin = {name: name for name in stored}
        results: set[str] = set()
        found: set[str] = set()
        for node in self._model.graph.node:
            if node.op_type in ("Transpose", *RESHAPES) and node.input[0] in origin:
                origin[node.output[0]] = origin[node.input[0]]
            elif node.op_type in LAYERS or (node.op_type == "Add" and results & set(node.input)):
                found.update(origin[name] for name in node.input if name in origin)
                results.update(node.output)
        return sorted(found)

    def scores(self, weights: Weights, inputs: Array) -> Array:
        """The outputs before any head, for one flat input a row. Differentiable in both."""
        values = {name: value[None] for name, value in weights.items()}
        values[self._input] = anp.reshape(inputs, (-1, *self._traced[self._input].shape))
        for node, given in self._nodes:
            operands = [
                values[name] if name in values else np.asarray(self._traced[name])[None]
                for name in node.input
                if name
            ]
            if node.op_type in OPERATORS:
                operands = [OPERATORS[node.op_type](given, *operands)]
            shape = self._traced[node.output[0]].shape
            values[node.output[0]] = anp.reshape(operands[0], (-1, *shape))
        return anp.reshape(values[self._model.graph.output[0].name], (len(inputs), -1))

    def loss(self, weights: Weights, inputs: Array, labels: Array) -> Array:
        """Mean cross-entropy."""
        scores = self.scores(weights, inputs)
        if scores.shape[1] == 1:  # A lone logit is the score of class 1, against 0 for class 0.
            scores = scores * np.array([0, 1])
        return anp.mean(logsumexp(scores, axis=1) - scores[np.arange(len(labels)), labels])

    def fit(self, next_batch: Callable[[Weights], Dataset], steps: int, step_size: float) -> None:
        """Take steps of Adam. `next_batch` is given the weights as they stand."""

        def gradient(weights: Weights, _: int) -> Weights:
            batch = next_batch(weights)
            return grad(self.loss)(weights, batch.inputs, batch.labels)

        self.weights = adam(gradient, self.weights, num_iters=steps, step_size=step_size)

    def model(self) -> onnx.ModelProto:
        """A copy of the model, with the weights as they stand."""
        model = onnx.ModelProto()
        model.CopyFrom(self._model)
        for entry in model.graph.initializer:
            if entry.name in self.weights:
                value = self.weights[entry.name].astype(self._traced[entry.name].dtype)
                entry.CopyFrom(numpy_helper.from_array(value, entry.name))
        return model


def random_batch(data: Dataset, rng: np.random.Generator) -> Dataset:
    return data[rng.integers(len(data), size=BATCH_SIZE)]
