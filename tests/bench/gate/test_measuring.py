"""`baseline` and `compare`, on real runs of a tiny suite."""

import shutil
import sys

import pytest

from bench.commands import baseline, check, compare
from bench.gate.baseline import UnfitBaselineError, update_baseline
from bench.gate.both_sides import draw_both
from bench.gate.check import check_folders
from bench.gate.interleave import interleave
from bench.running.jobs import plan
from bench.store import read_records
from bench.suites import Overrides, load_suite
from networks.errors import InputError
from tests.bench.running.example import ROOT, write_example

BASELINE = ROOT / "results/baseline"
HIGHS = Overrides(solvers=["highs"], formulations=["constant"], seeds=[0, 1])
# A checkout whose HiGHS adapter writes its side's name as it starts and as it ends.
TELLING = """
def solve(*given, original=solve):
    import time
    with open({log!r}, "a", buffering=1) as log:
        log.write("{side}\\n")
        time.sleep(0.05)
        log.write("{side}\\n")
    return original(*given)
"""
WITH_A_TIME_OUT = """
solvers = "highs"
instance = [
    { name = "quick", network = "net.onnx", property = "safe.vnnlib" },
    { name = "slow", network = "net.onnx", property = "safe.vnnlib", timeout = 1e-6 },
]
"""


def checkout(folder, log):
    for package in ("bench", "encoders", "networks", "prover"):
        shutil.copytree(ROOT / package, folder / package)
    with (folder / "bench/solvers/highs.py").open("a") as adapter:
        adapter.write(TELLING.format(log=str(log), side=folder.name))
    return str(folder)


def test_two_checkouts_take_turns_each_with_its_own_code(tmp_path):
    log, suite = tmp_path / "log", str(write_example(tmp_path))
    sides = checkout(tmp_path / "a", log), checkout(tmp_path / "b", log)
    old, new = interleave(sides, suite, HIGHS, tmp_path / "out")
    events = log.read_text().split()
    assert events[::2] == events[1::2], "two jobs ran at once"
    assert events.count("a") == events.count("b") >= 8
    assert set(events[: len(events) // 2]) == {"a", "b"}
    page = draw_both(old, new, tmp_path / "out").read_text()
    assert "baseline highs constant" in page
    assert "candidate highs constant" in page
    assert "interleaved" in check_folders(old, new).notes[-1]
    with (new / "records.jsonl").open("a") as records:
        records.write("\n")
    assert "apart" in check_folders(old, new).notes[-1]


def test_bad_environments_and_other_peoples_folders_are_refused(tmp_path):
    suite, out = str(write_example(tmp_path)), tmp_path / "out"
    with pytest.raises(InputError, match="neither a folder nor a Python"):
        interleave((sys.executable, "no-such-python"), suite, HIGHS, out)
    (tmp_path / "numpy.py").write_text("raise ImportError('a broken installation')")
    for _ in range(2):  # The second replaces what the first left.
        with pytest.raises(InputError, match="failed: ImportError: a broken installation"):
            interleave((str(tmp_path), str(tmp_path)), suite, HIGHS, out)
    (tmp_path / "baseline").mkdir()
    with pytest.raises(InputError, match="not from an earlier comparison"):
        interleave((sys.executable, sys.executable), suite, HIGHS, tmp_path)


def test_environments_that_do_not_differ_are_refused_before_anything_is_lost(tmp_path):
    suite, out, empty = str(write_example(tmp_path)), tmp_path / "out", tmp_path / "empty"
    empty.mkdir()
    changed = checkout(tmp_path / "a", tmp_path / "log")
    with pytest.raises(InputError, match=r"imports nothing from .*empty"):
        interleave((changed, str(empty)), suite, HIGHS, out)
    with pytest.raises(InputError, match="have the same code"):
        interleave((changed, changed + "/"), suite, HIGHS, out)
    assert not out.exists()


def test_no_output_replaces_an_input(tmp_path):
    kept = tmp_path / "out/baseline"
    kept.mkdir(parents=True)
    suite = write_example(kept)
    (kept / "INTERLEAVED").touch()
    (kept / "records.jsonl").symlink_to(kept / "net.onnx")
    before = {path: path.read_bytes() for path in kept.iterdir()}
    comparing = [sys.executable, sys.executable, "--suite", suite, "--out"]
    for command, *arguments in (
        (check.command, kept, BASELINE, "--junit", kept / "records.jsonl"),
        (check.command, BASELINE, BASELINE, "--junit", kept / "a", "--markdown", kept / "a"),
        (baseline.command, "--suite", suite, "--out", kept),
        (compare.command, *comparing, tmp_path / "other", "--markdown", kept / "safe.vnnlib"),
        (compare.command, *comparing, kept.parent),
    ):
        with pytest.raises(InputError, match=r"would (replace|remove)"):
            command.main(list(map(str, arguments)), standalone_mode=False)
    assert {path: path.read_bytes() for path in kept.iterdir()} == before


def test_only_a_sound_run_of_the_same_suite_replaces_a_baseline(tmp_path):
    source, folder = write_example(tmp_path), tmp_path / "baseline"
    assert update_baseline(load_suite(source, HIGHS), folder, jobs=1) is None
    before = read_records(folder)
    assert sorted(record.verdict for record in before) == ["sat", "sat", "unsat", "unsat"]
    mixed = tmp_path / "mixed.toml"
    mixed.write_text(WITH_A_TIME_OUT)
    update_baseline(load_suite(mixed), tmp_path / "mixed", jobs=1)
    assert sorted(r.verdict for r in read_records(tmp_path / "mixed")) == ["timeout", "unsat"]
    (tmp_path / "expected.csv").write_text("net.onnx,safe.vnnlib,sat\n")
    with pytest.raises(UnfitBaselineError, match="wrong verdict"):
        update_baseline(load_suite(source, HIGHS), folder, jobs=1)
    with pytest.raises(InputError, match="holds results of the suite"):
        update_baseline(load_suite("regression"), folder)
    assert read_records(folder) == before


def test_a_configuration_can_be_kept_to_models_or_networks():
    jobs = list(plan(load_suite("regression")))
    kinds = {(job.source.property is None, job.configuration.only) for job in jobs}
    assert kinds == {(True, "models"), (False, "networks"), (False, None)}


def test_instances_that_no_configuration_would_run_are_refused(tmp_path):
    path = tmp_path / "suite.toml"
    path.write_text('[[sweep]]\nwidths = 4\ndepths = 1\n[[configuration]]\nonly = "models"')
    with pytest.raises(InputError, match="every configuration is only for models"):
        load_suite(path)
