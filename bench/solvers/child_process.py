"""Run a solver's program so that neither it nor its files outlive us, even if we are killed."""

import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

GRACE_SECONDS = 0.5
# Our end of its input closes when we end, in whatever way. Its process group holds the programs.
WATCHDOG = 'read line; trap "" TERM; kill -s TERM 0; rm -rf -- "$0"; kill -s KILL 0'


@dataclass(frozen=True)
class Workspace:
    folder: Path
    watchdog: subprocess.Popen[bytes]

    def run(
        self, arguments: Sequence[str], seconds: float, log: IO[str] | None = None
    ) -> tuple[int, str]:
        """The exit status and the output. A program that overruns is interrupted, then killed."""
        with (
            subprocess.Popen(
                arguments,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                process_group=self.watchdog.pid,
                encoding="utf-8",
                errors="replace",
            ) as child,
            ThreadPoolExecutor(1) as pool,
        ):
            output = pool.submit(_collect, child, log)
            try:
                if not wait([output], seconds + GRACE_SECONDS).done:
                    child.send_signal(signal.SIGINT)
                    wait([output], GRACE_SECONDS)
            finally:
                if not output.done():  # This also ends whatever a wrapper script has started.
                    self.watchdog.communicate()
                    child.kill()
        return child.returncode, output.result()


@contextmanager
def workspace() -> Iterator[Workspace]:
    folder = tempfile.mkdtemp(prefix="relubench-")
    arguments = ["/bin/sh", "-c", WATCHDOG, folder]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, process_group=0) as watchdog:
        yield Workspace(Path(folder), watchdog)


def run_child(arguments: Sequence[str], seconds: float) -> tuple[int, str]:
    with workspace() as place:
        return place.run(arguments, seconds)


def _collect(child: subprocess.Popen[str], log: IO[str] | None) -> str:
    lines = []
    for line in child.stdout or ():
        lines.append(line)
        if log:
            log.write(line)
    child.wait()
    return "".join(lines)
