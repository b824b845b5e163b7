"""A tensor written as an affine function of the variables made so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from encoders.rounding import rounding_error
from networks.arrays import Array, Matrix, Weights
from networks.network import Affine


@dataclass(frozen=True, eq=False)
class Expression:
    """The tensor lies within `slack` of `matrix @ variables + offset`, for variables in [-1, 1].

    Variables made after the expression have no column in it. `slack` gathers rounding errors.
    """

    matrix: Matrix
    offset: Array
    slack: Array

    @classmethod
    def of_variables(cls, rows: Array, first: int, scale: Array, offset: Array) -> "Expression":
        """`offset`, plus `scale` times one new variable, numbered from `first`, at each row."""
        shape = (len(offset), first + len(rows))
        starts = np.searchsorted(rows, np.arange(len(offset) + 1))
        matrix = sparse.csr_array((scale, np.arange(first, shape[1]), starts), shape)
        return cls(compact(matrix), offset, np.zeros(len(offset)))

    @classmethod
    def constant(cls, values: Array) -> "Expression":
        return cls(np.zeros((len(values), 0)), values, np.zeros(len(values)))

    @classmethod
    def of_affine(
        cls, node: Affine, sources: "Sequence[Expression] | Mapping[int, Expression]"
    ) -> "Expression":
        images = [sources[src].times(w, node.absolute[src]) for src, w in node.terms.items()]
        return sum(images, cls.constant(node.bias))

    @cached_property
    def size(self) -> Array:
        """A bound on the magnitude of the terms of each entry."""
        return abs(self.matrix).sum(axis=1) + np.abs(self.offset)

    def absolute_times(self, vector: Array) -> Array:
        return abs(self.matrix) @ vector

    def times(self, weights: Weights, absolute: Weights | None = None) -> "Expression":
        absolute = abs(weights) if absolute is None else absolute
        slack = absolute @ (self.slack + rounding_error(len(self.offset)) * self.size)
        return Expression(compact(weights @ self.matrix), weights @ self.offset, slack)

    def __add__(self, other: "Expression") -> "Expression":
        narrow, wide = sorted((self.matrix, other.matrix), key=lambda matrix: matrix.shape[1])
        if sparse.issparse(wide) and 8 * narrow.size + 10**6 < wide.shape[0] * wide.shape[1]:
            narrow = sparse.csr_array(narrow)  # Or the sum would be dense, and nearly all zeros.
        total = wide + widened(narrow, wide.shape[1]) if narrow.shape[1] else wide
        slack = self.slack + other.slack + rounding_error(0) * (self.size + other.size)
        return Expression(total, self.offset + other.offset, slack)

    def __neg__(self) -> "Expression":
        return Expression(-self.matrix, -self.offset, self.slack)

    def __sub__(self, other: "Expression") -> "Expression":
        return self + -other

    def shifted(self, amounts: Array) -> "Expression":
        return self + Expression.constant(amounts)

    def loosened(self, slack: Array) -> "Expression":
        looser = replace(self, slack=self.slack + slack)
        vars(looser)["size"] = self.size  # Costly, and the same.
        return looser

    @np.errstate(over="ignore")  # Callers check the size of what they keep.
    def scaled(self, factors: Array) -> "Expression":
        """Each entry times its factor. The one rounding fits in the room that other steps leave."""
        if isinstance(self.matrix, np.ndarray):
            matrix = self.matrix * factors[:, None]
        else:
            matrix = sparse.diags_array(factors, format="csr") @ self.matrix
        return Expression(matrix, self.offset * factors, self.slack * np.abs(factors))

    def take(self, rows: Array) -> "Expression":
        return Expression(self.matrix[rows], self.offset[rows], self.slack[rows])

    def placed(self, rows: Array, size: int) -> "Expression":
        """These entries at the given rows of a longer tensor that is zero elsewhere."""
        ones = (np.ones(len(rows)), (rows, np.arange(len(rows))))
        return self.times(sparse.csr_array(ones, (size, len(rows))))

    def at(self, variables: Array) -> Array:
        return self.matrix @ variables[: self.matrix.shape[1]] + self.offset

    def interval(self, lower: Array, upper: Array) -> tuple[Array, Array]:
        """Bounds on the tensor from bounds on the variables."""
        columns = self.matrix.shape[1]
        centre, radius = (upper + lower)[:columns] / 2, (upper - lower)[:columns] / 2
        middle = self.matrix @ centre + self.offset
        reach = self.absolute_times(radius) + self.slack + rounding_error(columns) * self.size
        return middle - reach, middle + reach


def compact(matrix: Matrix) -> Matrix:
    """Dense where BLAS beats sparse arithmetic."""
    if isinstance(matrix, np.ndarray):
        return matrix
    entries = matrix.shape[0] * matrix.shape[1]
    return matrix.toarray() if entries <= max(50_000, 8 * matrix.nnz) else matrix.tocsr()


def widened(matrix: Matrix, columns: int) -> Matrix:
    """With zero columns added on the right."""
    if matrix.shape[1] == columns:
        return matrix
    if isinstance(matrix, np.ndarray):
        result = np.zeros((len(matrix), columns), matrix.dtype)
        result[:, : matrix.shape[1]] = matrix
        return result
    return sparse.csr_array(
        (matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], columns)
    )


def power_of_two_above(values: Array) -> Array:
    """Scales that cause no rounding."""
    return np.ldexp(1.0, np.frexp(np.maximum(values, 1e-300))[1])


def stacked(parts: list[Expression]) -> Expression:
    columns = max(part.matrix.shape[1] for part in parts)
    blocks = [sparse.csr_array(widened(part.matrix, columns)) for part in parts]
    offsets, slacks = zip(*((part.offset, part.slack) for part in parts), strict=True)
    return Expression(sparse.vstack(blocks, "csr"), np.concatenate(offsets), np.concatenate(slacks))
