"""What an ONNX tensor is while a graph is lowered: a constant, or a function of the input."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse

from networks.arrays import Array, Matrix, Weights
from networks.convolution import Convolution
from networks.network import Head
from networks.onnx.limits import check_neurons, check_size
from networks.rounding import Rounding

# A dense layer of this many weights, of which at most this share are not zero, is stored sparse.
LARGE_LAYER, SPARSE_SHARE = 100_000, 0.02


@dataclass(frozen=True, eq=False)
class Linear:
    """An affine function of network tensors that is not yet a node. `bias` carries the shape.

    `rounding` accounts for the operators that were folded into it.
    """

    terms: dict[int, Weights]
    bias: Array
    rounding: Rounding

    @classmethod
    def of(cls, tensor: int, shape: tuple[int, ...]) -> "Linear":
        check_neurons(shape)
        bias = np.zeros(shape)
        return cls({tensor: sparse.eye_array(bias.size, format="csr")}, bias, exact(bias))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.bias.shape

    @property
    def size(self) -> int:
        return self.bias.size

    @property
    def weight_count(self) -> int:
        return sum(weights.size for weights in self.terms.values())

    def reshape(self, shape: tuple[int, ...]) -> "Linear":
        return replace(self, bias=self.bias.reshape(shape))

    def selection(self) -> tuple[int, Array] | None:
        """The tensor and the indices into it, if this only picks out entries of one tensor."""
        if len(self.terms) != 1 or self.rounding.count or self.bias.any():
            return None
        [(tensor, weights)] = self.terms.items()
        indices = _selected(weights)
        return None if indices is None else (tensor, indices)


@dataclass(frozen=True, eq=False)
class Headed:
    """`head` applied to `logits` by the node that `origin` names."""

    head: Head
    logits: Linear
    origin: str

    @property
    def shape(self) -> tuple[int, ...]:
        return self.logits.shape


Value: TypeAlias = Array | Linear | Headed


def as_linear(value: Array | Linear) -> Linear:
    if isinstance(value, Linear):
        return value
    constant = np.asarray(value, float)
    return Linear({}, constant, exact(constant))


def exact(bias: Array) -> Rounding:
    """A peak of at least 1 also covers products of weights, which a runtime may form first."""
    size = abs(bias).ravel()
    return Rounding(0, size, np.zeros(bias.size), (1.0, float(size.max(initial=1))))


def positions(shape: tuple[int, ...]) -> Array:
    """The flat index of each entry. Pushed through a shape operator, it shows what goes where."""
    check_neurons(shape)
    return np.arange(np.prod(shape, dtype=int), dtype=np.int32).reshape(shape)


def weighted_sums(columns: Array, weights: Array | float, width: int) -> sparse.csr_array:
    """The matrix whose rows add `weights * x[columns]` along the last axis; -1 means padding."""
    shape = np.broadcast_shapes(columns.shape, np.shape(weights))
    check_neurons(shape[:-1])
    check_size(shape)
    used = (columns >= 0) & (np.asarray(weights) != 0)
    starts = np.append(0, np.cumsum(used.sum(axis=-1))).astype(np.int32)
    values, indices = (np.broadcast_to(array, shape)[used] for array in (weights, columns))
    return sparse.csr_array((values, indices, starts), (len(starts) - 1, width), float)


def layer_weights(matrix: Array) -> Matrix:
    if (
        matrix.size < LARGE_LAYER
        or np.count_nonzero(used := matrix != 0) > SPARSE_SHARE * used.size
    ):
        return np.ascontiguousarray(matrix, float)
    order: Literal["C", "F"] = "C" if used.flags.c_contiguous else "F"
    places = np.unravel_index(np.flatnonzero(used.ravel(order)), used.shape, order)
    return sparse.csr_array((matrix[places], places), matrix.shape, float)


def entries(weights: Weights) -> Array:
    if isinstance(weights, Convolution):
        return weights.kernels
    return weights if isinstance(weights, np.ndarray) else weights.data


def is_identity(weights: Weights) -> bool:
    indices = _selected(weights)
    return indices is not None and np.array_equal(indices, np.arange(weights.shape[1]))


def _selected(weights: Weights) -> Array | None:
    """The column that each row copies, if every row is a single one."""
    if not isinstance(weights, sparse.csr_array) or weights.size != weights.shape[0]:
        return None
    copies = (np.diff(weights.indptr) == 1).all() and (weights.data == 1).all()
    return weights.indices if copies else None
