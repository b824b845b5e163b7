"""Arithmetic on tensors that depend on the input, which adds as few nodes as it can."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from scipy import sparse

from networks.arrays import Array, Matrix, Weights, unrolled
from networks.convolution import Convolution
from networks.network import Affine, Max, Node, Product, Relu, Smooth
from networks.onnx.limits import check_neurons, check_size
from networks.onnx.values import Linear, as_linear, entries, is_identity, positions, weighted_sums
from networks.rounding import Rounding

# Two affine maps become one if that has at most twice their weights, or is tiny anyway.
FOLD_GROWTH, FOLD_ALLOWANCE = 2, 1000


class Builder:
    """Affine maps stay pending in `Linear` values until a ReLU, a maximum or a fork needs them.

    Each weight of a pending map comes from one path through the model's operators, so nothing
    has cancelled in it, and its `Rounding` holds in whatever order a runtime applies them.
    """

    def __init__(self, input_size: int, types: set[type[np.floating]]) -> None:
        self.input_size, self.mixes_types = input_size, len(types) > 1
        self.dtype = np.float32 if np.float32 in types else np.float64
        self._tiny, self._huge = float(np.finfo(self.dtype).tiny), float(np.finfo(self.dtype).max)
        self.nodes: list[Node] = []
        self.structured = True  # Whether large convolutions stay operators.
        self._weight_count = 0

    def _append(self, node: Node, shape: tuple[int, ...]) -> Linear:
        value = Linear.of(len(self.nodes) + 1, shape)
        self._weight_count += value.size
        if isinstance(node, Affine):
            self._weight_count += sum(entries(weights).size for weights in node.terms.values())
        check_size([self._weight_count])
        self.nodes.append(node)
        return value

    def settle(self, value: Linear) -> Linear:
        """The same value as a whole tensor of the network."""
        if value.selection() and is_identity(*value.terms.values()):
            return value
        return self.affine_node(value)

    def affine_node(self, value: Linear) -> Linear:
        terms = {source: _tidy(weights) for source, weights in sorted(value.terms.items())}
        terms = terms or {0: sparse.csr_array((value.size, self.input_size))}
        if self.dtype == np.float64:  # our own folding is no more precise than the model
            value = self.rounded(value, value.rounding.count)
        return self._append(Affine(terms, value.bias.flatten(), value.rounding), value.shape)

    def rounded(self, value: Linear, count: int, gain: float = 1.0) -> Linear:
        """The value after `count` more roundings, of numbers up to `gain` times as large.

        A runtime may apply a factor later than the file does, so every gain scales an underflow.
        """
        before = value.rounding
        peak = before.peak[0] * gain, before.peak[1] * gain
        floor = before.floor + count * self._tiny * sum(peak) if count else before.floor
        return replace(
            value, rounding=Rounding(before.count + count, before.bias_size, floor, peak)
        )

    def share(self, value: Linear) -> Linear:
        """Prepare a value for several uses, so that its weights are stored once."""
        return self.settle(value) if value.weight_count > value.size else value

    def apply(self, matrix: Weights, value: Linear, shape: tuple[int, ...]) -> Linear:
        """`matrix @ value`, on the flat value, given the shape."""
        check_neurons(shape)
        sizes = abs(matrix)
        gain = float(_row_sums(sizes).max(initial=1))
        count = int(_nonzeros(matrix, 1).max(initial=0))
        if count == 1 and np.isin(entries(sizes), (0, 1)).all():
            count = 0
        terms = _folded(matrix, value)
        if terms is None:
            # A runtime may still move the value's last factor past the matrix.
            value = self.rounded(value, 0, gain)
            underflow = count * self._tiny * sum(value.rounding.peak)
            value, count = self.settle(value), count + 1
            terms = dict.fromkeys(value.terms, matrix)
        else:
            underflow = 0.0
        before = value.rounding
        peak = before.peak
        if count and any(_has_below(w, self._tiny) for w in (matrix, *terms.values())):
            # A fused weight that underflows errs by tiny * source: this peak limits the source.
            peak = max(peak[0], math.sqrt(self._huge)), peak[1]
        after = Rounding(
            before.count, sizes @ before.bias_size, sizes @ before.floor + underflow, peak
        )
        product = Linear(terms, (matrix @ value.bias.ravel()).reshape(shape), after)
        return self.rounded(product, count, gain)

    def combine(self, value: Linear, columns: Array, weights: Array | float) -> Linear:
        """Sums of `weights * value[columns]` along the last axis; column -1 counts as zero."""
        shape = np.broadcast_shapes(columns.shape, np.shape(weights))[:-1]
        return self.apply(weighted_sums(columns, weights, value.size), value, shape)

    def select(self, value: Linear, indices: Array) -> Linear:
        if np.array_equal(np.ravel(indices), np.arange(value.size)):
            return value.reshape(np.shape(indices))
        picked = self.combine(value, np.asarray(indices)[..., None], 1.0)
        return replace(picked, terms={source: w for source, w in picked.terms.items() if w.size})

    def broadcast(self, value: Array | Linear, shape: tuple[int, ...]) -> Linear:
        check_neurons(shape)
        if not isinstance(value, Linear):
            return as_linear(np.broadcast_to(value, shape))
        return self.select(value, np.broadcast_to(positions(value.shape), shape))

    def scale(self, value: Linear, factor: Array | float) -> Linear:
        if np.ndim(factor) == 0 and factor == 1:
            return value
        return self.combine(value, positions(value.shape)[..., None], np.asarray(factor)[..., None])

    def multiply(self, left: Array | Linear, right: Array | Linear) -> Linear:
        if not isinstance(right, Linear):
            return self.scale(as_linear(left), np.asarray(right, float))
        if not isinstance(left, Linear):
            return self.multiply(right, left)
        if left is right:
            return self.smooth("square", left)
        shape = np.broadcast_shapes(left.shape, right.shape)
        first, second = (self._tensor(self.broadcast(side, shape)) for side in (left, right))
        if first == second:
            return self._append(Smooth(first, "square"), shape)
        low, high = sorted((first, second))
        match self.nodes[high - 1]:
            case Smooth(source, "sigmoid") if source == low:
                return self._append(Smooth(low, "silu"), shape)
        return self._append(Product(first, second), shape)

    def smooth(self, function: str, value: Linear) -> Linear:
        return self._append(Smooth(self._tensor(value), function), value.shape)

    def _tensor(self, value: Linear) -> int:
        [tensor] = self.settle(value).terms
        return tensor

    def widened(self, value: Linear, roundoffs: float) -> Linear:
        """The value, with an absolute error besides."""
        floor = value.rounding.floor + roundoffs * float(np.finfo(self.dtype).epsneg)
        return replace(value, rounding=replace(value.rounding, floor=floor))

    def add(self, *values: Array | Linear) -> Linear:
        shape = np.broadcast_shapes(*(value.shape for value in values))
        first, *others = (self.broadcast(value, shape) for value in values)
        return reduce(self._add, others, first)

    def _add(self, left: Linear, right: Linear) -> Linear:
        if not (right.terms or right.rounding.bias_size.any()):
            return left
        # A runtime may start either side's running sum from the other side.
        count = left.rounding.count + right.rounding.count
        shared = left.terms.keys() & right.terms.keys()
        if any(_overlap(left.terms[source], right.terms[source]) for source in shared):
            right = self.affine_node(self.rounded(right, 1))
        terms = dict(left.terms)
        for source, weights in right.terms.items():
            terms[source] = unrolled(terms[source]) + weights if source in terms else weights
        a, b = left.rounding, right.rounding
        peak = a.peak[0] + b.peak[0], a.peak[1] + b.peak[1]
        rounding = Rounding(count, a.bias_size + b.bias_size, a.floor + b.floor, peak)
        return self.rounded(Linear(terms, np.asarray(left.bias + right.bias), rounding), 1)

    def concatenate(self, values: Sequence[Array | Linear]) -> Linear:
        """The flat values, end to end."""
        parts = [as_linear(value) for value in values]
        if len(parts) == 1:
            return parts[0].reshape((-1,))
        check_neurons([sum(part.size for part in parts)])
        parts = [self.settle(part) if _holds_convolution(part) else part for part in parts]
        check_size([sum(part.weight_count for part in parts)])
        widths = {source: w.shape[1] for part in parts for source, w in part.terms.items()}
        terms: dict[int, Weights] = {}
        for source, width in widths.items():
            blocks = [part.terms.get(source, (part.size, width)) for part in parts]
            if all(isinstance(block, np.ndarray) for block in blocks):
                terms[source] = np.vstack(blocks)
            else:
                terms[source] = sparse.vstack([sparse.csr_array(b) for b in blocks], format="csr")
        roundings = [part.rounding for part in parts]
        rounding = Rounding(
            max(each.count for each in roundings),
            np.concatenate([each.bias_size for each in roundings]),
            np.concatenate([each.floor for each in roundings]),
            (max(each.peak[0] for each in roundings), max(each.peak[1] for each in roundings)),
        )
        return Linear(terms, np.concatenate([part.bias.ravel() for part in parts]), rounding)

    def relu(self, value: Linear) -> Linear:
        picked = value.selection()
        if picked and picked[0] and isinstance(self.nodes[picked[0] - 1], Relu):
            return value
        return self._append(Relu(self._tensor(value)), value.shape)

    def maximum(self, value: Linear, groups: Array) -> Linear:
        """The largest of `value[groups]` along the last axis."""
        if groups.shape[-1] == 1:
            return self.select(value, groups[..., 0])
        picked = value.selection() or self.settle(value).selection()
        assert picked
        source, indices = picked
        self._weight_count += groups.size
        members = indices[groups].reshape(-1, groups.shape[-1]).astype(np.intp)
        return self._append(Max(source, members), groups.shape[:-1])


def _folded(matrix: Weights, value: Linear) -> dict[int, Weights] | None:
    """The terms of `matrix @ value`, unless they are large or two paths meet in one weight."""
    if isinstance(matrix, Convolution):
        plain = all(map(is_identity, value.terms.values()))
        return dict.fromkeys(value.terms, matrix) if plain else None
    if _holds_convolution(value):
        return _rescaled(matrix, value)
    size = sum(_product_size(matrix, weights) for weights in value.terms.values())
    if size > FOLD_GROWTH * (matrix.size + value.weight_count) + FOLD_ALLOWANCE:
        return None
    terms = {}
    for source, weights in value.terms.items():
        product = terms[source] = _product(matrix, weights)
        if product is not matrix:
            paths = _nonzeros(matrix, 0) @ _nonzeros(weights, 1)
            if np.count_nonzero(entries(product)) < paths:
                return None
    return terms


def _holds_convolution(value: Linear) -> bool:
    return any(isinstance(weights, Convolution) for weights in value.terms.values())


def _rescaled(matrix: Matrix, value: Linear) -> dict[int, Weights] | None:
    """A convolution takes in only a factor for each channel, and only if no weight vanishes."""
    factors = matrix.diagonal()
    if matrix.shape[0] != value.size or np.count_nonzero(factors) < _nonzeros(matrix, 1).sum():
        return None
    terms: dict[int, Weights] = {}
    for source, w in value.terms.items():
        scaled = w.scaled(factors) if isinstance(w, Convolution) else _product(matrix, w)
        if scaled is None or np.count_nonzero(entries(scaled)) < np.count_nonzero(entries(w)):
            return None
        terms[source] = scaled
    return terms


def _row_sums(weights: Weights) -> Array:
    return weights.row_sums() if isinstance(weights, Convolution) else weights.sum(axis=1)


def _nonzeros(weights: Weights, axis: int) -> Array:
    if isinstance(weights, Convolution):
        return (abs(weights if axis else weights.T) > 0).row_sums()
    return (weights != 0).sum(axis=axis)


def _has_below(weights: Weights, limit: float) -> bool:
    values = entries(weights)
    return bool(values[(values < limit) & (values > -limit)].any())


def _overlap(left: Weights, right: Weights) -> bool:
    if isinstance(left, Convolution) or isinstance(right, Convolution):
        return True
    return bool(((left != 0) * (right != 0)).sum())


def _product_size(left: Matrix, right: Matrix) -> int:
    """An upper bound on the nonzeros of the product."""
    full = math.prod((left.shape[0], right.shape[1]))
    if isinstance(left, np.ndarray):
        return full
    if isinstance(right, np.ndarray):
        return np.count_nonzero(np.diff(left.indptr)) * right.shape[1]
    return min(full, int(np.diff(right.indptr)[left.indices].sum()))


def _product(left: Matrix, right: Matrix) -> Matrix:
    if is_identity(right):
        return left
    if (
        isinstance(right, np.ndarray)
        and 2 * _product_size(left, right) < len(right.T) * left.shape[0]
    ):
        right = sparse.csr_array(right)  # mostly padding, which a dense product would store
    return left @ right


def _tidy(weights: Weights) -> Weights:
    if isinstance(weights, Convolution):
        return weights
    if isinstance(weights, np.ndarray):
        return np.ascontiguousarray(weights, float)
    weights.sum_duplicates()
    return weights
