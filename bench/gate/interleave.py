"""Run one suite in two environments that take turns, so that both meet the same load."""

import json
import random
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from bench.gate.check import INTERLEAVED, seal
from bench.gate.environments import Environment, refuse_alike
from bench.running.child import describe_exit, last_line
from bench.running.jobs import plan
from bench.running.resume import refuse_published
from bench.store import locked
from bench.suites import Overrides, load_suite
from networks.errors import InputError

SIDES = ("baseline", "candidate")


class Side:
    def __init__(self, name: str, process: subprocess.Popen, line: socket.socket, log: Path):
        self.name, self.process, self.line, self.log = name, process, line, log

    def wait(self) -> bool:
        """Wait until it is idle. Returns whether it has more to do."""
        with suppress(ConnectionError):
            if self.line.recv(1):
                return True
        if status := self.process.wait():
            cause = last_line(self.log) or f"it {describe_exit(status)}"
            raise InputError(f"the run in {self.name} failed: {cause}")
        return False

    def take_turn(self) -> bool:
        with suppress(ConnectionError):
            self.line.sendall(b".")
        return self.wait()


def interleave(
    names: tuple[str, str], source: str, overrides: Overrides, out: Path, allow_same: bool = False
) -> list[Path]:
    """Returns the two runs' folders. An earlier comparison in `out` is replaced."""
    suite = load_suite(source, overrides)
    environments, folders = list(map(Environment.named, names)), [out / name for name in SIDES]
    # An older release on one side may not know every axis.
    given = json.dumps({name: value for name, value in asdict(overrides).items() if value})
    _refuse_emptying(folders, [*suite.files, *map(Path, names)])
    if not allow_same:
        refuse_alike(environments, source, given)
    with locked(out), ExitStack() as stack:
        sides = []
        for environment, folder in zip(environments, folders, strict=True):
            shutil.rmtree(folder, ignore_errors=True)  # A resumed run would not be interleaved.
            folder.mkdir()
            (folder / INTERLEAVED).touch()
            sides.append(stack.enter_context(_started(environment, [source, str(folder), given])))
        _alternate(sides, sum(1 for _ in plan(suite)))
        for folder in folders:
            (folder / INTERLEAVED).write_bytes(seal(*folders))
    return folders


def _alternate(sides: list[Side], jobs: int) -> None:
    order, console = random.Random(0), Console(stderr=True)
    waiting = [side for side in sides if side.wait()]
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Taking turns", total=jobs)
        while waiting:
            order.shuffle(waiting)  # Going first or second may itself cost time.
            waiting = [side for side in waiting if side.take_turn()]
            progress.advance(bar)


def _refuse_emptying(folders: list[Path], inputs: list[Path]) -> None:
    for folder in folders:
        refuse_published(folder)
        for path in inputs:
            if path.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"emptying {folder} would remove {path}; choose another --out")
        if folder.exists() and not (folder / INTERLEAVED).exists():
            raise InputError(f"{folder} is not from an earlier comparison; choose another --out")


@contextmanager
def _started(environment: Environment, arguments: list[str]) -> Iterator[Side]:
    ours, theirs = socket.socketpair()
    with ours, tempfile.NamedTemporaryFile() as log:
        with theirs:
            process = subprocess.Popen(
                environment.command("side", str(theirs.fileno()), *arguments),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                env=environment.variables,
            )
        try:
            yield Side(environment.name, process, ours, Path(log.name))
        finally:
            process.kill()
            process.wait()
