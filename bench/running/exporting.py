"""Jobs' MILPs as files: those behind a run's conflicts, or all of a suite's."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from bench.analysis.conflicts import find_conflicts
from bench.records import Record
from bench.running import environment
from bench.running.jobs import Job, plan
from bench.running.messages import Report, Setup
from bench.running.pools import LocalPool
from bench.running.schedule import TASKS, Dispatcher
from bench.suites.suite import Instance, Suite
from networks.errors import InputError
from networks.files import refuse_overwriting

CONFLICTS = "conflicts"
MAX_CONFLICTS = 50


def save_conflicts(
    records: list[Record], jobs: dict[str, Job], dispatcher: Dispatcher, folder: Path
) -> list[str]:
    """Write the MPS files behind each conflict. Returns lines that describe both."""
    conflicts = find_conflicts(records)
    involved = [jobs[r.key] for conflict in conflicts for r in conflict.records if r.key in jobs]
    models = dict(list(_by_path(involved, folder / CONFLICTS).items())[:MAX_CONFLICTS])
    failures = _write(models, dispatcher)
    return [*map(str, conflicts), *(failures.get(path, f"saved {path}") for path in models)]


def export_suite(suite: Suite, folder: Path, jobs: int | None) -> tuple[list[Path], list[str]]:
    """Write each MILP, and the lists that SCIP's and MIPLIB's scripts read.

    Returns the MILPs' files, and a line for each that could not be made.
    """
    models = _by_path(plan(suite), folder)
    if not models:
        raise InputError(f"{suite.name} has only entrants, and so no MILP")
    test, solutions = (folder / f"{suite.name}{suffix}" for suffix in (".test", ".solu"))
    refuse_overwriting([*models, test, solutions], suite.files)
    folder.mkdir(parents=True, exist_ok=True)
    setup = Setup(environment.code(), memory_mb=suite.memory_mb, jobs=jobs or environment.cores())
    with closing(LocalPool(setup.jobs)) as pool:
        failures = _write(models, Dispatcher(pool, setup))
    written = [path for path in models if path not in failures]
    test.write_text("".join(f"{path.absolute()}\n" for path in written), encoding="utf-8")
    solutions.write_text("".join(_solution(path.stem, models[path]) for path in written))
    return written, list(failures.values())


def _solution(name: str, job: Job) -> str:
    if (optimum := job.facts.get("expected_optimum")) is not None:
        return f"=opt= {name} {optimum!r}\n"
    return f"=inf= {name}\n" if job.facts.get("expected") == "infeasible" else f"=unkn= {name}\n"


def _by_path(jobs: Iterable[Job], folder: Path) -> dict[Path, Job]:
    """A job for each distinct model. The scripts take a name to end at its first dot."""
    distinct = {}
    for job in jobs:
        axes = job.configuration.axes
        words = [axes.formulation, axes.minimise and "minimise"]
        words += [axes.formulation and axes.arithmetic == "real" and "real"]
        words += [axes.permutation and f"p{axes.permutation}"]
        if not job.configuration.entrant:
            distinct[job.name, *words] = job
    paths: dict[str, tuple[Path, Job]] = {}
    for parts, job in distinct.items():
        text = re.sub(r"\.(onnx|vnnlib|mps|lp)\b", "", "-".join(filter(None, parts)))
        name = stem = re.sub(r"[^\w+-]+", "_", text, flags=re.ASCII)[-200:].lstrip("-")
        while name.lower() in paths:
            name = f"{stem}-{len(paths)}" if name == stem else f"{name}_"
        paths[name.lower()] = folder / f"{name}.mps", job
    return dict(paths.values())


def _write(models: dict[Path, Job], dispatcher: Dispatcher) -> dict[Path, str]:
    """Returns why, for each that could not be made."""
    failures = {}

    def save(path: Path, report: Report) -> None:
        if report.failure:
            failures[path] = f"could not save {path}: {report.reason}"
        else:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(report.value)

    def export(paths: list[Path], made: Report) -> None:
        for path in paths:
            if made.failure:
                save(path, made)
            else:
                arguments = made.value[0], models[path].limited
                dispatcher.add(TASKS + "export", arguments, partial(save, path))

    by_instance = defaultdict(list)
    for path, job in models.items():
        by_instance[job.name].append(path)
    for paths in by_instance.values():
        if isinstance(source := models[paths[0]].source, Instance):
            export(paths, Report("", [source]))
        else:
            arguments = [source], dispatcher.pool.is_remote
            dispatcher.add(TASKS + "generate", arguments, partial(export, paths))
    dispatcher.drain()
    return failures
