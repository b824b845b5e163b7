"""Hold a candidate's records to a baseline's."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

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
    baseline, candidate = _with_lone_builds_unnamed(baseline, candidate)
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


def _with_lone_builds_unnamed(*sides: list[Record]) -> list[list[Record]]:
    """Where each side has one build of a solver, those two are what is being compared."""
    builds = [
        Counter(s for s, _ in {(r.solver, r.axes.executable) for r in side}) for side in sides
    ]
    lone = {solver for solver in builds[0] if all(count[solver] == 1 for count in builds)}
    unnamed: dict[str, Any] = {"executable": None}
    return [[replace(r, **unnamed) if r.solver in lone else r for r in side] for side in sides]


def _paired(baseline: list[Record], candidate: list[Record]) -> Iterator[Pair]:
    """A job over the reals may be met by one in the model's own arithmetic, which proves more."""
    slots, taken = {slot_of(record): record for record in candidate}, set(map(slot_of, baseline))
    for old in baseline:
        stricter = old.instance, old.axes._replace(arithmetic="model")
        if new := slots.get(slot_of(old)) or (stricter not in taken and slots.get(stricter)):
            yield Pair(old, new)


def _differences(pairs: list[Pair]) -> Iterator[str]:
    changes = {("Code", old.code, new.code) for old, new in pairs}
    changes |= {(old.solver, *_builds(old, new)) for old, new in pairs}
    lines = [f"{what}: {old} -> {new}." for what, old, new in sorted(changes) if old != new]
    if pairs:
        yield from lines or ["Both sides have the same code and solver versions."]
    if unlike := sum(old.key != new.key for old, new in pairs):
        yield f"Files, limits or the solver's path differ in {counted(unlike, 'job')}."


def _builds(old: Record, new: Record) -> tuple[str, str]:
    """Their versions, or their digests where only those tell them apart."""
    if old.solver_version == new.solver_version and old.solver_build and new.solver_build:
        return f"build {old.solver_build}", f"build {new.solver_build}"
    return old.solver_version, new.solver_version
