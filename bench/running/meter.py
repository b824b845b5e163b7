"""The process that runs tasks. It tells its supervisor what to time, and which phase it is in."""

import errno
import math
import mmap
import pkgutil
import re
import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from bench.running.messages import BAD_INPUT, Task, Usage
from networks.deadline import Deadline
from networks.errors import InputError

PHASE_BYTES = 32


class Phase:
    """A name and a bound in shared memory: cheap to set, and readable after the setter's end."""

    def __init__(self) -> None:
        self.memory = mmap.mmap(-1, PHASE_BYTES)
        self._bound = memoryview(mmap.mmap(-1, 8)).cast("d")

    def set_bound(self, bound: float) -> None:
        self._bound[0] = bound

    def bound(self) -> float | None:
        return self._bound[0] if math.isfinite(self._bound[0]) else None

    def set(self, name: str) -> None:
        self.memory[:] = name.encode().ljust(PHASE_BYTES)[:PHASE_BYTES]

    def get(self) -> str | None:
        return self.memory[:].decode().strip() or None


class Meter:
    def __init__(self, connection: Connection, phase: Phase) -> None:
        self.connection, self.phase = connection, phase
        self.log: Path | None = None

    @contextmanager
    def timed(self, seconds: float, phase: str, external: bool = False) -> Iterator[None]:
        """The part of a task that is charged to its job, and killed soon after `seconds`.

        With `external`, only the memory of child processes counts.
        """
        self.phase.set(phase)
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")  # Forget the last job's peak.
        deadline, cpu = Deadline(seconds), _cpu_seconds()
        self.connection.send(("start", (deadline, cpu, external)))
        try:
            yield
        finally:
            spent = deadline.elapsed, _cpu_seconds() - cpu
            self.connection.send(("stop", Usage(*spent, 0.0 if external else _peak_memory_mb())))

    def serve(self) -> None:
        while True:
            self.connection.send(self._answer(self.connection.recv()))

    def _answer(self, task: Task) -> tuple[str, Any]:
        self.log = task.log
        try:
            return "done", pkgutil.resolve_name(task.function)(self, *task.arguments)
        except MemoryError:
            return "memout", "an allocation failed"
        except InputError as error:
            self.phase.set(BAD_INPUT)
            return "error", str(error)
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                return "fatal", error  # No fault of the job's, so it must not be recorded.
            return "error", f"{type(error).__name__}: {error}"


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _peak_memory_mb() -> float:
    with suppress(OSError):
        if peak := re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text()):
            return int(peak[1]) / 1024
    return 0.0
