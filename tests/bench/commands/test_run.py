import resource
import signal
import subprocess

import pytest
from click.testing import CliRunner

from bench.commands.run import command
from bench.suites import load_suite
from encoders.files import read_milp
from tests.bench.running import faults
from tests.bench.running.example import RUN, lines, run_command, wait_until, write_example


def repeated(flag, values):
    return [word for value in values for word in (flag, str(value))]


def test_faulty_solvers_are_contained_and_a_false_proof_is_loud(tmp_path):
    faults.install(tmp_path)
    write_example(tmp_path).write_text("net.onnx,broken.vnnlib,3\n")
    verdicts = {"hanging": "timeout", "crashing": "error", "lying": "unsat", "highs": "sat"}
    arguments = ["--suite", "instances.csv", "--formulation", "constant", "--jobs", 1]
    done = run_command(*arguments, *repeated("--solver", verdicts), path=[tmp_path], cwd=tmp_path)
    out = tmp_path / "results/local" / tmp_path.name
    records = {line["solver"]: line for line in lines(out)}
    assert {name: line["verdict"] for name, line in records.items()} == verdicts
    assert done.returncode == 1
    assert "expected sat, but lying constant says unsat" in done.stderr
    assert records["hanging"]["phase"] == "solver"
    [model] = (out / "conflicts").iterdir()
    assert read_milp(model).binaries == records["lying"]["binaries"]


def test_kills_and_a_full_disk_lose_nothing_and_repeat_nothing(tmp_path):
    out = tmp_path / "out"
    arguments = ["--suite", write_example(tmp_path), "--out", out, "--jobs", "1"]
    arguments += ["--solver", "highs", "--formulation", "constant", *repeated("--seed", range(150))]
    kept = []
    for number, status in ((signal.SIGKILL, -9), (signal.SIGINT, 130)):
        with subprocess.Popen(
            [*RUN, *arguments],
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as harness:
            wait_until(lambda kept=kept: len(lines(out)) > len(kept))
            harness.send_signal(number)
        assert harness.returncode == status
        assert lines(out)[: len(kept)] == kept
        kept = lines(out)
    room = (out / "records.jsonl").stat().st_size + 3000
    full = run_command(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert full.returncode == 2
    assert full.stderr.endswith("records.jsonl: File too large\n")
    assert run_command(*arguments).returncode == 0
    assert lines(out)[: len(kept)] == kept
    assert len({line["key"] for line in lines(out)}) == len(lines(out)) == 300
    assert all(line["verdict"] == line["expected"] for line in lines(out))


def test_an_unreadable_instance_costs_its_own_jobs_and_exits_2(tmp_path):
    suite = write_example(tmp_path)
    (tmp_path / "safe.vnnlib").write_text("(assert")
    done = run_command(
        "--suite", suite, "--out", tmp_path / "out", "--solver", "highs", "--jobs", 1
    )
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("error: net.onnx:safe.vnnlib: safe.vnnlib")
    assert sorted(line["verdict"] for line in lines(tmp_path / "out")) == ["error", "sat"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--suite", "smok"], "unknown suite 'smok'; did you mean 'smoke'?"),
        (["--suite", "smoke", "--solver", "glpk"], "unknown solver 'glpk'"),
        (["--suite", "smoke", "--memory", "lots"], "'lots' is not a size"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, arguments, words):
    done = run_command(*arguments, cwd=tmp_path)
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert words in line
    assert not list(tmp_path.iterdir())


def test_a_dry_run_lists_jobs_and_the_worst_case(tmp_path):
    arguments = ["--suite", write_example(tmp_path), "--out", tmp_path / "out", "--dry-run"]
    result = CliRunner().invoke(command, [*map(str, arguments), "--jobs", "1"])
    *jobs, total = result.stdout.splitlines()
    assert len(jobs) == 6
    assert total.startswith("6 jobs, 0 done. Worst case: 0:02:00")
    assert not (tmp_path / "out").exists()


def test_a_printed_suite_can_be_run_as_a_file(tmp_path):
    copy = tmp_path / "mine.toml"
    copy.write_text(CliRunner().invoke(command, ["--suite", "scaling", "--print-suite"]).stdout)
    assert load_suite(copy).ladders == load_suite("scaling").ladders
