"""Run one suite in two environments that take turns, so that both meet the same load."""

import json
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from bench.gate.check import INTERLEAVED, seal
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
    environments: tuple[str, str], source: str, overrides: Overrides, out: Path
) -> list[Path]:
    """Returns the two runs' folders. An earlier comparison in `out` is replaced."""
    suite = load_suite(source, overrides)
    jobs = sum(1 for _ in plan(suite))
    pythons = [_python(environment) for environment in environments]
    folders = [out / name for name in SIDES]
    inputs = [*suite.files, *map(Path, environments)]
    # An older release on one side may not know every axis.
    given = {name: value for name, value in asdict(overrides).items() if value}
    with _taken(out, folders, inputs), ExitStack() as stack:
        sides = []
        for name, python, folder in zip(environments, pythons, folders, strict=True):
            arguments = [source, str(folder), json.dumps(given)]
            sides.append(stack.enter_context(_started(name, *python, arguments)))
        _alternate(sides, jobs)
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


def _python(environment: str) -> tuple[str, dict[str, str]]:
    """The interpreter, and the variables to give it."""
    folder = Path(environment).absolute()
    if (folder / "pyvenv.cfg").is_file():
        return str(folder / "bin/python"), {}
    if folder.is_dir():
        paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
        return sys.executable, {"PYTHONPATH": os.pathsep.join(paths)}
    if program := shutil.which(environment):
        return program, {}
    raise InputError(f"{environment} is neither a folder nor a Python interpreter")


@contextmanager
def _taken(out: Path, folders: list[Path], inputs: list[Path]) -> Iterator[None]:
    """Empty the folders: a resumed run's times would not be interleaved."""
    for folder in folders:
        refuse_published(folder)
        for path in inputs:
            if path.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"emptying {folder} would remove {path}; choose another --out")
        if folder.exists() and not (folder / INTERLEAVED).exists():
            raise InputError(f"{folder} is not from an earlier comparison; choose another --out")
    with locked(out):
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            (folder / INTERLEAVED).touch()
        yield


@contextmanager
def _started(
    name: str, python: str, variables: dict[str, str], arguments: list[str]
) -> Iterator[Side]:
    ours, theirs = socket.socketpair()
    with ours, tempfile.NamedTemporaryFile() as log:
        with theirs:
            # Without -P, both sides would import the code in the current folder.
            process = subprocess.Popen(
                [python, "-P", "-m", "bench.gate.side", str(theirs.fileno()), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                env=os.environ | variables,
            )
        try:
            yield Side(name, process, ours, Path(log.name))
        finally:
            process.kill()
            process.wait()
