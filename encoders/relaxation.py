"""LP relaxations: solving them within a budget, and bounds that rest on their duals alone."""

import warnings

import highspy
import numpy as np
from highspy import HighsModelStatus

from encoders.highs_model import load_highs, run_highs
from encoders.milp import Milp
from encoders.model_builder import NEGLIGIBLE_SLACK
from encoders.rounding import rounding_error
from networks.arrays import Array
from networks.deadline import Deadline

SETUP_ITERATIONS = 20  # What starting a solve costs, in iterations.
CERTIFYING_WORK = 2e9
# Any other status means that HiGHS failed.
ENDINGS = ("kOptimal", "kIterationLimit", "kInfeasible", "kUnbounded", "kUnboundedOrInfeasible")


class Work:
    """A budget in simplex iterations times nonzeros. Unlike a clock, it gives repeatable models."""

    def __init__(self, budget: float, deadline: Deadline) -> None:
        self.budget = budget
        self.deadline = deadline

    def solve(self, highs: highspy.Highs) -> bool:
        """Whether the LP was solved to optimality within what is left of the budget."""
        cost = highs.getNumNz() + 1000
        iterations = int(self.budget // cost)
        if iterations < SETUP_ITERATIONS or not highs.getNumCol():
            return False
        highs.setOptionValue("presolve", "off")
        highs.setOptionValue("simplex_iteration_limit", min(iterations, 2**31 - 1))
        self.deadline.check()
        solved = _solve(highs)
        self.budget -= cost * (max(0, highs.getInfo().simplex_iteration_count) + SETUP_ITERATIONS)
        return solved


def _solve(highs: highspy.Highs) -> bool:
    status = run_highs(highs)
    if status.name not in ENDINGS:
        cause = highs.modelStatusToString(status)
        warnings.warn(f"HiGHS failed on an LP ({cause}), so a bound is weaker", stacklevel=2)
    return status == HighsModelStatus.kOptimal


def bound_from_duals(milp: Milp, costs: Array, duals: Array) -> float:
    """A lower bound on `costs @ x` that holds for any duals (Neumaier and Shcherbina 2004)."""
    sides = np.where(duals > 0, milp.row_lower, milp.row_upper)
    duals, sides = (np.where(np.isfinite(sides), vector, 0) for vector in (duals, sides))
    reduced_costs = costs - duals @ milp.matrix
    corner = np.where(reduced_costs > 0, milp.column_lower, milp.column_upper)
    reach = np.maximum(-milp.column_lower, milp.column_upper)
    size = np.abs(duals) @ (np.abs(sides) + abs(milp.matrix) @ reach) + np.abs(costs) @ reach
    error = rounding_error(milp.rows + milp.columns) * size
    return float(duals @ sides + reduced_costs @ corner - error)


def certified_bound(milp: Milp, deadline: Deadline) -> float:
    """A bound from the relaxation's duals, which needs no margin for a solver's tolerances."""
    highs = load_highs(milp, relax=True)
    if not Work(CERTIFYING_WORK, deadline).solve(highs):
        return -np.inf
    duals = np.array(highs.getSolution().row_dual)
    # The builder leaves out slack below this, in each row and in the objective.
    sizes = np.abs(duals).sum() + np.abs(milp.objective).sum() + abs(milp.offset)
    return bound_from_duals(milp, milp.objective, duals) + milp.offset - NEGLIGIBLE_SLACK * sizes


def root_bound(milp: Milp) -> float:
    """The minimum of the LP relaxation, a measure of a formulation's strength. Never a proof."""
    highs = load_highs(milp, relax=True)
    return highs.getObjectiveValue() if _solve(highs) else -np.inf
