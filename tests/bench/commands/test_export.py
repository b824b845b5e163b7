from pathlib import Path

import pyscipopt
import pytest
from click.testing import CliRunner

from bench.commands.export import command
from networks.errors import InputError
from tests.bench.commands.example_files import write_files
from tests.bench.running.test_run import KNAPSACK


def minimum(path):
    model = pyscipopt.Model()
    model.hideOutput()
    model.readProblem(str(path))
    model.optimize()
    return model.getObjVal()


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
    assert minimum(tmp_path / name) == pytest.approx(least)


def test_another_file_type_is_refused(tmp_path):
    with pytest.raises(InputError, match="mps"):
        export(tmp_path, "true", "model.txt")
    assert not (tmp_path / "model.txt").exists()


def test_the_model_may_not_replace_an_input(tmp_path):
    network, _ = write_files(tmp_path, "true")
    (tmp_path / "model.mps").symlink_to(network)
    with pytest.raises(InputError, match="would replace the input"):
        export(tmp_path, "true", "model.mps")


def test_a_suite_is_written_with_its_lists(tmp_path):
    network, prop = (path.name for path in map(Path, write_files(tmp_path, "(<= Y_0 -3)")))
    (tmp_path / "knapsack.lp").write_text(KNAPSACK)
    (tmp_path / "mine.toml").write_text(f"""
        instance = [{{network = "{network}", property = "{prop}", name = "a.b"}}]
        model = [{{file = "knapsack.lp", optimum = -9, name = "a/b-lp"}}]
        configuration = [{{formulations = ["lp", "constant"], seeds = [0, 1]}}]
    """)
    arguments = ["--suite", tmp_path / "mine.toml", "--out", tmp_path / "out", "--jobs", 1]
    CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    solutions = [line.split() for line in (tmp_path / "out/mine.solu").read_text().splitlines()]
    assert [(kind, *value) for kind, _, *value in solutions] == [
        ("=unkn=",), ("=unkn=",), ("=opt=", "-9.0"),
    ]  # fmt: skip
    files = (tmp_path / "out/mine.test").read_text().splitlines()
    for file, (_, name, *_), least in zip(files, solutions, [-1, -1, -9], strict=True):
        assert Path(file).name.split(".") == [name, "mps"]
        assert minimum(file) == pytest.approx(least)
