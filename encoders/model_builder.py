"""Assemble a `Milp` from blocks of columns and rows."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from encoders.expression import Expression, power_of_two_above, widened
from encoders.milp import Milp
from networks.arrays import Array

# Solvers silently drop entries up to 1e-9. We drop ours first, and widen the row to match.
SMALLEST_ENTRY = 1e-8
# Less slack than this is far inside every solver's tolerance, and an equality serves them better.
NEGLIGIBLE_SLACK = 1e-10


class ModelBuilder:
    """Also keeps `known`, the columns' values at one input, to check the finished model against."""

    def __init__(self, scale_rows: bool = True, exact_slack: bool = False) -> None:
        self.scale_rows = scale_rows
        self.negligible_slack = 0 if exact_slack else NEGLIGIBLE_SLACK
        self.lower, self.upper, self.known = np.zeros((3, 0))
        self.integral = np.zeros(0, bool)
        self._blocks: list[tuple[sparse.csr_array, Array, Array]] = []

    def add_columns(
        self, known: Array, lower: ArrayLike = 0, upper: ArrayLike = 1, integral: ArrayLike = False
    ) -> Expression:
        """The new columns, as an expression."""
        first, count = len(self.known), len(known)
        self.known = np.append(self.known, known)
        self.lower = np.append(self.lower, np.broadcast_to(lower, count))
        self.upper = np.append(self.upper, np.broadcast_to(upper, count))
        self.integral = np.append(self.integral, np.broadcast_to(integral, count))
        return Expression.of_variables(np.arange(count), first, np.ones(count), np.zeros(count))

    def add_scaled_columns(self, known: Array, lower: Array, upper: Array) -> Expression:
        """Values between their bounds, held in columns from 0 to 1."""
        width = np.maximum(upper - lower, np.finfo(float).tiny)
        return self.add_columns(((known - lower) / width).clip(0, 1)).scaled(width).shifted(lower)

    def add_rows(
        self, value: Expression, lower: ArrayLike = -np.inf, upper: ArrayLike = np.inf
    ) -> None:
        """Require `lower <= value <= upper`, give or take the expression's slack."""
        matrix = sparse.csr_array(value.matrix, copy=True)
        count = matrix.shape[0]
        rows = np.repeat(np.arange(count), np.diff(matrix.indptr))
        scale = np.ones(count)
        if self.scale_rows:
            largest = np.zeros(count)
            np.maximum.at(largest, rows, np.abs(matrix.data))
            scale = np.where(largest > 0, 2 / power_of_two_above(largest), 1)
            matrix.data *= scale[rows]
        tiny = np.flatnonzero(np.abs(matrix.data) < SMALLEST_ENTRY)
        reach = np.maximum(-self.lower, self.upper)[matrix.indices[tiny]]
        slack = value.slack * scale + np.bincount(
            rows[tiny], np.abs(matrix.data[tiny]) * reach, count
        )
        slack[slack < self.negligible_slack] = 0
        matrix.data[tiny] = 0
        matrix.eliminate_zeros()
        low, high = ((np.asarray(side) - value.offset) * scale for side in (lower, upper))
        self._blocks.append((matrix, low - slack, high + slack))

    def build(self, objective: Expression | None = None, inputs: Expression | None = None) -> Milp:
        columns = len(self.known)
        empty = (sparse.csr_array((0, columns)), np.zeros(0), np.zeros(0))
        matrices, row_lower, row_upper = zip(empty, *self._blocks, strict=True)
        costs = np.zeros(columns)
        if objective:
            costs = sparse.csr_array(widened(objective.matrix, columns)).toarray()[0]
        return Milp(
            matrix=sparse.vstack([widened(matrix, columns) for matrix in matrices], format="csr"),
            row_lower=np.concatenate(row_lower),
            row_upper=np.concatenate(row_upper),
            column_lower=self.lower.copy(),
            column_upper=self.upper.copy(),
            integral=self.integral.copy(),
            objective=costs,
            offset=float(objective.offset[0]) if objective else 0.0,
            input_map=sparse.csr_array(widened(inputs.matrix, columns)) if inputs else None,
            input_offset=inputs.offset if inputs else None,
        )
