"""Affine operators: arithmetic with constants, matrix products, normalisation and sums."""

from dataclasses import replace

import numpy as np
import onnx

from networks.arrays import Array
from networks.errors import InputError
from networks.onnx.builder import Builder
from networks.onnx.operators.call import Call, Lowering
from networks.onnx.values import Linear, as_linear, positions

FLOAT_TYPES: dict[int, type[np.floating]] = {
    onnx.TensorProto.FLOAT: np.float32,
    onnx.TensorProto.DOUBLE: np.float64,
}
FACTOR_ROUNDINGS = 5  # in scale / sqrt(variance + epsilon), and its product with the mean
NONLINEAR = "both factors depend on the input, so the product is not piecewise linear"


def _scaled(build: Builder, value: Array | Linear, factor: float) -> Linear:
    return build.scale(as_linear(value), factor)


def _divided(build: Builder, value: Linear, divisor: Array | int) -> Linear:
    """A runtime may round the reciprocal first."""
    quotient = build.scale(value, 1 / divisor)
    return quotient if quotient is value else build.rounded(quotient, 1)


def averages(build: Builder, value: Linear, groups: Array, counts: Array | int) -> Linear:
    """A runtime adds first, and may round the reciprocal."""
    return build.rounded(build.combine(value, groups, 1 / counts), 1, groups.shape[-1])


def _sub(call: Call) -> Linear:
    left, right = call.inputs
    return call.build.add(left, _scaled(call.build, right, -1))


def _mul(call: Call) -> Linear:
    if all(isinstance(value, Linear) for value in call.inputs):
        raise InputError(NONLINEAR)
    variable = int(isinstance(call.inputs[1], Linear))
    return call.build.scale(call.inputs[variable], call.weights(1 - variable))


def _transposed(build: Builder, value: Array | Linear) -> Array | Linear:
    return build.select(value, positions(value.shape).T) if isinstance(value, Linear) else value.T


def _multiply(build: Builder, left: Array | Linear, right: Array | Linear) -> Linear:
    """`left @ right`, with NumPy's rules for vectors and stacks of matrices."""
    if isinstance(left, Linear) and isinstance(right, Linear):
        raise InputError(NONLINEAR)
    if not isinstance(right, Linear):
        left = as_linear(left)
    variable = as_linear(left if isinstance(left, Linear) else right)
    rows, columns = (
        positions(side.shape) if isinstance(side, Linear) else side for side in (left, right)
    )
    vector_axes = tuple(axis for axis, side in ((-2, rows), (-1, columns)) if side.ndim == 1)
    rows = np.atleast_2d(rows)[..., :, None, :]
    columns = (columns[None] if columns.ndim == 1 else columns.mT)[..., None, :, :]
    if rows.shape[-1] != columns.shape[-1]:
        raise InputError(f"shapes {left.shape} and {right.shape} cannot be multiplied")
    indices, weights = (rows, columns) if variable is left else (columns, rows)
    if variable.size == indices.shape[-1]:  # an ordinary dense layer
        matrix = np.ascontiguousarray(weights.reshape(-1, variable.size), float)
        shape = np.broadcast_shapes(rows.shape, columns.shape)[:-1]
        product = build.apply(matrix, variable, shape)
    else:
        product = build.combine(variable, indices, weights)
    return product.reshape(product.bias.squeeze(vector_axes).shape)


def _gemm(call: Call) -> Linear:
    left, right = (
        _transposed(call.build, value) if call.get(flag) else value
        for value, flag in zip(call.inputs, ("transA", "transB"), strict=False)
    )
    addends = [_scaled(call.build, _multiply(call.build, left, right), call.get("alpha", 1.0))]
    beta = call.get("beta", 1.0)
    addends += [_scaled(call.build, bias, beta) for bias in call.inputs[2:] if bias is not None]
    return call.build.add(*addends)


def _batch_normalization(call: Call) -> Linear:
    if call.get("training_mode") or any(call.node.output[1:]):
        raise InputError("it is in training mode; export the model in evaluation mode")
    rank = len(call.data.shape)
    scale, shift, mean, variance = (
        np.expand_dims(array, tuple(range(array.ndim, rank - 1)))
        for array in map(call.weights, range(1, 5))
    )
    factor = scale / np.sqrt(variance + call.get("epsilon", np.float32(1e-5)))
    build = call.build
    scaled = build.scale(build.add(call.data, -mean), factor)
    result = build.add(build.rounded(scaled, FACTOR_ROUNDINGS), shift)
    return replace(result, bias=call.data.bias * factor + (shift - mean * factor))


def _scaler(call: Call) -> Linear:
    centred = call.build.add(call.data, -call.weights(1, "offset", 0))
    return call.build.rounded(call.build.scale(centred, call.weights(1, "scale", 1)), 1)


def cast(call: Call) -> Linear:
    if call.get("to") not in FLOAT_TYPES:
        name = onnx.TensorProto.DataType.Name(call.get("to"))
        raise InputError(f"rounding to {name} is not supported, only FLOAT and DOUBLE")
    narrows = call.get("to") == onnx.TensorProto.FLOAT and call.build.mixes_types
    return call.build.rounded(call.data, int(narrows))


def reduction_groups(call: Call) -> Array:
    """For each output of a reduction or a global pool, the flat indices that it reduces."""
    shape = call.data.shape
    if call.operator.startswith("Global"):
        axes = list(range(2, len(shape)))
    else:
        every_axis = [] if call.get("noop_with_empty_axes") else list(range(len(shape)))
        axes = call.integers(1, "axes", []) or every_axis
    groups = np.moveaxis(positions(shape), axes, range(-len(axes), 0))
    groups = groups.reshape(*groups.shape[: len(shape) - len(axes)], -1)
    if call.get("keepdims", 1):
        return np.expand_dims(groups, [axis % len(shape) for axis in axes])
    return groups


def _average(call: Call) -> Linear:
    groups = reduction_groups(call)
    return averages(call.build, call.data, groups, groups.shape[-1])


OPERATORS: dict[str, Lowering] = {
    "Add": lambda call: call.build.add(*call.inputs),
    "BatchNormalization": _batch_normalization,
    "Cast": cast,
    "Div": lambda call: _divided(call.build, call.data, call.weights(1)),
    "Gemm": _gemm,
    "GlobalAveragePool": _average,
    "MatMul": lambda call: _multiply(call.build, *call.inputs),
    "Mean": lambda call: _divided(call.build, call.build.add(*call.inputs), len(call.inputs)),
    "Mul": _mul,
    "Neg": lambda call: call.build.scale(call.data, -1),
    "ReduceMean": _average,
    "ReduceSum": lambda call: call.build.combine(call.data, reduction_groups(call), 1.0),
    "Sub": _sub,
    "Sum": lambda call: call.build.add(*call.inputs),
    "ai.onnx.ml.Scaler": _scaler,
}
