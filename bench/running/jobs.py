"""A job: one instance under one configuration, keyed by what it computes."""

import hashlib
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from bench.records import DECIDED, Record
from bench.running.messages import Report, Setup
from bench.suites.files import File
from bench.suites.suite import Configuration, Instance, Suite
from networks.families import Spec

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

    @property
    def slot(self) -> tuple:
        """What a folder holds one record for."""
        c = self.configuration
        axes = c.solver, c.formulation, c.strategy, c.profile, c.parameters, c.seed, c.permutation
        return self.source.name, *axes

    @property
    def facts(self) -> dict[str, Any]:
        if isinstance(self.source, Instance):
            return self.source.facts
        names = ("family", "width", "depth", "radius_fraction")
        return {name: getattr(self.source, name) for name in names}


def slot_of(r: Record) -> tuple:
    parameters = tuple(sorted(r.solver_parameters.items()))
    axes = r.solver, r.formulation, r.strategy, r.profile, parameters, r.seed, r.permutation
    return r.instance, *axes


@dataclass(frozen=True)
class Plan:
    """Jobs by instance. A ladder is a list of rungs, with whether to climb past the wall."""

    listed: list[list[Job]]
    ladders: list[tuple[list[list[Job]], bool]]

    def __iter__(self) -> Iterator[Job]:
        for rungs, _ in self.ladders:
            for rung in rungs:
                yield from rung
        for jobs in self.listed:
            yield from jobs


def plan(suite: Suite) -> Plan:
    verifying = (replace(each, only=None) for each in suite.configurations if each.only != "models")
    networks = [(each, _settings(suite, each)) for each in dict.fromkeys(verifying)]
    # A MILP from a file goes straight to the solver, so formulations and strategies are moot.
    solving = (
        replace(each, formulation=None, strategy="milp", only=None)
        for each in suite.configurations
        if not each.entrant and each.only != "networks"
    )
    models = [(each, _settings(suite, each)) for each in dict.fromkeys(solving)]

    def jobs(source: Instance | Spec) -> list[Job]:
        is_listed = isinstance(source, Instance)
        timeout = getattr(source, "timeout", None) or suite.timeout
        content = f"{source.name} {_content(source)} {float(timeout)}"
        chosen = models if is_listed and getattr(source, "property", None) is None else networks
        return [Job(_digest(content + settings), source, c, timeout) for c, settings in chosen]

    ladders = [
        ([[job for spec in rung for job in jobs(spec)] for rung in ladder.rungs], ladder.climbs_all)
        for ladder in suite.ladders
    ]
    return Plan([jobs(instance) for instance in suite.instances], ladders)


def _settings(suite: Suite, configuration: Configuration) -> str:
    command = configuration.entrant and configuration.entrant.command
    return repr((configuration, command, suite.memory_mb, suite.root_bound))


def _content(source: Instance | Spec) -> str:
    if isinstance(source, Spec):
        return ""  # Its name and the code determine it.
    if source.property is None or isinstance(source.property, File):
        return f"{source.file.digest} {source.property and source.property.digest}"
    import joblib

    return f"{source.file.digest} {joblib.hash(source.property)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def solver_version(configuration: Configuration, setup: Setup) -> str:
    entrant = configuration.entrant
    return entrant.version if entrant else setup.versions[configuration.solver]


def make_record(
    job: Job, suite: Suite, setup: Setup, report: Report, fields: dict[str, Any]
) -> Record:
    usage, configuration = report.usage, job.configuration
    fields = job.facts | fields
    if report.failure:
        fields |= {"verdict": report.failure, "phase": report.phase, "reason": report.reason}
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
        instance=job.source.name,
        solver=configuration.solver,
        formulation=configuration.formulation,
        strategy=configuration.strategy,
        profile=configuration.profile,
        solver_parameters=dict(configuration.parameters),
        seed=configuration.seed,
        permutation=configuration.permutation,
        timeout=job.timeout,
        memory_limit_mb=report.memory_limit_mb,
        seconds=round(usage.seconds, 6),
        cpu_seconds=round(usage.cpu_seconds, 6),
        peak_memory_mb=round(usage.peak_memory_mb, 1) or None,
        solver_version=solver_version(configuration, setup),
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
