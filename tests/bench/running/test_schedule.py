"""Scheduling and resuming, on a pool whose tasks answer at once from a rule."""

from collections import Counter
from concurrent.futures import Future
from dataclasses import replace

import pytest

from bench.running.jobs import plan
from bench.running.messages import Report, Setup, Usage
from bench.running.resume import Reuse
from bench.running.schedule import Dispatcher, Schedule
from bench.store import open_store, read_records
from bench.suites import Overrides, load_suite
from bench.suites.suite import Instance
from networks.families import Spec
from tests.bench.running.example import lines

SUITE = """
timeout = 5
[[sweep]]
widths = [4, 8, 16, 32, 64]
depths = 2
violated = 2
[[configuration]]
solvers = ["scip", "highs"]
formulations = ["constant", "lp"]
"""
WALLS = {"constant": 4, "lp": 16}
SETUP = Setup("code", {"scip": "1", "highs": "1", "cbc": "1"})


class RulePool:
    """Past its wall, a formulation decides one proof in three, and every violated instance."""

    is_remote = False

    def __init__(self, budget=None, solver_seconds=2):
        self.calls, self.generated = Counter(), set()
        self.budget, self.solver_seconds = budget, solver_seconds

    def capacity(self):
        return 2

    def submit(self, task):
        name = task.function.partition(":")[2]
        self.calls[name] += 1
        future = Future()
        future.set_result(getattr(self, name)(*task.arguments))
        return future

    def result(self, future):
        if self.budget is not None and self.calls.total() > self.budget:
            raise KeyboardInterrupt
        return future.result()

    def generate(self, specs, packed):
        self.generated |= {spec.width for spec in specs}
        made = [Instance(s.name, s, s, facts={"needs_proof": s.radius_fraction < 1}) for s in specs]
        return Report("here", made)

    def prepare(self, instance, options, with_root):
        return Report("here", {"prepared": instance.file, "relus": 1}, usage=Usage(1, 1, 50))

    def decide(self, spec: Spec, options, seconds_left):
        assert seconds_left == options.timeout - 1
        is_easy = spec.width <= WALLS[options.formulation] or spec.index == 0
        verdict = "sat" if spec.radius_fraction > 1 else "unsat" if is_easy else "timeout"
        fields = {"verdict": verdict, "reason": "see /home/me/a.log", "bound": float("-inf")}
        return Report("here", fields, usage=Usage(self.solver_seconds, 2, 20))


@pytest.fixture
def run(tmp_path):
    def run(text=SUITE, pool=None, setup=SETUP, machine="here", overrides=None, **flags):
        (tmp_path / "suite.toml").write_text(text)
        suite, pool = load_suite(tmp_path / "suite.toml", overrides), pool or RulePool()
        jobs, heard = plan(suite), []
        with open_store(tmp_path) as store:
            pool.notices = Reuse(jobs, setup, machine.__eq__, **flags).apply(store)
            schedule = Schedule(suite, Dispatcher(pool, setup), store, lambda r, _: heard.append(r))
            schedule.run(jobs)
        assert sorted(record.key for record in heard) == sorted(job.key for job in jobs)
        return pool

    return run


def verdicts(folder):
    return sorted((line["key"], line["verdict"]) for line in lines(folder))


def test_a_sweep_stops_one_width_past_each_wall(run, tmp_path):
    pool, records = run(), read_records(tmp_path)
    assert len(records) == 5 * 5 * 4
    for record in records:
        assert (record.verdict == "skipped") == (record.width > 2 * WALLS[record.formulation])
        assert (record.needs_proof is None) == (record.width == 64)
    assert pool.generated == {4, 8, 16, 32}


def test_a_sweep_can_be_told_not_to_stop(run):
    assert 64 in run(SUITE.replace("violated = 2", "stop_at_wall = false")).generated


def test_an_encoding_is_made_once_and_charged_to_each(run, tmp_path):
    calls = run(overrides=Overrides(seeds=[0, 1])).calls
    assert calls["decide"] == 4 * calls["prepare"]
    ran = [record for record in read_records(tmp_path) if record.verdict != "skipped"]
    assert {(r.seconds, r.cpu_seconds, r.peak_memory_mb) for r in ran} == {(3, 3, 50)}
    assert {(r.reason, r.bound) for r in ran} == {("see a.log", None)}


def test_a_late_answer_is_a_timeout(run, tmp_path):
    run(pool=RulePool(solver_seconds=4.2))
    assert {record.verdict for record in read_records(tmp_path)} == {"timeout", "skipped"}


@pytest.mark.parametrize("budget", [1, 5, 22, 47, 80])
def test_an_interrupted_run_ends_like_a_whole_one(run, tmp_path, budget):
    whole = run().calls["decide"]
    expected = verdicts(tmp_path)
    (tmp_path / "records.jsonl").unlink()
    with pytest.raises(KeyboardInterrupt):
        run(pool=RulePool(budget))
    done = sum(verdict != "skipped" for _, verdict in verdicts(tmp_path))
    assert run().calls["decide"] == whole - done
    assert verdicts(tmp_path) == expected


def test_reordering_and_extending_reuse_what_is_done(run):
    first = run().calls["decide"]
    assert not run(SUITE.replace('"scip", "highs"', '"highs", "scip"')).calls
    assert run(SUITE.replace('"highs"', '"highs", "cbc"')).calls["decide"] == first / 2


def test_a_skipped_job_runs_once_it_is_reached(run, tmp_path):
    run()
    run(SUITE.replace("violated = 2", "violated = 2\nstop_at_wall = false"))
    assert len(lines(tmp_path)) == 100
    assert "skipped" not in {line["verdict"] for line in lines(tmp_path)}


@pytest.mark.parametrize(
    ("change", "share", "words"),
    [
        ({"setup": replace(SETUP, code="new")}, 1, "other code"),
        ({"setup": replace(SETUP, versions={"scip": "2", "highs": "1"})}, 0.5, "version of scip"),
        ({"setup": replace(SETUP, builds={"scip": "other"})}, 0.5, "build of scip"),
        ({"machine": "there"}, 1, "another machine"),
        ({"overrides": Overrides(timeout=6)}, 1, "limits"),
    ],
)
def test_other_set_ups_are_set_aside_and_come_back(run, tmp_path, change, share, words):
    whole = run().calls["decide"]
    before = verdicts(tmp_path)
    changed = run(**change)
    assert changed.calls["decide"] == share * whole
    assert words in changed.notices[0]
    assert len(lines(tmp_path)) == len(before)
    assert not run().calls
    assert verdicts(tmp_path) == before


def test_mixing_is_announced(run):
    run()
    mixed = run(setup=replace(SETUP, code="new"), mix=True)
    assert not mixed.calls
    assert mixed.notices == ["mixing in 100 records from other code (code, now new)"]


def test_failures_are_run_again_only_on_request(run):
    broken = RulePool()
    broken.prepare = lambda *_: Report("here", failure="memout", phase="bounds")
    whole = run(pool=broken).calls
    assert whole["decide"] == 0
    assert not run().calls
    assert run(retry=True).generated == {4, 8, 16, 32}
