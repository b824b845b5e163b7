"""A convolution that acts as its matrix would, and stores each weight once."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from networks.errors import InputError

# Inputs gathered for one matrix product: enough for BLAS, few enough for the processor's cache.
GATHERED_ENTRIES = 150_000
# A position with this many multiply-adds gets a product of its own, without the inputs that are
# zero there.
WORTH_A_PRODUCT = 1_500_000
MOST_UNROLLED = 100_000_000


@dataclass(frozen=True, eq=False)
class Taps:
    """`table[tap, output position]` is an input position, or their number for the padding.

    No tap reads one input position twice. `inputs` and `outputs` are the lengths of the axes.
    """

    table: NDArray
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]

    @cached_property
    def inside(self) -> NDArray:
        return self.table < math.prod(self.inputs)

    @cached_property
    def order(self) -> NDArray:
        """The output positions, with those that use the same taps side by side."""
        return np.lexsort(self.inside)

    @cached_property
    def classes(self) -> list[tuple[NDArray, NDArray | slice, NDArray]]:
        """Output positions, the taps that they use, and the table for those, one position a row.

        Most taps of a transposed convolution with strides read nothing.
        """
        if self.inside.mean() > 0.5:
            return [(np.arange(self.table.shape[1]), slice(None), self.table.T.copy())]
        changes = np.diff(self.inside[:, self.order]).any(axis=0)
        classes = np.split(self.order, 1 + np.flatnonzero(changes))
        found = ((positions, np.flatnonzero(self.inside[:, positions[0]])) for positions in classes)
        return [(at, used, self.table.T[np.ix_(at, used)]) for at, used in found if used.size]

    @cached_property
    def most_inside(self) -> int:
        return int(self.inside.sum(axis=0).max())

    @cached_property
    def reversed(self) -> "Taps":
        table = np.full((len(self.table), math.prod(self.inputs)), self.table.shape[1])
        taps, positions = np.nonzero(self.inside)
        table[taps, self.table[taps, positions]] = positions
        return Taps(table, self.outputs, self.inputs)


@dataclass(frozen=True, eq=False)
class Convolution:
    """The matrix from (group, channel, position) to (group, filter, position), or its transpose.

    `kernels` is (group, tap, channel, filter). Products sum the same terms as the matrix would,
    and some zeros, so the same bounds on their rounding hold.
    """

    kernels: NDArray
    taps: Taps
    transposed: bool = False
    _contiguous: dict[bool, NDArray] = field(default_factory=dict)  # Shared with the transpose.

    ndim = 2
    __array_ufunc__ = None  # Makes `array @ self` come here.

    @property
    def _taps(self) -> Taps:
        return self.taps.reversed if self.transposed else self.taps

    @property
    def _kernels(self) -> NDArray:
        if self.transposed not in self._contiguous:
            kernels = self.kernels.swapaxes(2, 3) if self.transposed else self.kernels
            self._contiguous[self.transposed] = np.ascontiguousarray(kernels)
        return self._contiguous[self.transposed]

    @property
    def input_shape(self) -> tuple[int, ...]:
        """Channels, then the axes."""
        return self.T.output_shape

    @property
    def output_shape(self) -> tuple[int, ...]:
        groups, _, channels, filters = self.kernels.shape
        if self.transposed:
            return groups * channels, *self.taps.inputs
        return groups * filters, *self.taps.outputs

    @property
    def shape(self) -> tuple[int, int]:
        return math.prod(self.output_shape), math.prod(self.input_shape)

    @property
    def size(self) -> int:
        """The weights of the matrix."""
        return self.kernels[:, 0].size * int(np.count_nonzero(self.taps.inside))

    @property
    def fan_in(self) -> int:
        """The most terms in one output."""
        return self.kernels.shape[3 if self.transposed else 2] * self._taps.most_inside

    @property
    def filters(self) -> NDArray:
        """The weights of each output channel, one a row."""
        return np.moveaxis(self._kernels, 3, 1).reshape(self.output_shape[0], -1)

    @property
    def T(self) -> "Convolution":
        return Convolution(self.kernels, self.taps, not self.transposed, self._contiguous)

    def _mapped(self, function: Callable[[NDArray], NDArray]) -> "Convolution":
        """The function must take zero to zero."""
        return Convolution(function(self.kernels), self.taps, self.transposed)

    def astype(self, dtype: DTypeLike) -> "Convolution":
        return self._mapped(lambda kernels: kernels.astype(dtype))

    def __abs__(self) -> "Convolution":
        return self._mapped(np.abs)

    def __pow__(self, power: int) -> "Convolution":
        return self._mapped(lambda kernels: kernels**power)

    def __gt__(self, zero: int) -> "Convolution":
        return self._mapped(lambda kernels: (kernels > zero).astype(np.float32))

    def __lt__(self, zero: int) -> "Convolution":
        return self._mapped(lambda kernels: (kernels < zero).astype(np.float32))

    def row_sums(self) -> NDArray:
        by_tap = self._kernels.sum(axis=2, dtype=float).mT
        return (by_tap @ self._taps.inside).ravel()

    def scaled(self, factors: NDArray) -> "Convolution | None":
        """Each row times its factor, if the rows of each channel have the same."""
        by_channel = factors.reshape(self.output_shape[0], -1)
        if (by_channel != by_channel[:, :1]).any():
            return None
        shape = (len(self.kernels), 1, -1, 1) if self.transposed else (len(self.kernels), 1, 1, -1)
        return self._mapped(lambda kernels: kernels * by_channel[:, 0].reshape(shape))

    def __rmatmul__(self, rows: Any) -> Any:
        return (self.T @ rows.T).T

    def __matmul__(self, values: Any) -> Any:
        if sparse.issparse(values):
            values = sparse.csr_array(values)
            used = np.flatnonzero(np.diff(values.indptr))
            return (self.T.unrolled(used).T @ values[used]).tocsr()
        if not isinstance(values, np.ndarray):
            return NotImplemented
        if not values.any():
            return np.zeros(
                (self.shape[0], *values.shape[1:]), np.result_type(self.kernels, values)
            )
        return self._on_samples(values.T).T

    def _on_samples(self, samples: NDArray) -> NDArray:
        """Channels go last meanwhile, so that a window is gathered in a few long runs."""
        dtype = np.result_type(self.kernels, samples)
        kernels, taps = self._kernels.astype(dtype, copy=False), self._taps
        groups, _, channels, filters = kernels.shape
        inputs, outputs = math.prod(taps.inputs), math.prod(taps.outputs)
        images = samples.reshape(-1, groups, channels, inputs).transpose(1, 0, 3, 2)
        count = images.shape[1]
        padded = np.zeros((groups, count * (inputs + 1), channels), dtype)
        padded.reshape(groups, count, -1, channels)[:, :, :-1] = images
        result = np.zeros((groups, count * outputs, filters), dtype)
        for positions, used, table in taps.classes:
            matrix = kernels[:, used].reshape(groups, -1, filters)
            step = max(filters, GATHERED_ENTRIES // (groups * matrix.shape[1]))
            for start in range(0, count * len(positions), step):
                windows = np.arange(start, min(start + step, count * len(positions)))
                sample, place = np.divmod(windows, len(positions))
                gathered = padded.take(table[place] + (inputs + 1) * sample[:, None], axis=1)
                product = gathered.reshape(groups, len(windows), -1) @ matrix
                result[:, sample * outputs + positions[place]] = product
        by_sample = result.reshape(groups, count, outputs, filters).transpose(1, 0, 3, 2)
        return by_sample.reshape(*samples.shape[:-1], -1)

    def on_rows(self, rows: NDArray, values: NDArray, wanted: NDArray) -> tuple[NDArray, NDArray]:
        """The product with a matrix that is zero but for these rows, in the same form.

        It leaves out the rows that are not wanted, and those that no window carries a value to.
        """
        kernels, taps, width = self._kernels, self._taps, values.shape[1]
        groups, count, channels, filters = kernels.shape
        kernels = kernels.reshape(groups, -1, filters)
        inputs, outputs = math.prod(taps.inputs), taps.table.shape[1]
        places = np.divmod(rows, inputs)
        slots = np.full((groups * channels, inputs + 1), len(rows))
        slots[places] = np.arange(len(rows))
        padded = np.concatenate([values, np.zeros((1, width))])
        occupied = np.zeros(inputs + 1, bool)
        occupied[places[1]] = True
        positions = taps.order[occupied[taps.table].any(axis=0)[taps.order]]
        wanted = wanted.reshape(groups * filters, outputs)[:, positions]
        some = wanted.any(axis=0)
        positions, wanted = positions[some], wanted[:, some]
        found = np.empty(np.count_nonzero(wanted), int)
        result, done = np.empty((len(found), width)), 0
        step = max(-(-64 // width), GATHERED_ENTRIES // (len(slots) * count * width))
        if width >= 32 and kernels.size * width >= WORTH_A_PRODUCT:
            step = 1
        for start in range(0, len(positions), step):
            batch = positions[start : start + step]
            windows = slots[:, taps.table[:, batch]].reshape(groups, channels, count, -1)
            index = windows.swapaxes(1, 2).reshape(groups, -1, len(batch))
            used = np.flatnonzero((index < len(rows)).any(axis=(0, 2)))
            gathered = padded.take(index[:, used], axis=0).reshape(groups, len(used), -1)
            product = (kernels.take(used, axis=1).mT @ gathered).reshape(-1, width)
            kept = np.flatnonzero(wanted[:, start : start + step])
            found[done : done + len(kept)] = kept // len(batch) * outputs + batch[kept % len(batch)]
            product.take(kept, axis=0, out=result[done : done + len(kept)], mode="clip")
            done += len(kept)
        return found, result

    def unrolled(self, rows: NDArray | None = None) -> sparse.csr_array:
        """These rows of the matrix, or all."""
        rows = np.arange(self.shape[0]) if rows is None else rows
        kernels, taps = self._kernels, self._taps
        _, _, channels, filters = kernels.shape
        if (weights := len(rows) * self.fan_in) > MOST_UNROLLED:
            raise InputError(
                f"a convolution written out as {weights:,} weights exceeds the limit of "
                f"{MOST_UNROLLED:,}"
            )
        channel, position = np.divmod(rows, taps.table.shape[1])
        group, own = np.divmod(channel, filters)
        values = kernels[group, :, :, own].mT
        used = taps.inside.T[position, None] & (values != 0)
        first = (group[:, None] * channels + np.arange(channels)) * math.prod(taps.inputs)
        columns = first.astype(np.int32)[:, :, None] + taps.table.T[position, None].astype(np.int32)
        starts = np.append(0, np.cumsum(used.sum(axis=(1, 2))))
        return sparse.csr_array((values[used], columns[used], starts), (len(rows), self.shape[1]))
