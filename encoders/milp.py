"""A mixed-integer linear program as frozen data that any solver can load."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from networks.arrays import Array
from networks.errors import InputError


@dataclass(frozen=True, eq=False)
class Milp:
    """Minimise `objective @ x + offset` subject to `row_lower <= matrix @ x <= row_upper`.

    Parameter i of the input set is `input_offset[i] + input_map[i] @ x`. A model that was read
    from a file has no such map. Only an embedded network has an `output_map`, since a model of a
    property keeps no more of the outputs than the minimum of z needs.
    """

    matrix: sparse.csr_array
    row_lower: Array
    row_upper: Array
    column_lower: Array
    column_upper: Array
    integral: Array
    objective: Array
    offset: float = 0.0
    input_map: sparse.csr_array | None = None
    input_offset: Array | None = None
    output_map: sparse.csr_array | None = None

    def __post_init__(self) -> None:
        self.matrix.sum_duplicates()
        for array in (self.matrix.data, self.integral, *self._vectors()):
            array.flags.writeable = False

    def _vectors(self) -> tuple[Array, ...]:
        return self.row_lower, self.row_upper, self.column_lower, self.column_upper, self.objective

    @property
    def rows(self) -> int:
        return self.matrix.shape[0]

    @property
    def columns(self) -> int:
        return self.matrix.shape[1]

    @property
    def binaries(self) -> int:
        return int(self.integral.sum())

    @cached_property
    def hash(self) -> str:
        """A digest of everything that a solver sees."""
        digest = hashlib.sha256(repr((self.rows, self.columns, float(self.offset))).encode())
        for indices in (self.matrix.indptr, self.matrix.indices, self.integral):
            digest.update(np.ascontiguousarray(indices, "<i4").data)
        for values in (self.matrix.data, *self._vectors()):
            digest.update(np.ascontiguousarray(values, "<f8").data)
        return digest.hexdigest()[:16]

    def parameters(self, solution: Array) -> Array:
        """The point of the input set that a solution stands for."""
        assert self.input_map is not None
        return self.input_offset + self.input_map @ solution

    def outputs(self, solution: Array) -> Array:
        """The outputs of an embedded network in a solution."""
        if self.output_map is None:
            raise InputError("this model has no map to the outputs; encode it with embed=True")
        return self.output_map @ solution

    def infeasibility(self, solution: Array) -> float:
        """The most by which a point breaks a row, a bound or integrality."""
        activity = self.matrix @ solution
        excesses = (
            self.row_lower - activity,
            activity - self.row_upper,
            self.column_lower - solution,
            solution - self.column_upper,
            np.abs(solution - np.round(solution))[self.integral],
        )
        return float(np.concatenate(excesses).max(initial=0.0))

    def permuted(self, seed: int) -> "Milp":
        """The same problem with its rows and columns shuffled. Seed 0 leaves them in order."""
        if seed == 0:
            return self
        random = np.random.default_rng(seed)
        return self.reordered(random.permutation(self.rows), random.permutation(self.columns))

    def reordered(self, rows: Array, columns: Array) -> "Milp":
        return replace(
            self,
            matrix=self.matrix[rows][:, columns],
            row_lower=self.row_lower[rows],
            row_upper=self.row_upper[rows],
            column_lower=self.column_lower[columns],
            column_upper=self.column_upper[columns],
            integral=self.integral[columns],
            objective=self.objective[columns],
            input_map=None if self.input_map is None else self.input_map[:, columns],
            output_map=None if self.output_map is None else self.output_map[:, columns],
        )
