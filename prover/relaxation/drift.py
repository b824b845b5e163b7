"""How far rounding errors move each tensor. See docs/method.md, "Rounding"."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias, TypeGuard

import numpy as np
from scipy import sparse

from encoders.bounds import Bounds, Overflow, own_error
from encoders.expression import compact
from networks.arrays import Array, Matrix, Weights
from networks.network import Affine, Max, Network, Node, Relu, Smooth, unsupported
from networks.rounding import ErrorModel, Limits

Links: TypeAlias = Mapping[int, Weights]

# A total within this factor of the tensor's own error has little to gain from a backward pass.
COMPOUNDED = 8
CHUNK_ENTRIES = 4_000_000


class Drift:
    """A linear system of errors: a tensor's is its `links` applied to earlier ones, plus its `own`.

    A link is a matrix, or a vector of slopes. `total` bounds each error. It grows by |W| a layer,
    unless `refine` weighs every earlier error by its exact coefficient.
    """

    def __init__(self, inputs: int, errors: ErrorModel | None) -> None:
        self.errors = errors
        self.sampled = False  # Whether some total rests on random probes.
        self.links: list[Links] = [{}]
        self.own, self.total = [np.zeros(inputs)], [np.zeros(inputs)]

    def add(self, links: Links, own: Array, sizes: Links | None = None) -> None:
        """`sizes` are the links' magnitudes, if they are at hand."""
        links = {source: link for source, link in links.items() if self.total[source].any()}
        sizes = sizes or {source: abs(link) for source, link in links.items()}
        carried = (_apply(self.total[source], sizes[source].T) for source in links)
        self.total.append(sum(carried, own) * (1 + 1e-9))
        self.links.append(links)
        self.own.append(own)

    def add_switches(self, links: Links, reach: Array) -> None:
        """For ReLUs or maxima, where `reach` is the most that a switch by the drift can add."""
        self.add(links, reach)

    def error_of(self, node: Node, limits: Limits) -> Array | float:
        error = own_error(node, limits, self.errors)
        if self.errors and not np.isfinite(error).all():
            raise Overflow(f"a value may be undefined, or overflow {self.errors.dtype.__name__}")
        return error

    def refine(self, tensor: int, wanted: Array, enough: Array | float = 0.0) -> None:
        """Lower the wanted totals. There is no need to go below what is `enough`."""
        total = self.total[tensor]
        rows = self._compounded(tensor, wanted, enough)
        at_once = max(1, CHUNK_ENTRIES // max(map(len, self.own)))
        for start in range(0, len(rows), at_once):
            chunk = rows[start : start + at_once]
            weighed = sum(abs(on) @ self.own[t] for t, on in self.coefficients(tensor, chunk))
            total[chunk] = np.minimum(total[chunk], weighed + 1e-9 * total[chunk])

    def _compounded(self, tensor: int, wanted: Array, enough: Array | float) -> Array:
        total = self.total[tensor]
        return np.flatnonzero(wanted & (total > enough) & (total > COMPOUNDED * self.own[tensor]))

    def coefficients(self, tensor: int, rows: Array) -> Iterator[tuple[int, Matrix]]:
        """Each tensor whose own error reaches these rows, with its coefficients in them."""
        pending = {tensor: selection(rows, len(self.own[tensor]))}
        while pending:
            on = pending.pop(tensor := max(pending))
            yield tensor, on
            for source, link in self.links[tensor].items():
                moved = compact(_apply(on, link))
                pending[source] = pending[source] + moved if source in pending else moved


def selection(rows: Array, size: int) -> Matrix:
    ones = np.ones(len(rows)), rows, np.arange(len(rows) + 1)
    return compact(sparse.csr_array(ones, (len(rows), size)))


def is_slopes(link: Weights) -> TypeGuard[Array]:
    return link.ndim == 1


def _apply(values: Matrix, link: Weights) -> Matrix:
    return values * link if is_slopes(link) else values @ link


def allowance(network: Network, bounds: Bounds, drift: Drift) -> Array:
    """How far each output as run can lie from its real value, given bounds on the real values."""

    def limits(tensor: int) -> tuple[Array, Array]:
        return bounds.lower[tensor] - drift.total[tensor], bounds.upper[tensor] + drift.total[
            tensor
        ]

    for node in network.nodes:
        match node:
            case Affine():
                own = drift.error_of(node, limits) + np.zeros(len(node.bias))
                drift.add(node.terms, own, node.absolute)
            case Smooth():
                drift.refine(node.source, drift.total[node.source] > 0)
                error, (least, most) = (
                    drift.error_of(node, limits),
                    node.curve.slopes(*limits(node.source)),
                )
                spread = (most - least) / 2 * drift.total[node.source]
                drift.add({node.source: (most + least) / 2}, error + spread)
            case Relu():
                lower, upper = bounds.lower[node.source], bounds.upper[node.source]
                moved = drift.total[node.source]
                drift.refine(node.source, (lower < moved) & (upper > -moved))
                active, open_sign = lower >= moved, (lower < moved) & (upper > -moved)
                # A ReLU passes on between none and all of an error: half, give or take half.
                drift.add_switches({node.source: active + open_sign / 2}, open_sign * moved / 2)
            case Max():
                upper, moved = bounds.upper[node.source], drift.total[node.source]
                drift.refine(node.source, moved > 0)
                floor = (bounds.lower[node.source] - moved)[node.groups].max(axis=1, keepdims=True)
                can_win = (upper + moved)[node.groups] >= floor
                drift.add_switches({}, (moved[node.groups] * can_win).max(axis=1))
            case _:
                raise unsupported(node)
    drift.refine(len(network.nodes), drift.total[-1] > 0)
    return drift.total[-1]
