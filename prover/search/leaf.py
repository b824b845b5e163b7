"""A part that splitting cannot close, as a MILP. See docs/method.md, "Leaves"."""

from dataclasses import dataclass

import numpy as np

from encoders.bounds import Bounds
from encoders.enclosure import enclose
from encoders.encode import CLOSE_CALL, DUAL_TOLERANCE, RELATIVE_MARGIN, Encoding
from encoders.expression import Expression, power_of_two_above, stacked
from encoders.rows.interface import Neurons
from encoders.rows.scaled import Rows
from networks.arrays import Array
from networks.network import Network
from prover.relaxation.ascent import Schedule
from prover.relaxation.reduced import Reduced
from prover.search.goal import Goal

THOROUGH = Schedule(150, 0.3, 0.003)  # A last, long ascent costs less than a solver does.


@dataclass(frozen=True, eq=False)
class Leaf:
    """A domain of a goal, with the `phases` that were forced on it, and a `bound` on z there."""

    goal: Goal
    lower: Array
    upper: Array
    phases: Array
    bound: float

    def encode(self) -> Encoding:
        """Minimise t, the largest of the margins and of the amounts by which phases are broken.

        A violation in the leaf gives t <= 0. Phases are no rows, so the model is always feasible.
        """
        inputs, signs = self.goal.network.inputs, -self.phases.astype(float)
        signs[self.goal.network.layers[-1]], signs[self.goal.network.is_curved] = 1, 0
        lower, upper = self.lower[inputs:], self.upper[inputs:]
        kept = ((lower < 0) & (upper > 0)) | (signs != 0) | self.goal.network.is_curved
        network = self.goal.within(upper).keeping(kept, ~kept & (lower >= 0))
        lower, upper, signs = lower[kept], upper[kept], signs[kept]

        rows = Rows(Network(inputs, ()), Bounds([], []))
        builder, low, high = rows.builder, self.lower[:inputs], self.upper[:inputs]
        values = [builder.add_scaled_columns((low + high) / 2, low, high)]
        broken, widths = [], np.zeros(network.neurons)
        for layer, weights in zip(network.layers, network.incoming, strict=True):
            value = stacked(values).times(weights).shifted(network.bias[layer])
            value = value.loosened(network.slack[layer])
            known = value.at(builder.known)
            low, high = value.interval(builder.lower, builder.upper)
            widths[layer] = high - low
            low = np.minimum(known, np.maximum(low, lower[layer]))
            high = np.maximum(known, np.minimum(high, upper[layer]))
            a = Neurons(value, known, low, high)
            if curved := network.curves.get(layer.start):
                scaled = Neurons(
                    value.scaled(curved.scale), *(curved.scale * v for v in (known, low, high))
                )
                values.append(enclose(rows, curved.curve, scaled).scaled(1 / curved.height))
                continue
            outputs, amounts = _layer(rows, a, signs[layer])
            values.append(outputs)
            broken.append(amounts)

        amounts = stacked(broken)
        limits = amounts.at(builder.known), *amounts.interval(builder.lower, builder.upper)
        t = builder.add_scaled_columns(*(limit.max(keepdims=True) for limit in limits))
        builder.add_rows(t.take(np.zeros(len(amounts.offset), int)) - amounts, lower=0)
        milp = builder.build(t, values[0].times(self.goal.box.matrix).shifted(self.goal.box.offset))
        scale = float((_gains(network, signs) * widths).max())
        unit = float(power_of_two_above(np.array(scale)))
        cutoff = RELATIVE_MARGIN * scale + DUAL_TOLERANCE * unit * milp.columns + float(t.slack[0])
        close_call = max(CLOSE_CALL * scale, 2 * cutoff)
        return Encoding(milp, builder.known, unit, cutoff, close_call, milp.binaries, 1.0, None)


def _layer(rows: Rows, a: Neurons, signs: Array) -> tuple[Expression, Expression]:
    """The neurons' outputs, and `sign * a` for those that have a sign to keep."""
    is_open = (signs == 0) & (a.lower < 0) & (a.upper > 0)
    free, fixed = np.flatnonzero(is_open), np.flatnonzero(~is_open)
    columns = rows.builder.add_scaled_columns(a.known[fixed], a.lower[fixed], a.upper[fixed])
    rows.builder.add_rows(columns - a.value.take(fixed), 0, 0)
    passing = (signs < 0) | ((signs == 0) & (a.lower >= 0))
    outputs = rows.relu(a.take(free), np.ones(len(free), bool)).placed(free, len(signs))
    outputs += columns.scaled(1.0 * passing[fixed]).placed(fixed, len(signs))
    return outputs, columns.scaled(signs[fixed]).take(np.flatnonzero(signs[fixed]))


def _gains(network: Reduced, signs: Array) -> Array:
    """About how far t moves when a neuron moves by one. Paths add in squares, as errors do."""
    squares = np.abs(signs)
    for layer, weights in zip(network.layers[::-1], network.outgoing[::-1], strict=True):
        squares[layer] += weights**2 @ squares[layer.stop :]
    return np.sqrt(squares)
