import pyscipopt
import pytest
from click.testing import CliRunner

from bench.commands.export import command
from networks.errors import InputError
from tests.bench.commands.example_files import write_files


def export(folder, assertion, name, *options):
    arguments = [*write_files(folder, assertion), "--out", folder / name, *options]
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.parametrize("name", ["model.mps", "model.lp"])
@pytest.mark.parametrize("formulation", ["constant", "lp"])
@pytest.mark.parametrize(
    ("assertion", "least"), [("(<= Y_0 -3)", -1), ("(<= Y_0 -99)", 95), ("false", 1), ("true", -1)]
)
def test_a_solvers_own_reader_finds_the_least_z(tmp_path, name, formulation, assertion, least):
    options = "--formulation", formulation, *(["--arithmetic", "real"] * (assertion == "true"))
    assert "holds if" in export(tmp_path, assertion, name, *options)
    model = pyscipopt.Model()
    model.hideOutput()
    model.readProblem(str(tmp_path / name))
    model.optimize()
    assert model.getObjVal() == pytest.approx(least)


def test_another_file_type_is_refused(tmp_path):
    with pytest.raises(InputError, match="mps"):
        export(tmp_path, "true", "model.txt")
    assert not (tmp_path / "model.txt").exists()


def test_the_model_may_not_replace_an_input(tmp_path):
    network, _ = write_files(tmp_path, "true")
    (tmp_path / "model.mps").symlink_to(network)
    with pytest.raises(InputError, match="would replace the input"):
        export(tmp_path, "true", "model.mps")
