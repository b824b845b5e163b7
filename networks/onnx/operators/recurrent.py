"""RNN, GRU and LSTM, written out step by step."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter
from typing import TypeAlias

import numpy as np

from networks.arrays import Array
from networks.errors import InputError
from networks.onnx.builder import Builder
from networks.onnx.limits import MAX_OPERATORS, check_size
from networks.onnx.operators.call import Call, Lowering
from networks.onnx.operators.products import matmul, moved
from networks.onnx.values import Linear, Value, as_linear, positions

FIRST_STATE, PEEPHOLES = 5, 7
# The hidden state, and then an LSTM's memory.
State: TypeAlias = list[Array | Linear]


@dataclass(frozen=True)
class _Step:
    """One direction's weights, and the entry of the sequence that it is at."""

    call: Call
    direction: int
    entry: Linear

    def part(self, gate: int, state: Array | Linear | None = None) -> Linear:
        """What the entry adds to a gate, or else what the state does."""
        call, side = self.call, int(state is not None)
        directions, rows, hidden = call.weights(2).shape
        own = slice(gate * hidden, (gate + 1) * hidden)
        biases = call.weights(3, default=np.zeros((directions, 2 * rows))).reshape(-1, 2, rows)
        weights = call.weights(1 + side)[self.direction, own].T
        product = matmul(call.build, self.entry if state is None else state, weights)
        return call.build.add(product, biases[self.direction, side, own])

    def gate(self, gate: int, state: Array | Linear, function: str = "sigmoid") -> Linear:
        build = self.call.build
        total = build.add(self.part(gate), self.part(gate, state))
        return build.relu(total) if function == "relu" else build.smooth(function, total)


def _rnn(build: Builder, step: _Step, state: State) -> State:
    function = step.call.get("activations", [b"Tanh"] * 2)[step.direction].decode().lower()
    if function not in ("relu", "tanh", "sigmoid"):
        raise InputError(f"the activation {function} is not supported")
    return [step.gate(0, state[0], function)]


def _gru(build: Builder, step: _Step, state: State) -> State:
    [hidden] = state
    kept, reset = step.gate(0, hidden), step.gate(1, hidden)
    if step.call.get("linear_before_reset"):
        total = build.add(step.part(2), build.multiply(reset, step.part(2, hidden)))
        fresh = build.smooth("tanh", total)
    else:
        fresh = step.gate(2, build.multiply(reset, hidden), "tanh")
    replaced = build.add(np.ones(()), build.scale(kept, -1))
    return [build.settle(build.add(build.multiply(replaced, fresh), build.multiply(kept, hidden)))]


def _lstm(build: Builder, step: _Step, state: State) -> State:
    hidden, memory = state
    let_in, let_out, kept = (step.gate(gate, hidden) for gate in range(3))
    added = build.multiply(let_in, step.gate(3, hidden, "tanh"))
    memory = build.settle(build.add(build.multiply(kept, memory), added))
    return [build.multiply(let_out, build.smooth("tanh", memory)), memory]


CELLS: dict[str, Callable[[Builder, _Step, State], State]] = {
    "RNN": _rnn,
    "GRU": _gru,
    "LSTM": _lstm,
}


def _unrolled(call: Call) -> list[Value | None]:
    build, inputs = call.build, [*call.inputs, *[None] * PEEPHOLES]
    steps, batch, _ = call.inputs[0].shape
    options = ["layout", "clip", "input_forget", *["activations"] * (call.operator != "RNN")]
    if option := next(filter(call.get, options), None):
        raise InputError(f"its attribute {option} is not supported")
    if inputs[PEEPHOLES] is not None or (call.weights(4, default=steps) != steps).any():
        raise InputError("peepholes and sequence lengths are not supported")
    check_size([steps], MAX_OPERATORS, "steps")
    directions, _, hidden = call.weights(2).shape
    shape, data = (directions, batch, hidden), build.share(as_linear(call.inputs[0]))
    starts = inputs[FIRST_STATE : FIRST_STATE + 1 + (call.operator == "LSTM")]
    every, last = {}, []
    for direction in range(directions):
        pick = itemgetter(direction)
        state = [moved(build, np.zeros(shape) if x is None else x, pick) for x in starts]
        backward = direction or call.get("direction") == "reverse"
        for time in range(steps)[:: -1 if backward else 1]:
            step = _Step(call, direction, build.select(data, positions(data.shape)[time]))
            state = CELLS[call.operator](build, step, state)
            every[time, direction] = state[0]
        last.append(state)
    sequence = build.concatenate([every[key] for key in sorted(every)]).reshape((steps, *shape))
    return [sequence, *(build.concatenate(each).reshape(shape) for each in zip(*last, strict=True))]


OPERATORS: dict[str, Lowering] = dict.fromkeys(CELLS, _unrolled)
