"""A final Softmax, LogSoftmax, Sigmoid or ArgMax, and what exporters put after one."""

import math
from dataclasses import replace
from typing import cast

import numpy as np
from onnx import TensorProto

from networks.arrays import Array
from networks.errors import InputError
from networks.network import Head
from networks.onnx.operators import linear, shapes, smooth
from networks.onnx.operators.call import Call, Lowering, describe
from networks.onnx.values import Headed, Linear, Value, positions

SINGLE_AXIS_OPSET = 13
AFTER_HEAD = {*shapes.MOVES, "ArgMax", "Cast", "CastLike", "Log", "Sub", "ai.onnx.ml.Normalizer"}
INDEX_TYPES = (TensorProto.INT32, TensorProto.INT64, *linear.FLOAT_TYPES)


class NotLast(InputError):
    """A head cannot be left out of the network after all."""


def with_head(call: Call, head: Head, logits: Linear, groups: Array) -> Value:
    """Left out of the nodes if it can be. A softmax normalises the last axis of `groups`."""
    if call.last and (head == "sigmoid" or groups.shape[-1] == logits.size):
        return Headed(head, logits, describe(call.node))
    if head == "sigmoid":
        return call.build.smooth("sigmoid", logits)
    logarithms = smooth.log_softmax(call.build, logits, groups)
    return call.build.smooth("exp", logarithms) if head == "softmax" else logarithms


def _softmax(call: Call, head: Head) -> Value:
    indices = positions(call.data.shape)
    if call.opset >= SINGLE_AXIS_OPSET:
        groups = np.moveaxis(indices, call.get("axis", -1), -1)
    else:
        groups = indices.reshape(-1, math.prod(indices.shape[call.get("axis", 1) :]))
    return with_head(call, head, call.data, groups)


def _argmax(call: Call, scores: Linear | Headed) -> Headed:
    logits = scores.logits if isinstance(scores, Headed) else scores
    if logits.shape[call.get("axis", 0)] != logits.size or call.get("select_last_index"):
        raise InputError("it must give one index, the first of the best among all the scores")
    head = f"argmax of {scores.head}" if isinstance(scores, Headed) else "argmax"
    logits = call.build.scale(logits, -1 if call.operator == "ArgMin" else 1)
    return Headed(cast(Head, head), logits, describe(call.node))


def after_head(call: Call) -> list[Value]:
    """Move the head past an operator that commutes with it."""
    first = next(value for value in call.inputs if isinstance(value, Headed))
    inner = replace(call, inputs=[getattr(value, "logits", value) for value in call.inputs])
    if first.head.startswith("argmax"):
        if call.operator in shapes.KEEPING_ORDER or call.get("to") in INDEX_TYPES:
            return [first]
    elif call.operator == "ArgMax":
        return [_argmax(call, first)]
    elif call.operator in ("Cast", "CastLike"):
        return [replace(first, logits=linear.cast(inner))]
    if call.operator == "Log" and first.head == "softmax":
        return [replace(first, head="log_softmax")]
    if first.head == "sigmoid" and _is_complement(call):
        return [replace(first, logits=call.build.scale(first.logits, -1))]
    if call.operator in shapes.KEEPING_ORDER or _moves_sigmoids(call):
        return [replace(first, logits=piece) for piece in shapes.rearrange(inner)]  # type: ignore[arg-type]
    if first.head == "softmax" and call.get("norm") == "L1":  # its sum is 1 already
        return [first]
    raise NotLast(f"it follows {first.origin}, which is supported only as the last operator")


def _is_complement(call: Call) -> bool:
    """1 - sigmoid(x), which is sigmoid(-x): scikit-learn's probability of the first class."""
    one = call.inputs[0]
    if call.operator != "Sub" or not isinstance(one, np.ndarray):
        return False
    return one.size == 1 and one.item() == 1 and one.ndim <= len(call.inputs[1].shape)


def _moves_sigmoids(call: Call) -> bool:
    moved = call.inputs if call.operator == "Concat" else call.inputs[:1]
    all_sigmoids = all(isinstance(value, Headed) and value.head == "sigmoid" for value in moved)
    return all_sigmoids and call.operator in shapes.MOVES and call.operator != "Pad"


OPERATORS: dict[str, Lowering] = {
    "ArgMax": lambda call: _argmax(call, call.data),
    "ArgMin": lambda call: _argmax(call, call.data),
    "LogSoftmax": lambda call: _softmax(call, "log_softmax"),
    "Sigmoid": lambda call: with_head(call, "sigmoid", call.data, positions(call.data.shape)),
    "Softmax": lambda call: _softmax(call, "softmax"),
}
