"""Time settings on instances, as jobs of the harness, in CPU seconds."""

import tempfile
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bench.analysis.conflicts import find_conflicts
from bench.configuration import Configuration
from bench.records import DECIDED, Record
from bench.running.jobs import plan
from bench.running.messages import BAD_INPUT, Report
from bench.running.schedule import TASKS, Dispatcher, Schedule
from bench.solvers.settings import Settings
from bench.store import open_store
from bench.suites.suite import Instance, Suite
from networks.errors import InputError

LOAD_MEMORY = 8  # Jobs.
STARVED = 0.7  # A time-out that had less of its CPU time than this share is run again.


@dataclass(frozen=True)
class Time:
    """A job with no answer is charged its whole limit. `wrong` describes a wrong answer."""

    seconds: float
    decided: bool
    wrong: str = ""


class Stopwatch:
    """The defaults must be timed on an instance first: later answers are checked against theirs."""

    def __init__(self, suite: Suite, bases: list[Configuration], dispatcher: Dispatcher) -> None:
        self.suite, self.bases, self.dispatcher = suite, bases, dispatcher
        self.instances = {instance.name: instance for instance in suite.instances}
        self.specs = {s.name: s for ladder in suite.ladders for rung in ladder.rungs for s in rung}
        self.first_answers: dict[str, Record] = {}
        self.recent: deque[Record] = deque(maxlen=LOAD_MEMORY)

    @property
    def limits(self) -> dict[str, float]:
        """Every instance's name, with the suite's limit for it."""
        listed = {each.name: each.timeout or self.suite.timeout for each in self.suite.instances}
        return listed | dict.fromkeys(self.specs, self.suite.timeout)

    def __call__(self, settings: Settings, limits: Mapping[str, float]) -> dict[str, Time]:
        records = self._run(settings, limits)
        starved = {
            name: limits[name]
            for name, record in records.items()
            if record.verdict == "timeout" and (record.cpu_seconds or 0) < STARVED * limits[name]
        }
        records |= self._run(settings, starved) if starved else {}
        return {name: self._time(record, limits[name]) for name, record in records.items()}

    def _time(self, record: Record, limit: float) -> Time:
        if record.phase == BAD_INPUT and record.instance not in self.first_answers:
            raise InputError(f"{record.instance}: {record.reason}")
        first = self.first_answers.setdefault(record.instance, record)
        wrong = [str(each) for each in find_conflicts([first, record]) if record in each.records]
        if record.verdict not in DECIDED:
            return Time(limit, False, *wrong)
        if first.verdict not in DECIDED and not wrong:
            self.first_answers[record.instance] = record
        return Time(min(record.cpu_seconds or 0.0, limit), True, *wrong)

    def _run(self, settings: Settings, limits: Mapping[str, float]) -> dict[str, Record]:
        # Solvers take limits by the clock, which on a busy machine runs ahead of CPU time.
        cpu = sum(record.cpu_seconds or 0.0 for record in self.recent)
        load = max(1.0, sum(record.seconds for record in self.recent) / cpu) if cpu else 1.0
        suite = replace(
            self.suite,
            configurations=[
                replace(b, parameters={**b.parameters, **settings}) for b in self.bases
            ],
            instances=[replace(self._instance(n), timeout=load * s) for n, s in limits.items()],
            ladders=[],
            root_bound=False,
        )
        with tempfile.TemporaryDirectory() as folder, open_store(Path(folder)) as store:
            Schedule(suite, self.dispatcher, store, lambda *_: None).run(plan(suite))
            self.recent.extend(store.records.values())
            return {record.instance: record for record in store.records.values()}

    def _instance(self, name: str) -> Instance:
        def generated(report: Report) -> None:
            if report.failure:
                raise InputError(f"{name} cannot be generated: {report.reason}")
            [self.instances[name]] = report.value

        if name not in self.instances:
            self.dispatcher.add(TASKS + "generate", ([self.specs[name]], False), generated)
            self.dispatcher.drain()
        return self.instances[name]
