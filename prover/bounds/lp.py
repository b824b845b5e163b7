"""Optimised slopes, then the triangle relaxation solved exactly, with HiGHS as a library."""

import numpy as np

from encoders.bounds import Bounds
from encoders.expression import Expression, power_of_two_above, widened
from encoders.highs_model import load_highs
from encoders.milp import Milp
from encoders.model_builder import ModelBuilder
from encoders.relaxation import Work, bound_from_duals
from encoders.rounding import rounding_error
from networks.arrays import Array, dense
from networks.deadline import Deadline
from networks.input_set import InputSet
from networks.network import Network
from prover.bounds import slopes
from prover.relaxation.propagation import Propagation, Tightener, box_expression
from prover.relaxation.reduced import Reduced

# Work for each layer. Optimised slopes come close to the LP's bounds on a box, so there it gets
# little. Only the LP sees the rows of an input set.
WORK_ON_BOX = 5e7
WORK_WITH_ROWS = 5e9
PRIMAL_SIMPLEX = 4  # Quickest when only the objective changes between solves.


def bounds(network: Network, box: InputSet, deadline: Deadline) -> Bounds:
    tighteners: list[Tightener] = [*slopes.tighteners(deadline), LinearPrograms(box, deadline)]
    return Propagation(network, box.lower, box.upper, tighteners).bounds


class LinearPrograms:
    def __init__(self, box: InputSet, deadline: Deadline) -> None:
        self.box = box_expression(box.lower, box.upper)
        self.constraints = box.constraints
        self.deadline = deadline

    def __call__(
        self, network: Reduced, lower: Array, upper: Array, value: Expression
    ) -> tuple[Array, Array]:
        least = np.full((2, len(value.offset)), -np.inf)
        budget = WORK_WITH_ROWS if self.constraints else WORK_ON_BOX
        first_solve = network.weights.size * network.neurons
        if not (network.neurons or self.constraints) or first_solve > budget:
            return least[0], -least[1]
        model = self._relaxation(network, lower, upper)
        highs = load_highs(model, relax=True)
        highs.setOptionValue("simplex_strategy", PRIMAL_SIMPLEX)
        work = Work(budget, self.deadline)
        columns = np.arange(model.columns, dtype=np.int32)
        for row, side in np.ndindex(len(value.offset), 2):
            costs = dense(widened(value.matrix[[row]], model.columns))[0] * (1 - 2 * side)
            scale = float(power_of_two_above(np.abs(costs).max(initial=0)))
            highs.changeColsCost(model.columns, columns, costs / scale)
            if not work.solve(highs):
                break
            duals = scale * np.array(highs.getSolution().row_dual)
            least[side, row] = bound_from_duals(model, costs, duals)
        slack = value.slack + rounding_error(model.columns) * value.size
        return value.offset + least[0] - slack, value.offset - least[1] + slack

    def _relaxation(self, network: Reduced, lower: Array, upper: Array) -> Milp:
        """The columns are the network's variables, then each neuron's relu(-a)."""
        builder = ModelBuilder(exact_slack=True)
        inputs, zeros = network.inputs, np.zeros(network.neurons)
        above, below = upper[inputs:].clip(0), (-lower[inputs:]).clip(0)
        curved, (least, most) = network.is_curved, network.ranges(lower, upper)
        builder.add_columns(np.zeros(inputs), lower[:inputs], upper[:inputs])
        limits = np.where(curved, least[inputs:], 0), np.where(curved, most[inputs:], above)
        positive = builder.add_columns(zeros, *limits)
        negative = builder.add_columns(zeros, 0, below)
        value, relus = (
            Expression(network.weights, network.bias, network.slack),
            np.flatnonzero(~curved),
        )
        builder.add_rows((value - positive + negative).take(relus), 0, 0)
        chords = positive.scaled(below) + negative.scaled(above)
        builder.add_rows(chords.take(relus), upper=(above * below)[relus])
        for layer, each in network.curved_layers:
            rows_of = np.arange(layer.start, layer.stop)
            a, output = value.take(rows_of), positive.take(rows_of)
            slope, floor, chord, intercept = each.lines(
                lower[inputs:, None][layer], upper[inputs:, None][layer]
            )[..., 0]
            builder.add_rows(output - a.scaled(slope), lower=floor)
            builder.add_rows(output - a.scaled(chord), upper=intercept)
        if rows := self.constraints:
            builder.add_rows(self.box.times(rows.matrix), rows.lower, rows.upper)
        return builder.build()
