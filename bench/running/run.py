"""A whole run: from a suite to a folder of records."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from bench.configuration import Configuration
from bench.records import Record
from bench.running import environment
from bench.running.checks import checked_setup, refuse_rebuilt
from bench.running.exporting import save_conflicts
from bench.running.jobs import plan
from bench.running.messages import Setup
from bench.running.origins import note_origin
from bench.running.pools import DaskPool, LocalPool, Pool
from bench.running.progress import Display, say
from bench.running.resume import Reuse, refuse_published
from bench.running.schedule import Dispatcher, Schedule
from bench.store import LOGS, log_path, open_store
from bench.suites.suite import Instance, Suite
from networks.deadline import NEVER, Deadline
from networks.files import refuse_overwriting

WRITTEN = ("*.jsonl", "origins.json", "logs/*", "*.png", "*.svg", "conflicts/*", "witnesses/*")


@dataclass(frozen=True)
class Settings:
    """How to run. `jobs` defaults to the cores available; see docs/running.md for the rest.

    `after_job` is called as each job is recorded. No other job starts until it returns.
    At the `deadline`, the run clears up and raises `OutOfTime`.
    """

    jobs: int | None = None
    scheduler: str | None = None
    mix: bool = False
    retry: bool = False
    fresh: bool = False
    logs: bool = False
    quiet: bool = False
    after_job: Callable[[], None] | None = None
    deadline: Deadline = NEVER


@dataclass(frozen=True)
class Finished:
    """A record for each planned job, and a line for each wrong verdict or disagreement."""

    records: list[Record]
    conflicts: list[str]


def run_suite(suite: Suite, folder: Path | str, settings: Settings | None = None) -> Finished:
    """Run the suite's jobs that the folder does not hold yet."""
    folder, settings = Path(folder), settings or Settings()
    refuse_published(folder)
    _protect_inputs(suite, folder)
    jobs = plan(suite)
    setup = make_setup(suite, settings)
    with closing(_open_pool(setup, settings)) as pool, open_store(folder, settings.fresh) as store:
        reuse = Reuse(jobs, setup, pool.accepts, settings.mix, settings.retry)
        for notice in reuse.apply(store):
            say(f"warning: {notice}", "yellow")
        _copy_source(suite, folder)
        note_origin(suite, folder)
        if settings.logs:
            (folder / LOGS).mkdir(exist_ok=True)
        dispatcher = Dispatcher(pool, setup, settings.deadline)
        with Display(suite.name, len(reuse.jobs), settings.quiet) as display:

            def on_record(record: Record, is_new: bool) -> None:
                display.add(record, is_new)
                if settings.after_job:
                    settings.after_job()

            Schedule(suite, dispatcher, store, on_record, display.drop, settings.logs).run(jobs)
        records = [store.records[key] for key in reuse.jobs if key in store.records]
        refuse_rebuilt(setup)
        _warn_of_hardware(records)
        ran = (record for record in records if settings.logs and record.verdict != "skipped")
        if lacking := sum(not log_path(folder, record.key).exists() for record in ran):
            say(f"warning: {lacking} earlier jobs have no log; use --fresh, or reproduce", "yellow")
        conflicts = save_conflicts(list(store.records.values()), reuse.jobs, dispatcher, folder)
    return Finished(records, conflicts)


def run_instances(
    instances: Sequence[Instance],
    options: Configuration,
    folder: Path | str,
    *,
    name: str = "instances",
    memory_mb: float | None = None,
    settings: Settings | None = None,
) -> list[Record]:
    """Verify instances that were built in code, and return a record for each, in order.

        file = File.at("net.onnx")                     # bench.suites.files
        instances = [Instance("image-0", file, prop)]  # bench.suites.suite; names must differ
        options = Configuration(timeout=10)            # bench.configuration
        [record] = run_instances(instances, options, "out")
        if record.verdict == "sat":                    # bench.running.witnesses
            inputs = read_witness("out", record.key)["inputs"]

    Each gets one core and `options.timeout`; `options.jobs` of them run at once unless `settings`
    is given. `Instance.facts` adds fields to a record, such as `radius`. What the folder already
    holds for the same name, network, property and options is reused, witnesses included, so
    calling this again resumes, or extends the run.
    """
    suite = Suite(name, [options], options.timeout, list(instances), memory_mb=memory_mb)
    return run_suite(suite, folder, settings or Settings(jobs=options.jobs)).records


def make_setup(suite: Suite, settings: Settings) -> Setup:
    return checked_setup(suite, settings.jobs, is_local=not settings.scheduler)


def _open_pool(setup: Setup, settings: Settings) -> Pool:
    if settings.scheduler:
        return DaskPool(settings.scheduler)
    if not settings.quiet:
        for warning in environment.load_warnings(setup.jobs):
            say(f"warning: {warning}", "yellow")
    return LocalPool(setup.jobs)


def _protect_inputs(suite: Suite, folder: Path) -> None:
    written = [path for pattern in WRITTEN for path in folder.glob(pattern)]
    # A suite's copy may be run where it is, and is then left alone.
    copies = folder.glob("suite-copy.*")
    written += [path for path in copies if not suite.source or not path.samefile(suite.source)]
    refuse_overwriting(written, suite.files)


def _copy_source(suite: Suite, folder: Path) -> None:
    if suite.source:
        with suppress(shutil.SameFileError):
            shutil.copyfile(suite.source, folder / f"suite-copy{suite.source.suffix}")


def _warn_of_hardware(records: list[Record]) -> None:
    machines = {record.machine for record in records if record.verdict != "skipped"}
    kinds = sorted(set(map(environment.hardware, machines)) - {""})
    if len(kinds) > 1:
        say(f"warning: times come from unlike machines: {'; '.join(kinds)}", "yellow")
