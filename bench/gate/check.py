"""Hold a candidate's records to a baseline's."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.analysis.labels import counted
from bench.gate.effort import APART_TOLERANCE, check_work, deadlines
from bench.gate.findings import Finding, Pair
from bench.gate.models import check_models
from bench.gate.search import check_searches
from bench.gate.verdicts import check_coverage, check_verdicts
from bench.records import DECIDED, Record
from bench.running.jobs import slot_of
from bench.store import RECORDS, read_records
from networks.errors import InputError

INTERLEAVED = "INTERLEAVED"


@dataclass(frozen=True)
class Result:
    """`notes` say how the two sides differ, and what was left out."""

    findings: list[Finding]
    notes: list[str]

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.failed]


def check_folders(baseline: Path, candidate: Path, times: bool = True) -> Result:
    old, new = read_records(baseline), read_records(candidate)
    if not any(record.verdict in DECIDED for record in old):
        raise InputError(f"{baseline} is no baseline: none of its jobs has a verdict")
    mark = candidate / INTERLEAVED
    interleaved = mark.is_file() and mark.read_bytes() == seal(baseline, candidate)
    return check_records(old, new, times, interleaved)


def seal(*folders: Path) -> bytes:
    """What `compare` leaves in both its runs. It no longer fits once either has been changed."""
    digests = (hashlib.sha256((folder / RECORDS).read_bytes()).hexdigest() for folder in folders)
    return "\n".join(sorted(digests)).encode()


def check_records(
    baseline: list[Record], candidate: list[Record], times: bool = True, interleaved: bool = False
) -> Result:
    pairs = list(_paired(baseline, candidate))
    findings = [
        *check_coverage(baseline, pairs),
        *check_verdicts(pairs, candidate),
        *check_models(pairs),
        *check_work(pairs),
        *check_searches(pairs),
    ]
    notes = list(_differences(pairs))
    if extra := len(candidate) - len(pairs):
        notes.append(f"The baseline lacks {counted(extra, 'job')}; only their verdicts count.")
    machines = {record.machine for pair in pairs for record in pair if record.verdict in DECIDED}
    if not times:
        notes.append("Times are not compared.")
    elif len(machines) != 1:
        notes.append("Times are not compared: they do not come from one machine.")
    else:
        findings += deadlines(pairs, interleaved)
        notes.append(
            "Times were taken interleaved, on one machine."
            if interleaved
            else f"Times were taken apart, so they count only beyond {APART_TOLERANCE:g}x. "
            "`compare` finds smaller slowdowns."
        )
    return Result(findings, notes)


def _paired(baseline: list[Record], candidate: list[Record]) -> Iterator[Pair]:
    """Jobs in one slot, or else with the one other build of their solver.

    A job over the reals may be met by one in the model's own arithmetic, which proves more.
    """
    taken, slots = set(map(slot_of, baseline)), {slot_of(record): record for record in candidate}
    spare = defaultdict(list)
    for slot, record in slots.items():
        if slot not in taken:
            spare[_loosely(record)].append(record)
    for old in baseline:
        others = [
            r for r in spare[_loosely(old)] if old.axes.arithmetic in ("real", r.axes.arithmetic)
        ]
        if new := slots.get(slot_of(old)):
            yield Pair(old, new)
        elif len(others) == 1:
            spare[_loosely(old)].remove(others[0])
            yield Pair(old, others[0])


def _loosely(record: Record) -> tuple:
    return record.instance, record.axes.without(("executable", "arithmetic"))


def _differences(pairs: list[Pair]) -> Iterator[str]:
    changes = {("Code", old.code, new.code) for old, new in pairs}
    changes |= {(old.solver, *_builds(old, new)) for old, new in pairs}
    lines = [f"{what}: {old} -> {new}." for what, old, new in sorted(changes) if old != new]
    if pairs:
        yield from lines or ["Both sides have the same code and solver versions."]
    if unlike := sum(old.key != new.key and old.axes == new.axes for old, new in pairs):
        yield f"Files or limits differ in {counted(unlike, 'job')}."


def _builds(old: Record, new: Record) -> tuple[str, str]:
    """Their versions, or their digests where only those tell them apart."""
    if old.solver_version == new.solver_version and old.solver_build and new.solver_build:
        return f"build {old.solver_build}", f"build {new.solver_build}"
    return old.solver_version, new.solver_version
