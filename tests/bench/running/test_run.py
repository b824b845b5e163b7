"""Whole runs with real workers and solvers."""

import gzip
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest

from bench.configuration import Configuration
from bench.running import environment
from bench.running.run import Settings, run_instances, run_suite
from bench.running.witnesses import read_witness, write_witness
from bench.store import open_store
from bench.suites import Overrides, load_suite
from bench.suites.files import File
from bench.suites.suite import Instance
from networks.errors import InputError
from networks.onnx import read_onnx
from prover.outcome import CONTRADICTION
from tests.bench.running import faults
from tests.bench.running.example import NETWORK, above, lines, write_example

ONE = Settings(jobs=1, quiet=True)
KNAPSACK = "Minimize\n -5 a - 4 b - 3 c\nSubject To\n 2 a + 2 b + 2 c <= 5\nBinaries\n a b c\nEnd\n"


def run_text(folder, text):
    (folder / "suite.toml").write_text(text)
    return run_suite(load_suite(folder / "suite.toml"), folder / "out", ONE)


def test_every_axis_gives_the_known_verdicts(tmp_path):
    write_example(tmp_path)
    finished = run_text(
        tmp_path,
        """
        root_bound = true
        benchmark = [{instances = "instances.csv", name = "example"}]
        configuration = [
            {formulations = "constant", permutations = [0, 1]},
            {solvers = "highs", seeds = 3, parameters = {presolve = "off"}},
            {solvers = "scip", strategies = "auto"},
        ]
        """,
    )
    assert len(finished.records) == 16
    assert not finished.conflicts
    for record in finished.records:
        assert record.verdict == record.expected
        assert record.cpu_seconds > 0
        assert record.peak_memory_mb > 10
        assert record.seconds >= 0.99 * sum(record.phase_seconds.values())
    textbook = [r for r in finished.records if r.formulation == "constant" and not r.permutation]
    assert {(r.unstable, r.arithmetic) for r in textbook} == {(2, "model")}
    assert len({record.milp_hash for record in textbook}) == 2
    assert all(record.root_bound < 0 for record in textbook if record.verdict == "sat")
    assert str(tmp_path) not in (tmp_path / "out/records.jsonl").read_text()
    assert (tmp_path / "out/suite-copy.toml").read_text() == (tmp_path / "suite.toml").read_text()


def test_model_files_are_solved_and_checked(tmp_path):
    (tmp_path / "knapsack.lp").write_text(KNAPSACK)
    finished = run_text(
        tmp_path,
        """
        root_bound = true
        model = [{file = "knapsack.lp", optimum = -9},
                 {file = "knapsack.lp", optimum = -8, name = "mistaken"}]
        configuration = [{formulations = ["lp", "constant"]}]
        """,
    )
    assert len(finished.records) == 6
    for record in finished.records:
        assert (record.verdict, record.formulation) == ("optimal", None)
        assert (record.best, record.root_bound) == pytest.approx((-9, -10.5))
    assert all("mistaken" in line for line in finished.conflicts)
    assert (tmp_path / "out/conflicts/mistaken.mps").exists()


