"""Which of a folder's records a run may keep."""

import subprocess
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.records import Record
from bench.running.jobs import Job, slot_of
from bench.running.messages import Setup
from bench.store import LOGS, RECORDS, SUPERSEDED, Store
from bench.suites.suite import Instance
from networks.errors import InputError

PUBLISHED = "PUBLISHED"
FAILED = ("error", "memout")
EXPECTATIONS = ("expected", "expected_optimum", "grade")


def refuse_published(folder: Path) -> None:
    if (folder / PUBLISHED).exists() or _is_tracked(folder / RECORDS):
        raise InputError(
            f"{folder} holds published results, which no run changes; choose another --out"
        )


def _is_tracked(path: Path) -> bool:
    with suppress(FileNotFoundError):  # No git, or no such folder yet.
        command = ["git", "ls-files", "--error-unmatch", path.name]
        return (
            path.exists()
            and not subprocess.run(command, cwd=path.parent, capture_output=True).returncode
        )
    return False


class Reuse:
    """With `mix`, records from other code, builds of a solver and machines count as done."""

    def __init__(
        self,
        jobs: Iterable[Job],
        setup: Setup,
        accepts_machine: Callable[[str], bool],
        mix: bool = False,
        retry: bool = False,
    ) -> None:
        self.jobs = {job.key: job for job in jobs}
        self.slots = {job.slot for job in self.jobs.values()}
        self.setup, self.accepts_machine = setup, accepts_machine
        self.mix, self.retry = mix, retry

    def difference(self, record: Record) -> str | None:
        """How the record's set-up differs from this run's."""
        if record.code != self.setup.code:
            return f"other code ({record.code}, now {self.setup.code})"
        build = record.axes.build
        version = self.setup.versions.get(build, record.solver_version)
        if record.solver_version != version:
            return f"another version of {build} ({record.solver_version}, now {version})"
        if record.solver_build != self.setup.builds.get(build, record.solver_build):
            return f"another build of {build}"
        is_measured = record.verdict != "skipped" and record.machine != "unknown"
        if is_measured and not self.accepts_machine(record.machine):
            return f"another machine ({record.machine})"
        return None

    def objection(self, record: Record) -> str | None:
        """Why the record cannot stay, if it cannot."""
        if record.key not in self.jobs:
            if slot_of(record) in self.slots:
                return "other files, limits or commands under the same name"
        elif self.retry and record.verdict in FAILED:
            return "jobs that failed"
        return None if self.mix else self.difference(record)

    def returning(self, store: Store) -> dict[str, Record]:
        """Records that were set aside, and that fit this run."""
        wanted = (r for r in store.superseded() if r.key in self.jobs and r.verdict not in FAILED)
        return {record.key: record for record in wanted if not self.difference(record)}

    def apply(self, store: Store) -> list[str]:
        """Set aside what cannot stay, take back what fits again, and say what was done."""
        objections = {key: self.objection(record) for key, record in store.records.items()}
        aside = [store.records[key] for key, cause in objections.items() if cause]
        fitting = self.returning(store)
        store.supersede(aside)
        _set_logs_aside(store)
        back = [record for key, record in fitting.items() if key not in store.records]
        store.add(*back, *self._redescribed(store.records | {r.key: r for r in back}))
        moved = Counter(filter(None, objections.values()))
        mixed = Counter(filter(None, map(self.difference, store.records.values())))
        return [
            *(f"moved {n} records from {cause} to {SUPERSEDED}" for cause, n in moved.items()),
            *(f"mixing in {n} records from {cause}" for cause, n in mixed.items()),
            *([f"took {len(back)} records back from {SUPERSEDED}"] if back else []),
        ]

    def _redescribed(self, records: dict[str, Record]) -> list[Record]:
        """A corrected known answer or name changes no measurement, so it costs no rerun."""
        updated = []
        has_reference = any(job.configuration.reference for job in self.jobs.values())
        for key, record in records.items():
            wanted: dict[str, Any] = {"reference": False} if has_reference else {}
            if job := self.jobs.get(key):
                facts = job.source.facts if isinstance(job.source, Instance) else {}
                wanted = {name: facts[name] for name in EXPECTATIONS if name in facts}
                wanted |= {
                    "name": job.configuration.label,
                    "reference": job.configuration.reference,
                }
            if any(getattr(record, name) != value for name, value in wanted.items()):
                updated.append(replace(record, **wanted))
        return updated


def _set_logs_aside(store: Store) -> None:
    """A log must never pass for that of a later record with the same key."""
    for log in (store.folder / LOGS).glob("*.log"):
        if log.stem not in store.records:
            log.replace(log.with_suffix(".superseded"))
