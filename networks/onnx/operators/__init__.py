"""The supported operators: from a node and its inputs' values to its outputs' values."""

from collections.abc import Sequence

import numpy as np

from networks.errors import InputError
from networks.onnx.operators import (
    constants,
    heads,
    linear,
    piecewise,
    products,
    recurrent,
    resize,
    shapes,
    smooth,
    windows,
)
from networks.onnx.operators.call import Call, Lowering
from networks.onnx.values import Headed, Linear, Value, entries

ON_VARIABLES: dict[str, Lowering] = {
    **dict.fromkeys([*shapes.MOVES, *shapes.RUN_ON_INDICES], shapes.rearrange),
    **{
        name: lowering
        for module in (heads, linear, piecewise, products, recurrent, resize, smooth, windows)
        for name, lowering in module.OPERATORS.items()
    },
}
ACCEPTING_INFINITY = ("Clip", "Max", "Min")


def lower_call(call: Call) -> Sequence[Value | None]:
    read = call.inputs[:1] if call.operator == "CastLike" else call.inputs
    if call.operator in constants.OPERATORS:
        return [constants.OPERATORS[call.operator](call)]
    if any(isinstance(value, Headed) for value in read):
        return heads.after_head(call)
    if not any(isinstance(value, Linear) for value in read):
        return shapes.rearrange(call) if call.operator in shapes.MOVES else constants.evaluate(call)
    _check_constants(call)
    if call.operator not in ON_VARIABLES:
        raise InputError("it is not supported on values that depend on the input")
    result = ON_VARIABLES[call.operator](call)
    if isinstance(result, Linear):
        _check_result(result)
    return result if isinstance(result, list) else [result]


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
