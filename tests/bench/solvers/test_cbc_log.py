import math

import numpy as np
import pytest

from bench.solvers import get_solver
from bench.solvers.cbc_log import read_log, read_progress
from bench.solvers.conformance.models import set_cover
from bench.solvers.logs import round_down
from bench.solvers.protocol import Request, Status


def test_printed_bounds_are_rounded_down():
    random = np.random.default_rng(0)
    for value in random.normal(size=500) * 10.0 ** random.integers(-9, 9, 500):
        assert value - 2e-5 * abs(value) <= round_down(f"{value:g}", 6) <= value
    assert round_down("1e+50", 6) == -math.inf


@pytest.mark.parametrize("log", ["Pre-processing says infeasible", "Problem is infeasible - 1 s"])
def test_infeasible_at_the_deadline_is_a_time_out(log):
    assert read_log(log, out_of_time=False).status is Status.INFEASIBLE
    assert read_log(log, out_of_time=True).status is Status.TIME_LIMIT


def test_optimal_at_the_deadline_keeps_only_its_incumbent():
    answer = read_log("Result - Optimal solution found\nObjective value: 3\n", out_of_time=True)
    assert (answer.status, answer.bound, answer.objective) == (Status.TIME_LIMIT, -math.inf, 3)


def test_an_unknown_ending_is_an_error():
    answer = read_log("Lower bound: 3\nSegmentation fault", out_of_time=False)
    assert answer.status is Status.ERROR
    assert "Segmentation fault" in answer.message


def test_an_optimal_root_does_not_make_an_abandoned_search_optimal():
    log = "✔ Optimal — Obj: 3\nResult - Stopped on difficulties\nObjective value: 4\n"
    assert read_log(log, out_of_time=False).status is Status.ERROR


def test_progress_gives_seconds_and_bounds():
    log = "▶ Branch and bound\n ★  1495  222  20  6.8333 strong branching  -2.5  100.00%  0.330\n"
    assert read_progress(log) == [(0.33, pytest.approx(-2.50001))]


def test_the_installed_cbc_gives_a_trace():
    answer = get_solver("cbc").solve(set_cover(), Request(node_limit=30, profile="tuned"))
    assert len(answer.trace) > 1
