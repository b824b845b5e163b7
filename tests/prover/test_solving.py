"""Solvers that lie, fail or run out of time."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from bench import configuration
from bench.solvers import get_solver
from bench.solvers.protocol import Solution, Status
from networks.input_set import InputSet
from networks.network import Network
from tests.encoders.tiny import WORKED, random_layers, reaches, sample_points
from tests.prover.verdicts import checked

WAY = ("milp", "highs", "constant")


@pytest.fixture
def with_solver(monkeypatch):
    def run(solve, prop, **options):
        monkeypatch.setattr(configuration, "get_solver", lambda *_: SimpleNamespace(solve=solve))
        return checked(WORKED, prop, WAY, **options)

    return run


def honest(milp, request):
    return get_solver("highs").solve(milp, request)


def nothing_there(milp, request):
    if request.cutoff is None:
        return Solution(Status.INFEASIBLE, np.inf)
    return Solution(Status.CUTOFF, request.cutoff)


@pytest.mark.parametrize(
    "solve",
    [
        nothing_there,
        lambda milp, request: Solution(Status.INFEASIBLE, np.inf, lp_iterations=9),
        lambda milp, request: Solution(Status.UNBOUNDED),
        lambda milp, request: Solution(Status.ERROR, message="out of licences"),
    ],
)
def test_a_bare_infeasible_is_no_proof(with_solver, solve):
    outcome = with_solver(solve, reaches(-3))
    assert outcome.verdict == "unknown"
    assert outcome.bound <= -1


def test_a_violation_that_presolve_loses_is_found_without_it(with_solver):
    def solve(milp, request):
        return (nothing_there if request.presolve else honest)(milp, request)

    assert with_solver(solve, reaches(-3)).verdict == "sat"


def test_a_false_minimum_is_checked_under_a_cutoff(with_solver):
    def solve(milp, request):
        if request.cutoff is not None:
            return honest(milp, request)
        return Solution(Status.OPTIMAL, 0.01 * np.abs(milp.objective).max(), lp_iterations=9)

    assert with_solver(solve, reaches(-3), minimise=True).verdict == "sat"


def test_a_proof_that_a_known_input_contradicts_is_dropped(with_solver):
    def solve(milp, request):
        return replace(nothing_there(milp, request), lp_iterations=9)

    assert with_solver(solve, reaches(1)).verdict == "sat"
    assert with_solver(solve, reaches(0, strict=True)).verdict != "unsat"


@pytest.mark.parametrize("value", [0, 1, 1e9, np.nan])
def test_a_bad_witness_is_no_violation(with_solver, value):
    def solve(milp, request):
        return Solution(Status.TARGET, incumbent=np.full(milp.columns, value), objective=-1)

    assert with_solver(solve, reaches(-5)).verdict == "unknown"


def test_the_search_goes_on_after_a_bad_witness(with_solver):
    def solve(milp, request):
        if request.target is None:
            return honest(milp, request)
        return Solution(Status.TARGET, incumbent=np.zeros(milp.columns), objective=-1)

    assert with_solver(solve, reaches(-3)).verdict == "sat"


def test_a_time_out_is_no_proof_and_keeps_its_bound(with_solver):
    outcome = with_solver(lambda *_: Solution(Status.TIME_LIMIT, bound=0.5), reaches(-5))
    assert (outcome.verdict, outcome.phase) == ("timeout", "solver")
    assert (outcome.bound, outcome.best) == (0.5, 5)


@pytest.mark.parametrize("strategy", ["auto", "milp"])
def test_a_real_time_out_brackets_the_minimum(strategy):
    random = np.random.default_rng(0)
    network = Network.from_layers(random_layers(random, 30, 40, 40, 40, 1))
    box = InputSet(-np.ones(30), np.ones(30))
    sampled = network(sample_points(box, random, 1000)).min()
    limit = -5 * abs(sampled)
    outcome = checked(network, reaches(limit, box), (strategy, "scip", "symbolic"), timeout=1.5)
    assert outcome.verdict == "timeout"
    assert outcome.bound < 0 < outcome.best


def test_time_can_run_out_before_the_solver():
    outcome = checked(WORKED, reaches(-3), WAY, timeout=1e-9)
    assert (outcome.verdict, outcome.phase) == ("timeout", "encoding")


def test_a_bound_that_a_real_point_beats_is_a_contradiction(with_solver):
    """z is 1 at the solver's own point, which it claims to have bounded by 4."""

    def solve(milp, request):
        found = honest(milp, replace(request, cutoff=None, target=None))
        return replace(found, bound=4 * found.bound, lp_iterations=9)

    outcome = with_solver(solve, reaches(-5))
    assert (outcome.verdict, outcome.phase, outcome.bound) == ("unknown", "contradiction", None)
    assert "CONTRADICTION" in outcome.reason
