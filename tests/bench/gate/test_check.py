import json
from dataclasses import replace
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from scipy import stats

from bench.commands.check import command
from bench.gate.check import check_folders, check_records
from bench.gate.effort import p_value
from bench.running.jobs import plan
from bench.solvers import OPEN_SOLVERS
from bench.store import read_records
from bench.suites import load_suite
from encoders.rows import ROWS
from networks.errors import InputError
from prover.bounds import BOUNDS
from prover.options import PROFILES
from tests.bench.running.example import ROOT

BASELINE = ROOT / "results/baseline"
RECORDS = read_records(BASELINE)


def edited(where, **changes):
    """The baseline with some records changed. A function maps a field's old value to its new."""

    def edit(record):
        new = {k: v(getattr(record, k)) if callable(v) else v for k, v in changes.items()}
        return replace(record, **new)

    return [edit(r) if where.items() <= vars(r).items() else r for r in RECORDS]


def failures(candidate, baseline=RECORDS, **options):
    return {(f.subject, f.measure) for f in check_records(baseline, candidate, **options).failures}


def saved(folder, records):
    folder.mkdir()
    (folder / "records.jsonl").write_text("".join(json.dumps(vars(r)) + "\n" for r in records))
    return folder


def times(factor):
    return lambda value: value and value * factor


def test_the_committed_baseline_covers_the_suite_with_real_branching():
    assert {r.key for r in RECORDS} == {job.key for job in plan(load_suite("regression"))}
    assert all(r.root_bound is not None for r in RECORDS if r.strategy == "milp" and r.rows)
    assert {(r.solver, r.profile) for r in RECORDS} == set(product(OPEN_SOLVERS, PROFILES))
    assert {r.bounds_kind for r in RECORDS} == {None, *BOUNDS}
    assert {r.rows_kind for r in RECORDS} == {None, *ROWS}
    phases = {r.phase for r in RECORDS if r.strategy == "auto"}
    assert phases == {"attack", "bounds", "splitting", "solver"}
    assert np.median([r.nodes for r in RECORDS if r.formulation is None]) > 20
    assert not failures(RECORDS[::-1])


def test_a_baseline_over_the_reals_takes_a_stricter_candidate_but_not_the_reverse():
    real = edited({}, arithmetic="real")
    assert not failures(RECORDS, real)
    assert ("highs lp tuned", "jobs") in failures(real)


TWIN = {"instance": "small/twin", "formulation": "lp"}
ONE_JOB = {"instance": "tiny/twin-a", "solver": "cbc", "profile": "default", "seed": 2}
SEARCH = {"instance": "search/neurons"}
BY_BOUNDS = {"instance": "large/box", "formulation": "branched"}
VERDICT = ("cbc on tiny/twin-a", "verdict")


@pytest.mark.parametrize(
    ("where", "changes", "failure"),
    [
        (TWIN, {"verdict": "sat"}, ("highs lp tuned on small/twin", "verdict")),
        (ONE_JOB, {"verdict": "timeout"}, VERDICT),
        (ONE_JOB, {"verdict": "skipped"}, VERDICT),
        (ONE_JOB, {"best": 0.4}, VERDICT),
        (ONE_JOB, {"best": 0.4, "expected_optimum": 0.4}, VERDICT),
        (ONE_JOB, {"milp_hash": "other"}, ("tiny/twin-a", "hash")),
        (TWIN, {"binaries": lambda count: count + 1}, ("lp on small/twin", "binaries")),
        (TWIN, {"nonzeros": None}, ("lp on small/twin", "nonzeros")),
        (TWIN, {"root_bound": times(1.05)}, ("lp on small/twin", "root bound")),
        (TWIN, {"root_bound": None}, ("lp on small/twin", "root bound")),
        ({"solver": "cbc"}, {"lp_iterations": times(1.3)}, ("cbc on models", "LP iterations")),
        ({"solver": "cbc"}, {"lp_iterations": 0}, ("cbc on models", "LP iterations")),
        ({"instance": "tiny/twin-b"}, {"nodes": times(3)}, ("scip on tiny/twin-b", "nodes")),
        (BY_BOUNDS, {"bound": times(0.9)}, ("branched on large/box", "bound")),
        (SEARCH, {"nodes": times(1.4)}, ("scip branched auto tuned on search/neurons", "nodes")),
        (
            {"instance": "search/slopes"},
            {"nodes": 1},
            ("scip branched auto tuned on search/slopes", "phase"),
        ),
    ],
)
def test_each_kind_of_regression_is_named(where, changes, failure):
    assert failure in failures(edited(where, **changes))


def test_improvements_and_small_differences_pass():
    assert not failures(edited({}, nodes=times(0.5), rows=times(0.5), seconds=times(0.1)))
    assert not failures(edited(TWIN, root_bound=times(1.01), milp_hash="other"))
    assert not failures(RECORDS, edited(ONE_JOB, verdict="timeout"))
    assert not failures(RECORDS, edited(ONE_JOB, best=0.4))
    assert not failures(RECORDS, RECORDS[1:])


