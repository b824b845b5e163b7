"""Resize and Upsample. Their many modes are not restated: onnxruntime shows what they do."""

import math
from functools import reduce

import numpy as np
from scipy import sparse

from networks.errors import InputError
from networks.onnx.limits import MAX_WORK, check_neurons, check_size
from networks.onnx.operators.call import Call, Lowering
from networks.onnx.operators.constants import runner
from networks.onnx.operators.shapes import rearrange
from networks.onnx.values import Linear

# For each axis, in a weight as we observe it and as the runtime applies it.
WEIGHT_ROUNDINGS = 16


def _resize(call: Call) -> Linear | list:
    if call.get("coordinate_transformation_mode") == "tf_crop_and_resize":
        raise InputError("tf_crop_and_resize is not supported")
    if call.get("mode", "nearest") == "nearest":
        return rearrange(call)
    data, run = call.data, runner(call, {0: np.dtype(np.float32)})
    if call.build.dtype != np.float32:
        raise InputError("interpolation is supported only in float32")
    shape = run(np.zeros(data.shape, np.float32))[0].shape
    check_neurons(shape)
    check_size([sum(data.shape), data.size + math.prod(shape)], MAX_WORK, "values to interpolate")
    # Each axis is interpolated apart, with weights that add up to 1.
    factors = []
    for axis, length in enumerate(data.shape):
        others = [other for other in range(len(shape)) if other != axis]
        line = tuple(0 if other in others else slice(None) for other in range(len(shape)))
        units = np.expand_dims(np.eye(length, dtype=np.float32), [other + 1 for other in others])
        columns = [run(np.broadcast_to(unit, data.shape))[0][line].copy() for unit in units]
        factors.append(sparse.csr_array(np.transpose(columns), dtype=float))
    check_size(factor.size for factor in factors)
    matrix = reduce(lambda left, right: sparse.kron(left, right, format="csr"), factors)
    matrix.eliminate_zeros()
    return call.build.rounded(call.build.apply(matrix, data, shape), WEIGHT_ROUNDINGS * len(shape))


OPERATORS: dict[str, Lowering] = {"Resize": _resize, "Upsample": _resize}
