"""A job: one instance under one configuration, keyed by what it computes."""

import functools
import hashlib
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from bench.configuration import DEFAULTS, MOOT, Axes, Configuration
from bench.records import DECIDED, Record
from bench.running.messages import Report, Setup
from bench.suites.files import File
from bench.suites.suite import Instance, Ladder, Suite
from networks.families import Spec
from prover.formulations import Formulation

FOLDERS = re.compile(r"(?<![\w./])/(?:[^\s/'\"]+/)+")
MAX_REASON = 400
MAX_TRACE = 50


@dataclass(frozen=True, slots=True)
class Job:
    """A generated instance is known by its `Spec` until a worker has made it."""

    key: str
    source: Instance | Spec
    configuration: Configuration
    timeout: float
    name: str = ""  # The source's, which is slow to derive again for each of its jobs.

    @property
    def slot(self) -> tuple[str, Axes]:
        """What a folder holds one record for."""
        return self.name, self.configuration.axes

    @property
    def facts(self) -> dict[str, Any]:
        return self.source.facts

    @property
    def limited(self) -> Configuration:
        return replace(self.configuration, timeout=self.timeout, jobs=1)


def slot_of(record: Record) -> tuple[str, Axes]:
    return record.instance, record.axes


@dataclass(frozen=True)
class Plan:
    """Jobs by instance. A ladder comes with the jobs of each of its rungs."""

    listed: list[list[Job]]
    ladders: list[tuple[Ladder, list[list[Job]]]]

    def __iter__(self) -> Iterator[Job]:
        for _, rungs in self.ladders:
            for rung in rungs:
                yield from rung
        for jobs in self.listed:
            yield from jobs


def plan(suite: Suite) -> Plan:
    networks = _keyed(suite, [each for each in suite.configurations if each.only != "models"])
    solving = (each for each in suite.configurations if not each.entrant)
    models = _keyed(suite, [replace(c, only="models") for c in solving if c.only != "networks"])

    def jobs(source: Instance | Spec) -> list[Job]:
        is_listed = isinstance(source, Instance)
        timeout = getattr(source, "timeout", None) or suite.timeout
        name = source.name
        content = f"{name} {_content(source)} {float(timeout)}"
        chosen = models if is_listed and getattr(source, "property", None) is None else networks
        fitting = {settings: c for settings, c in chosen if c.match in name}
        return [
            Job(_digest(content + text), source, c, timeout, name) for text, c in fitting.items()
        ]

    ladders = [
        (ladder, [[job for spec in rung for job in jobs(spec)] for rung in ladder.rungs])
        for ladder in suite.ladders
    ]
    return Plan([jobs(instance) for instance in suite.instances], ladders)


def _keyed(suite: Suite, configurations: list[Configuration]) -> list[tuple[str, Configuration]]:
    """With the text that stands for it in a key, which a new axis changes only where it is used."""
    keyed, unset = [], DEFAULTS | MOOT
    for each in configurations:
        axes = [item for item in sorted(each.axes._asdict().items()) if item[1] != unset[item[0]]]
        command = each.entrant and each.entrant.command
        plug_ins = _plug_ins(each.formulation) if each.axes.formulation else ""
        keyed.append((repr((axes, command, suite.memory_mb, suite.root_bound)) + plug_ins, each))
    return keyed


@functools.cache
def _plug_ins(formulation: str) -> str:
    return Formulation.named(formulation).fingerprint


def _content(source: Instance | Spec) -> str:
    if isinstance(source, Spec):
        return ""  # Its name and the code determine it.
    if source.property is None or isinstance(source.property, File):
        return f"{source.file.digest} {source.property and source.property.digest}"
    import joblib

    return f"{source.file.digest} {joblib.hash(source.property)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def make_record(
    job: Job, suite: Suite, setup: Setup, report: Report, fields: dict[str, Any]
) -> Record:
    usage, axes = report.usage, job.configuration.axes
    fields = axes._asdict() | job.facts | fields
    fields["solver_parameters"] = dict(fields.pop("parameters"))
    if fields["arithmetic"] != axes.arithmetic:
        fields["arithmetic_asked"] = axes.arithmetic
    if report.failure:
        fields |= {"verdict": report.failure, "phase": report.phase, "reason": report.reason}
        if report.failure == "timeout" and report.bound is not None:
            fields["bound"] = report.bound
    elif usage.seconds > job.timeout and fields["verdict"] in DECIDED:
        fields |= {"verdict": "timeout", "reason": f"answered {fields['verdict']} after the limit"}
    fields["reason"] = FOLDERS.sub("", " ".join(fields["reason"].split()))[:MAX_REASON]
    fields["trace"] = _thinned(fields.get("trace", ()))
    phases = fields.get("phase_seconds", {})
    fields["phase_seconds"] = {name: round(float(spent), 6) for name, spent in phases.items()}
    return Record(
        key=job.key,
        suite=suite.name,
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        instance=job.name,
        name=job.configuration.label,
        reference=job.configuration.reference,
        timeout=job.timeout,
        memory_limit_mb=report.memory_limit_mb,
        seconds=round(usage.seconds, 6),
        cpu_seconds=round(usage.cpu_seconds, 6),
        peak_memory_mb=round(usage.peak_memory_mb, 1) or None,
        solver_version=setup.versions[axes.build],
        solver_build=setup.builds.get(axes.build),
        code=setup.code,
        machine=report.machine,
        **{name: _plain(value) for name, value in fields.items()},
    )


def _plain(value: Any) -> Any:
    """As JSON can hold it: no NumPy scalar, and null for what is not finite."""
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _thinned(trace: tuple[tuple[float, float], ...]) -> list[tuple[float, float]]:
    points = [(round(float(at), 4), float(bound)) for at, bound in trace if math.isfinite(bound)]
    return points[:: -(len(points) // MAX_TRACE + 1)][::-1]