def test_entrants_get_the_same_limits_and_witness_checks(tmp_path):
    write_example(tmp_path)
    plain = tmp_path / "broken.vnnlib"
    (tmp_path / "a b.vnnlib.gz").write_bytes(gzip.compress(plain.read_bytes()))
    scripts = {
        "honest": ('cmp "$1" broken.vnnlib && echo "sat ((X_0 2) (X_1 0))" > $0', "sat"),
        "mistaken": ('echo "sat ((X_0 0) (X_1 0))" > $0', "unknown"),
        "outside": ('echo "sat ((X_0 9) (X_1 0))" > $0', "unknown"),
        "short": ('echo "sat ((X_0 2))" > $0', "unknown"),
        "bare": ("echo sat > $0", "unknown"),
        "lying": ("echo unsat > $0", "unsat"),
        "babbling": ("echo what > $0", "error"),
        "failing": ("echo no licence; exit 4", "error"),
        "hanging": ("sleep 600", "timeout"),
    }
    text = "timeout = 2\n"
    text += 'instance = [{network = "net.onnx", property = "a b.vnnlib", expected = "sat"}]\n'
    for name, (script, _) in scripts.items():
        command = ["sh", "-c", script, "{result}", "{vnnlib}"]
        text += f"[[entrant]]\nname = {name!r}\ncommand = {command}\n"
    finished = run_text(tmp_path, text)
    records = {record.solver: record for record in finished.records}
    assert {n: r.verdict for n, r in records.items()} == {n: v for n, (_, v) in scripts.items()}
    assert {(r.strategy, r.formulation) for r in finished.records} == {("external", None)}
    assert "status 4. no licence" in records["failing"].reason
    assert "lying says unsat" in finished.conflicts[0]
    assert str(tmp_path.parent) not in (tmp_path / "out/records.jsonl").read_text()


def test_instances_built_in_code_resume_with_their_witnesses(tmp_path):
    write_example(tmp_path)

    def run():
        file = File.at(tmp_path / "net.onnx")
        instances = [Instance(f"above {limit}", file, above(limit)) for limit in (-5, -3)]
        return run_instances(instances, Configuration(timeout=20), tmp_path / "out", settings=ONE)

    first = run()
    assert [record.verdict for record in first] == ["unsat", "sat"]
    assert run() == first
    assert len(lines(tmp_path / "out")) == 2
    assert NETWORK(read_witness(tmp_path / "out", first[1].key)["inputs"]) <= -3


def test_external_data_counts_as_content_and_travels(tmp_path):
    write_example(tmp_path)
    path = tmp_path / "net.onnx"
    options = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
    onnx.save(onnx.load(path), path, **options)
    packed = File.at(path).packed()
    (tmp_path / "weights").write_bytes(b"other")
    assert File.at(path).digest != packed.digest
    path.unlink()
    with packed.on_disk() as copy:
        assert read_onnx(copy)(np.array([2.0, 0.0])) == -4


@pytest.mark.parametrize("sign", ["marker", "git"])
def test_published_results_are_left_alone(tmp_path, sign):
    suite = load_suite(write_example(tmp_path), Overrides(solvers=["highs"]))
    (tmp_path / "records.jsonl").write_text("torn")
    if sign == "marker":
        (tmp_path / "PUBLISHED").touch()
    else:
        subprocess.run("git init -q && git add records.jsonl", shell=True, cwd=tmp_path, check=True)
    with pytest.raises(InputError, match="published"):
        run_suite(suite, tmp_path, ONE)
    assert (tmp_path / "records.jsonl").read_text() == "torn"


@pytest.mark.parametrize(
    ("block", "words"),
    [
        ('configuration = [{solvers = "scip", parameters = {nonsense = 1}}]', "nonsense"),
        ('configuration = [{solvers = "nonsense"}]', "unknown solver"),
        ('entrant = [{name = "x", command = "./absent.sh {result}"}]', "absent.sh"),
    ],
)
def test_bad_configurations_stop_before_anything_is_written(tmp_path, block, words):
    with pytest.raises(InputError, match=words):
        run_text(tmp_path, f"sweep = [{{widths = 4, depths = 1}}]\n{block}")
    assert not (tmp_path / "out").exists()


def test_crowding_is_warned_of(monkeypatch):
    monkeypatch.setattr("psutil.cpu_percent", lambda interval: 0)
    assert not environment.load_warnings(1)
    assert "jobs at once" in environment.load_warnings(environment.cores() + 1)[0]
    monkeypatch.setattr("psutil.cpu_percent", lambda interval: 100)
    assert "other programs" in environment.load_warnings(1)[0]


