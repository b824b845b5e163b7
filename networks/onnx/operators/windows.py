"""Convolution and pooling, in any number of dimensions."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from networks.arrays import Array, Weights
from networks.convolution import Convolution, Taps
from networks.errors import InputError
from networks.onnx.limits import check_neurons, check_size
from networks.onnx.operators.call import Call, Lowering
from networks.onnx.operators.linear import averages
from networks.onnx.values import Linear, weighted_sums

SAME = ("SAME_UPPER", "SAME_LOWER")
# A convolution with more weights than this, counted at each position, is not unrolled.
MOST_UNROLLED = 100_000


@dataclass(frozen=True)
class Axis:
    """`count` windows of `kernel` taps, sliding along `length` entries and their padding."""

    length: int
    kernel: int
    stride: int
    dilation: int
    before: int
    after: int
    count: int = 0

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    def taps(self) -> Array:
        starts = np.arange(self.count)[:, None] * self.stride - self.before
        return starts + np.arange(self.kernel) * self.dilation

    def padded(self, total: int, extra_after: bool) -> "Axis":
        total = max(total, 0)
        before = total // 2 if extra_after else total - total // 2
        return replace(self, before=before, after=total - before)


def _declared_axes(call: Call, kernel: tuple[int, ...]) -> list[Axis]:
    lengths = call.data.shape[2:]
    rank = len(lengths)
    explicit = call.get("pads") if call.get("auto_pad") != "VALID" else None
    pads = explicit or [0] * 2 * rank
    strides, dilations = (call.get(name) or [1] * rank for name in ("strides", "dilations"))
    columns = lengths, kernel, strides, dilations, pads[:rank], pads[rank:]
    if not rank or any(len(column) != rank for column in columns):
        raise InputError(f"its kernel or attributes do not fit an input of shape {call.data.shape}")
    if min(*kernel, *strides, *dilations) < 1 or min(pads) < 0:
        raise InputError("kernel sizes, strides and dilations must be positive, pads not negative")
    return [Axis(*column) for column in zip(*columns, strict=True)]


def _slide(call: Call, axis: Axis) -> Axis:
    if (mode := call.get("auto_pad")) in SAME:
        count = -(-axis.length // axis.stride)
        axis = axis.padded((count - 1) * axis.stride + axis.span - axis.length, mode == SAME[0])
    room = axis.length + axis.before + axis.after - axis.span
    count = room // axis.stride + 1
    # ceil_mode adds a partial window, unless that would start beyond the data.
    if call.get("ceil_mode") and room % axis.stride:
        count += count * axis.stride < axis.length + axis.before
    if count < 1:
        raise InputError(f"its window is larger than the input of shape {call.data.shape}")
    return replace(axis, count=count)


def _windows(axes: list[Axis], planes: int) -> Array:
    """Flat input indices, as (plane, window, tap), with -1 for a tap on the padding."""
    check_neurons([planes, *(axis.count for axis in axes)])
    check_size([planes, *(axis.count * axis.kernel for axis in axes)])
    indices = np.arange(planes, dtype=np.int32).reshape(-1, 1, 1)
    for axis in axes:
        taps = axis.taps().clip(-1, axis.length).astype(np.int32)[:, None, :]
        outer = indices[:, :, None, :, None]
        inside = (outer >= 0) & (taps >= 0) & (taps < axis.length)
        indices = np.where(inside, outer * axis.length + taps, -1)
        indices = indices.reshape(planes, -1, outer.shape[3] * axis.kernel)
    return indices


def _convolution(call: Call, axes: list[Axis], channels: int) -> Weights:
    kernels, groups, batch = call.weights(1), call.get("group", 1), call.data.shape[0]
    if groups * kernels.shape[1] != channels or len(kernels) % groups:
        raise InputError(f"weights of shape {kernels.shape} do not fit {channels} channels")
    positions = math.prod(axis.count for axis in axes)
    if call.build.structured and positions > 1 and batch * kernels.size * positions > MOST_UNROLLED:
        return _structured(kernels, axes, groups, batch)
    check_size([batch, kernels.size, positions])
    windows = _windows(axes, batch * channels)
    columns = windows.reshape(batch, groups, 1, -1, *windows.shape[1:]).swapaxes(3, 4)
    columns = columns.reshape(*columns.shape[:4], -1)
    weights = kernels.reshape(groups, -1, 1, columns.shape[-1])
    width = batch * channels * math.prod(axis.length for axis in axes)
    return weighted_sums(columns, weights, width)


def _structured(kernels: Array, axes: list[Axis], groups: int, batch: int) -> Convolution:
    """The samples of a batch are further groups."""
    check_neurons([batch, len(kernels), *(axis.count for axis in axes)])
    check_size([batch, kernels.size])
    inputs, outputs = zip(*((axis.length, axis.count) for axis in axes), strict=True)
    [windows] = _windows(axes, 1)
    table = np.where(windows < 0, math.prod(inputs), windows).T.astype(np.intp, order="C")
    by_group = kernels.reshape(groups, -1, kernels.shape[1], len(table)).swapaxes(1, 3)
    return Convolution(np.tile(by_group, (batch, 1, 1, 1)).copy(), Taps(table, inputs, outputs))


def _with_bias(call: Call, matrix: Weights, channels: int, lengths: list[int]) -> Linear:
    product = call.build.apply(matrix, call.data, (call.data.shape[0], channels, *lengths))
    return call.build.add(product, call.weights(2, default=0).reshape(-1, *[1] * len(lengths)))


def _conv(call: Call) -> Linear:
    filters, _, *kernel = call.weights(1).shape
    axes = [_slide(call, axis) for axis in _declared_axes(call, tuple(kernel))]
    matrix = _convolution(call, axes, call.data.shape[1])
    return _with_bias(call, matrix, filters, [axis.count for axis in axes])


def _conv_transpose(call: Call) -> Linear:
    """The transpose of the convolution that maps this operator's output to its input."""
    _, group_channels, *kernel = call.weights(1).shape
    extras = call.get("output_padding") or [0] * len(kernel)
    wanted, mode = call.get("output_shape", [])[-len(kernel) :], call.get("auto_pad")
    axes = []
    for index, axis in enumerate(_declared_axes(call, tuple(kernel))):
        full = (axis.length - 1) * axis.stride + axis.span + extras[index]
        if wanted or mode in SAME:
            target = wanted[index] if wanted else axis.length * axis.stride
            axis = axis.padded(full - target, mode == SAME[0])
        length = wanted[index] if wanted else full - axis.before - axis.after
        axes.append(replace(axis, length=length, count=axis.length))
    channels, lengths = group_channels * call.get("group", 1), [axis.length for axis in axes]
    check_neurons([call.data.shape[0], channels, *lengths])
    matrix = _convolution(call, axes, channels).T
    if not isinstance(matrix, Convolution):
        matrix = sparse.csr_array(matrix)
    return _with_bias(call, matrix, channels, lengths)


