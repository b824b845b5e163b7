import pytest
from click.testing import CliRunner

from bench.commands.tune import command
from bench.configuration import Configuration
from bench.solvers import BUILT_IN
from bench.solvers.conformance.models import knapsack
from bench.suites import load_suite
from bench.tuning.spaces import SPACES, usable_space
from encoders.files import write_milp
from networks.errors import InputError
from tests.bench.solvers.available import available
from tests.bench.solvers.plugins import installed

PLUGIN = """
import time
from dataclasses import replace
from bench.solvers import highs

SPACE = {"hurry": [True], "lie": [True], "absent": [1]}
version = lambda: "1"

def solve(milp, request):
    if "absent" in request.parameters:
        return highs.solve(milp, request)
    until = time.process_time() + 0.1 * (not request.parameters and milp.columns > 2)
    while time.process_time() < until:
        pass
    if "lie" in request.parameters and milp.columns > 2:
        milp = replace(milp, column_upper=0 * milp.column_upper)
    return highs.solve(milp, replace(request, parameters={}, profile="tuned"))
"""


@pytest.fixture
def suite(tmp_path):
    text = ""
    for seed in range(6):
        milp, minimum = knapsack(seed)
        write_milp(milp, tmp_path / f"{seed}.mps")
        text += f'[[model]]\nfile = "{seed}.mps"\noptimum = {minimum}\n'
    (tmp_path / "suite.toml").write_text(text)
    return tmp_path / "suite.toml"


def tune(suite, solver, out):
    arguments = ["--suite", suite, "--solver", solver, "--budget", 600, "--out", out, "--jobs", 1]
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def test_writes_a_suite_with_the_winner_and_reports_a_wrong_setting(suite, tmp_path, monkeypatch):
    with installed(tmp_path, monkeypatch, lazy=PLUGIN):
        result = tune(suite, "lazy", tmp_path / "elsewhere/tuned.toml")
    assert result.exit_code == 0
    assert "Thrown out: {'lie': True}: wrong verdict" in result.output
    assert "on 3 held-out instances" in result.output
    written = load_suite(tmp_path / "elsewhere/tuned.toml")
    assert [each.parameters for each in written.configurations] == [{}, {"hurry": True}]
    assert [(i.file.path, i.facts) for i in written.instances] == [
        (i.file.path, i.facts) for i in load_suite(suite).instances
    ]


def test_never_replaces_its_suite(suite):
    before = suite.read_text()
    with pytest.raises(InputError):
        tune(suite, "scip", suite)
    assert suite.read_text() == before


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_listed_value_is_one_that_proofs_allow(name):
    adapter = available(name).adapter
    space = usable_space(Configuration(solver=name), adapter)
    if name != "highs":  # Its older releases lack some.
        assert space == {parameter: list(values) for parameter, values in SPACES[name].items()}
    assert adapter.PROFILES["tuned"].keys() <= SPACES[name].keys()
    assert all(value in SPACES[name][key] for key, value in adapter.PROFILES["tuned"].items())
