import csv

import numpy as np
import onnxruntime
import pytest
from click.testing import CliRunner

from bench.cli import cli
from bench.store import read_records
from bench.suites.vnncomp import read_instances
from networks.errors import InputError
from networks.network import Network
from networks.onnx import write_onnx


def run(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(params=["two scores"])
def task(request, tmp_path, monkeypatch):
    """Class 1 wins where x0 > x1, so a sample's smallest linf deformation is |x0 - x1| / 2."""
    monkeypatch.chdir(tmp_path)
    last = {"two scores": [[0, 1], [1, 0]], "one logit": [[1, -1]]}[request.param]
    layers = [(np.eye(2), np.ones(2)), (np.array(last), np.zeros(len(last)))]
    write_onnx(Network.from_layers(layers), tmp_path / "net.onnx")
    (tmp_path / "data.csv").write_text("a,b,label\n0.8,0.3,1\n0.4,0.54,0\n0.2,0.9,1\n")
    return "net.onnx", "data.csv", "--jobs", 1


@pytest.mark.parametrize("task", ["two scores", "one logit"], indirect=True)
def test_accuracy_pictures_and_resuming(task, tmp_path):
    arguments = "robustness", *task, "--radius", 0.05, "--radius", 0.1, "--out", "out"
    first = run(*arguments)
    out = tmp_path / "out"
    counts = [
        (row["clean"], row["certified"], row["undecided"]) for row in rows(out / "accuracy.csv")
    ]
    assert counts == [("2", "2", "0"), ("2", "1", "0")]
    assert [path.name for path in (out / "counterexamples").iterdir()] == ["sample-1.png"]
    assert [row["changed_to"] for row in rows(out / "samples.csv")] == ["", "1", ""]
    records = read_records(out)
    assert run(*arguments) == first
    assert read_records(out) == records


def test_the_smallest_deformation_is_bracketed(task, tmp_path):
    run("robustness", *task, "--radius", 0.16, "--smallest", "--tolerance", 0.15, "--out", "out")
    for row, truth in zip(rows(tmp_path / "out/samples.csv"), (0.25, 0.07), strict=False):
        proved, broken = float(row["safe_up_to"]), float(row["broken_at"])
        assert proved < truth <= broken + 1e-6 <= 1.16 * proved


def test_harden_proves_a_small_task_and_keeps_its_input(task, tmp_path):
    points = np.random.default_rng(0).uniform(0, 0.3, (10, 2))
    labels = np.arange(10) % 2
    points[:, 0] += 0.7 * labels
    np.savez("data.npz", x=points, y=labels)
    original = (tmp_path / "net.onnx").read_bytes()
    output = run("harden", "net.onnx", "data.npz", "--radius", 0.1, "--jobs", 1)
    assert "Every training sample is proved safe" in output
    history = [
        r for r in rows(tmp_path / "net-hardened-rounds/rounds.csv") if r["part"] == "training"
    ]
    assert int(history[0]["certified"]) < int(history[-1]["certified"]) == 8
    assert (tmp_path / "net.onnx").read_bytes() == original
    session = onnxruntime.InferenceSession("net-hardened.onnx")
    name = session.get_inputs()[0].name
    for point, label in zip(points.astype(np.float32), labels, strict=True):
        assert session.run(None, {name: point[None]})[0].argmax() == label
    with pytest.raises(InputError, match="overwrites nothing"):
        run("harden", *task, "--out", "net.onnx")


def test_harden_says_when_the_rounds_or_the_time_run_out(task):
    assert "rounds ran out" in run("harden", *task, "--radius", 1, "--rounds", 1)
    with pytest.raises(InputError, match="budget ended before the first round"):
        run("harden", *task, "--budget", 0.001, "--out", "other.onnx")


def test_generate_writes_a_folder_that_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("RELUBENCH_CACHE", str(tmp_path / "cache"))
    arguments = "generate", "twin", "--width", 2, "--width", 4, "--out", tmp_path / "out"
    run(*arguments)
    instances = read_instances(tmp_path / "out/instances.csv")
    assert [instance.facts["expected"] for instance in instances] == ["unsat"] * 6
    with pytest.raises(InputError, match="not empty"):
        run(*arguments)
