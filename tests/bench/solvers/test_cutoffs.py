from pathlib import Path

import pytest

import relubench as rb
from bench.solvers import OPEN_SOLVERS


@pytest.mark.parametrize("profile", ["default", "tuned"])
@pytest.mark.parametrize("solver", OPEN_SOLVERS)
def test_a_cutoff_loses_no_solution_where_cbc_would_restart(solver, profile):
    """The textbook model of a small classifier. After a restart, CBC calls it infeasible."""
    milp = rb.read_milp(Path(__file__).with_name("lost_on_restart.mps.gz"))
    solution = rb.solve(milp, solver, cutoff=0.08, profile=profile)
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(-0.123066, abs=1e-4)
