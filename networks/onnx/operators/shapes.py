"""Operators that only move entries. Each is written for arrays, and lowered by moving indices."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from networks.arrays import Array
from networks.errors import InputError
from networks.onnx.limits import MAX_NEURONS, MAX_WEIGHTS, check_size
from networks.onnx.operators.call import Call
from networks.onnx.operators.constants import runner
from networks.onnx.values import Value, positions

PAD_VALUE = 2
# Operators that onnxruntime applies to the indices for us, with the inputs whose entries they move.
RUN_ON_INDICES = {
    "CenterCropPad": (0,),
    "Compress": (0,),
    "DepthToSpace": (0,),
    "GatherElements": (0,),
    "GatherND": (0,),
    "ReverseSequence": (0,),
    "ScatterElements": (0, 2),
    "ScatterND": (0, 2),
    "SpaceToDepth": (0,),
    "Trilu": (0,),
    "Where": (1, 2),
    "ai.onnx.ml.ArrayFeatureExtractor": (0,),
}


def rearrange(call: Call) -> list[Value | None]:
    if call.operator == "Pad":
        fill = call.weights(PAD_VALUE, "value", 0.0).reshape(())
        call = replace(call, inputs=[*[*call.inputs, None][:PAD_VALUE], fill, *call.inputs[3:]])
    several = {"Concat": range(len(call.inputs)), "Pad": (0, PAD_VALUE)}
    slots = several.get(call.operator) or RUN_ON_INDICES.get(call.operator, (0,))
    moved = [call.inputs[slot] for slot in slots]
    if all(isinstance(value, np.ndarray) for value in moved):
        return [*_move(call)]
    pool = call.build.concatenate(moved)
    indices, start = list(call.inputs), 0
    for slot, value in zip(slots, moved, strict=True):
        indices[slot] = np.asarray(start + positions(value.shape))
        start += value.size
    on_indices = replace(call, inputs=indices)
    pieces = _move(on_indices) if call.operator in MOVES else _run(on_indices, slots)
    return [call.build.select(pool, piece) for piece in pieces]


def _run(call: Call, slots: Sequence[int]) -> list[Array]:
    """Indices go in from 1, so that an entry that is filled with zero comes out as -1."""
    if call.get("reduction", "none") != "none":
        raise InputError("a reduction is not supported")
    for slot in range(len(call.inputs)):
        call.optional(slot)
    run = runner(call, dict.fromkeys(slots, np.dtype(np.float32)))
    results = run(*(np.float32(call.inputs[slot] + 1) for slot in slots))
    return [np.asarray(result.astype(np.int32) - 1) for result in results]


def _move(call: Call) -> list[Array]:
    result = MOVES[call.operator](call, call.inputs[0])
    return result if isinstance(result, list) else [np.asarray(result)]


def _check_growth(data: Array, shape: Any) -> None:
    limit = MAX_WEIGHTS if data.dtype.kind == "f" else MAX_NEURONS
    check_size(shape, limit, "values in one tensor")


def _reshape(call: Call, data: Array) -> Array:
    shape = call.integers(1, "shape")
    if not call.get("allowzero"):
        shape = [length or data.shape[axis] for axis, length in enumerate(shape)]
    return data.reshape(shape)


def _flatten(call: Call, data: Array) -> Array:
    return data.reshape(np.prod(data.shape[: call.get("axis", 1)], dtype=int), -1)


def _dropout(call: Call, data: Array) -> Array:
    if call.optional(2, default=False) and call.optional(1, default=0.5):
        raise InputError("it is in training mode; export the model in evaluation mode")
    return data


def _concat(call: Call, data: Array) -> Array:
    _check_growth(data, [sum(part.size for part in call.inputs)])
    return np.concatenate(call.inputs, call.get("axis", 1))


def _split(call: Call, data: Array) -> list[Array]:
    axis, count = call.get("axis", 0), len(call.node.output)
    lengths = call.integers(1, "split", [-(-data.shape[axis] // count)] * count)
    return np.split(data, np.cumsum(lengths)[:-1], axis)


def _slice(call: Call, data: Array) -> Array:
    starts, ends = call.integers(1, "starts"), call.integers(2, "ends")
    axes = call.integers(3, "axes", range(len(starts)))
    steps = call.integers(4, default=[1] * len(starts))
    slices = [slice(None)] * data.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        slices[axis] = slice(max(start, -data.shape[axis]), end, step)
    return data[tuple(slices)]


def _gather(call: Call, data: Array) -> Array:
    indices, axis = call.optional(1), call.get("axis", 0)
    _check_growth(data, [indices.size, data.size // data.shape[axis]])
    return np.take(data, indices, axis)


def _pad(call: Call, data: Array) -> Array:
    widths = np.zeros((data.ndim, 2), int)
    axes = call.integers(3, default=range(data.ndim))
    widths[axes] = np.reshape(call.integers(1, "pads"), (2, -1)).T
    crops, widths = np.maximum(-widths, 0), np.maximum(widths, 0)
    data = data[tuple(slice(before, -after or None) for before, after in crops)]
    _check_growth(data, data.shape + widths.sum(axis=1, dtype=float))
    if (mode := call.get("mode", "constant")) != "constant":
        return np.pad(data, widths, mode)
    return np.pad(data, widths, constant_values=call.inputs[PAD_VALUE])


def _expand(call: Call, data: Array) -> Array:
    shape = np.broadcast_shapes(data.shape, call.integers(1))
    _check_growth(data, shape)
    return np.broadcast_to(data, shape)


def _tile(call: Call, data: Array) -> Array:
    _check_growth(data, [data.size, *call.integers(1)])
    return np.tile(data, call.integers(1))


KEEPING_ORDER: dict[str, Callable[[Call, Array], Any]] = {
    "Dropout": _dropout,
    "Flatten": _flatten,
    "Identity": lambda call, data: data,
    "Reshape": _reshape,
    "Squeeze": lambda call, data: data.squeeze(tuple(call.integers(1, "axes", [])) or None),
    "Unsqueeze": lambda call, data: np.expand_dims(data, call.integers(1, "axes")),
    "ai.onnx.ml.ZipMap": lambda call, data: data,
}
MOVES: dict[str, Callable[[Call, Array], Any]] = KEEPING_ORDER | {
    "Concat": _concat,
    "Expand": _expand,
    "Gather": _gather,
    "Pad": _pad,
    "Slice": _slice,
    "Split": _split,
    "Tile": _tile,
    "Transpose": lambda call, data: data.transpose(call.get("perm")),
}