def _pool_windows(call: Call) -> tuple[list[Axis], Array]:
    kernel = tuple(call.integers(1, "kernel_shape"))
    axes = [_slide(call, axis) for axis in _declared_axes(call, kernel)]
    planes = call.data.shape[:2]
    windows = _windows(axes, math.prod(planes))
    if (windows.max(axis=-1) < 0).any():
        raise InputError("a window holds nothing but padding")
    return axes, windows.reshape(*planes, *(axis.count for axis in axes), -1)


def _max_pool(call: Call) -> Linear:
    _, windows = _pool_windows(call)
    groups = np.where(windows < 0, windows.max(axis=-1, keepdims=True), windows)
    return call.build.maximum(call.data, groups)


def _average_pool(call: Call) -> Linear:
    axes, windows = _pool_windows(call)
    counts = np.ones(())
    for axis in axes:
        low, high = (-axis.before, axis.after) if call.get("count_include_pad") else (0, 0)
        overhangs = axis.taps().max() >= axis.length + axis.after
        if call.get("count_include_pad") and axis.dilation > 1 and overhangs:
            raise InputError(
                "a dilated window overhangs the padding, and ONNX and onnxruntime disagree on "
                "its divisor"
            )
        counted = (axis.taps() >= low) & (axis.taps() < axis.length + high)
        counts = np.multiply.outer(counts, counted.sum(axis=1))
    return averages(call.build, call.data, windows, counts[..., None])


OPERATORS: dict[str, Lowering] = {
    "AveragePool": _average_pool,
    "Conv": _conv,
    "ConvTranspose": _conv_transpose,
    "MaxPool": _max_pool,
}
