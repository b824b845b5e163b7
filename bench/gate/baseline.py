"""Measure a new baseline, and put it in place only if it is sound."""

import tempfile
from pathlib import Path

from bench.gate.check import Result, check_records
from bench.gate.findings import cell
from bench.gate.verdicts import CRASHED
from bench.records import DECIDED
from bench.running.jobs import slot_of
from bench.running.run import Settings, run_suite
from bench.store import RECORDS, open_store, read_records
from bench.suites import Suite
from networks.errors import InputError
from networks.files import refuse_overwriting


class UnfitBaselineError(Exception):
    """The run has a wrong verdict or a crash, which the gate would then accept."""


def update_baseline(suite: Suite, folder: Path, jobs: int | None = None) -> Result | None:
    """Returns the new records held to the old, if there were any."""
    refuse_overwriting([folder / RECORDS], suite.files)
    old = read_records(folder) if (folder / RECORDS).exists() else []
    if others := {record.suite for record in old} - {suite.name}:
        raise InputError(f"{folder} holds results of the suite {min(others)}; choose another --out")
    with tempfile.TemporaryDirectory() as scratch:
        finished = run_suite(suite, scratch, Settings(jobs=jobs))
    faults = [f"{cell(r)}: {r.verdict}" for r in finished.records if r.verdict in CRASHED]
    if not any(record.verdict in DECIDED for record in finished.records):
        faults.append("no job has a verdict")
    if faults := finished.conflicts + faults:
        raise UnfitBaselineError(faults[0])
    with open_store(folder) as store:
        # In a fixed order, so that a diff shows what moved.
        ordered = sorted(finished.records, key=lambda record: repr(slot_of(record)))
        store.records = {record.key: record for record in ordered}
        store.rewrite()
    return check_records(old, finished.records, times=False) if old else None
