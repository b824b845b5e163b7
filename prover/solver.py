"""A solver as the prover sees it: a callable from a model and a request to a solution."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TypeAlias

from encoders.milp import Milp
from networks.arrays import Array


class Status(StrEnum):
    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"  # Reported only when there is no cutoff.
    CUTOFF = "cutoff"  # No solution lies below the cutoff.
    TARGET = "target"  # Stopped at a solution that is at or below the target.
    TIME_LIMIT = "time_limit"
    NODE_LIMIT = "node_limit"
    GAP_LIMIT = "gap_limit"  # Called optimal, with a bound that falls short of the incumbent.
    UNBOUNDED = "unbounded"
    ERROR = "error"


@dataclass(frozen=True)
class Request:
    """Limits and settings for one single-threaded solve. `seconds` includes loading the model."""

    seconds: float = math.inf
    cutoff: float | None = None
    target: float | None = None
    node_limit: int | None = None
    presolve: bool = True
    seed: int = 0
    profile: str = "default"
    parameters: Mapping[str, bool | int | float | str] = field(default_factory=dict)
    cuts: bool = True
    log: Path | None = None  # The solver's own log is appended to it.


@dataclass(frozen=True, eq=False)
class Solution:
    """`bound` is a proven lower bound on the minimum; with a cutoff it is at most the cutoff.

    `trace` holds (seconds, bound) pairs, where the solver gives them.
    """

    status: Status
    bound: float = -math.inf
    incumbent: Array | None = None
    objective: float | None = None
    nodes: int = 0
    lp_iterations: int = 0
    load_seconds: float = 0.0
    solve_seconds: float = 0.0
    trace: tuple[tuple[float, float], ...] = ()
    message: str = ""


Solve: TypeAlias = Callable[[Milp, Request], Solution]