def test_counts_that_the_clock_steered_are_left_out():
    hurried = edited(SEARCH, seconds=50.0)
    assert not failures(edited(SEARCH, nodes=times(1.4)), hurried, times=False)


def test_a_verdict_near_the_limit_may_time_out_but_its_time_counts():
    def near(verdict, seconds):
        return edited({"solver": "cbc"}, verdict=verdict, seconds=seconds, cpu_seconds=seconds)

    late, out = near("optimal", 100.0), near("timeout", 120.0)
    assert not failures(out, late)
    assert ("cbc on models", "seconds") in failures(out, late, interleaved=True)
    assert not failures(out, out, interleaved=True)


def test_two_builds_of_a_solver_are_paired_and_the_worst_job_is_named():
    old = edited({"solver": "cbc"}, executable="old/cbc", solver_build="a")
    new = [
        replace(
            r, executable="new/cbc", solver_build="b", nodes=r.nodes * (9 if r.seed == 2 else 8)
        )
        for r in RECORDS
        if r.solver == "cbc"
    ]
    result = check_records([r for r in old if r.solver == "cbc"], new)
    assert "cbc: build a -> build b." in result.notes
    assert {f.measure for f in result.failures} == {"nodes"}
    jobs = {f.job for f in result.failures if "twin-a" in f.subject}
    assert "cbc on models" in {f.subject for f in result.failures}
    assert jobs == {r.key for r in new if (r.instance, r.seed) == ("tiny/twin-a", 2)}


def test_bounds_may_start_deciding_but_not_stop():
    by_bounds = edited(TWIN, phase="bounds", rows=None, root_bound=None, nodes=0, lp_iterations=0)
    assert not failures(by_bounds)
    assert failures(RECORDS, by_bounds) == {("lp on small/twin", "rows")}


def test_a_wrong_verdict_fails_where_the_baseline_lacks_the_job():
    others = [record for record in RECORDS if record.instance != "small/twin"]
    assert failures(edited(TWIN, verdict="sat"), others) == {("small/twin", "agreement")}


def test_an_empty_or_partial_candidate_never_passes():
    assert failures([])
    assert all(failures(RECORDS[:i] + RECORDS[i + 1 :]) for i in range(0, len(RECORDS), 11))


def test_the_luck_of_other_seeds_is_no_regression():
    """Another processor sends a search down another path, as another seed does."""
    models = [record for record in RECORDS if record.instance.startswith("tiny/")]
    for step in range(1, 5):
        moved = [replace(r, seed=(r.seed + step) % 5) for r in models]
        assert not failures([replace(r, permutation=r.seed) for r in moved], models)


def test_times_count_only_on_one_machine_and_apart_only_when_load_cannot_explain_them():
    def slower(factor, **changes):
        both = {"seconds": times(factor), "cpu_seconds": times(factor)}
        return edited({"solver": "scip"}, **both | changes)

    assert ("scip on models", "seconds") in failures(slower(1.5), interleaved=True)
    assert ("scip on models", "seconds") in failures(slower(3))
    assert not failures(slower(1.5))
    assert not failures(slower(10, cpu_seconds=times(1.2)))
    assert not failures(slower(10, machine="another"), interleaved=True)
    assert not failures(slower(10), times=False)


def test_the_significance_test_is_scipys():
    ratios = np.random.default_rng(0).normal(0.3, 0.4, 20)
    expected = stats.ttest_1samp(ratios, np.log(1.1), alternative="greater").pvalue
    assert p_value(ratios, 1.1) == pytest.approx(expected)


def test_a_baseline_without_verdicts_is_refused(tmp_path):
    with pytest.raises(InputError, match="no baseline"):
        check_folders(saved(tmp_path / "empty", []), BASELINE)


def test_the_command_writes_three_reports_and_names_stay_text(tmp_path):
    name = "<b>|[red]*a*\x1b"
    old = [replace(RECORDS[0], instance=name)]
    folders = saved(tmp_path / "old", old), saved(tmp_path / "new", [replace(old[0], rows=10**6)])
    markdown, junit = tmp_path / "reports/summary.md", tmp_path / "junit.xml"
    arguments = map(str, [*folders, "--markdown", markdown, "--junit", junit])
    done = CliRunner().invoke(command, list(arguments), env={"COLUMNS": "200"})
    assert done.exit_code == 1
    assert "[red]*a*" in done.output
    assert "FAILED: 1 regression in" in done.output
    page = MarkdownIt().enable("table").render(markdown.read_text())
    assert "&lt;b&gt;|[red]*a*" in page
    [failure] = ElementTree.parse(junit).iter("failure")
    assert "-> 1,000,000" in failure.get("message")
    assert CliRunner().invoke(command, [str(folders[0])] * 2).exit_code == 0
