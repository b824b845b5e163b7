"""Bound a network tensor by tensor, building its reduced form on the way."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from encoders.bounds import Bounds, check_size, interval_bounds
from encoders.expression import Expression, power_of_two_above
from encoders.rounding import rounding_error
from networks.arrays import Array
from networks.network import Affine, Max, Network, Relu
from prover.relaxation.reduced import Reduced

# Bounds an expression over a reduced network on a domain. It may return infinite bounds.
Tightener: TypeAlias = Callable[[Reduced, Array, Array, Expression], tuple[Array, Array]]

# Slack compounds from layer to layer. An active ReLU with more than this share is kept as a
# neuron, which stops that.
MOST_SLACK = 1e-9


class Propagation:
    """Bounds on every tensor of `network` over a box, with each tightener applied in turn.

    The outputs are `self.outputs`, an expression over `self.reduced` on the domain from
    `self.lower` to `self.upper`. `self.box` writes the network's inputs in the reduced inputs.
    `earlier` are bounds to start from. `for_hidden` are further tighteners that outputs do not get.
    """

    def __init__(
        self,
        network: Network,
        lower: Array,
        upper: Array,
        tighteners: Sequence[Tightener],
        earlier: Bounds | None = None,
        for_hidden: Sequence[Tightener] = (),
    ) -> None:
        check_size(lower, upper)
        self.tighteners = [*tighteners, *for_hidden]
        self.box = box_expression(lower, upper)
        inputs = self.box.matrix.shape[1]
        self.reduced = Reduced.of_inputs(inputs)
        self.lower, self.upper = -np.ones(inputs), np.ones(inputs)
        self.bounds = Bounds([lower.copy()], [upper.copy()])

        earlier = earlier or interval_bounds(network, lower, upper)
        needed = earlier.needed(network)
        expressions = [self.box]
        for tensor, node in enumerate(network.nodes, 1):
            match node:
                case Affine():
                    expressions.append(Expression.of_affine(node, expressions))
                case Relu():
                    low, high = self.bounds.lower[node.source], self.bounds.upper[node.source]
                    wanted = needed[tensor] & needed[node.source]
                    expressions.append(self._relu(expressions[node.source], low, high, wanted))
                case Max():
                    expressions.append(
                        self._max(
                            node, expressions[node.source], needed[node.source], needed[tensor]
                        )
                    )
            self.bounds.append(node)
            np.fmax(self.bounds.lower[-1], earlier.lower[tensor], out=self.bounds.lower[-1])
            np.fmin(self.bounds.upper[-1], earlier.upper[tensor], out=self.bounds.upper[-1])
        self.outputs, self.tighteners = expressions[-1], list(tighteners)
        self._tighten(self.outputs, self.bounds.lower[-1], self.bounds.upper[-1], needed[-1])

    def _tighten(self, value: Expression, lower: Array, upper: Array, wanted: Array) -> None:
        """Improve the wanted bounds in place, each until its sign is known."""
        self._tighten_cheaply(value, lower, upper, wanted)
        check_size(lower[wanted], upper[wanted])
        for tightener in self.tighteners:
            rows = np.flatnonzero(wanted & (lower < 0) & (upper > 0))
            # Those nearest to a known sign come first, for tighteners that run out of budget.
            rows = rows[
                np.argsort(-np.abs(upper + lower)[rows] / (upper - lower)[rows], kind="stable")
            ]
            if rows.size:
                low, high = tightener(self.reduced, self.lower, self.upper, value.take(rows))
                lower[rows], upper[rows] = np.fmax(lower[rows], low), np.fmin(upper[rows], high)

    def _tighten_cheaply(
        self, value: Expression, lower: Array, upper: Array, wanted: Array
    ) -> None:
        least = self.lower.copy()
        least[self.reduced.inputs :] = least[self.reduced.inputs :].clip(0)
        low, high = value.interval(least, self.upper)
        np.fmax(lower, low, out=lower, where=wanted)
        np.fmin(upper, high, out=upper, where=wanted)

    def _relu(self, value: Expression, lower: Array, upper: Array, needed: Array) -> Expression:
        self._tighten(value, lower, upper, needed)
        alive = needed & (upper > 0)
        kept = alive & ((lower < 0) | (value.slack > MOST_SLACK * value.size))
        rows = np.flatnonzero(kept)
        scale = power_of_two_above(np.maximum(-lower[rows], upper[rows]))
        outputs = Expression.of_variables(rows, self.reduced.variables, scale, np.zeros(len(kept)))
        self.reduced = self.reduced.with_layer(value.take(rows).scaled(1 / scale))
        self.lower = np.append(self.lower, lower[rows] / scale)
        self.upper = np.append(self.upper, upper[rows] / scale)
        passing = alive & ~kept
        return value.scaled(passing.astype(float)) + outputs if passing.any() else outputs

    def _max(self, node: Max, source: Expression, among: Array, needed: Array) -> Expression:
        """A knockout between the contenders of each group: max(a, b) = a + relu(b - a)."""
        lower, upper = self.bounds.lower[node.source], self.bounds.upper[node.source]
        self._tighten_cheaply(source, lower, upper, among)
        if self.tighteners:
            rows = np.flatnonzero(among)
            low, high = self.tighteners[0](self.reduced, self.lower, self.upper, source.take(rows))
            lower[rows], upper[rows] = np.fmax(lower[rows], low), np.fmin(upper[rows], high)
        playing = self.bounds.contenders(node, among) & needed[:, None]
        playing[~playing.any(axis=1), 0] = True
        group, members = np.nonzero(playing)[0], node.groups[playing]
        value, lower, upper = source.take(members), lower[members], upper[members]
        while len(group) > len(node.groups):
            first = np.flatnonzero((np.arange(len(group)) - np.searchsorted(group, group)) % 2 == 0)
            paired = np.append(group, -1)[first + 1] == group[first]
            second = first + paired
            gap = value.take(second) - value.take(first)
            least = np.nextafter(lower[second] - upper[first], -np.inf)
            most = np.nextafter(upper[second] - lower[first], np.inf)
            value = value.take(first) + self._relu(gap, least, most, paired)
            lower, upper = (np.maximum(side[first], side[second]) for side in (lower, upper))
            group = group[first]
        return value


def box_expression(lower: Array, upper: Array) -> Expression:
    """Inputs that are fixed get no variable."""
    free = np.flatnonzero(upper > lower)
    box = Expression.of_variables(free, 0, (upper - lower)[free] / 2, (upper + lower) / 2)
    return Expression(box.matrix, box.offset, rounding_error(0) * box.size)
