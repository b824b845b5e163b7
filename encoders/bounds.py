"""Interval arithmetic, and what any bounds say about the neurons that matter."""

from dataclasses import dataclass

import numpy as np

from encoders.rounding import rounding_error
from networks.arrays import Array
from networks.errors import InputError
from networks.network import Affine, Max, Network, Node, Relu, Smooth, unsupported
from networks.rounding import ErrorModel, Limits, convolution_share

# A product of two such bounds still fits in a float64.
LARGEST_BOUND = 1e150


class Overflow(InputError):
    """Bounds grew too large to compute with."""


class TooLarge(Overflow):
    """Bounds would take too much memory or work."""


def check_size(lower: Array, upper: Array) -> None:
    if not (np.maximum(-lower, upper) <= LARGEST_BOUND).all():
        raise Overflow(
            f"a neuron may be undefined, or its bounds exceed the limit of {LARGEST_BOUND:g}"
        )


@dataclass(frozen=True, eq=False)
class Bounds:
    """Lower and upper bounds on a network's tensors, in order, widened outward."""

    lower: list[Array]
    upper: list[Array]

    def of(self, tensor: int) -> tuple[Array, Array]:
        return self.lower[tensor], self.upper[tensor]

    def append(self, node: Node, error: Array | float = 0.0) -> None:
        """Bound the next tensor, which may be off by `error`, from the bounds on earlier ones."""
        match node:
            case Affine():
                lower, upper = self._affine(node)
            case Relu():
                lower, upper = (np.maximum(s[node.source], 0) for s in (self.lower, self.upper))
            case Max():
                lower, upper = (
                    side[node.source][node.groups].max(axis=1) for side in (self.lower, self.upper)
                )
            case Smooth():
                lower, upper = node.curve.offsets(*self.of(node.source), 0.0)
            case _:
                raise unsupported(node)
        self.lower.append(lower - error)
        self.upper.append(upper + error)

    @np.errstate(over="ignore", invalid="ignore")
    def _affine(self, node: Affine) -> tuple[Array, Array]:
        middle, reach = node.bias, rounding_error(len(node.terms)) * np.abs(node.bias)
        for source, weights in node.terms.items():
            lower, upper = self.lower[source], self.upper[source]
            error = rounding_error(lower.size + len(node.terms)) * np.maximum(-lower, upper)
            middle = middle + weights @ ((upper + lower) / 2)
            reach = reach + node.absolute[source] @ ((upper - lower) / 2 + error)
        # An overflow must not leave a NaN, which would make a live neuron look dead.
        finite = np.isfinite(np.abs(middle) + reach)
        return np.where(finite, middle - reach, -np.inf), np.where(finite, middle + reach, np.inf)

    def extended(self, network: Network, errors: ErrorModel | None = None) -> "Bounds":
        """These bounds on a network's first tensors, and interval bounds on the rest."""
        bounds = Bounds(list(self.lower), list(self.upper))
        for node in network.nodes[len(self.lower) - 1 :]:
            bounds.append(node, own_error(node, bounds.of, errors))
        return bounds

    def contenders(self, node: Max, among: Array) -> Array:
        """Which entries of `node.groups` can be needed for the maximum, each candidate once."""
        groups = node.groups
        order = groups.argsort(axis=1, kind="stable")
        first = np.ones(groups.shape, bool)
        repeats = np.diff(np.take_along_axis(groups, order, axis=1), axis=1) == 0
        np.put_along_axis(first, order[:, 1:], ~repeats, axis=1)
        eligible = first & among[groups]
        lower = np.where(eligible, self.lower[node.source][groups], -np.inf)
        result = self.upper[node.source][groups] > lower.max(axis=1, keepdims=True)
        result[np.arange(len(groups)), lower.argmax(axis=1)] = True
        return result & eligible

    def needed(self, network: Network) -> list[Array]:
        """Which entries of each tensor can affect the outputs."""
        needed = [np.zeros(size, bool) for size in network.sizes]
        needed[-1][:] = True
        for tensor, node in reversed(list(enumerate(network.nodes, 1))):
            match node:
                case Affine():
                    for source, sizes in node.absolute.items():
                        needed[source] |= needed[tensor] @ sizes > 0
                case Relu():
                    needed[node.source] |= needed[tensor] & (self.upper[node.source] > 0)
                case Smooth():
                    needed[node.source] |= needed[tensor]
                case Max():
                    anyone = np.ones(network.sizes[node.source], bool)
                    used = self.contenders(node, anyone) & needed[tensor][:, None]
                    needed[node.source][node.groups[used]] = True
                case _:
                    raise unsupported(node)
        return needed


def own_error(node: Node, limits: Limits, errors: ErrorModel | None) -> Array | float:
    """What running the node adds to its result, given the limits of each tensor."""
    if errors and isinstance(node, Affine) and node.rounding:
        sizes = {source: np.abs(limits(source)).max(axis=0) for source in node.terms}
        facts = node.terms, node.absolute, node.rounding, limits
        share = 1.0 if errors.probabilistic else convolution_share(*facts)
        return errors.error(node.absolute, node.rounding, sizes, share)
    if errors and isinstance(node, Smooth):
        return node.curve.error(*limits(node.source), errors.dtype)
    return 0.0


def interval_bounds(network: Network, lower: Array, upper: Array) -> Bounds:
    return Bounds([lower], [upper]).extended(network)
