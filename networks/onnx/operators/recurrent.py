"""A plain RNN, written out step by step."""

import numpy as np

from networks.arrays import Array
from networks.errors import InputError
from networks.onnx.limits import MAX_OPERATORS, check_size
from networks.onnx.operators.call import Call, Lowering
from networks.onnx.operators.products import matmul, moved
from networks.onnx.values import Linear, Value, as_linear, positions


def _rnn(call: Call) -> list[Value | None]:
    build, (steps, batch, _) = call.build, call.inputs[0].shape
    if call.get("layout") or call.get("clip") or (call.weights(4, default=steps) != steps).any():
        raise InputError("a batch-first layout, clipping and sequence lengths are not supported")
    check_size([steps], MAX_OPERATORS, "steps")
    directions, hidden, _ = call.weights(1).shape
    data = build.share(as_linear(call.inputs[0]))
    start = [*call.inputs, *[None] * 5][5]
    start = np.zeros((directions, batch, hidden)) if start is None else start
    runs = [_run(call, data, start, direction) for direction in range(directions)]
    every = build.concatenate([run[step] for step in range(steps) for run in runs])
    last = build.concatenate([next(reversed(run.values())) for run in runs])
    return [every.reshape((steps, directions, batch, hidden)), last.reshape(start.shape)]


def _run(call: Call, data: Linear, start: Array | Linear, direction: int) -> dict[int, Linear]:
    """The state after each step, in the order computed."""
    build, steps = call.build, range(data.shape[0])
    weights, recurrent = (call.weights(slot)[direction].T for slot in (1, 2))
    biases = call.weights(3, default=np.zeros((2, 2)))[direction].reshape(2, -1)
    activation = call.get("activations", [b"Tanh"] * 2)[direction].decode().lower()
    if activation not in ("relu", "tanh", "sigmoid"):
        raise InputError(f"the activation {activation} is not supported")
    state, states = moved(build, start, lambda array: array[direction]), {}
    for step in reversed(steps) if direction or call.get("direction") == "reverse" else steps:
        seen = matmul(build, build.select(data, positions(data.shape)[step]), weights)
        total = build.add(seen, matmul(build, state, recurrent), *biases)
        state = build.relu(total) if activation == "relu" else build.smooth(activation, total)
        states[step] = state
    return states


OPERATORS: dict[str, Lowering] = {"RNN": _rnn}
