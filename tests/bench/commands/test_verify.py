import json
import resource
import subprocess
import sys

import numpy as np
import onnx
import pytest
from click.testing import CliRunner

from bench.commands.verify import command
from networks.network import Affine, Network
from networks.onnx import write_onnx
from prover.clock import Clock
from tests.bench.commands.example_files import VERSION_2, write_files
from tests.encoders.tiny import WORKED


@pytest.fixture
def verify(tmp_path, monkeypatch):
    for hook in ("on_phase", "on_bound"):  # The command sets them for the whole process.
        monkeypatch.setattr(Clock, hook, None)

    def run(assertion, *options):
        files = map(str, write_files(tmp_path, assertion))
        return CliRunner().invoke(command, [*files, *options], catch_exceptions=False).stdout

    return run


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def in_two_gigabytes(*arguments, program=("-m", "bench")):
    return subprocess.run(
        [sys.executable, *program, "verify", *arguments],
        capture_output=True,
        text=True,
        timeout=60,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
    )


def test_the_verdict_stands_alone_on_the_first_line(verify):
    assert verify("(<= Y_0 -5)").splitlines()[0] == "unsat"
    verdict, _, *witness = verify("(<= Y_0 -3)").splitlines()
    values = {name: float(value) for name, value in (line.split(" = ") for line in witness)}
    assert verdict == "sat"
    assert WORKED(np.array([values["X_0"], values["X_1"]])) == pytest.approx(values["Y_0"])
    assert values["Y_0"] <= -3


def test_minimise_prints_the_least_z(verify):
    assert "Least z found: -1." in verify("(<= Y_0 -3)", "--minimise")


@pytest.mark.parametrize("strategy", ["auto", "milp"])
@pytest.mark.parametrize(
    ("assertion", "verdict"),
    [
        ("(<= Y_0 -3)", "sat"),
        ("(<= Y_0 -5)", "unsat"),
        ("(< Y_0 -4)", "unknown"),
        ("false", "unsat"),
    ],
)
def test_json_is_one_valid_object(verify, strategy, assertion, verdict):
    printed = strict_json(verify(assertion, "--json", "--strategy", strategy))
    assert printed["verdict"] == verdict
    if verdict == "sat":
        assert WORKED(np.array(printed["counterexample"])) <= -3
    else:
        assert printed["counterexample"] is None


def test_the_limit_holds_when_a_library_hangs(tmp_path):
    script = """
import time, bench.cli, prover.strategies
prover.strategies.verify = lambda *_: time.sleep(600)
bench.cli.main()
"""
    options = ["--timeout", "0.2", "--json", "--result-file", tmp_path / "result"]
    done = in_two_gigabytes(*write_files(tmp_path, "true"), *options, program=("-c", script))
    assert (done.returncode, strict_json(done.stdout)["verdict"]) == (0, "timeout")
    assert (tmp_path / "result").read_text() == "timeout\n"


def assert_refused(done, cause):
    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    assert cause in line


def truncate(path):
    path.write_bytes(path.read_bytes()[:-40])


def with_nan(path):
    write_onnx(Network(2, (Affine({0: np.array([[1, np.nan]])}, np.zeros(1)),)), path)


def with_a_huge_input(path):
    model = onnx.load(path)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 10**10
    onnx.save(model, path)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (truncate, "truncated"),
        (lambda path: path.write_text("weights,bias\n1,2\n"), "ONNX"),
        (lambda path: path.unlink(), "No such file"),
        (with_nan, "NaN"),
        (with_a_huge_input, "limit"),
        (lambda path: write_onnx(Network.from_layers([([[1]], [0])]), path), "has 2 inputs"),
    ],
)
def test_a_bad_network_gets_one_line(tmp_path, spoil, cause):
    network, prop = write_files(tmp_path, "(<= Y_0 -5)")
    spoil(network)
    assert_refused(in_two_gigabytes(network, prop), cause)


@pytest.mark.parametrize(
    ("assertion", "cause"),
    [
        ("(<= (* X_0 Y_0) 1)", "linear"),
        ("(<= Y_0 1", "never closed"),
        ("(not " * 200_000 + "true" + ")" * 200_000, "limit"),
        ("true) (declare-const X_9999999999 Real", "limit"),
    ],
    ids=["nonlinear", "truncated", "deep", "wide"],
)
def test_a_bad_property_gets_one_line(tmp_path, assertion, cause):
    assert_refused(in_two_gigabytes(*write_files(tmp_path, assertion)), cause)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--solver", "simplex"], "unknown solver 'simplex'"),
        (["--formulation", "tight"], "'tight'"),
        (["--timeout", "nan"], "timeout"),
        (["--result-file", "no/such/folder"], "No such file"),
    ],
)
def test_a_bad_option_gets_one_line_even_where_bounds_decide(tmp_path, options, cause):
    assert_refused(in_two_gigabytes(*write_files(tmp_path, "(<= Y_0 -99)"), *options), cause)


def test_the_result_file_never_replaces_an_input(tmp_path):
    network, prop = write_files(tmp_path, "(<= Y_0 -5)")
    before = network.read_bytes()
    (tmp_path / "link").symlink_to(network)
    assert_refused(in_two_gigabytes(network, prop, "--result-file", tmp_path / "link"), "replace")
    assert network.read_bytes() == before


@pytest.mark.parametrize(("expected", "status"), [("sat", 0), ("unsat", 1)])
def test_the_standards_command_line(tmp_path, monkeypatch, expected, status):
    monkeypatch.setattr(Clock, "on_phase", None)
    monkeypatch.setattr(Clock, "on_bound", None)
    network, prop = write_files(tmp_path, "(<= cost[0,0] -3)", VERSION_2)
    done = CliRunner().invoke(command, [str(prop), f"--network=f={network}", "--expect", expected])
    verdict, state, first, second, cost, output = done.stdout.splitlines()
    assert (done.exit_code, verdict) == (status, "sat")
    assert (state, cost) == ("state float32 [1,2]", "cost float32 [1,1]")
    assert WORKED(np.array([first, second], float)) == pytest.approx(float(output))


def test_the_standard_has_its_own_word_for_a_time_out(tmp_path):
    network, prop = write_files(tmp_path, "(<= cost[0,0] -5)", VERSION_2)
    done = in_two_gigabytes(prop, f"--network=f={network}", "--timeout=1e-6", "--expect=unsat")
    assert (done.returncode, done.stdout) == (1, "timed-out\n")
