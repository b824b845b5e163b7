"""Faulty solvers, overruns and the overhead a job: `python -m benchmarks.harness_limits`."""

import sys
import tempfile
import time
from pathlib import Path

from bench.records import Record
from bench.running.run import Settings, run_suite
from bench.suites import Overrides, load_suite
from tests.bench.running import faults
from tests.bench.running.example import write_example

LIMIT_SECONDS, LIMIT_MB = 2, 600
VERDICTS = {"hanging": "timeout", "crashing": "error", "greedy": "memout", "highs": "sat"}


def run(folder: Path, solvers: list[str], seeds: int) -> tuple[list[Record], float]:
    """The records, and the seconds that the run took beyond what they were charged."""
    overrides = Overrides(solvers, range(seeds), formulations=["constant"], memory_mb=LIMIT_MB)
    suite, start = load_suite(folder, overrides), time.monotonic()
    records = run_suite(suite, tempfile.mkdtemp(dir=folder), Settings(jobs=1, quiet=True)).records
    shared = sum(records[0].phase_seconds.get(phase, 0) for phase in ("bounds", "encoding"))
    charged = sum(record.seconds - shared for record in records)
    return records, time.monotonic() - start - charged


def main(folder: Path) -> None:
    faults.install(folder)
    sys.path.append(str(folder))
    write_example(folder).write_text(f"net.onnx,broken.vnnlib,{LIMIT_SECONDS}\n")
    records, _ = run(folder, list(VERDICTS), 3)
    for record in records:
        print(f"{record.solver}: {record.verdict}, {record.seconds} s, {record.peak_memory_mb} MB")
        assert record.verdict == VERDICTS[record.solver]
    overrun = max(record.seconds for record in records) - LIMIT_SECONDS
    print(f"Largest overrun: {overrun:.2f} s (target: 1 s)")
    (_, few), (_, many) = (run(folder, ["highs"], seeds) for seeds in (1, 1001))
    overhead_ms = many - few
    print(f"Overhead: {overhead_ms:.1f} ms a job (target: 20 ms)")
    assert overrun < 1
    assert overhead_ms < 20


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
