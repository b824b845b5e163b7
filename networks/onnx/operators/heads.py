"""A final Softmax, LogSoftmax, Sigmoid or ArgMax, and what exporters put after one."""

import math
from dataclasses import replace
from typing import cast

import numpy as np
from onnx import TensorProto

from networks.errors import InputError
from networks.network import Head
from networks.onnx.operators import linear, shapes
from networks.onnx.operators.call import Call, Lowering, describe
from networks.onnx.values import Headed, Linear, Value

SINGLE_AXIS_OPSET = 13
INDEX_TYPES = (TensorProto.INT32, TensorProto.INT64, *linear.FLOAT_TYPES)


def _softmax(call: Call, head: Head) -> Headed:
    shape = call.data.shape
    if call.opset >= SINGLE_AXIS_OPSET:
        classes = shape[call.get("axis", -1)]
    else:
        classes = math.prod(shape[call.get("axis", 1) :])
    if classes != call.data.size:
        raise InputError(f"it must normalise the whole output, not parts of the shape {shape}")
    return Headed(head, call.data, describe(call.node))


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
    raise InputError(f"it follows {first.origin}, which is supported only as the last operator")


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
    "Sigmoid": lambda call: Headed("sigmoid", call.data, describe(call.node)),
    "Softmax": lambda call: _softmax(call, "softmax"),
}
