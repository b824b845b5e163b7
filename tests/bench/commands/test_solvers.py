import pytest
from click.testing import CliRunner

from bench.commands.solvers import command
from bench.solvers import get_solver
from bench.solvers.conformance import checks
from networks.errors import InputError
from tests.bench.solvers.plugins import installed

PLUGIN = """
from dataclasses import replace
from bench.solvers import scip

def version():
    return "0.7"

def solve(milp, request):
    return scip.solve(milp, replace(request, parameters={}))
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    with installed(tmp_path, monkeypatch, careless=PLUGIN, absent=None):
        yield


def test_lists_versions_and_reasons(plugin):
    lines = CliRunner().invoke(command).output.splitlines()
    rows = {name: rest for name, *rest in (line.split(maxsplit=2) for line in lines)}
    for name in ("scip", "highs", "cbc", "careless"):
        assert rows[name] == ["available", get_solver(name).version()]
    assert rows["absent"][0] == "unavailable"
    assert "pip install absent_adapter" in rows["absent"][1]


def test_checks_an_outside_adapter(plugin, monkeypatch):
    quick = ("keeps_every_digit", "refuses_unknown_settings")
    monkeypatch.setattr(checks, "CHECKS", {name: checks.CHECKS[name] for name in quick})
    assert CliRunner().invoke(command, ["--check", "scip"]).exit_code == 0
    result = CliRunner().invoke(command, ["--check", "careless"])
    assert result.exit_code == 1
    assert "FAIL  refuses unknown settings" in result.output


def test_an_unknown_solver_names_the_choices():
    with pytest.raises(InputError, match="unknown solver 'glpk'; choose from scip, highs, cbc"):
        get_solver("glpk")
