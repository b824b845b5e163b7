"""The checks. Each takes a solver, and raises Nonconforming if it misbehaves."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bench.solvers.conformance.models import (
    every_kind_of_bound,
    exact_market_split,
    knapsack,
    market_split,
    set_cover,
    small_model,
)
from bench.solvers.protocol import Request, Solution, Solver, Status
from encoders.milp import Milp
from networks.errors import InputError

PROFILES = ("tuned", "default")
TOLERANCE = 1e-6
PATIENT = Request(seconds=30)  # Ends a check that would otherwise hang.
CHECKS: dict[str, Callable[[Solver], None]] = {}


class Nonconforming(AssertionError):
    """An adapter broke the protocol."""


def check(function: Callable[[Solver], None]) -> Callable[[Solver], None]:
    CHECKS[function.__name__] = function
    return function


def require(condition: object, expected: str, answer: Solution) -> None:
    if not condition:
        seen = f"{answer.status}, bound {answer.bound}, objective {answer.objective}"
        raise Nonconforming(f"expected {expected}; got {seen} {answer.message}".strip())


def require_minimum(solver: Solver, milp: Milp, minimum: float, request: Request = PATIENT) -> None:
    answer = solver.solve(milp, request)
    require(answer.status is Status.OPTIMAL, "optimal", answer)
    for value in (answer.objective, answer.bound):
        require(value is not None and abs(value - minimum) <= TOLERANCE, f"{minimum}", answer)


def require_proof(solver: Solver, milp: Milp, cutoff: float | None) -> None:
    answer = solver.solve(milp, replace(PATIENT, cutoff=cutoff))
    expected = (Status.INFEASIBLE, math.inf) if cutoff is None else (Status.CUTOFF, cutoff)
    require((answer.status, answer.bound) == expected, f"{expected[0]} at {expected[1]}", answer)


@check
def finds_the_minimum_under_every_setting(solver: Solver) -> None:
    requests = [replace(PATIENT, profile=profile) for profile in PROFILES]
    requests += [
        replace(PATIENT, presolve=False, cuts=False),
        replace(PATIENT, seed=2**40),
        Request(),
    ]
    for seed, request in enumerate(requests):
        require_minimum(solver, *knapsack(seed), request)


@check
def closes_the_gap_under_a_large_offset(solver: Solver) -> None:
    require_minimum(solver, *knapsack(offset=1e5))


@check
def reports_infeasibility(solver: Solver) -> None:
    for sides, integral in (((5, 6), False), ((5, 6), True), ((1, 1), True)):
        milp = small_model([[2, 2]], sides, 1, integral=integral)
        require_proof(solver, milp, None)
        require_proof(solver, milp, 10.0)


@check
def never_bounds_an_unbounded_model(solver: Solver) -> None:
    for integral in (False, [True, False]):
        milp = small_model([[1, -1]], (-np.inf, 1), -1, (0, np.inf), integral)
        answer = solver.solve(milp, PATIENT)
        undecided = answer.status in (Status.UNBOUNDED, Status.ERROR)
        require(undecided and answer.bound == -math.inf, "unbounded, or an error", answer)


@check
def separates_cutoffs_near_the_minimum(solver: Solver) -> None:
    for offset in (7.25, -100.0):
        relaxed = small_model([[1, 2]], (1, 3), 1, integral=False, offset=offset), offset + 0.5
        for milp, minimum in (knapsack(offset=offset), relaxed):
            require_proof(solver, milp, minimum - 1e-3)
            require_proof(solver, milp, minimum - 50)
            require_minimum(solver, milp, minimum, replace(PATIENT, cutoff=minimum + 1e-5))


@check
def stops_at_the_target(solver: Solver) -> None:
    for offset, cutoff in ((-200.0, None), (-200.0, 5000.0), (1000.0, 1200.5)):
        milp, minimum = market_split(offset)
        answer = solver.solve(milp, replace(PATIENT, cutoff=cutoff, target=offset + 200))
        reached = answer.objective is not None and answer.objective <= offset + 200
        require(answer.status is Status.TARGET and reached, "the target", answer)
        require(answer.bound <= minimum + TOLERANCE, "a valid bound", answer)


@check
def passes_solutions_that_miss_the_target(solver: Solver) -> None:
    milp, minimum = knapsack()
    for cutoff in (None, minimum + 3):
        require_minimum(solver, milp, minimum, replace(PATIENT, cutoff=cutoff, target=minimum - 1))


@check
def times_out_with_an_incumbent(solver: Solver) -> None:
    milp, minimum = market_split()
    for seconds in (0.25, 5):  # A busy machine may need the second try.
        answer = solver.solve(milp, Request(seconds=seconds))
        require(answer.status is Status.TIME_LIMIT, "a time-out", answer)
        if answer.incumbent is not None and answer.bound > -math.inf:
            break
    require(answer.incumbent is not None, "an incumbent", answer)
    require(milp.offset - 1e-3 <= answer.bound <= minimum + TOLERANCE, "a valid bound", answer)
    require(answer.load_seconds > 0 and answer.solve_seconds > 0, "both times", answer)
    require(list(answer.trace) == sorted(answer.trace), "a trace in order of time", answer)


@check
def never_proves_by_timing_out(solver: Solver) -> None:
    milp = exact_market_split()
    for seconds in (0, 1e-6, 1e-3, 0.003, 0.01, 0.1):
        answer = solver.solve(milp, Request(seconds=seconds, cutoff=1.0))
        require(answer.status is Status.TIME_LIMIT, f"a time-out at {seconds} s", answer)
        require(answer.incumbent is None, "no incumbent", answer)
        require(answer.bound <= 0.5 + TOLERANCE, "a valid bound", answer)


@check
def limits_nodes(solver: Solver) -> None:
    milp, minimum = market_split()
    answer = solver.solve(milp, replace(PATIENT, node_limit=20, profile="tuned"))
    require(answer.status is Status.NODE_LIMIT, "the node limit", answer)
    require(answer.nodes > 0 and answer.lp_iterations > 0, "counts of work", answer)
    require(answer.bound <= minimum + TOLERANCE, "a valid bound", answer)


@check
def follows_the_seed(solver: Solver) -> None:
    def search(seed: int, profile: str) -> tuple[object, ...]:
        request = replace(PATIENT, node_limit=20, seed=seed, profile=profile)
        answer = solver.solve(set_cover(), request)
        return answer.nodes, answer.lp_iterations, answer.objective, answer.bound

    for profile in PROFILES:  # Some solvers use the seed only in their heuristics.
        first = search(1, profile)
        if search(1, profile) != first:
            raise Nonconforming("the same seed gave two different searches")
        if any(search(seed, profile) != first for seed in (2, 3, 4)):
            return
    raise Nonconforming("every seed gave the same search")


@check
def solves_degenerate_models(solver: Solver) -> None:
    for integral in (True, False):
        no_rows = small_model(np.zeros((0, 2)), (0, 0), [1, -1], (-2, 3), integral, offset=1)
        require_minimum(solver, no_rows, -4)
        require_proof(solver, no_rows, -5)
        require_minimum(solver, small_model([[1, 1]], (1, 2), 0, integral=integral, offset=2), 2)
        require_proof(solver, small_model([[1, 1]], (1, 2), 0, integral=integral, offset=2), 1)
        require_proof(solver, small_model([[0, 0]], (1, 2), 1, integral=integral), None)
    no_columns = small_model(np.zeros((1, 0)), (-1, 1), 0, offset=3)
    require_minimum(solver, no_columns, 3)
    require_proof(solver, no_columns, 2)
    require_proof(solver, small_model(np.zeros((1, 0)), (1, 2), 0), None)


@check
def takes_every_kind_of_bound(solver: Solver) -> None:
    require_minimum(solver, *every_kind_of_bound())


@check
def keeps_every_digit(solver: Solver, digits: int = 12) -> None:
    side = math.pi / 10
    milp = small_model([[1 / 3, 1]], (side, side), [0, 1], integral=[False, True])
    answer = solver.solve(milp, PATIENT)
    exact = answer.incumbent is not None and abs(answer.incumbent[0] - 3 * side) < 10.0**-digits
    require(exact, f"a solution right to {digits} digits", answer)


@check
def refuses_unknown_settings(solver: Solver) -> None:
    for request in (Request(parameters={"no_such_name": 1}), Request(profile="no_such_profile")):
        try:
            answer = solver.solve(knapsack()[0], request)
        except InputError:
            continue
        require(False, "an InputError", answer)
