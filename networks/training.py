"""Gradient training of an ONNX classifier's weights, leaving its graph as it is.

It trains the network that the verifier reads. Lowered with no folding, each of that network's
numbers is `offset + factor * weight` for one of the model's weights, so lowering the model with
marked weights shows which, and gradients go back the same way.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy

import numpy as np
import onnx
from onnx import numpy_helper
from scipy.special import softmax

from networks.arrays import Array, Matrix
from networks.datasets import Dataset
from networks.errors import InputError
from networks.gradients import backpropagate, input_gradient
from networks.network import Affine, Network
from networks.onnx.lowering import lower
from networks.onnx.operators.shapes import MOVES
from networks.onnx.values import entries

BATCH_SIZE = 64
LAYERS = ("Gemm", "MatMul", "Conv", "ConvTranspose", "Einsum", "LinearClassifier")
WEIGHT_ATTRIBUTES = ("coefficients", "intercepts")  # Where a LinearClassifier keeps its own.
FIRST_MARK = 3.0  # Lowering leaves out weights of 0, and products with 1.

Stored = onnx.TensorProto | onnx.AttributeProto


class Trainer:
    """`weights` holds all the weights and biases of dense and convolutional layers, flat."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._model, self._names = model, _layer_weights(model.graph)
        if not self._names:
            raise InputError(f"the network has no weights to train, in {', '.join(LAYERS)}")
        stored = _stored(model.graph)
        self._arrays = [_read(stored[name]) for name in self._names]
        self.weights = np.concatenate([array.ravel() for array in self._arrays], dtype=float)
        count = self.weights.size
        self.network, ones, numbered = (
            lower(self._with(FIRST_MARK + marks, np.float64), fold=False)
            for marks in (np.zeros(count), np.ones(count), np.arange(count))
        )
        self.network = deepcopy(self.network)  # Its arrays are written to, so it must own them.
        self._links = []
        for (place, values), (_, raised), (_, marked) in zip(
            *map(_numbers, (self.network, ones, numbered)), strict=True
        ):
            if (factor := raised - values).any():
                index = ((marked - values) / np.where(factor, factor, 1)).round().astype(int)
                self._links.append((place, values, values - FIRST_MARK * factor, factor, index))
        self._update_network()
        probes = np.random.default_rng(0).random((4, self.network.input_size))
        if not np.allclose(self.network(probes), lower(model)(probes), 1e-5, equal_nan=True):
            raise InputError("cannot train it: an operator multiplies or adds its own weights")

    def _update_network(self) -> None:
        for _, values, offset, factor, index in self._links:
            values[...] = offset + factor * self.weights[index]

    def _forward(self, batch: Dataset) -> tuple[list[Array], Array]:
        """Every tensor, and the gradient of the mean cross-entropy on the last."""
        activations = self.network.activations(batch.inputs)
        scores = activations[-1]
        # A lone logit is the score of class 1, against 0 for class 0.
        errors = softmax(scores * [0, 1] if scores.shape[1] == 1 else scores, axis=1)
        errors[np.arange(len(batch)), batch.labels] -= 1
        return activations, errors[:, -scores.shape[1] :] / len(batch)

    def input_gradient(self, batch: Dataset) -> Array:
        return input_gradient(self.network, *self._forward(batch))

    def gradient(self, batch: Dataset) -> Array:
        activations, errors = self._forward(batch)
        above = dict(backpropagate(self.network, activations, errors))
        total = np.zeros_like(self.weights)
        for (tensor, source, matrix), _, _, factor, index in self._links:
            if source is None:
                slopes = above[tensor].sum(axis=0)
            else:
                slopes = _stored_products(matrix, above[tensor], activations[source])
            np.add.at(total, index.ravel(), (factor * slopes).ravel())
        return total

    def fit(self, next_batch: Callable[[], Dataset], steps: int, step_size: float) -> None:
        """Take steps of Adam (Kingma and Ba 2015)."""
        mean, square = np.zeros((2, self.weights.size))
        for step in range(1, steps + 1):
            gradient = self.gradient(next_batch())
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            spread = np.sqrt(square / (1 - 0.999**step)) + 1e-8
            self.weights -= step_size / (1 - 0.9**step) * mean / spread
            self._update_network()

    def model(self) -> onnx.ModelProto:
        """A copy of the model, with the weights as they stand."""
        return self._with(self.weights)

    def _with(self, weights: Array, dtype: type | None = None) -> onnx.ModelProto:
        model = deepcopy(self._model)
        stored = _stored(model.graph)
        pieces = np.split(weights, np.cumsum([array.size for array in self._arrays])[:-1])
        for name, old, new in zip(self._names, self._arrays, pieces, strict=True):
            _write(stored[name], new.reshape(old.shape).astype(dtype or old.dtype))
        return model


