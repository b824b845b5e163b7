"""SCIP's and HiGHS's programs are tried where they are on the PATH. CBC's comes with cbcbox."""

import shutil
import subprocess

import cbcbox
import pytest

from bench.solvers import BUILT_IN, OPEN_SOLVERS, get_program, get_solver
from bench.solvers.conformance.checks import CHECKS
from bench.solvers.conformance.models import knapsack, market_split, small_model
from bench.solvers.program import SOLUTION
from bench.solvers.protocol import Request, Status
from encoders.files import read_milp
from networks.errors import InputError
from tests.bench.solvers.available import available

SCIP_LOG = """\
  0.1s|     1 |     0 |    22 |     - |  1631k |  10 |   0 |-2.292465e+00 |-2.1e+00 | 9.06%| unknown
SCIP Status        : solving was interrupted [time limit reached]
Dual Bound         : -2.25000000000000e+00
  primal LP        :       0.00          5          3       0.00          -       0.00          5
  dual LP          :       0.00         58        135       2.55          -       0.00          5
  strong branching :       0.01         44        339       7.70          -          -          -
  nodes (total)    :         21 (10 internal, 11 leaves)
"""
HIGHS_LOG = """\
 L       0       0         0   0.00%   -2.292465       54.5     105.50%   591   28  0  145     0.1s
  Dual bound        -2.25
  Nodes             21
  LP iterations     138
"""
SAVED = {
    "scip": "objective value: 1\nx1   1e-05 \t(obj:-1.6)\nx0   1 \t(obj:0)\n",
    "highs": "Model status\nTime limit reached\n\nFeasible\nx0 1\nx1 1e-05\n# Rows 1\nx0 7\n",
}


def installed(name):
    path = cbcbox.cbc_bin_path() if name == "cbc" else shutil.which(name)
    return path or pytest.skip(f"there is no program {name}")


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("name", ["scip", "highs"])
def test_a_build_conforms(name, check):
    CHECKS[check](get_solver(name, installed(name)))


@pytest.mark.parametrize(("name", "log"), [("scip", SCIP_LOG), ("highs", HIGHS_LOG)])
def test_reads_a_programs_answer(name, log):
    answer = get_program(name).read(small_model([[1, 1]], (0, 2), 1), log, SAVED[name].encode(), 0)
    assert (answer.status, answer.nodes, answer.lp_iterations) == (Status.TIME_LIMIT, 21, 138)
    assert -2.25 - 1e-10 < answer.bound < -2.25
    assert answer.incumbent.tolist() == [1, 1e-5]
    assert answer.trace == ((0.1, pytest.approx(-2.292466)),)


def test_two_builds_with_one_version_stay_apart(tmp_path):
    milp, minimum = knapsack()
    builds = [
        get_solver(
            "cbc", script(tmp_path / name, f'touch "$0.ran"; {installed("cbc")} "$@" #{name}')
        )
        for name in ("my build", "other")
    ]
    (tmp_path / "other.ran").unlink()
    assert builds[1].solve(milp, Request()).objective == pytest.approx(minimum)
    assert (tmp_path / "other.ran").exists()
    assert builds[0].version() == builds[1].version()
    assert builds[0].fingerprint() != builds[1].fingerprint()


def test_a_build_that_crashes_gives_an_error(tmp_path):
    crashing = script(tmp_path / "scip", "echo SCIP version 9.9; echo Assertion failed; exit 134")
    answer = get_solver("scip", crashing).solve(knapsack()[0], Request(cutoff=0))
    assert answer.status is Status.ERROR
    assert "Assertion failed" in answer.message


def test_a_wrong_program_is_refused(tmp_path):
    other = script(tmp_path / "other", "echo hello")
    for name, path, cause in [
        ("scip", other, "is not SCIP"),
        ("cbc", str(tmp_path), "not an executable"),
        ("highs", str(tmp_path / "absent"), "not an executable"),
        ("gurobi", other, "only scip, highs, cbc"),
    ]:
        with pytest.raises(InputError, match=cause):
            get_solver(name, path)


@pytest.mark.parametrize("name", OPEN_SOLVERS)
def test_a_reproduction_runs_by_itself(name, tmp_path):
    (milp, minimum), folder = knapsack(offset=0), tmp_path / "bug report"
    request = Request(cutoff=minimum + 1, seed=41, profile="tuned")
    command = get_solver(name).write_reproduction(milp, request, folder)
    assert read_milp(folder / "model.mps").objective.tolist() == milp.objective.tolist()
    settings = " ".join([*command, *(path.read_text() for path in folder.glob("settings.*"))])
    assert ("-randomCbcSeed 42" if name == "cbc" else " = 41\n") in settings
    direct = get_solver(name, installed(name)).solve(milp, request)
    log = subprocess.check_output([folder / "run.sh"], encoding="utf-8")
    again = get_program(name).read(milp, log, (folder / SOLUTION).read_bytes(), False)
    assert (again.status, again.bound) == (Status.OPTIMAL, pytest.approx(minimum))
    assert (again.nodes, again.lp_iterations) == (direct.nodes, direct.lp_iterations)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_log_keeps_every_solve_and_changes_no_search(name, tmp_path, capfd):
    solver, milp, log = available(name), market_split()[0], tmp_path / "job.log"
    answers = [
        solver.solve(milp, Request(node_limit=5, profile="tuned", log=path))
        for path in (None, log, log)
    ]
    assert len({(each.nodes, each.lp_iterations) for each in answers}) == 1
    _, *parts = log.read_text().split("=== relubench: ")
    assert len(parts) == 4
    for own, ending in (parts[:2], parts[2:]):
        assert own.count("\n") > 10
        assert ending.startswith("status node_limit")
        assert ending.count("\n") == 1
    assert capfd.readouterr() == ("", "")


def test_an_older_highs_runs_a_profile_without_the_options_that_it_lacks(tmp_path, monkeypatch):
    monkeypatch.setitem(get_solver("highs").adapter.PROFILES, "tuned", {"newer": 1})
    older = script(
        tmp_path / "highs",
        """echo HiGHS version 1.0
        grep -qs newer settings.opt && echo 'ERROR: Cannot read option "newer"' && exit
        printf 'Model status\\nInfeasible\\n' > solution.sol""",
    )
    milp = small_model([[2, 2]], (1, 1), 1)
    for solver in (get_solver("highs"), get_solver("highs", older)):
        assert solver.solve(milp, Request(profile="tuned")).status is Status.INFEASIBLE
        with pytest.raises(InputError, match="newer"):
            solver.solve(milp, Request(profile="tuned", parameters={"newer": 1}))
