"""A network cut down to the ReLUs whose sign is open."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from encoders.bounds import TooLarge
from encoders.expression import Expression, widened
from encoders.rounding import rounding_error
from networks.arrays import Array, Matrix, dense
from prover.relaxation.curved import Curved

WIDE_INPUT, MANY_INPUTS = 256, 1000
FEW_ENTRIES, MANY_ENTRIES, MOST_ENTRIES = 6_000_000, 20_000_000, 100_000_000


@dataclass(frozen=True, eq=False)
class Reduced:
    """Variables are the inputs, then the outputs of the neurons, layer by layer, all in [-1, 1].

    Neuron i computes `a = weights[i] @ variables + bias[i]`, give or take `slack[i]`, from earlier
    layers only, and outputs relu(a). `edges` are the neuron numbers where layers start and end,
    and a layer that starts at a key of `curves` applies that instead.
    A domain is a pair of bounds on the inputs followed by each neuron's `a`. See
    docs/method.md, "The reduced network".
    """

    inputs: int
    weights: Matrix
    bias: Array
    slack: Array
    edges: tuple[int, ...]
    curves: Mapping[int, Curved] = field(default_factory=dict)

    @classmethod
    def of_inputs(cls, inputs: int) -> "Reduced":
        return cls(inputs, np.zeros((0, inputs)), np.zeros(0), np.zeros(0), (0,))

    @property
    def neurons(self) -> int:
        return len(self.bias)

    @property
    def variables(self) -> int:
        return self.inputs + self.neurons

    @cached_property
    def layers(self) -> list[slice]:
        return [slice(start, stop) for start, stop in pairwise(self.edges)]

    @cached_property
    def curved_layers(self) -> list[tuple[slice, Curved]]:
        return [
            (each, self.curves[each.start]) for each in self.layers if each.start in self.curves
        ]

    @cached_property
    def is_curved(self) -> Array:
        mask = np.zeros(self.neurons, bool)
        for layer, _ in self.curved_layers:
            mask[layer] = True
        return mask

    def ranges(self, lower: Array, upper: Array) -> tuple[Array, Array]:
        """Bounds on the variables within one domain."""
        least, most, first = lower.copy(), upper.copy(), self.inputs
        least[first:] = least[first:].clip(0)
        for layer, curved in self.curved_layers:
            limits = curved.range(lower[first:][layer], upper[first:][layer])
            least[first:][layer], most[first:][layer] = limits
        return least, most

    @cached_property
    def incoming(self) -> list[Matrix]:
        """For each layer, its weights on the variables before it."""
        blocks = [self.weights[layer, : self.inputs + layer.start] for layer in self.layers]
        return self._local + blocks[len(self._local) :]

    @cached_property
    def readings(self) -> list[tuple[slice, Matrix]]:
        """For each layer, the variables that it reads, and its weights on those."""
        blocks = []
        for layer, weights in zip(self.layers, self.incoming, strict=True):
            first = self.inputs if layer.start >= self.input_readers else 0
            blocks.append(
                (slice(first, self.inputs + layer.start), weights[:, first:] if first else weights)
            )
        return blocks

    @cached_property
    def input_readers(self) -> int:
        """How many neurons read the inputs: all, or only the first layer."""
        if isinstance(self.weights, np.ndarray) and self.inputs >= WIDE_INPUT and self.neurons:
            later = self.weights[self.edges[1] :, : self.inputs]
            if not (later[-1:].any() or later.any() or self._local):
                return self.edges[1]
        return self.neurons

    @cached_property
    def _local(self) -> list[Matrix]:
        """The first layers of dense weights, as sparse ones while each neuron sees few inputs."""
        local: list[Matrix] = []
        for layer in self.layers if isinstance(self.weights, np.ndarray) else ():
            block = self.weights[layer, : self.inputs + layer.start]
            if self.inputs < MANY_INPUTS or 12 * np.count_nonzero(used := block != 0) > block.size:
                break
            starts = np.append(0, used.sum(axis=1).cumsum())
            columns = np.flatnonzero(used) % block.shape[1]
            local.append(sparse.csr_array((block[used], columns, starts), block.shape))
        return local

    @cached_property
    def outgoing(self) -> list[Matrix]:
        """For each layer, the weights of later neurons on it, transposed."""
        return [
            self.weights[layer.stop :, self.inputs + layer.start : self.inputs + layer.stop].T
            for layer in self.layers
        ]

    @cached_property
    def from_inputs(self) -> list[tuple[slice, Matrix]]:
        """Neurons, with their weights on the inputs, transposed."""
        first = self.edges[len(self._local)]
        readers = slice(first, self.input_readers)
        blocks = [(readers, self.weights[readers, : self.inputs].T)]
        if self._local:
            local = sparse.vstack([block[:, : self.inputs] for block in self._local])
            blocks.append((slice(first), local.T.tocsr()))
        return blocks

    @cached_property
    def size(self) -> Array:
        """A bound on the magnitude of the terms of each neuron."""
        return abs(self.weights).sum(axis=1) + np.abs(self.bias)

    @cached_property
    def single(self) -> "Reduced":
        """A float32 copy for searches, whose results are then certified in float64."""
        weights, bias = self.weights.astype(np.float32), self.bias.astype(np.float32)
        return Reduced(self.inputs, weights, bias, self.slack, self.edges, self.curves)

    def with_layer(self, layer: Expression, curved: Curved | None = None) -> "Reduced":
        neurons = self.neurons + len(layer.offset)
        if neurons == self.neurons:
            return self
        blocks, columns = (self.weights, layer.matrix), self.inputs + neurons
        if _fits_dense(blocks, neurons * columns):
            weights = np.zeros((neurons, self.inputs + neurons))
            weights[: self.neurons, : self.variables] = dense(self.weights)
            weights[self.neurons :, : layer.matrix.shape[1]] = dense(layer.matrix)
        else:
            weights = sparse.vstack([widened(sparse.csr_array(b), columns) for b in blocks], "csr")
        bias, slack = np.append(self.bias, layer.offset), np.append(self.slack, layer.slack)
        curves = {**self.curves, self.neurons: curved} if curved else self.curves
        result = Reduced(self.inputs, weights, bias, slack, (*self.edges, neurons), curves)
        if neurons * columns > 10**6:  # Summing the earlier layers again would cost.
            vars(result)["size"] = np.append(self.size, layer.size)
        return result

    def before(self, neurons: int) -> "Reduced":
        """The layers that end at or before this neuron number."""
        weights = self.weights[:neurons, : self.inputs + neurons]
        edges = tuple(edge for edge in self.edges if edge <= neurons)
        return Reduced(
            self.inputs, weights, self.bias[:neurons], self.slack[:neurons], edges, self.curves
        )

    def keeping(self, kept: Array, active: Array) -> "Reduced":
        """Only the `kept` neurons, which include all curved ones.

        Of the rest, the `active` pass their value on, and the others zero.
        """
        alive = np.flatnonzero(kept | active)
        inputs = np.arange(self.inputs)
        columns = np.append(inputs, self.inputs + alive)
        if isinstance(self.weights, np.ndarray):
            weights = self.weights[np.ix_(alive, columns)]
        else:
            weights = _thin_or_dense(self.weights[alive][:, columns])
        bias, slack, kept = self.bias[alive], self.slack[alive], kept[alive]
        # A neuron that is substituted leaves in its column the exact coefficients of its slack.
        for start, stop in pairwise(np.searchsorted(alive, self.edges).tolist()):
            passing = start + np.flatnonzero(~kept[start:stop])
            if passing.size and stop < len(alive):
                earlier = slice(self.inputs + start)
                passed = Expression(weights[passing, earlier], bias[passing], 0 * bias[passing])
                image = passed.times(weights[stop:, self.inputs + passing])
                if isinstance(weights, np.ndarray):
                    weights[stop:, earlier] += image.matrix
                else:
                    added = widened(sparse.csr_array(image.matrix), weights.shape[1])
                    weights = sparse.vstack([weights[:stop], weights[stop:] + added], "csr")
                bias[stop:] += image.offset
                size = abs(weights[stop:]).sum(axis=1) + np.abs(bias[stop:])
                slack[stop:] += image.slack + rounding_error(0) * size
        rows, passing = np.flatnonzero(kept), np.flatnonzero(~kept)
        weights = weights[rows]
        inherited = abs(weights[:, self.inputs + passing]) @ slack[passing]
        # The slack above covers those columns' own rounding only for values within [-1, 1].
        slack = slack[rows] * slack[passing].max(initial=1) + inherited * (1 + 1e-9)
        edges = tuple(np.unique(np.searchsorted(alive[rows], self.edges)).tolist())
        columns = np.append(inputs, self.inputs + rows)
        curves = {int(np.searchsorted(alive[rows], at)): each for at, each in self.curves.items()}
        if isinstance(weights, np.ndarray):
            weights = weights.take(columns, axis=1)
        else:
            weights = _thin_or_dense(weights[:, columns])
        return Reduced(self.inputs, weights, bias[rows], slack, edges, curves)

    def evaluate(self, inputs: Array) -> tuple[Array, Array]:
        """The variables and each neuron's `a`, for inputs with one point a column."""
        values = np.empty((self.variables, inputs.shape[1]), self.bias.dtype)
        values[: self.inputs] = inputs
        before = np.empty_like(outputs := values[self.inputs :])
        for layer, (columns, weights) in zip(self.layers, self.readings, strict=True):
            a = before[layer] = weights @ values[columns] + self.bias[layer, None]
            outputs[layer] = curved(a) if (curved := self.curves.get(layer.start)) else a.clip(0)
        return values, before


def _thin_or_dense(matrix: sparse.csr_array) -> Matrix:
    is_thin = matrix.shape[0] * matrix.shape[1] > max(100_000, 30 * matrix.nnz)
    return matrix if is_thin else matrix.toarray()


def _fits_dense(blocks: tuple[Matrix, ...], entries: int) -> bool:
    """The larger the matrix, the more of it must be nonzero for dense arithmetic to pay."""
    if entries <= FEW_ENTRIES:
        return True
    stored = sum(np.count_nonzero(b) if isinstance(b, np.ndarray) else b.size for b in blocks)
    if min(entries, 2 * stored) > MOST_ENTRIES:
        raise TooLarge(f"the neurons whose sign is open have over {MOST_ENTRIES // 2:,} weights")
    return entries <= min(MOST_ENTRIES, (50 if entries <= MANY_ENTRIES else 8) * int(stored))