def random_batch(data: Dataset, rng: np.random.Generator) -> Dataset:
    return data[rng.integers(len(data), size=BATCH_SIZE)]


def _stored(graph: onnx.GraphProto) -> dict[str, Stored]:
    tensors = [*graph.initializer, *(entry.values for entry in graph.sparse_initializer)]
    stored: dict[str, Stored] = {tensor.name: tensor for tensor in tensors}
    for node in graph.node:
        for entry in node.attribute:
            if node.op_type == "Constant":
                stored[node.output[0]] = entry.t
            elif entry.name in WEIGHT_ATTRIBUTES and node.op_type in LAYERS:
                stored[f"{entry.name} of {node.output}"] = entry
    return stored


def _read(stored: Stored) -> Array:
    if isinstance(stored, onnx.AttributeProto):
        return np.array(stored.floats, np.float32)
    return numpy_helper.to_array(stored)


def _write(stored: Stored, value: Array) -> None:
    if isinstance(stored, onnx.AttributeProto):
        stored.floats[:] = value.tolist()
    else:
        stored.CopyFrom(numpy_helper.from_array(value, stored.name))


def _layer_weights(graph: onnx.GraphProto) -> list[str]:
    """Constants that only layers read, perhaps rearranged, or that are added to their results."""
    stored = _stored(graph)
    floats = onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE, onnx.TensorProto.FLOAT16
    tensors = {name: t for name, t in stored.items() if isinstance(t, onnx.TensorProto)}
    origins = {name: {name} if t.data_type in floats else set() for name, t in tensors.items()}
    origins[""] = set()
    results: set[str] = set()
    trained = stored.keys() - tensors.keys()
    kept: set[str] = set()
    for node in graph.node:
        read = set().union(*(origins.get(name, ()) for name in node.input))
        is_move = node.op_type in (*MOVES, "Cast")
        follows_layer = bool(results.intersection(node.input))
        if node.op_type == "Shape" or all(name in origins for name in node.input):
            for name in node.output:
                origins.setdefault(name, read if is_move else set())
            kept |= set() if is_move or node.op_type == "Shape" else read
        elif node.op_type in LAYERS or (node.op_type == "Add" and follows_layer):
            trained |= read
            results.update(node.output)
        else:
            kept |= read
            results.update(node.output if is_move and follows_layer else ())
    return sorted(trained - kept)


def _numbers(network: Network) -> Iterator[tuple[tuple[int, int | None, Matrix], Array]]:
    """The arrays that hold the affine nodes' numbers, each with its tensor, source and owner."""
    for tensor, node in enumerate(network.nodes, 1):
        if isinstance(node, Affine):
            yield (tensor, None, node.bias), node.bias
            for source, matrix in node.terms.items():
                yield (tensor, source, matrix), entries(matrix)


def _stored_products(matrix: Matrix, left: Array, right: Array) -> Array:
    """`left.T @ right`, at the places where the matrix stores a value."""
    if isinstance(matrix, np.ndarray):
        return left.T @ right
    rows, columns = matrix.tocoo().coords
    if np.prod(matrix.shape) <= 100 * matrix.size:  # Dense products are that much quicker.
        return (left.T @ right)[rows, columns]
    products = (a[rows] * b[columns] for a, b in zip(left, right, strict=True))
    return sum(products, np.zeros(matrix.size))