def test_the_harness_needs_no_job_libraries():
    script = "import sys, bench.running.run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"onnxruntime", "pandas", "sklearn", "distributed"} & set(loaded)


def test_fresh_runs_everything_and_takes_nothing_back(tmp_path):
    suite = load_suite(write_example(tmp_path), Overrides(solvers=["highs"], minimise=[True]))
    first = run_suite(suite, tmp_path / "out", ONE).records
    assert [record.best for record in first] == pytest.approx([1, -1], abs=1e-4)
    second = run_suite(suite, tmp_path / "out", replace(ONE, fresh=True)).records
    assert all(old.seconds != new.seconds for old, new in zip(first, second, strict=True))
    assert len(lines(tmp_path / "out")) == 2
    assert (tmp_path / "out/discarded.jsonl").read_text().count("verdict") == 2


@pytest.mark.parametrize("command", ["sh tool.sh {result}", "sh -c '. ./tool.sh' {result}"])
def test_an_entrant_runs_again_when_its_program_changes(tmp_path, command):
    write_example(tmp_path)
    text = 'instance = [{network = "net.onnx", property = "safe.vnnlib"}]\n'
    text += f'entrant = [{{name = "relubench", command = "{command}"}}]'
    for verdict in ("unknown", "unsat"):
        (tmp_path / "tool.sh").write_text(f"echo {verdict} > ${{1:-$0}}")
        assert [record.verdict for record in run_text(tmp_path, text).records] == [verdict]


@pytest.mark.parametrize("output", ["records.jsonl", "suite-copy.csv", "cactus.png"])
def test_a_run_never_writes_over_an_input(tmp_path, output):
    suite = load_suite(write_example(tmp_path))
    (tmp_path / output).symlink_to(tmp_path / "expected.csv")
    with pytest.raises(InputError, match=r"would replace the input .*expected\.csv"):
        run_suite(suite, tmp_path, ONE)


@pytest.mark.parametrize("kept", [0, 1, 100, -1])
def test_a_damaged_witness_is_named(tmp_path, kept):
    write_witness(tmp_path, "key", dict.fromkeys(("inputs", "outputs", "parameters"), np.ones(2)))
    path = tmp_path / "witnesses/key.npz"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"key\.npz: the witness is damaged"):
        read_witness(tmp_path, "key")


def test_a_killed_job_keeps_what_its_encoding_knew(tmp_path):
    write_example(tmp_path)
    instances = [Instance("a", File.at(tmp_path / "net.onnx"), above(-3))]
    options = Configuration(strategy="milp", formulation="interval", on_solve=faults.crash)
    [record] = run_instances(instances, options, tmp_path / "out", settings=ONE)
    assert (record.verdict, record.unstable) == ("error", 2)
    assert "signal 11" in record.reason
    assert record.big_m == pytest.approx(4, rel=1e-3)


@pytest.mark.parametrize("strategy", ["auto", "milp"])
def test_a_killed_job_keeps_its_proven_bound(tmp_path, strategy):
    write_example(tmp_path)
    instances = [Instance("a", File.at(tmp_path / "net.onnx"), above(-4 - 1e-9))]
    options = Configuration(strategy=strategy, timeout=3, on_solve=faults.hang)
    [record] = run_instances(instances, options, tmp_path / "out", settings=ONE)
    assert (record.verdict, record.phase) == ("timeout", "solver")
    assert -2.1 < record.bound <= 0


def test_a_beaten_bound_is_a_conflict_whatever_the_verdict(tmp_path):
    suite = load_suite(write_example(tmp_path), Overrides(solvers=["highs"]))
    record = run_suite(suite, tmp_path / "out", ONE).records[1]
    with open_store(tmp_path / "out") as store:
        store.add(replace(record, verdict="unknown", phase=CONTRADICTION))
    conflict, saved = run_suite(suite, tmp_path / "out", ONE).conflicts
    assert record.instance in conflict
    assert saved.startswith("saved")
