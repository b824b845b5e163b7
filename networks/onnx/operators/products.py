"""Sums of products: matrix products, Einsum and scikit-learn's linear models."""

from collections import Counter
from collections.abc import Callable
from functools import reduce
from string import ascii_letters

import numpy as np

from networks.arrays import Array
from networks.errors import InputError
from networks.network import Head
from networks.onnx.builder import Builder
from networks.onnx.limits import check_size
from networks.onnx.operators.call import Call, Lowering
from networks.onnx.operators.heads import with_head
from networks.onnx.values import Linear, Value, as_linear, layer_weights, positions


def moved(build: Builder, value: Array | Linear, move: Callable[[Array], Array]) -> Array | Linear:
    """The value with its entries rearranged as `move` rearranges an array's."""
    if isinstance(value, Linear):
        return build.select(value, move(positions(value.shape)))
    return move(value)


def _contract(build: Builder, operands: list[Array | Linear], layouts: list[Array]) -> Linear:
    """Sums of the operands' products along the last axis. A layout picks an operand's entries."""
    shape = np.broadcast_shapes(*(layout.shape for layout in layouts))
    pairs = sorted(zip(operands, layouts, strict=True), key=lambda x: not isinstance(x[0], Linear))
    (variable, indices), *others = pairs
    if len(others) == 1 and isinstance(others[0][0], np.ndarray) and indices.shape[-1] == shape[-1]:
        variable, weights = as_linear(variable), others[0][1]
        if np.array_equal(indices.ravel(), np.arange(shape[-1])) and variable.size == shape[-1]:
            matrix = np.broadcast_to(weights, shape).reshape(-1, variable.size)  # a dense layer
            return build.apply(layer_weights(matrix), variable, shape[:-1])
        return build.combine(variable, indices, np.broadcast_to(weights, shape))
    factors = [build.select(x, at) if isinstance(x, Linear) else at for x, at in pairs]
    return build.combine(as_linear(reduce(build.multiply, factors)), positions(shape), 1.0)


def _layout(value: Array | Linear) -> Array:
    return positions(value.shape) if isinstance(value, Linear) else value


def matmul(build: Builder, left: Array | Linear, right: Array | Linear) -> Linear:
    """`left @ right`, with NumPy's rules for vectors and stacks of matrices."""
    if not isinstance(right, Linear):
        left = as_linear(left)
    rows, columns = _layout(left), _layout(right)
    vector_axes = tuple(axis for axis, side in ((-2, rows), (-1, columns)) if side.ndim == 1)
    rows = np.atleast_2d(rows)[..., :, None, :]
    columns = (columns[None] if columns.ndim == 1 else columns.mT)[..., None, :, :]
    if rows.shape[-1] != columns.shape[-1]:
        raise InputError(f"shapes {left.shape} and {right.shape} cannot be multiplied")
    product = _contract(build, [left, right], [rows, columns])
    return product.reshape(product.bias.squeeze(vector_axes).shape)


def _gemm(call: Call) -> Linear:
    build = call.build
    left, right = (
        moved(build, value, np.transpose) if call.get(flag) else value
        for value, flag in zip(call.inputs, ("transA", "transB"), strict=False)
    )
    biases = (as_linear(bias) for bias in call.inputs[2:] if bias is not None)
    return build.add(
        build.scale(matmul(build, left, right), call.get("alpha", 1.0)),
        *(build.scale(bias, call.get("beta", 1.0)) for bias in biases),
    )


def _einsum(call: Call) -> Linear:
    sources, arrow, target = call.get("equation").replace(" ", "").partition("->")
    spare = "".join(letter for letter in ascii_letters if letter not in sources)
    words = [
        word.replace("...", spare[len(spare) - len(value.shape) + len(word) - 3 :])
        for word, value in zip(sources.split(","), call.inputs, strict=True)
    ]
    uses = Counter("".join(words))
    batch = "".join(letter for letter in spare if letter in uses)
    if not arrow:
        target = "..." + "".join(sorted(x for x in uses if uses[x] == 1 and x not in batch))
    target = target.replace("...", batch)
    order = target + "".join(letter for letter in uses if letter not in target)
    layouts = []
    for word, value in zip(words, call.inputs, strict=True):
        aligned = np.einsum(f"{word}->{''.join(x for x in order if x in word)}", _layout(value))
        layouts.append(np.expand_dims(aligned, [i for i, x in enumerate(order) if x not in word]))
    summed = np.broadcast_shapes(*(layout.shape[len(target) :] for layout in layouts))
    operands = list(call.inputs)
    for index, layout in enumerate(layouts):
        kept = layout.shape[: len(target)]
        check_size(kept + summed)
        layouts[index] = np.broadcast_to(layout, kept + summed).reshape(*kept, -1)
        if isinstance(operands[index], Linear) and layouts[index].size > layout.size:
            operands[index] = call.build.select(operands[index], layouts[index])  # each term's own
            layouts[index] = positions(layouts[index].shape)
    return _contract(call.build, operands, layouts)


def _linear_model(call: Call) -> Value:
    data = call.data.reshape((-1, call.data.shape[-1]))
    weights = call.weights(1, "coefficients").reshape(-1, data.shape[-1])
    scores = call.build.add(matmul(call.build, data, weights.T), call.weights(1, "intercepts", 0))
    transform = call.get("post_transform", "NONE")
    if transform == "NONE":
        return scores
    if transform not in ("LOGISTIC", "SOFTMAX"):
        raise InputError(f"the transform {transform} is not supported")
    head: Head = "sigmoid" if transform == "LOGISTIC" else "softmax"
    return with_head(call, head, scores, positions(scores.shape))


OPERATORS: dict[str, Lowering] = {
    "Einsum": _einsum,
    "Gemm": _gemm,
    "MatMul": lambda call: matmul(call.build, *call.inputs),
    "ai.onnx.ml.LinearClassifier": lambda call: [None, _linear_model(call)],
    "ai.onnx.ml.LinearRegressor": _linear_model,
}
