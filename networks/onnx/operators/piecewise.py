"""Operators with kinks, lowered to one ReLU a kink or to a maximum."""

from dataclasses import replace
from functools import partial, reduce

import numpy as np
from numpy.typing import ArrayLike

from networks.arrays import Array
from networks.onnx.builder import Builder
from networks.onnx.operators.call import Call, Lowering
from networks.onnx.operators.linear import reduction_groups
from networks.onnx.values import Linear, positions

UNBOUNDED = float(np.finfo(np.float32).max)  # how exporters write "no limit"
FAR = 10


def _kinked(build: Builder, value: Linear, slope: Array | float) -> Linear:
    """x where it is positive and slope * x elsewhere."""
    value = build.settle(value)
    if (positive := build.relu(value)) is value:
        return build.broadcast(value, np.broadcast_shapes(value.shape, np.shape(slope)))
    return build.add(build.scale(value, slope), build.scale(positive, 1 - slope))


def _limit(build: Builder, value: Linear, bound: Array, sign: int) -> Linear:
    """max(value, bound) for sign 1, and min(value, bound) for sign -1."""
    floor = np.maximum(sign * bound, -UNBOUNDED)
    if (floor == -UNBOUNDED).all():
        return build.broadcast(value, np.broadcast_shapes(value.shape, floor.shape))
    value = build.scale(value, sign)
    if (floor > -FAR).all():
        raised = build.add(floor, build.relu(build.add(value, -floor)))
    else:  # adding and then subtracting a distant floor would round the value away
        value = build.share(value)
        shortfall = build.add(floor, build.scale(value, -1))
        unseen = replace(shortfall.rounding, peak=value.rounding.peak)  # no runtime computes it
        raised = build.add(value, build.relu(replace(shortfall, rounding=unseen)))
    return build.scale(raised, sign)


def _clamp(build: Builder, value: Linear, low: Array, high: Array) -> Linear:
    return _limit(build, _limit(build, value, low, 1), high, -1)


def _clip(call: Call) -> Linear:
    low, high = call.weights(1, "min", -np.inf), call.weights(2, "max", np.inf)
    return _clamp(call.build, call.data, low.reshape(()), high.reshape(()))


def absolute(build: Builder, value: Linear, sign_matters: bool = True) -> Linear:
    """One ReLU is enough, but only with two do intervals show that it is never negative."""
    if not sign_matters:
        return _kinked(build, value, -1)
    value = build.settle(value)
    return build.add(build.relu(value), build.relu(build.scale(value, -1)))


def hard_sigmoid(build: Builder, value: Linear, slope: ArrayLike, shift: ArrayLike) -> Linear:
    line = build.add(build.scale(value, np.asarray(slope, float)), np.asarray(shift))
    return _clamp(build, line, np.zeros(()), np.ones(()))


def _extreme(build: Builder, value: Linear, groups: Array, sign: int) -> Linear:
    return build.scale(build.maximum(build.scale(value, sign), groups), sign)


def _elementwise_extreme(call: Call, sign: int) -> Linear:
    build = call.build
    variables = [value for value in call.inputs if isinstance(value, Linear)]
    shape = np.broadcast_shapes(*(value.shape for value in variables))
    stacked = build.concatenate([build.broadcast(value, shape) for value in variables])
    groups = np.moveaxis(positions((len(variables), *shape)), 0, -1)
    constants = [value.astype(float) for value in call.inputs if isinstance(value, np.ndarray)]
    return reduce(
        lambda value, bound: _limit(build, value, bound, sign),
        constants,
        _extreme(build, stacked, groups, sign),
    )


def _reduced_extreme(call: Call, sign: int) -> Linear:
    return _extreme(call.build, call.data, reduction_groups(call), sign)


def _reduce_l1(call: Call) -> Linear:
    return call.build.combine(
        absolute(call.build, call.data, call.sign_matters), reduction_groups(call), 1.0
    )


OPERATORS: dict[str, Lowering] = {
    "Abs": lambda call: absolute(call.build, call.data, call.sign_matters),
    "Clip": _clip,
    "GlobalMaxPool": partial(_reduced_extreme, sign=1),
    "HardSigmoid": lambda call: hard_sigmoid(
        call.build, call.data, call.get("alpha", np.float32(0.2)), call.get("beta", 0.5)
    ),
    "LeakyRelu": lambda call: _kinked(
        call.build, call.data, call.weights(1, "alpha", np.float32(0.01))
    ),
    "Max": partial(_elementwise_extreme, sign=1),
    "Min": partial(_elementwise_extreme, sign=-1),
    "PRelu": lambda call: _kinked(call.build, call.data, call.weights(1)),
    "ReduceL1": _reduce_l1,
    "ReduceMax": partial(_reduced_extreme, sign=1),
    "ReduceMin": partial(_reduced_extreme, sign=-1),
    "Relu": lambda call: call.build.relu(call.data),
}
