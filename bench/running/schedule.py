"""The order of work: generating instances, sharing encodings, and keeping every worker busy."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import TIMEOUT_MAX
from typing import Any, TypeVar

from bench.configuration import SOLVER_AXES
from bench.records import Record, facts_of
from bench.running import environment
from bench.running.climbing import climb, skipped
from bench.running.jobs import Job, Plan, make_record
from bench.running.messages import Report, Setup, Task
from bench.running.pools import Pool
from bench.running.witnesses import write_witness
from bench.store import Store, log_path
from bench.suites.suite import Instance, Suite
from networks.deadline import NEVER, Deadline, OutOfTime
from networks.families import Spec

TASKS = "bench.running.tasks:"
Then = Callable[[Report], None]
Key = TypeVar("Key", bound=Hashable)


class Dispatcher:
    """Hands tasks to a pool, and calls back with each report, always in the calling thread."""

    def __init__(self, pool: Pool, setup: Setup, deadline: Deadline = NEVER) -> None:
        self.pool, self.setup, self.deadline = pool, setup, deadline
        self.backlog: deque[tuple[Task, Then]] = deque()

    def add(
        self,
        function: str,
        arguments: tuple,
        then: Then,
        first: bool = False,
        log: Path | None = None,
    ) -> None:
        task = Task(function, arguments, self.setup, log)
        (self.backlog.appendleft if first else self.backlog.append)((task, then))

    def drain(self) -> None:
        finished: SimpleQueue[Future[Report]] = SimpleQueue()
        running: dict[Future[Report], Then] = {}
        while self.backlog or running:
            while self.backlog and len(running) < self.pool.capacity():
                task, then = self.backlog.popleft()
                if task.log:
                    task.log.write_bytes(b"")
                if self.pool.is_remote:
                    packed = (a.packed() if hasattr(a, "packed") else a for a in task.arguments)
                    task = replace(task, arguments=tuple(packed))
                future = self.pool.submit(task)
                running[future] = then
                future.add_done_callback(finished.put)
            try:
                future = finished.get(timeout=min(self.deadline.remaining, TIMEOUT_MAX / 2))
            except Empty:
                raise OutOfTime from None
            running.pop(future)(self.pool.result(future))


class Schedule:
    """`on_record` hears of each planned job once, with whether its record is new.

    `on_unneeded` hears how many of a ladder's jobs get no record. With `logs`, each job keeps one.
    """

    def __init__(
        self,
        suite: Suite,
        dispatcher: Dispatcher,
        store: Store,
        on_record: Callable[[Record, bool], None],
        on_unneeded: Callable[[int], None] = lambda count: None,
        logs: bool = False,
    ) -> None:
        self.suite, self.dispatcher, self.store = suite, dispatcher, store
        self.on_record, self.on_unneeded = on_record, on_unneeded
        self.logs = logs
        self.waiting: dict[str, Callable[[str], None]] = {}

    def run(self, plan: Plan) -> None:
        for ladder, rungs in plan.ladders:
            left = {job.key: job for rung in rungs for job in rung}
            self._advance(climb(ladder, rungs, self.store.records), rungs, left)
        for jobs in plan.listed:
            if pending := self._pending(jobs):
                assert isinstance(pending[0].source, Instance)
                self._start(pending[0].source, pending)
        self.dispatcher.drain()

    def _pending(self, jobs: list[Job]) -> list[Job]:
        pending = []
        for job in jobs:
            record = self.store.records.get(job.key)
            if record and record.verdict != "skipped":
                self.on_record(record, False)
            else:
                pending.append(job)
        return pending

    def _advance(
        self, batches: Iterator[list[Job]], rungs: list[list[Job]], left: dict[str, Job]
    ) -> None:
        """Start a ladder's next batch that has work, and come back when it is recorded."""
        running: set[str] = set()

        def job_ended(key: str) -> None:
            running.remove(key)
            if not running:
                self._advance(batches, rungs, left)

        for batch in batches:
            if pending := self._pending([left.pop(job.key) for job in batch]):
                running.update(job.key for job in pending)
                self.waiting.update(dict.fromkeys(running, job_ended))
                for jobs in _grouped(pending, _network).values():
                    self._generate(jobs)
                return
        self._skip(rungs, left)

    def _skip(self, rungs: list[list[Job]], left: dict[str, Job]) -> None:
        """A skipped job takes its instance's facts from any job of the ladder that ran."""
        others = (self.store.records.get(job.key) for rung in rungs for job in rung)
        known = {record.instance: record for record in others if record and record.relus}
        for job, reason in list(skipped(rungs, left, self.store.records)):
            del left[job.key]
            other, record = known.get(job.name), self.store.records.get(job.key)
            if record and (record.relus or record.verdict != "skipped" or not other):
                self.on_record(record, False)
            else:
                fields = facts_of(other) | {"verdict": "skipped", "reason": reason}
                self._record(job, Report(environment.machine()), fields)
        self.on_unneeded(len(left))

    def _generate(self, jobs: list[Job]) -> None:
        by_spec = _grouped(jobs, lambda job: job.source)

        def generated(report: Report) -> None:
            if report.failure:
                self._fail(jobs, report)
                return
            for instance, its_jobs in zip(report.value, by_spec.values(), strict=True):
                self._start(instance, its_jobs)

        arguments = list(by_spec), self.dispatcher.pool.is_remote
        # Ahead of the queue, so that training overlaps with other ladders' jobs.
        self.dispatcher.add(TASKS + "generate", arguments, generated, first=True)

    def _start(self, instance: Instance, jobs: list[Job]) -> None:
        with_root = self.suite.root_bound
        sharing = defaultdict(list)
        for job in jobs:
            configuration, then = job.limited, partial(self._finish, job, instance.facts)
            add = partial(self.dispatcher.add, log=self._log(job))
            if configuration.entrant:
                arguments = instance, configuration.entrant, job.timeout
                add("bench.running.entrants:run_entrant", arguments, then)
            elif instance.property is None:
                add(TASKS + "solve_model", (instance.file, configuration, with_root), then)
            elif configuration.strategy == "milp":
                sharing[configuration.axes.without(SOLVER_AXES)].append(job)
            else:
                add(TASKS + "verify", (instance, configuration), then)
        for group in sharing.values():
            then = partial(self._decide, group, instance.facts)
            self.dispatcher.add(TASKS + "prepare", (instance, group[0].limited, with_root), then)

    def _decide(self, jobs: list[Job], facts: dict[str, Any], shared: Report) -> None:
        if shared.failure:
            self._fail(jobs, shared, facts)
            return
        prepared = shared.value.pop("prepared")

        def decided(job: Job, report: Report) -> None:
            charged = replace(report, usage=shared.usage + report.usage)
            self._finish(job, facts | shared.value, charged)

        for job in reversed(jobs):
            arguments = prepared, job.limited, max(0.0, job.timeout - shared.usage.seconds)
            # Ahead of the queue, so that few encodings are held in memory at once.
            self.dispatcher.add(
                TASKS + "decide", arguments, partial(decided, job), True, self._log(job)
            )

    def _fail(self, jobs: list[Job], report: Report, facts: dict[str, Any] | None = None) -> None:
        for job in jobs:
            self._finish(job, facts or {}, report)

    def _finish(self, job: Job, known: dict[str, Any], report: Report) -> None:
        fields = known | (report.value or {})
        if witness := fields.pop("witness", None):
            write_witness(self.store.folder, job.key, witness)
        record = self._record(job, report, fields)
        if log := self._log(job):
            ending = f"=== relubench: {record.verdict} in {record.seconds:g} s. {record.reason}\n"
            with log.open("ab") as file:
                file.write(report.log + ending.encode(errors="replace"))
        if ended := self.waiting.pop(job.key, None):
            ended(job.key)

    def _log(self, job: Job) -> Path | None:
        return log_path(self.store.folder.absolute(), job.key) if self.logs else None

    def _record(self, job: Job, report: Report, fields: dict[str, Any]) -> Record:
        record = make_record(job, self.suite, self.dispatcher.setup, report, fields)
        self.store.add(record)
        self.on_record(record, True)
        return record


def _network(job: Job) -> str:
    assert isinstance(job.source, Spec)
    return job.source.network_name


def _grouped(jobs: Iterable[Job], key: Callable[[Job], Key]) -> dict[Key, list[Job]]:
    groups = defaultdict(list)
    for job in jobs:
        groups[key(job)].append(job)
    return groups
