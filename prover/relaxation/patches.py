"""A matrix held as dense patches: a few neighbouring columns, on the rows that they reach."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from encoders.bounds import TooLarge
from networks.arrays import Array, Matrix, Weights
from networks.convolution import Convolution

MOST_ENTRIES = 100_000_000
# Wider patches suit BLAS better, but spread over more rows. With many channels that matters less.
COLUMNS_A_CHANNEL, FEWEST_COLUMNS, MOST_COLUMNS = 4, 64, 256


class Patch(NamedTuple):
    rows: Array
    columns: Array
    values: Array

    def times(self, weights: Weights, wanted: Array) -> "Patch":
        """The wanted rows of `weights @ self`."""
        if isinstance(weights, Convolution):
            rows, values = weights.on_rows(self.rows, self.values, wanted)
            return Patch(rows, self.columns, values)
        part = weights[:, self.rows]
        if not isinstance(part, np.ndarray):
            part = part.tocsr()
            wanted = wanted & (np.diff(part.indptr) > 0)
        rows = np.flatnonzero(wanted)
        return Patch(rows, self.columns, part[rows] @ self.values)

    def scaled(self, factors: Array) -> "Patch":
        factors = factors[self.rows]
        kept = np.flatnonzero(factors)
        if (factors == 1).all():
            return self
        values = self.values[kept]
        if (factors[kept] != 1).any():
            values *= factors[kept, None]
        return Patch(self.rows[kept], self.columns, values)

    def plus(self, other: "Patch") -> "Patch":
        """Both have the same columns."""
        small, large = sorted((self, other), key=lambda patch: len(patch.rows))
        slots = np.full(max(patch.rows.max(initial=0) for patch in (self, other)) + 1, -1)
        slots[large.rows] = np.arange(len(large.rows))
        new = small.rows[slots[small.rows] < 0]
        slots[new] = len(large.rows) + np.arange(len(new))
        values = np.concatenate([large.values, np.zeros((len(new), len(self.columns)))])
        values[slots[small.rows]] += small.values
        return Patch(np.append(large.rows, new), self.columns, values)


@dataclass(frozen=True, eq=False)
class Patches:
    """Zero outside its patches. Matrices that are added have their columns in the same groups."""

    shape: tuple[int, int]
    patches: tuple[Patch, ...]

    @classmethod
    def of(cls, matrix: Matrix, groups: Iterable[Array]) -> "Patches":
        """The groups of columns cover those that are not zero."""
        by_column = sparse.csc_array(matrix)

        def patch(columns: Array) -> Patch:
            part = by_column[:, columns].tocoo()
            rows, places = np.unique(part.row, return_inverse=True)
            values = np.zeros((len(rows), len(columns)))
            values[places, part.col] = part.data
            return Patch(rows, columns, values)

        return cls._collected(matrix.shape, map(patch, groups))

    @classmethod
    def _collected(cls, shape: tuple[int, ...], patches: Iterable[Patch]) -> "Patches":
        kept, entries = [], 0
        for patch in patches:
            if (entries := entries + patch.values.size) > MOST_ENTRIES:
                raise TooLarge(f"bounding a layer takes over {MOST_ENTRIES:,} coefficients")
            if patch.values.size:
                kept.append(patch)
        return cls((shape[0], shape[1]), tuple(kept))

    def times(self, weights: Weights, wanted: Array) -> "Patches":
        """`weights @ self`, with zeros in the rows that are not wanted."""
        products = (patch.times(weights, wanted) for patch in self.patches)
        return self._collected((len(wanted), self.shape[1]), products)

    def scaled(self, factors: Array) -> "Patches":
        return self._collected(self.shape, (patch.scaled(factors) for patch in self.patches))

    def __add__(self, other: "Patches") -> "Patches":
        totals = {patch.columns[0]: patch for patch in self.patches}
        for patch in other.patches:
            key = patch.columns[0]
            totals[key] = totals[key].plus(patch) if key in totals else patch
        return self._collected(max(self.shape, other.shape), totals.values())

    def __matmul__(self, vector: Array) -> Array:
        total = np.zeros(self.shape[0])
        for rows, columns, values in self.patches:
            if vector[columns].any():
                total[rows] += values @ vector[columns]
        return total

    def absolute_times(self, vector: Array) -> Array:
        """`abs(self) @ vector`."""
        total = np.zeros(self.shape[0])
        for rows, columns, values in self.patches:
            for start in range(0, len(rows), 256):  # Stays in the processor's cache.
                part = slice(start, start + 256)
                total[rows[part]] += np.abs(values[part]) @ vector[columns]
        return total

    def __getitem__(self, rows: Array) -> Matrix:
        """These rows, as an ordinary matrix."""
        distinct, repeats = np.unique(rows, return_inverse=True)
        if len(distinct) < len(rows):
            return self[distinct][repeats]
        parts, shape = list(self._within(rows)), (len(rows), self.shape[1])
        if shape[0] * shape[1] <= max(50_000, 4 * sum(part.values.size for part in parts)):
            matrix = np.zeros(shape)
            for places, columns, values in parts:
                matrix[np.ix_(places, columns)] = values
            return matrix
        found: list[Any] = [(np.zeros(0), np.zeros(0, np.int32), np.zeros(0, np.int32))]
        for places, columns, values in parts:
            down, across = np.nonzero(values)
            where = places.astype(np.int32)[down], columns.astype(np.int32)[across]
            found.append((values[down, across], *where))
        values, down, across = map(np.concatenate, zip(*found, strict=True))
        return sparse.csr_array((values, (down, across)), shape)

    def _within(self, rows: Array) -> Iterator[Patch]:
        slots = np.full(self.shape[0], -1)
        slots[rows] = np.arange(len(rows))
        for patch in self.patches:
            places = slots[patch.rows]
            yield Patch(places[places >= 0], patch.columns, patch.values[places >= 0])


def neighbours(rows: Array, shape: tuple[int, ...]) -> list[Array]:
    """Indices into `rows`, in groups that lie close together in a tensor of channels and axes."""
    _, *axes = np.unravel_index(rows, shape)
    curve = np.zeros(len(rows), int)  # Morton's, which interleaves the coordinates' bits.
    for bit in reversed(range(max(shape[1:], default=0).bit_length())):
        for axis in axes:
            curve = 2 * curve + (axis >> bit & 1)
    width = min(max(COLUMNS_A_CHANNEL * shape[0], FEWEST_COLUMNS), MOST_COLUMNS)
    order = np.argsort(curve, kind="stable")
    return np.array_split(order, -(-len(rows) // width)) if len(rows) else []
