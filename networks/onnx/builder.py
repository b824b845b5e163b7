"""Arithmetic on tensors that depend on the input, which adds as few nodes as it can."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from networks.arrays import Array, Matrix
from networks.network import Affine, Max, Node, Relu
from networks.onnx.limits import check_neurons, check_size
from networks.onnx.values import Linear, as_linear, is_identity, positions, weighted_sums

# Two affine maps become one if that has at most twice their weights, or is tiny anyway.
FOLD_GROWTH, FOLD_ALLOWANCE = 2, 1000


class Builder:
    """Affine maps stay pending in `Linear` values until a ReLU, a maximum or a fork needs them."""

    def __init__(self, input_size: int) -> None:
        self.input_size = input_size
        self.nodes: list[Node] = []
        self._weight_count = 0

    def _append(self, node: Node, shape: tuple[int, ...]) -> Linear:
        value = Linear.of(len(self.nodes) + 1, shape)
        self._weight_count += value.size
        if isinstance(node, Affine):
            self._weight_count += sum(weights.size for weights in node.terms.values())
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
        return self._append(Affine(terms, value.bias.flatten()), value.shape)

    def share(self, value: Linear) -> Linear:
        """Prepare a value for several uses, so that its weights are stored once."""
        return self.settle(value) if value.weight_count > value.size else value

    def apply(self, matrix: Matrix, value: Linear, shape: tuple[int, ...]) -> Linear:
        """`matrix @ value`, on the flat value, given the shape."""
        check_neurons(shape)
        folded = sum(_product_size(matrix, weights) for weights in value.terms.values())
        if folded > FOLD_GROWTH * (matrix.size + value.weight_count) + FOLD_ALLOWANCE:
            value = self.settle(value)
        products = {source: _product(matrix, weights) for source, weights in value.terms.items()}
        terms = {source: weights for source, weights in products.items() if weights.size}
        return Linear(terms, (matrix @ value.bias.ravel()).reshape(shape))

    def combine(self, value: Linear, columns: Array, weights: Array | float) -> Linear:
        """Sums of `weights * value[columns]` along the last axis; column -1 counts as zero."""
        shape = np.broadcast_shapes(columns.shape, np.shape(weights))[:-1]
        return self.apply(weighted_sums(columns, weights, value.size), value, shape)

    def select(self, value: Linear, indices: Array) -> Linear:
        if np.array_equal(np.ravel(indices), np.arange(value.size)):
            return value.reshape(np.shape(indices))
        return self.combine(value, np.asarray(indices)[..., None], 1.0)

    def broadcast(self, value: Array | Linear, shape: tuple[int, ...]) -> Linear:
        check_neurons(shape)
        if not isinstance(value, Linear):
            return as_linear(np.broadcast_to(value, shape))
        return self.select(value, np.broadcast_to(positions(value.shape), shape))

    def scale(self, value: Linear, factor: Array | float) -> Linear:
        if np.ndim(factor) == 0 and factor == 1:
            return value
        return self.combine(value, positions(value.shape)[..., None], np.asarray(factor)[..., None])

    def add(self, *values: Array | Linear) -> Linear:
        shape = np.broadcast_shapes(*(value.shape for value in values))
        terms: dict[int, Matrix] = {}
        bias = np.zeros(())
        for value in values:
            addend = self.broadcast(value, shape)
            bias = np.asarray(bias + addend.bias)
            for source, weights in addend.terms.items():
                terms[source] = terms[source] + weights if source in terms else weights
        return Linear(terms, bias)

    def concatenate(self, values: Sequence[Array | Linear]) -> Linear:
        """The flat values, end to end."""
        parts = [as_linear(value) for value in values]
        if len(parts) == 1:
            return parts[0].reshape((-1,))
        check_neurons([sum(part.size for part in parts)])
        check_size([sum(part.weight_count for part in parts)])
        widths = {source: w.shape[1] for part in parts for source, w in part.terms.items()}
        terms: dict[int, Matrix] = {}
        for source, width in widths.items():
            blocks = [part.terms.get(source, (part.size, width)) for part in parts]
            if all(isinstance(block, np.ndarray) for block in blocks):
                terms[source] = np.vstack(blocks)
            else:
                terms[source] = sparse.vstack([sparse.csr_array(b) for b in blocks], format="csr")
        return Linear(terms, np.concatenate([part.bias.ravel() for part in parts]))

    def relu(self, value: Linear) -> Linear:
        picked = value.selection()
        if picked and picked[0] and isinstance(self.nodes[picked[0] - 1], Relu):
            return value
        [source] = self.settle(value).terms
        return self._append(Relu(source), value.shape)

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


def _tidy(weights: Matrix) -> Matrix:
    if isinstance(weights, np.ndarray):
        return np.ascontiguousarray(weights, float)
    weights.sum_duplicates()
    return weights
