"""The models behind wrong verdicts and disagreements, which a bug report needs."""

import re
from functools import partial
from pathlib import Path

from bench.analysis.conflicts import find_conflicts
from bench.records import Record
from bench.running.jobs import Job
from bench.running.messages import Report
from bench.running.schedule import TASKS, Dispatcher
from bench.suites.suite import Instance

CONFLICTS = "conflicts"
MAX_MODELS = 50


def save_models(
    records: list[Record], jobs: dict[str, Job], dispatcher: Dispatcher, folder: Path
) -> list[str]:
    """Write the MPS files behind each conflict. Returns lines that describe both."""
    conflicts = find_conflicts(records)
    lines = [str(conflict) for conflict in conflicts]
    involved = [jobs[r.key] for conflict in conflicts for r in conflict.records if r.key in jobs]
    models = {_file_name(job): job for job in involved if not job.configuration.entrant}

    def export(job: Job, path: Path, instance: Instance) -> None:
        dispatcher.add(TASKS + "export", (instance, job.limited), partial(save, path))

    def generated(job: Job, path: Path, report: Report) -> None:
        if report.failure:
            save(path, report)
        else:
            export(job, path, report.value[0])

    def save(path: Path, report: Report) -> None:
        if report.failure:
            lines.append(f"could not save {path}: {report.reason}")
            return
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(report.value)
        lines.append(f"saved {path}")

    for name, job in list(models.items())[:MAX_MODELS]:
        path = folder / CONFLICTS / name
        if isinstance(job.source, Instance):
            export(job, path, job.source)
        else:
            arguments = [job.source], dispatcher.pool.is_remote
            dispatcher.add(TASKS + "generate", arguments, partial(generated, job, path))
    dispatcher.drain()
    return lines


def _file_name(job: Job) -> str:
    axes = job.configuration.axes
    words = [job.source.name[-200:], axes.formulation, axes.minimise and "minimise"]
    words.append(axes.permutation and f"p{axes.permutation}")
    return re.sub(r"[^\w.-]+", "_", "-".join(map(str, filter(None, words)))).lstrip(".") + ".mps"
