"""Run a solver's program so that it cannot outlive us, even if we are killed."""

import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress

GRACE_SECONDS = 0.5
LONGEST_WAIT = 2e6  # Seconds. The system counts milliseconds in 32 bits.
# Our end of its input closes when we end, in whatever way. It then kills its process group.
WATCHDOG = ("/bin/sh", "-c", "read line; kill -s KILL 0")


def run_child(
    arguments: Sequence[str], seconds: float, files: Sequence[int] = ()
) -> tuple[int, str]:
    """The exit status and the output. A program that overruns is interrupted, and then killed."""
    with (
        subprocess.Popen(WATCHDOG, stdin=subprocess.PIPE, process_group=0) as watchdog,
        subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=files,
            process_group=watchdog.pid,
            encoding="utf-8",
            errors="replace",
        ) as child,
    ):
        try:
            output = _collect(child, seconds)
        finally:
            child.kill()
            child.wait()
    return child.returncode, output


def _collect(child: subprocess.Popen[str], seconds: float) -> str:
    for patience, stop in ((seconds, signal.SIGINT), (0.0, signal.SIGKILL)):
        with suppress(subprocess.TimeoutExpired):
            timeout = patience + GRACE_SECONDS if patience < LONGEST_WAIT else None
            return child.communicate(timeout=timeout)[0]
        child.send_signal(stop)
    return child.communicate()[0]
