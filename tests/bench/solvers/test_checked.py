import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from bench.solvers import get_solver
from bench.solvers.checked import CheckedSolver
from bench.solvers.conformance.models import small_model
from bench.solvers.protocol import Request, Solution, Status
from networks.errors import InputError

MILP = small_model([[1, 1]], (1, 2), [1, 2], offset=10)


def checked(answer, **request):
    return CheckedSolver(SimpleNamespace(solve=lambda *_: answer)).solve(MILP, Request(**request))


@pytest.mark.parametrize("point", [[0, 0], [0.5, 0.5], [2, 0], [np.nan, 1], [1]])
def test_a_false_incumbent_is_an_error(point):
    answer = checked(Solution(Status.OPTIMAL, 11, np.array(point, float)))
    assert (answer.status, answer.bound, answer.incumbent) == (Status.ERROR, -math.inf, None)


def test_the_objective_is_recomputed_and_caps_the_bound():
    answer = checked(Solution(Status.OPTIMAL, 50, np.array([1.0, 0]), objective=50))
    assert (answer.objective, answer.bound) == (11, 11)


@pytest.mark.parametrize("status", [Status.CUTOFF, Status.INFEASIBLE])
def test_a_solution_below_the_cutoff_refutes_a_proof(status):
    assert checked(Solution(status, 12, np.array([1.0, 0])), cutoff=12).status is Status.ERROR


@pytest.mark.parametrize("bound", [5, 6, math.inf, math.nan])
def test_a_time_out_never_reaches_the_cutoff(bound):
    answer = checked(Solution(Status.TIME_LIMIT, bound), cutoff=5)
    assert answer.status is Status.TIME_LIMIT
    assert answer.bound < 5


def test_optimal_within_a_wide_gap_is_neither_optimal_nor_a_cutoff():
    answer = checked(Solution(Status.OPTIMAL, 10.5, np.array([0.0, 1])), cutoff=11.5)
    assert (answer.status, answer.bound) == (Status.GAP_LIMIT, 10.5)
    assert answer.objective == 12


def passing_anything_on(milp, request):
    sign, cutoff = request.parameters.get("sense", 1), request.parameters.get("limit")
    turned = replace(milp, objective=sign * milp.objective, offset=sign * milp.offset)
    answer = get_solver("scip").solve(turned, Request(cutoff=cutoff))
    return replace(answer, bound=sign * answer.bound)


@pytest.mark.parametrize("parameters", [{"limit": 5}, {"limit": 1e8}, {"sense": -1}])
def test_a_plugins_parameter_that_falsifies_proofs_is_refused(parameters):
    solver = CheckedSolver(SimpleNamespace(solve=passing_anything_on))
    assert solver.solve(MILP, Request(parameters={"sense": 1})).objective == 11
    with pytest.raises(InputError, match="proofs false"):
        solver.solve(MILP, Request(parameters=parameters))
