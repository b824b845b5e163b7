"""Branching on the input box, for networks with few inputs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from encoders.rounding import rounding_error
from networks.arrays import Array, dense
from prover.relaxation.ascent import Schedule, ascend, certify
from prover.relaxation.dual import Relaxation, Substitution
from prover.relaxation.reduced import Reduced
from prover.relaxation.sparse_substitution import sparse_bound
from prover.search.goal import Goal
from prover.search.leaf import THOROUGH, Leaf
from prover.search.parts import Parts

SCHEDULE = Schedule(4, 0.4, 0.1)
# Boxes times neurons squared in a batch, so that its arrays stay in the cache.
BATCH_ENTRIES, MOST_BOXES = 2_500_000, 256
# A box goes to the solver once it has been split this often while it had few unstable ReLUs.
FEW_UNSTABLE, PATIENCE = 6, 12
# Past this many splits in all, float32 can no longer tell a box's sides apart.
DEEPEST = 100


@dataclass(eq=False)
class Boxes(Parts):
    """Each part's own domain. When its `age` reaches 1, it is split no further."""

    lower: Array
    upper: Array
    age: Array


class InputSplitting:
    def __init__(self, goal: Goal) -> None:
        self.goal, self.batch_size, self.extra_parts = goal, MOST_BOXES, 0.0

    def root(self) -> Boxes:
        goal = self.goal
        lower, upper = goal.lower[:, None].copy(), goal.upper[:, None].copy()
        slopes = Relaxation.on(goal.network.single, lower, upper).default_slopes[:, 0]
        owner, choice = np.zeros((2, 1), int)
        bound, age = np.array([[-np.inf], [0.0]])
        return Boxes(owner, bound, choice, slopes, goal.even_weights, lower, upper, age)

    def bound(self, parts: Boxes) -> Array:
        inputs, size = self._bound(parts, SCHEDULE), self.batch_size
        if (stuck := parts.stuck()).size:
            inputs = np.hstack([inputs, self._bound(again := parts[stuck], THOROUGH)])
            parts.bound[stuck], self.batch_size = again.bound, size
            self.extra_parts += len(stuck) * THOROUGH.steps / SCHEDULE.steps
        return inputs

    def _bound(self, parts: Boxes, schedule: Schedule) -> Array:
        inputs = self.goal.network.inputs
        # Boxes in a batch lie close together, so most neurons are stable on all of them.
        active, highest = parts.lower[inputs:].min(axis=1) >= 0, parts.upper[inputs:].max(axis=1)
        kept = ~active & (highest > 0) | self.goal.network.is_curved
        kept[self.goal.network.layers[-1]] = True
        network = self.goal.within(highest).keeping(kept, active)
        self.batch_size = min(max(BATCH_ENTRIES // network.neurons**2, 8), MOST_BOXES)
        variables = np.append(np.ones(inputs, bool), kept)
        lower, upper = parts.lower[variables], parts.upper[variables]

        spreads = _tighten(network, lower, upper)
        rough = Relaxation.on(network.single, lower, upper)
        slopes, multipliers = parts.slopes[kept][:, None], parts.multipliers[kept][:, None]
        ascent = ascend(rough, None, schedule, slopes, multipliers)
        relaxation = Relaxation.on(network, lower, upper)
        bound, found = certify(relaxation, None, slopes, multipliers)
        np.fmax(parts.bound, bound[0], out=parts.bound)

        side = _widest_influence(relaxation, found, spreads)
        _shrink(lower[:inputs], upper[:inputs], found.on_inputs[:, 0], bound[0])
        parts.lower[variables], parts.upper[variables] = lower, upper
        parts.slopes[kept], parts.multipliers[kept] = slopes[:, 0], multipliers[:, 0]
        unstable = (relaxation.gap[:, 0] > 0).sum(axis=0)
        is_simple = (unstable <= FEW_UNSTABLE) & (not network.curves)
        parts.age += np.where(is_simple, 1 / PATIENCE, 1 / DEEPEST)
        parts.choice = np.where(parts.age < 1, side, -1)
        still_open = ~(parts.bound > 0)
        return np.hstack([ascent.inputs[:, 0, still_open], rough.centre[:, 0, still_open]])

    def split(self, parts: Boxes) -> Boxes:
        children, side, boxes = parts.doubled(), parts.choice, np.arange(len(parts))
        middle = (parts.lower[side, boxes] + parts.upper[side, boxes]) / 2
        children.upper[side, 2 * boxes] = children.lower[side, 2 * boxes + 1] = middle
        return children

    def order(self, parts: Boxes) -> Array:
        """Neighbours stay together."""
        return np.arange(len(parts))

    def leaves(self, parts: Boxes) -> Iterator[Leaf]:
        free = np.zeros(self.goal.network.neurons)
        for lower, upper, bound in zip(parts.lower.T, parts.upper.T, parts.bound, strict=True):
            yield Leaf(self.goal, lower, upper, free, self.goal.unit * bound)


def _tighten(network: Reduced, lower: Array, upper: Array) -> Array:
    """Bound each box's unstable neurons afresh, in place.

    Returns how strongly each input moves each of them, shaped (inputs, neurons, boxes).
    """
    inputs, boxes = network.inputs, np.arange(lower.shape[1])
    spreads = np.zeros((inputs, network.neurons, len(boxes)))
    slack = network.slack + 4 * rounding_error(network.variables) * network.size
    for layer, weights in zip(network.layers[:-1], network.incoming, strict=False):
        known = inputs + layer.start
        low, high = lower[known : inputs + layer.stop], upper[known : inputs + layer.stop]
        if layer.start and not network.curves:  # Intervals keep a difference of copies small.
            least, most = lower[:known].copy(), upper[:known].copy()
            least[inputs:], most[inputs:] = least[inputs:].clip(0), most[inputs:].clip(0)
            centre = weights @ ((least + most) / 2) + network.bias[layer, None]
            radius = abs(weights) @ ((most - least) / 2) + slack[layer, None]
            np.fmax(low, centre - radius, out=low)
            np.fmin(high, centre + radius, out=high)
        unstable = (low < 0) & (high > 0) | (layer.start in network.curves)
        if not (count := int(unstable.sum(axis=0).max())):
            continue
        relaxation = Relaxation.on(network.before(layer.start), lower[:known], upper[:known])
        if sparse.issparse(weights) and not network.curves:
            rows, own = np.nonzero(unstable)
            picked, neurons = weights[rows], layer.start + rows
            objectives = sparse.vstack([picked, -picked], "csr")
            bound, on_inputs = sparse_bound(relaxation, objectives, np.tile(own, 2))
            (below, above), bias = bound.reshape(2, -1), network.bias[neurons]
            low[rows, own] = np.fmax(low[rows, own], bias + below - slack[neurons])
            high[rows, own] = np.fmin(high[rows, own], bias - above + slack[neurons])
            spreads[:, neurons, own] = np.abs(on_inputs).reshape(inputs, 2, -1).sum(axis=1)
            continue
        rows = np.argsort(~unstable, axis=0, kind="stable")[:count]
        signed = np.hstack([dense(weights).T, -dense(weights).T])
        objective = np.take(signed, np.vstack([rows, rows + len(low)]), axis=1)
        found = relaxation.substitute(objective, relaxation.default_slopes)
        bound, neurons = relaxation.bound(found), layer.start + rows
        bias = network.bias[neurons]
        low[rows, boxes] = np.fmax(low[rows, boxes], bias + bound[:count] - slack[neurons])
        high[rows, boxes] = np.fmin(high[rows, boxes], bias - bound[count:] + slack[neurons])
        moves = np.abs(found.on_inputs)
        spreads[:, neurons, boxes] = moves[:, :count] + moves[:, count:]
    return spreads


def _widest_influence(relaxation: Relaxation, found: Substitution, spreads: Array) -> Array:
    """For each box, the input that is most to blame for what the relaxation loses."""
    radius = relaxation.radius
    shares = spreads * radius
    total = shares.sum(axis=0) + 1e-300
    losses = np.abs(found.on_outputs[:, 0]) * relaxation.gap[:, 0]
    blame = np.einsum("inb,nb->ib", shares, losses / total)
    return (blame + 1e-12 * radius[:, 0]).argmax(axis=0)


def _shrink(lower: Array, upper: Array, coefficients: Array, bound: Array) -> None:
    """Cut off, in place, the sides of each box where its linear bound is already above zero."""
    reach = np.maximum(-bound, 0) / np.maximum(np.abs(coefficients), 1e-300) * (1 + 1e-9) + 1e-12
    np.fmin(upper, lower + reach, out=upper, where=coefficients > 0)
    np.fmax(lower, upper - reach, out=lower, where=coefficients < 0)
