"""Where tasks run: workers on this machine, or the same workers inside a Dask cluster's."""

import tempfile
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from bench.running import environment
from bench.running.messages import Report, Task
from bench.running.progress import say
from bench.running.worker import Worker, WorkerLostError
from networks.errors import InputError

CONNECT_SECONDS = 10
IDLE_SECONDS = 60  # A Dask worker outlives a harness that was killed; our workers should not.
MIN_BACKLOG = 64  # An adaptive cluster grows only when it sees tasks waiting.


class Pool(Protocol):
    is_remote: bool

    def capacity(self) -> int:
        """How many tasks to keep submitted."""

    def accepts(self, machine: str) -> bool:
        """Whether times from that machine belong with those taken here."""

    def submit(self, task: Task) -> Future[Report]: ...

    def result(self, future: Future[Report]) -> Report: ...

    def close(self) -> None: ...


class Crew:
    """A worker for each thread that asks, started on first use."""

    def __init__(self) -> None:
        self.workers: dict[int, Worker] = {}
        self.lock = threading.Lock()
        self.dismissed = False

    def run(self, task: Task) -> Report:
        try:
            return self._attempt(task)
        except WorkerLostError:
            return self._attempt(task)

    def _attempt(self, task: Task) -> Report:
        thread = threading.get_ident()
        with self.lock:
            if self.dismissed:
                raise WorkerLostError("the run has ended")
            if thread not in self.workers or self.workers[thread].process.returncode is not None:
                self.workers[thread] = Worker()
        return self.workers[thread].run(task)

    def dismiss(self) -> None:
        with self.lock:
            self.dismissed = True
            for worker in self.workers.values():
                worker.hang_up()


class LocalPool:
    is_remote = False

    def __init__(self, jobs: int) -> None:
        self.jobs, self.crew, self.threads = jobs, Crew(), ThreadPoolExecutor(jobs)

    def capacity(self) -> int:
        return self.jobs

    def accepts(self, machine: str) -> bool:
        return machine == environment.machine()

    def submit(self, task: Task) -> Future[Report]:
        return self.threads.submit(self.crew.run, task)

    def result(self, future: Future[Report]) -> Report:
        return future.result()

    def close(self) -> None:
        self.crew.dismiss()
        self.threads.shutdown(cancel_futures=True)
        for worker in self.crew.workers.values():
            worker.close()


class DaskPool:
    is_remote = True

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask: pip install 'relubench[dask]'") from None
        try:
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler at {address}: {error}") from None
        self.executor = self.client.get_executor(pure=False)
        self.threads, self.counted = 0, 0.0
        try:
            self.hardware = self._find_hardware()
        except BaseException:
            self.client.close()
            raise

    def _find_hardware(self) -> set[str]:
        if not self.client.nthreads():
            say("Waiting for the cluster's first worker.")
        try:
            machines = [self.client.submit(environment.machine, pure=False).result()]
            machines += self.client.run(environment.machine).values()
        except Exception as error:
            raise InputError(f"the cluster cannot run relubench: {_first_line(error)}") from None
        return set(map(environment.hardware, machines))

    def capacity(self) -> int:
        if time.monotonic() > self.counted + 10:
            self.threads, self.counted = sum(self.client.nthreads().values()), time.monotonic()
        return max(MIN_BACKLOG, 2 * self.threads)

    def accepts(self, machine: str) -> bool:
        # A queue hands out other nodes each time, so like hardware is the most that can be asked.
        return environment.hardware(machine) in self.hardware

    def submit(self, task: Task) -> Future[Report]:
        return self.executor.submit(_run_on_cluster, self.client.id, task)

    def result(self, future: Future[Report]) -> Report:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return Report("unknown", failure="error", reason="every Dask worker that took it died")
        except (InputError, OSError):
            raise
        except Exception as error:
            message = f"lost the cluster ({_first_line(error)}); the same command resumes"
            raise ConnectionError(message) from None

    def close(self) -> None:
        if self.client.status == "running":
            self.client.run(_dismiss, self.client.id, on_error="ignore")
        self.client.close()


def _first_line(error: Exception) -> str:
    return f"{type(error).__name__} {error}".strip().splitlines()[0]


_crews: dict[str, Crew] = {}  # In a Dask worker's process: a crew for each client.


def _run_on_cluster(client: str, task: Task) -> Report:
    from distributed import get_worker

    setup = replace(task.setup, jobs=get_worker().state.nthreads, idle_seconds=IDLE_SECONDS)
    with tempfile.NamedTemporaryFile() as log:
        here = replace(task, setup=setup, log=task.log and Path(log.name))
        return replace(_crews.setdefault(client, Crew()).run(here), log=log.read())


def _dismiss(client: str) -> None:
    _crews.setdefault(client, Crew()).dismiss()
