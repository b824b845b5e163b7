"""The harness's handle on one warm worker."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

from bench.running.child import describe_exit
from bench.running.messages import Report, Task
from prover.options import ONE_THREAD

START = "import sys; sys.path = sys.argv[3:]; from bench.running.supervisor import main; main()"


class WorkerLostError(OSError):
    """The supervisor itself ended, which no job can cause."""


class Worker:
    """Ends, with all its processes and files, on `close` or when this process dies."""

    def __init__(self) -> None:
        self.socket, theirs = socket.socketpair()
        self.connection = Connection(os.dup(self.socket.fileno()))
        self.scratch = Path(tempfile.gettempdir(), f"relubench-{secrets.token_hex(6)}")
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", START, str(theirs.fileno()), self.scratch, *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | ONE_THREAD,
                start_new_session=True,  # Ctrl-C reaches only the harness, which then hangs up.
            )

    def run(self, task: Task) -> Report:
        try:
            self.connection.send(task)
            answer = self.connection.recv()
        except (EOFError, OSError):
            self.close()
            raise WorkerLostError(f"a worker {describe_exit(self.process.wait())}") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def hang_up(self) -> None:
        """Tell the worker to end. Safe while another thread waits in `run`."""
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.hang_up()
        if self.process.wait() < 0:  # It was killed before it could clear up.
            for process in psutil.process_iter():
                with suppress(psutil.Error, OSError):
                    if os.getsid(process.pid) == self.process.pid:
                        process.kill()
            shutil.rmtree(self.scratch, ignore_errors=True)
        self.connection.close()
        self.socket.close()
