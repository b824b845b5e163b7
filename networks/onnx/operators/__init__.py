"""The supported operators: from a node and its inputs' values to its outputs' values."""

import numpy as np

from networks.errors import InputError
from networks.onnx.operators import constants, heads, linear, piecewise, shapes, windows
from networks.onnx.operators.call import Call
from networks.onnx.values import Headed, Linear, Value, entries

ON_VARIABLES = linear.OPERATORS | piecewise.OPERATORS | windows.OPERATORS | heads.OPERATORS
ACCEPTING_INFINITY = ("Clip", "Max", "Min")


def lower_call(call: Call) -> list[Value]:
    if call.operator in constants.OPERATORS:
        return [constants.OPERATORS[call.operator](call)]
    if any(isinstance(value, Headed) for value in call.inputs):
        return heads.after_head(call)
    if not any(isinstance(value, Linear) for value in call.inputs):
        return shapes.rearrange(call) if call.operator in shapes.MOVES else constants.evaluate(call)
    _check_constants(call)
    if call.operator in shapes.MOVES:
        return shapes.rearrange(call)
    if call.operator not in ON_VARIABLES:
        raise InputError("it is not supported; only piecewise-linear operators can be verified")
    result = ON_VARIABLES[call.operator](call)
    if isinstance(result, Linear):
        _check_result(result)
    return [result]


def _check_constants(call: Call) -> None:
    for name, value in zip(call.node.input, call.inputs, strict=True):
        if isinstance(value, np.ndarray) and not np.isfinite(value).all():
            if np.isnan(value).any():
                raise InputError(f"its weights {name!r} contain NaN")
            if call.operator not in ACCEPTING_INFINITY:
                raise InputError(f"its weights {name!r} contain infinity")


def _check_result(value: Linear) -> None:
    weights = map(entries, value.terms.values())
    if not all(np.isfinite(array).all() for array in (value.bias, *weights)):
        raise InputError("it gives NaN or infinite weights, as a division by zero does")
