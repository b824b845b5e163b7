"""The path that Gurobi, CPLEX and MOSEK share: each reads our MPS file and takes named settings."""

import tempfile
from abc import ABC, abstractmethod
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import IO, ClassVar

from bench.solvers.clock import Clock
from bench.solvers.logs import open_log
from bench.solvers.protocol import Request, Solution, Status
from bench.solvers.settings import Dialect, Value, with_cutoff_row
from encoders.files import write_milp
from encoders.interrupts import run_interruptibly
from encoders.milp import Milp
from networks.errors import InputError


class Session(ABC):
    """One model in one solver. Its methods raise the solver's own `error`."""

    dialect: ClassVar[Dialect]
    error: ClassVar[type[Exception]]

    @abstractmethod
    def __init__(self, path: str, target: float | None) -> None: ...

    @abstractmethod
    def set(self, name: str, value: Value) -> None: ...

    @abstractmethod
    def optimise(self) -> None: ...

    @abstractmethod
    def log_to(self, log: IO[str]) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def solution(self) -> Solution: ...

    @abstractmethod
    def close(self) -> None: ...

    @staticmethod
    @abstractmethod
    def is_about_licence(error: Exception) -> bool: ...


def solve_with(kind: type[Session], milp: Milp, request: Request) -> Solution:
    clock = Clock(request.seconds)
    target = None if request.target is None or not milp.binaries else request.target - milp.offset
    try:
        with (
            open_log(request.log) as log,
            closing(_open(kind, with_cutoff_row(milp, request.cutoff), target)) as session,
        ):
            if log:
                session.log_to(log)
            _configure(session, request, target)
            clock.loaded()
            session.set(kind.dialect.seconds, clock.remaining)
            run_interruptibly(session.optimise, session.stop)
            answer = session.solution()
    except kind.error as error:
        reason = " ".join(str(error).split())
        if kind.is_about_licence(error):
            raise InputError(
                f"{kind.dialect.name} has no licence for this model: {reason}"
            ) from None
        answer = Solution(Status.ERROR, message=reason)
    if answer.incumbent is not None:  # Gurobi adds a column for each ranged row.
        answer = replace(answer, incumbent=answer.incumbent[: milp.columns])
    return clock.stamp(replace(answer, bound=answer.bound + milp.offset))


def _open(kind: type[Session], milp: Milp, target: float | None) -> Session:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.mps")
        write_milp(replace(milp, offset=0.0), path)
        return kind(str(path), target)


def _configure(session: Session, request: Request, target: float | None) -> None:
    for name, value in session.dialect.settings(request, target).items():
        try:
            session.set(name, value)
        except (session.error, AttributeError, TypeError, ValueError):
            raise session.dialect.bad_parameter(name, value) from None
