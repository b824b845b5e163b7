import numpy as np
import pytest

from bench.solvers.conformance.models import knapsack, market_split, small_model
from bench.solvers.protocol import Request, Status
from networks.errors import InputError
from tests.bench.solvers.available import available

NODE_LIMITS = {
    "scip": "limits/nodes",
    "highs": "mip_max_nodes",
    "cbc": "maxNodes",
    "gurobi": "NodeLimit",
    "cplex": "mip.limits.nodes",
}


@pytest.mark.parametrize("name", NODE_LIMITS)
def test_a_parameter_reaches_the_solver(name):
    request = Request(seconds=30, profile="tuned", parameters={NODE_LIMITS[name]: 2})
    assert available(name).solve(market_split()[0], request).status is Status.NODE_LIMIT


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        *[(name, limit, value) for name, limit in NODE_LIMITS.items() for value in ("many", -7)],
        *[(name, NODE_LIMITS[name], 1.5) for name in ("scip", "highs", "cbc")],
        ("scip", "heuristics", "some"),
        ("scip", "limits/primal", 0),
        ("highs", "objective_bound", 0),
        ("gurobi", "cutoff", 0),
        ("cbc", "cutoff", 0),
        ("cbc", "cuto", 0),
        ("scip", "limits/gap", 0.5),
        ("scip", "limits/absgap", "1"),
        ("scip", "numerics/dualfeastol", 0.1),
        ("scip", "constraints/countsols/active", True),
        ("highs", "mip_rel_gap", 0.5),
        ("highs", "small_matrix_value", 0.1),
        ("highs", "infinite_bound", 1e15),
        ("highs", "user_objective_scale", -20),
        ("cbc", "RATIOGAP", 0.5),
        ("cbc", "integerTolerance", 0.4),
        ("cbc", "reallyObjectiveScale", -1),
        ("cbc", "fixOnDj", 0.1),
        ("gurobi", "MIP_Gap", 0.5),
        ("cplex", "mip.tolerances.relobjdifference", 0.5),
        ("cbc", "maximize", "-solve"),
        ("cbc", "export", "model.mps"),
    ],
)
def test_a_bad_parameter_is_refused(name, parameter, value, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=parameter):
        available(name).solve(market_split()[0], Request(1, parameters={parameter: value}))
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["gurobi", "cplex"])
def test_a_size_allowance_is_an_input_error(name):
    solver = available(name)
    try:
        answer = solver.solve(small_model(np.ones((1, 3000)), (1, 2), 1), Request())
    except InputError as error:
        message = str(error)
    else:
        assert answer.objective == 1
        pytest.skip("this licence has no size limit")
    assert "licence" in message


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("scip", {"limits/gap": 0, "numerics/feastol": 1e-7}),
        ("highs", {"mip_abs_gap": 0, "mip_feasibility_tolerance": 1e-8}),
        ("cbc", {"ratioGap": 0, "integerTolerance": 1e-8}),
    ],
)
def test_gaps_and_tolerances_may_be_tightened(name, parameters):
    milp, minimum = knapsack()
    answer = available(name).solve(milp, Request(parameters=parameters))
    assert (answer.status, answer.bound) == (Status.OPTIMAL, pytest.approx(minimum))
