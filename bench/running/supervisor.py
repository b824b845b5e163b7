"""A worker's outer process: imports once, forks a child for the tasks, and enforces limits.

It runs no task itself, so it can always act: on a limit, or when the harness has gone.
"""

import importlib
import math
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NoReturn

import psutil

from bench.running import environment
from bench.running.child import Child, adopt_orphans
from bench.running.messages import Report, Setup, Task, Usage
from networks.deadline import Deadline
from networks.errors import InputError
from networks.files import MEGABYTE

GRACE_SECONDS = 0.5  # Lets a solver that stopped itself on time report its bound.
UNTIMED_SECONDS = 3600  # For what no job is charged: reading files, training, root bounds.
POLL_SECONDS = 0.02
KEPT_MB = 250  # A child that has grown by more is replaced, or the next job would be charged.


class Watch:
    """One task, from its start until it ends or breaks a limit."""

    def __init__(self, child: Child, memory_mb: float, untimed_mb: float) -> None:
        self.child, self.memory_mb, self.untimed_mb = child, memory_mb, untimed_mb
        self.deadline = Deadline(UNTIMED_SECONDS)
        self.is_timed = False
        self.cpu_before = self.peak = 0.0
        self.external = False
        self.usage = Usage()

    def until_end(self, harness: Connection) -> tuple[str, Any]:
        while True:
            ready = wait([harness, self.child.connection], POLL_SECONDS)
            if harness in ready:  # It sends nothing during a task, so it has gone.
                raise EOFError
            if ending := self._receive() if ready else self._check():
                self._stop_from_outside()
                if ending[0] == "crash":
                    return "error", self.child.cause_of_death()
                if ending[0] == "done" and self.usage.peak_memory_mb > self.memory_mb:
                    return _memout(self.memory_mb)
                return ending

    def _receive(self) -> tuple[str, Any] | None:
        try:
            kind, content = self.child.connection.recv()
        except (EOFError, OSError):
            return "crash", None
        if kind == "start":
            self.deadline, self.cpu_before, self.external = content
            self.is_timed, self.peak = True, 0.0
        elif kind == "stop":
            self.usage = content + Usage(peak_memory_mb=self.peak)
            self.is_timed, self.deadline = False, Deadline(UNTIMED_SECONDS)
        else:
            return kind, content
        return None

    def _check(self) -> tuple[str, Any] | None:
        if self.child.has_ended():  # Something that it forked may hold the pipe open.
            return None if self.child.connection.poll() else ("crash", None)
        self.peak = max(self.peak, self.child.memory_mb(own=not self.external))
        if self.peak > (limit := self.memory_mb if self.is_timed else self.untimed_mb):
            return _memout(limit)
        if self.deadline.elapsed < self.deadline.seconds + GRACE_SECONDS:
            return None
        if not self.is_timed:
            return "error", f"spent over {UNTIMED_SECONDS} s outside the timed part"
        return "timeout", "killed at the time limit"

    def _stop_from_outside(self) -> None:
        if self.is_timed:
            seconds = self.deadline.elapsed
            cpu = max(0.0, self.child.cpu_seconds() - self.cpu_before)
            self.usage = Usage(seconds, cpu, self.peak)


class Supervisor:
    def __init__(self, harness: Connection, scratch: Path) -> None:
        self.harness, self.scratch = harness, scratch
        self.child: Child | None = None
        self.setup: Setup | None = None
        self.memory_mb = self.untimed_mb = self.kept_mb = 0.0

    def answer(self, task: Task) -> Report | Exception:
        try:
            if task.setup != self.setup:
                self._set_up(task.setup)
            return self._run(task)
        except (InputError, OSError) as error:
            return error

    def _set_up(self, setup: Setup) -> None:
        self.retire()
        code = environment.code()
        # Importing takes seconds, and the harness may be killed meanwhile.
        signal.signal(signal.SIGALRM, lambda *_: self.harness.poll() and _leave())
        signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
        try:
            versions = importlib.import_module("bench.running.tasks").preload(setup.solvers)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
        compared = [(name, found, setup.versions[name]) for name, found in versions.items()]
        for name, found, wanted in [("relubench", code, setup.code), *compared]:
            if found != wanted:
                raise InputError(f"a worker has {name} {found}, but the run has {wanted}")
        share = environment.default_memory_mb(setup.jobs)
        self.memory_mb = setup.memory_mb or share
        self.untimed_mb = max(self.memory_mb, share)
        own_mb = psutil.Process().memory_info().rss / MEGABYTE
        self.kept_mb = own_mb + min(KEPT_MB, self.memory_mb / 4)
        self.setup = setup

    def _run(self, task: Task) -> Report:
        if self.child and self.child.has_ended():
            self.retire()
        child = self.child = self.child or Child(self.scratch, self.harness)
        child.phase.set("")
        child.phase.set_bound(-math.inf)
        child.connection.send(task)
        watch = Watch(child, self.memory_mb, self.untimed_mb)
        kind, content = watch.until_end(self.harness)
        report = Report(environment.machine(), usage=watch.usage, memory_limit_mb=self.memory_mb)
        phase, bound = child.phase.get(), child.phase.bound()
        if kind != "done" or watch.external or child.memory_mb() > self.kept_mb:
            self.retire()
        if kind == "fatal":
            raise content
        if kind == "done":
            return replace(report, value=content)
        return replace(report, failure=kind, phase=phase, bound=bound, reason=content)

    def retire(self) -> None:
        if self.child:
            self.child.kill()
            self.child = None


def _memout(limit_mb: float) -> tuple[str, str]:
    return "memout", f"over the memory limit of {limit_mb:.0f} MB"


def _leave(*_: object) -> NoReturn:
    sys.exit(1)


def main() -> None:
    harness = Connection(int(sys.argv[1]))
    supervisor = Supervisor(harness, Path(sys.argv[2]))
    adopt_orphans()
    signal.signal(signal.SIGTERM, _leave)
    try:
        with suppress(EOFError, ConnectionError):
            while harness.poll(supervisor.setup.idle_seconds if supervisor.setup else None):
                harness.send(supervisor.answer(harness.recv()))
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        supervisor.retire()
