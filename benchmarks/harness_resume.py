"""Resuming a run of many made-up records: `python -m benchmarks.harness_resume`."""

import tempfile
import time
from pathlib import Path

from bench.running import environment
from bench.running.jobs import make_record, plan
from bench.running.messages import Report, Usage
from bench.running.run import Settings, make_setup, run_suite
from bench.store import open_store
from bench.suites import load_suite

SUITE = """
sweep = [{{widths = [4, 8, 16, 32, 64], depths = [1, 2, 3, 4, 5], instances = {instances}}}]
configuration = [{{solvers = ["scip", "highs"], formulations = ["interval", "lp"], seeds = [0, 1]}}]
"""
FIELDS = {"verdict": "unsat", "reason": "", "phase_seconds": {"bounds": 0.1, "solver": 0.9}}


def resume_seconds(folder: Path, count: int) -> float:
    path, settings = folder / "suite.toml", Settings(quiet=True)
    path.write_text(SUITE.format(instances=count // 200))
    suite = load_suite(path)
    setup, report = make_setup(suite, settings), Report(environment.machine(), usage=Usage(1, 1, 1))
    with open_store(folder) as store:
        store.add(*(make_record(job, suite, setup, report, FIELDS) for job in plan(suite)))
    size, start = (folder / "records.jsonl").stat().st_size, time.process_time()
    records = run_suite(load_suite(path), folder, settings).records
    assert (len(records), (folder / "records.jsonl").stat().st_size) == (count, size)
    return time.process_time() - start


if __name__ == "__main__":
    for count in (10_000, 50_000, 100_000):
        with tempfile.TemporaryDirectory() as name:
            print(f"{count:,} records: resumed in {resume_seconds(Path(name), count):.1f} s of CPU")
