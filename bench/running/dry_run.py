"""What a run would do, without doing it."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from bench.running import environment
from bench.running.jobs import plan
from bench.running.resume import Reuse, refuse_published
from bench.running.run import Settings, make_setup
from bench.store import Store
from bench.suites.suite import Suite


def describe_run(suite: Suite, folder: Path, settings: Settings) -> Iterator[str]:
    """A line for each job, then the worst-case time. Writes nothing and contacts no cluster."""
    refuse_published(folder)
    setup = make_setup(suite, settings)

    def accepts(machine: str) -> bool:
        return bool(settings.scheduler) or machine == environment.machine()

    reuse = Reuse(plan(suite), setup, accepts, settings.mix, settings.retry)
    done = {}
    if not settings.fresh:
        store = Store(folder)
        done = reuse.returning(store)
        done |= {key: r for key, r in store.records.items() if not reuse.objection(r)}
    jobs = reuse.jobs.values()
    name_width = max(len(job.name) for job in jobs)
    label_width = max(len(str(configuration)) for configuration in suite.configurations)
    limits = []
    for job in jobs:
        record = done.get(job.key)
        if not record or record.verdict == "skipped":
            limits.append(job.timeout)
        state = f"done: {record.verdict}" if record else f"up to {job.timeout:g} s"
        yield f"{job.name:{name_width}}  {job.configuration!s:{label_width}}  {state}"
    # No worker idles until the queue is empty, so only the last job to start can overhang.
    worst = (sum(limits) + (setup.jobs - 1) * max(limits, default=0)) / setup.jobs
    yield (
        f"{len(jobs)} jobs, {len(jobs) - len(limits)} done. Worst case: "
        f"{timedelta(seconds=round(worst))} with {setup.jobs} at once "
        f"({sum(limits) / 3600:.2f} core hours)."
    )
    if suite.ladders:
        yield "Generating instances adds to that; a sweep that stops at its wall takes less."
