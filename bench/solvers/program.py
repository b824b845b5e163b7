"""A solver as a command-line program. A solve and a reproduction use the same files and command."""

import math
import os
import re
import shlex
import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from bench.solvers.child_process import Workspace, run_child, workspace
from bench.solvers.clock import LONGEST_SECONDS, Clock
from bench.solvers.logs import last_words, open_log
from bench.solvers.protocol import Request, Solution, Status
from bench.solvers.settings import Dialect
from encoders.files import mps_lines, write_milp
from encoders.milp import Milp
from networks.arrays import Array
from networks.errors import InputError
from networks.files import blaming, write_bytes

MODEL, SOLUTION, SCRIPT = "model.mps", "solution.sol", "run.sh"


@dataclass(frozen=True)
class Call:
    """A program's arguments, and the text of the files of settings that they name."""

    arguments: list[str]
    files: dict[str, str] = field(default_factory=dict)


class Program(ABC):
    dialect: ClassVar[Dialect]
    asks_version: ClassVar[str]
    says_version: ClassVar[str]  # A pattern, as is the next.
    refuses_parameter: ClassVar[str] = "(?!)"

    def __init__(self, path: str | None) -> None:
        self.path = os.path.abspath(path) if path else self.dialect.name.lower()

    @abstractmethod
    def call(self, milp: Milp, request: Request) -> Call: ...

    @abstractmethod
    def read(self, milp: Milp, log: str, saved: bytes, out_of_time: bool) -> Solution: ...

    def model(self, milp: Milp, request: Request) -> Milp:
        """What the program is given to solve."""
        return milp

    def version(self) -> str:
        if not shutil.which(self.path):
            raise InputError(f"{self.path} is not an executable program")
        try:
            _, output = run_child([self.path, self.asks_version], 10)
        except OSError as error:
            raise InputError(f"{self.path} cannot be run: {error.strerror}") from None
        if not (found := re.search(self.says_version, output)):
            raise InputError(f"{self.path} is not {self.dialect.name}: {last_words(output)!r}")
        return found[1]

    def binaries(self) -> list[str]:
        return [self.path]

    def solve(self, milp: Milp, request: Request) -> Solution:
        clock = Clock(request.seconds)
        with workspace() as place:
            with (place.folder / MODEL).open("w") as model:
                for lines in mps_lines(self.model(milp, request)):
                    model.write(lines)
                    if not clock.remaining:
                        break
            clock.loaded()
            return clock.stamp(self.search(place, milp, request, clock))

    def search(self, place: Workspace, milp: Milp, request: Request, clock: Clock) -> Solution:
        """One run of the program."""
        call = self.call(milp, replace(request, seconds=clock.remaining))
        if not clock.remaining:
            return Solution(Status.TIME_LIMIT)
        for name, text in call.files.items():
            (place.folder / name).write_text(text, "utf-8")
        saved, started = place.folder / SOLUTION, clock.solve_seconds
        saved.unlink(missing_ok=True)
        with open_log(request.log) as kept:
            _, log = place.run([self.path, *call.arguments], clock.remaining, kept)
        for name in re.findall(self.refuses_parameter, log):
            if name in request.parameters:
                raise self.dialect.bad_parameter(name, request.parameters[name])
        late = not clock.remaining
        answer = self.read(milp, log, saved.read_bytes() if saved.exists() else b"", late)
        clock.trace += [(started + seconds, bound) for seconds, bound in answer.trace]
        if answer.status is Status.ERROR:
            return Solution(Status.TIME_LIMIT if late else Status.ERROR, message=last_words(log))
        return answer

    def write_reproduction(self, milp: Milp, request: Request, folder: Path) -> list[str]:
        call = self.call(milp, replace(request, seconds=min(request.seconds, LONGEST_SECONDS)))
        script = (
            f"#!/bin/sh\n# To try another build: SOLVER=/path/to/it sh {SCRIPT}\n"
            f'[ "$SOLVER" ] || SOLVER={shlex.quote(self.path)}\ncd "$(dirname "$0")" || exit\n'
            f'exec "$SOLVER" {shlex.join(call.arguments)}\n'
        )
        with blaming(folder):
            folder.mkdir(parents=True, exist_ok=True)
        write_milp(self.model(milp, request), folder / MODEL)
        for name, text in {**call.files, SCRIPT: script}.items():
            write_bytes(folder / name, text.encode())
        (folder / SCRIPT).chmod(0o755)
        return [self.path, *call.arguments]


def named_values(milp: Milp, text: str) -> Array | None:
    """The point in a solution file that has a line `x<i> value` for every column."""
    values = dict(re.findall(r"^x(\d+) +([-+.\de]+)", text, re.MULTILINE))
    point = np.array([float(values.get(str(column), math.nan)) for column in range(milp.columns)])
    return None if np.isnan(point).any() else point
