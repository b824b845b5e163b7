"""Affine operators: arithmetic, normalisation and sums."""

from dataclasses import replace

import numpy as np
import onnx

from networks.arrays import Array
from networks.errors import InputError
from networks.onnx.builder import Builder
from networks.onnx.limits import check_size
from networks.onnx.operators.call import Call, Lowering
from networks.onnx.operators.constants import cast_target
from networks.onnx.values import Linear, as_linear, positions

FLOAT_TYPES: dict[int, type[np.floating]] = {
    onnx.TensorProto.FLOAT: np.float32,
    onnx.TensorProto.DOUBLE: np.float64,
}
FACTOR_ROUNDINGS = 5  # in scale / sqrt(variance + epsilon), and its product with the mean


def divided(build: Builder, value: Linear, divisor: Array | float) -> Linear:
    """A runtime may round the reciprocal first."""
    quotient = build.scale(value, 1 / divisor)
    return quotient if quotient is value else build.rounded(quotient, 1)


def averages(build: Builder, value: Linear, groups: Array, counts: Array | int) -> Linear:
    """A runtime adds first, and may round the reciprocal."""
    return build.rounded(build.combine(value, groups, 1 / counts), 1, groups.shape[-1])


def _sub(call: Call) -> Linear:
    left, right = call.inputs
    return call.build.add(left, call.build.scale(as_linear(right), -1))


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


def _imputer(call: Call) -> Linear:
    if not np.isnan(call.get("replaced_value_float", 0.0)):
        raise InputError("it replaces a number, and only replacing NaN is supported")
    return call.data


def _cumulative_sum(call: Call) -> Linear:
    [axis] = call.integers(1)
    lines = np.moveaxis(positions(call.data.shape), axis, -1)
    check_size([lines.size, lines.shape[-1]])
    taken = np.tri(lines.shape[-1], k=-call.get("exclusive", 0))
    sums = call.build.combine(
        call.data, lines[..., None, :], taken.T if call.get("reverse") else taken
    )
    return call.build.select(sums, np.moveaxis(positions(sums.shape), -1, axis))


def cast(call: Call) -> Linear:
    target = cast_target(call)
    if target not in FLOAT_TYPES:
        name = onnx.TensorProto.DataType.Name(target)
        raise InputError(f"rounding to {name} is not supported, only FLOAT and DOUBLE")
    narrows = target == onnx.TensorProto.FLOAT and call.build.mixes_types
    return call.build.rounded(call.inputs[0], int(narrows))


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
    "CastLike": cast,
    "CumSum": _cumulative_sum,
    "GlobalAveragePool": _average,
    "Mean": lambda call: divided(call.build, call.build.add(*call.inputs), len(call.inputs)),
    "Mul": lambda call: call.build.multiply(*call.inputs),
    "Neg": lambda call: call.build.scale(call.data, -1),
    "ReduceMean": _average,
    "ReduceSum": lambda call: call.build.combine(call.data, reduction_groups(call), 1.0),
    "Sub": _sub,
    "Sum": lambda call: call.build.add(*call.inputs),
    "ai.onnx.ml.Imputer": _imputer,
    "ai.onnx.ml.Scaler": _scaler,
}
