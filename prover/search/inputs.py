"""Splitting the input box, for networks with few inputs."""

import numpy as np

from encoders.rounding import rounding_error
from networks.arrays import Array, dense
from prover.relaxation.ascent import Schedule, ascend, certify
from prover.relaxation.dual import Relaxation, Substitution
from prover.relaxation.reduced import Reduced
from prover.search.goal import Goal, Leaf
from prover.search.parts import Parts, doubled
from prover.search.search import Search

SCHEDULE = Schedule(4, 0.4, 0.1)
# Boxes times neurons squared in a batch, so that its arrays stay in the cache.
BATCH_ENTRIES = 1_000_000
# A box goes to the solver once it has been split this often while it had few unstable ReLUs.
FEW_UNSTABLE, PATIENCE = 6, 12
# Past this many splits in all, float32 can no longer tell a box's sides apart.
DEEPEST = 100


class InputSearch(Search):
    def __init__(self, goal: Goal, bound: float) -> None:
        relaxation = Relaxation(goal.network.single, goal.lower[:, None], goal.upper[:, None])
        root = {
            "lower": goal.lower[:, None],
            "upper": goal.upper[:, None],
            "slopes": relaxation.default_slopes[:, 0],
            "age": np.zeros(1),
        }
        super().__init__(goal, bound, root)

    def children(self, parts: Parts) -> Parts:
        whole, inputs = self.goal.network, self.goal.network.inputs
        # Boxes in a batch lie close together, so most neurons are stable on all of them.
        active = parts["lower"][inputs:].min(axis=1) >= 0
        kept = ~active & (parts["upper"][inputs:].max(axis=1) > 0)
        kept[whole.layers[-1]] = True
        network = whole.keeping(kept, active)
        self.batch_size = min(max(BATCH_ENTRIES // network.neurons**2, 8), 256)
        variables = np.append(np.ones(inputs, bool), kept)
        lower, upper = parts["lower"][variables], parts["upper"][variables]

        spreads = _tighten(network, lower, upper)
        rough = Relaxation(network.single, lower, upper)
        slopes, multipliers = parts["slopes"][kept][:, None], parts["multipliers"][kept][:, None]
        ascent = ascend(rough, None, SCHEDULE, slopes, multipliers)
        relaxation = Relaxation(network, lower, upper)
        bound, found = certify(relaxation, None, ascent)
        np.fmax(parts["bound"], bound[0], out=parts["bound"])
        still_open = ~(parts["bound"] > 0)
        self.probe(np.hstack([ascent.inputs[:, 0, still_open], rough.centre[:, 0, still_open]]))

        side = _widest_influence(relaxation, found, spreads)
        _shrink(lower[:inputs], upper[:inputs], found.on_inputs[:, 0], bound[0])
        parts["lower"][variables], parts["upper"][variables] = lower, upper
        parts["slopes"][kept], parts["multipliers"][kept] = slopes[:, 0], multipliers[:, 0]
        unstable = (relaxation.intercept[:, 0] > 0).sum(axis=0)
        parts["age"] += np.where(unstable <= FEW_UNSTABLE, 1 / PATIENCE, 1 / DEEPEST)
        for box in np.flatnonzero(still_open & (parts["age"] >= 1)):
            domain = parts["lower"][:, box], parts["upper"][:, box]
            bound_on_z = self.goal.unit * parts["bound"][box]
            self.leaves.append(Leaf(self.goal, *domain, np.zeros(whole.neurons), bound_on_z))

        splitting = np.flatnonzero(still_open & (parts["age"] < 1))
        children, side = doubled(parts, splitting), side[splitting]
        middle = (lower[side, splitting] + upper[side, splitting]) / 2
        columns = 2 * np.arange(len(splitting))
        children["upper"][side, columns] = children["lower"][side, columns + 1] = middle
        return children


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
        unstable = (low < 0) & (high > 0)
        if not (count := int(unstable.sum(axis=0).max())):
            continue
        rows = np.argsort(~unstable, axis=0, kind="stable")[:count]
        signed = np.hstack([dense(weights).T, -dense(weights).T])
        objective = np.take(signed, np.vstack([rows, rows + len(low)]), axis=1)
        relaxation = Relaxation(network.before(layer.start), lower[:known], upper[:known])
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
    losses = np.abs(found.on_outputs[:, 0]) * relaxation.intercept[:, 0]
    blame = np.einsum("inb,nb->ib", shares, losses / total)
    return (blame + 1e-12 * radius[:, 0]).argmax(axis=0)


def _shrink(lower: Array, upper: Array, coefficients: Array, bound: Array) -> None:
    """Cut off, in place, the sides of each box where its linear bound is already above zero."""
    reach = np.maximum(-bound, 0) / np.maximum(np.abs(coefficients), 1e-300) * (1 + 1e-9) + 1e-12
    np.fmin(upper, lower + reach, out=upper, where=coefficients > 0)
    np.fmax(lower, upper - reach, out=lower, where=coefficients < 0)
