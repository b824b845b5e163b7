"""A forked process that runs tasks, and every process that it starts."""

import ctypes
import os
import shutil
import signal
import sys
import tempfile
import time
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

import psutil

from bench.running.meter import Meter, Phase
from networks.files import MEGABYTE

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
RESCAN_SECONDS = 0.1
LOG_TAIL_BYTES = 300


def adopt_orphans() -> None:
    """Keep descendants in our tree even when they detach, so that limits still cover them."""
    _prctl(PR_SET_CHILD_SUBREAPER, 1)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


class Child:
    """Its output and its temporary files go to `scratch`, which ends with it."""

    def __init__(self, scratch: Path, harness: Connection) -> None:
        scratch.mkdir(mode=0o700)
        self.scratch, self.log = scratch, scratch / "output.log"
        self.log.touch()
        self.phase = Phase()
        self.connection, theirs = Pipe()
        pid = os.fork()
        if pid == 0:
            try:
                harness.close()
                self.connection.close()
                self._settle()
                Meter(theirs, self.phase).serve()
            finally:
                os._exit(1)
        theirs.close()
        self.process = psutil.Process(pid)
        self.family, self.scanned = [self.process], time.monotonic()

    def _settle(self) -> None:
        _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.environ["TMPDIR"] = tempfile.tempdir = str(self.scratch)
        log = os.open(self.log, os.O_WRONLY | os.O_APPEND)
        os.dup2(log, 1)
        os.dup2(log, 2)

    def has_ended(self) -> bool:
        return self.process.status() == psutil.STATUS_ZOMBIE

    def memory_mb(self, own: bool = True) -> float:
        """Resident memory, summed over the family."""
        if time.monotonic() - self.scanned > RESCAN_SECONDS:
            self.rescan()
        total = 0
        for process in self.family:
            with suppress(psutil.Error):
                total += process.memory_info().rss if own or process != self.process else 0
        return total / MEGABYTE

    def rescan(self) -> None:
        self.family, self.scanned = psutil.Process().children(recursive=True), time.monotonic()

    def cpu_seconds(self) -> float:
        self.rescan()
        total = 0.0
        for process in self.family:
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    def cause_of_death(self) -> str:
        ending = describe_exit(self.process.wait())
        return f"the worker {ending}. {last_line(self.log)}".strip()

    def kill(self) -> None:
        while family := psutil.Process().children(recursive=True):
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            with suppress(ChildProcessError):
                os.wait()
        self.connection.close()
        shutil.rmtree(self.scratch, ignore_errors=True)


def describe_exit(status: int) -> str:
    if status < 0:
        return f"ended on signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def last_line(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_TAIL_BYTES))
        return file.read().decode(errors="replace").strip().rpartition("\n")[2]
