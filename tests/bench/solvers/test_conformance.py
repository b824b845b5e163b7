import math
from dataclasses import replace
from types import SimpleNamespace

import pytest

from bench.solvers import BUILT_IN, get_solver
from bench.solvers.conformance.checks import CHECKS, Nonconforming
from bench.solvers.protocol import Status
from tests.bench.solvers.available import available


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("name", BUILT_IN)
def test_adapter_conforms(name, check):
    CHECKS[check](available(name))


@pytest.mark.parametrize("name", BUILT_IN)
def test_our_adapters_keep_more_digits_than_a_text_file(name):
    CHECKS["keeps_every_digit"](available(name), digits=14)


@pytest.mark.parametrize(
    ("check", "ignored"),
    [
        ("separates_cutoffs_near_the_minimum", {"cutoff": None}),
        ("follows_the_seed", {"seed": 0, "profile": "tuned", "node_limit": 1}),
        ("stops_at_the_target", {"target": None, "seconds": 0.01}),
        ("refuses_unknown_settings", {"parameters": {}}),
    ],
)
def test_suite_notices_an_ignored_field(check, ignored):
    def solve(milp, request):
        return get_solver("scip").solve(milp, replace(request, **ignored))

    with pytest.raises(Nonconforming):
        CHECKS[check](SimpleNamespace(solve=solve))


def test_suite_notices_a_time_out_called_a_proof():
    def solve(milp, request):
        answer = get_solver("scip").solve(milp, request)
        return replace(answer, status=Status.INFEASIBLE, bound=math.inf)

    with pytest.raises(Nonconforming):
        CHECKS["never_proves_by_timing_out"](SimpleNamespace(solve=solve))
