"""One recorded job, run again."""

import pickle
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.configuration import EXTERNAL, Configuration
from bench.records import DECIDED, Record
from bench.running.jobs import Job, plan, slot_of
from bench.running.origins import suites_of
from bench.running.run import Settings, run_suite
from bench.solvers import get_solver
from bench.store import RECORDS, log_path, read_records
from bench.suites import load_suite
from bench.suites.suite import Instance, Suite
from encoders.milp import Milp
from networks.errors import InputError
from networks.files import refuse_overwriting
from prover.solver import Request

COUNTERS = ("milp_hash", "nodes", "lp_iterations")
SET_UP = ("code", "solver_version", "solver_build", "machine")
MAX_SOLVES = 10  # A search may call its solver thousands of times. The last takes the last place.
POLL_SECONDS = 0.05


def find_record(folder: Path, key: str) -> Record:
    """The start of a key will do, and so will the name of its log."""
    start = Path(key).name.removesuffix(".log")
    found = [record for record in read_records(folder) if record.key.startswith(start)]
    if len(found) != 1:
        raise InputError(f"{len(found) or 'no'} records in {folder} have a key that starts {key!r}")
    return found[0]


def find_job(folder: Path, record: Record, source: str | None) -> tuple[Suite, Job]:
    """The record's own job, or failing that, one on an instance of the same name."""
    problems: list[str] = []
    suites = [load_suite(source)] if source else suites_of(folder, record.suite, problems)
    alike = []
    for suite in suites:
        for job in plan(suite):
            if job.key == record.key:
                return suite, job
            if job.name == record.instance:
                alike.append((suite, job))
    for suite, job in alike:
        if job.slot == slot_of(record):
            return suite, job
    if alike and record.strategy != EXTERNAL and not record.axes.executable:
        suite, job = alike[0]
        axes = record.axes._asdict() | {"parameters": record.solver_parameters}
        given = {name: value for name, value in axes.items() if value is not None}
        return suite, replace(job, configuration=Configuration(**given))
    cause = f" ({problems[0]})" if problems else ""
    raise InputError(f"cannot find {record.instance} again{cause}; name its suite with --suite")


def run_again(suite: Suite, job: Job, record: Record, out: Path | None) -> Record:
    """Under the recorded limits, with its log on standard output as it is written."""
    from bench.running.tasks import instance_of

    if out and job.configuration.entrant:
        raise InputError(f"{record.solver} is an entrant: it has no model or settings to write")
    if out:
        refuse_overwriting([*out.glob("*"), *out.glob("solve-*/*")], suite.files)
        if (out / RECORDS).exists():
            raise InputError(f"{out} holds a run; choose another --out")
    instance = job.source if isinstance(job.source, Instance) else instance_of(job.source)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        chosen = replace(job.configuration, on_solve=partial(_keep, scratch) if out else None)
        alone = Suite(
            record.suite,
            [chosen],
            record.timeout,
            [replace(instance, timeout=None)],
            memory_mb=record.memory_limit_mb,
        )
        [again] = plan(alone)
        log = log_path(scratch, again.key)
        with _following(log):
            [new] = run_suite(alone, scratch, Settings(jobs=1, quiet=True, logs=True)).records
        if out:
            _write_solves(sorted(scratch.glob("*.solve")), chosen, out)
            shutil.copyfile(log, out / "solver.log")
    return new


def differences(old: Record, new: Record, names: Iterable[str]) -> list[str]:
    pairs = ((name, getattr(old, name), getattr(new, name)) for name in names)
    return [f"{name}: {was} -> {now}" for name, was, now in pairs if was != now]


def compared(record: Record) -> tuple[str, ...]:
    """How far an unfinished job got depends on the clock."""
    return ("verdict", *COUNTERS) if record.verdict in DECIDED else ("verdict", "milp_hash")


def _keep(folder: Path, milp: Milp, request: Request) -> None:
    """Before each solve, in the worker, so that a crash or a kill cannot lose it."""
    number = min(len(list(folder.glob("*.solve"))) + 1, MAX_SOLVES)
    (folder / "draft").write_bytes(pickle.dumps((milp, request)))
    (folder / "draft").replace(folder / f"{number:02}.solve")


def _write_solves(kept: list[Path], chosen: Configuration, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    solver = get_solver(chosen.solver, chosen.program)
    for number, path in enumerate(kept, 1):
        folder = out / f"solve-{number}" if number > 1 else out
        milp, request = pickle.loads(path.read_bytes())
        solver.write_reproduction(milp, request, folder)
        print(f"Wrote {folder}: run it with sh {folder / 'run.sh'}")
    if not kept:
        print("The job never reached its solver, so there is no model to write.")


@contextmanager
def _following(log: Path) -> Iterator[None]:
    ended = threading.Event()

    def follow() -> None:
        shown, is_last = 0, False
        while not is_last:
            is_last = ended.wait(POLL_SECONDS)
            with suppress(FileNotFoundError, BrokenPipeError), log.open("rb") as file:
                file.seek(shown)
                shown += sys.stdout.buffer.write(file.read())
                sys.stdout.flush()

    thread = threading.Thread(target=follow)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
