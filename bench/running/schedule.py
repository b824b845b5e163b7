"""The order of work: climbing ladders, sharing encodings, and keeping every worker busy."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from bench.records import DECIDED, Record
from bench.running import environment
from bench.running.jobs import Job, Plan, make_record
from bench.running.messages import Report, Setup, Task
from bench.running.pools import Pool
from bench.running.witnesses import write_witness
from bench.store import Store
from bench.suites.suite import Configuration, Instance, Suite

TASKS = "bench.running.tasks:"
INSTANCE_FACTS = ("expected", "needs_proof", "radius", "accuracy", "relus", "network_parameters")
Then = Callable[[Report], None]
Key = TypeVar("Key", bound=Hashable)


class Dispatcher:
    """Hands tasks to a pool, and calls back with each report, always in the calling thread."""

    def __init__(self, pool: Pool, setup: Setup) -> None:
        self.pool, self.setup = pool, setup
        self.backlog: deque[tuple[str, tuple, Then]] = deque()

    def add(self, function: str, arguments: tuple, then: Then, first: bool = False) -> None:
        (self.backlog.appendleft if first else self.backlog.append)((function, arguments, then))

    def drain(self) -> None:
        finished: SimpleQueue[Future[Report]] = SimpleQueue()
        running: dict[Future[Report], Then] = {}
        while self.backlog or running:
            while self.backlog and len(running) < self.pool.capacity():
                function, arguments, then = self.backlog.popleft()
                if self.pool.is_remote:
                    arguments = tuple(a.packed() if hasattr(a, "packed") else a for a in arguments)
                future = self.pool.submit(Task(function, arguments, self.setup))
                running[future] = then
                future.add_done_callback(finished.put)
            future = finished.get()
            running.pop(future)(self.pool.result(future))


class Schedule:
    """`on_record` hears of every planned job once, with whether its record is new."""

    def __init__(
        self,
        suite: Suite,
        dispatcher: Dispatcher,
        store: Store,
        on_record: Callable[[Record, bool], None],
    ) -> None:
        self.suite, self.dispatcher, self.store = suite, dispatcher, store
        self.on_record = on_record
        self.waiting: dict[str, Callable[[], None]] = {}

    def run(self, plan: Plan) -> None:
        for rungs, climbs_all in plan.ladders:
            self._climb(deque(rungs), set(), climbs_all)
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

    def _climb(self, rungs: deque[list[Job]], stopped: set[Configuration], to_top: bool) -> None:
        """Run the next rung that has work left, then call itself for the rest.

        Configurations climb in step, so that an instance is generated and encoded only once.
        """
        left = 0

        def leave_rung() -> None:
            rung = rungs.popleft()
            self._skip([job for job in rung if _climber(job) in stopped], rung)
            for climber, jobs in _grouped(rung, _climber).items():
                if not to_top and not _mostly_decided([self.store.records[j.key] for j in jobs]):
                    stopped.add(climber)

        def job_ended() -> None:
            nonlocal left
            left -= 1
            if not left:
                leave_rung()
                self._climb(rungs, stopped, to_top)

        while rungs:
            pending = self._pending([job for job in rungs[0] if _climber(job) not in stopped])
            if left := len(pending):
                self.waiting.update(dict.fromkeys((job.key for job in pending), job_ended))
                self._generate(pending)
                return
            leave_rung()

    def _skip(self, jobs: list[Job], rung: list[Job]) -> None:
        others = (self.store.records.get(job.key) for job in rung)
        known = {record.instance: record for record in others if record and record.relus}
        for job in jobs:
            other, record = known.get(job.source.name), self.store.records.get(job.key)
            if record and (record.relus or record.verdict != "skipped" or not other):
                self.on_record(record, False)
                continue
            fields = {name: getattr(other, name) for name in INSTANCE_FACTS} if other else {}
            fields |= {"verdict": "skipped", "reason": "it stopped solving at a smaller width"}
            self._record(job, Report(environment.machine()), fields)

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
        add, with_root = self.dispatcher.add, self.suite.root_bound
        sharing: dict[str | None, list[Job]] = defaultdict(list)
        for job in jobs:
            configuration, then = job.configuration, partial(self._finish, job, instance.facts)
            if configuration.entrant:
                arguments = instance, configuration.entrant, job.timeout
                add("bench.running.entrants:run_entrant", arguments, then)
            elif instance.property is None:
                request = instance.file, configuration, job.timeout, with_root
                add(TASKS + "solve_model", request, then)
            elif configuration.strategy == "milp":
                sharing[configuration.formulation].append(job)
            else:
                add(TASKS + "verify", (instance, configuration.options(job.timeout)), then)
        for group in sharing.values():
            options = group[0].configuration.options(group[0].timeout)
            then = partial(self._decide, group, instance.facts)
            add(TASKS + "prepare", (instance, options, with_root), then)

    def _decide(self, jobs: list[Job], facts: dict[str, Any], shared: Report) -> None:
        if shared.failure:
            self._fail(jobs, shared, facts)
            return
        prepared = shared.value.pop("prepared")

        def decided(job: Job, report: Report) -> None:
            charged = replace(report, usage=shared.usage + report.usage)
            self._finish(job, facts | shared.value, charged)

        for job in reversed(jobs):
            options = job.configuration.options(job.timeout)
            arguments = prepared, options, max(0.0, job.timeout - shared.usage.seconds)
            # Ahead of the queue, so that few encodings are held in memory at once.
            self.dispatcher.add(TASKS + "decide", arguments, partial(decided, job), first=True)

    def _fail(self, jobs: list[Job], report: Report, facts: dict[str, Any] | None = None) -> None:
        for job in jobs:
            self._finish(job, facts or {}, report)

    def _finish(self, job: Job, known: dict[str, Any], report: Report) -> None:
        fields = known | (report.value or {})
        if witness := fields.pop("witness", None):
            write_witness(self.store.folder, job.key, witness)
        self._record(job, report, fields)
        if ended := self.waiting.pop(job.key, None):
            ended()

    def _record(self, job: Job, report: Report, fields: dict[str, Any]) -> None:
        record = make_record(job, self.suite, self.dispatcher.setup, report, fields)
        self.store.add(record)
        self.on_record(record, True)


def _climber(job: Job) -> Configuration:
    """Seeds and permutations are repeats of one configuration, and climb together."""
    repeat = job.configuration
    return replace(repeat, seed=0, permutation=0) if repeat.seed or repeat.permutation else repeat


def _mostly_decided(records: list[Record]) -> bool:
    counted = [record for record in records if record.needs_proof] or records
    return 2 * sum(record.verdict in DECIDED for record in counted) >= len(counted)


def _grouped(jobs: Iterable[Job], key: Callable[[Job], Key]) -> dict[Key, list[Job]]:
    groups = defaultdict(list)
    for job in jobs:
        groups[key(job)].append(job)
    return groups
