"""The path that Gurobi, CPLEX and MOSEK share: each reads our MPS file and takes named settings."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy import sparse

from bench.solvers.clock import Clock
from bench.solvers.interrupts import run_interruptibly
from bench.solvers.protocol import Request, Solution, Status
from bench.solvers.settings import Settings, Value, bad_parameter, chosen_settings
from encoders.files import write_milp
from encoders.milp import Milp
from networks.errors import InputError


@dataclass(frozen=True)
class Dialect:
    """What one solver calls each setting. `target` is None where the session handles it."""

    name: str
    profiles: Mapping[str, Settings]
    always: Settings
    no_presolve: Settings
    seconds: str
    nodes: str
    seed: str
    target: str | None
    reserved: tuple[str, ...]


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
        with closing(_open(kind, _with_cutoff_row(milp, request.cutoff), target)) as session:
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


def _with_cutoff_row(milp: Milp, cutoff: float | None) -> Milp:
    """A row means the same in every solver, for LPs too. Their cutoff settings do not."""
    if cutoff is None:
        return milp
    return replace(
        milp,
        matrix=sparse.vstack([milp.matrix, sparse.csr_array(milp.objective[None])], "csr"),
        row_lower=np.append(milp.row_lower, -np.inf),
        row_upper=np.append(milp.row_upper, cutoff - milp.offset),
    )


def _open(kind: type[Session], milp: Milp, target: float | None) -> Session:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.mps")
        write_milp(replace(milp, offset=0.0), path)
        return kind(str(path), target)


def _configure(session: Session, request: Request, target: float | None) -> None:
    dialect = session.dialect
    reserved = (dialect.seconds, dialect.target or "", *dialect.reserved)
    settings = {
        **dialect.always,
        dialect.seed: request.seed,
        **chosen_settings(request, dialect.profiles, reserved),
        **({} if request.presolve else dialect.no_presolve),
    }
    if request.node_limit is not None:
        settings[dialect.nodes] = request.node_limit
    if target is not None and dialect.target:
        settings[dialect.target] = target
    for name, value in settings.items():
        try:
            session.set(name, value)
        except (session.error, AttributeError, TypeError, ValueError):
            raise bad_parameter(dialect.name, name, value) from None
