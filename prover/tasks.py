"""Pieces of a proof that can be worked on apart, in this process or another."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from encoders.bounds import Bounds
from encoders.encode import Encoding
from networks.arrays import Array
from networks.deadline import OutOfTime
from networks.formula import FALSE
from networks.query import Query
from prover.clock import Clock
from prover.evidence import why_unsettled
from prover.formulations import Formulation
from prover.options import Options
from prover.search.goal import Leaf
from prover.search.search import Search
from prover.solver import Solve, Status
from prover.solving import Answer, solve_encoding

SLICE_SECONDS = 0.1


@dataclass(frozen=True, eq=False)
class Model:
    """A query for the solver, with bounds to reuse if there are any.

    With `cuts`, the solver's default profile replaces the tuned one, which has none.
    """

    query: Query
    bounds: Bounds | None
    bound: float
    stop_at_violation: bool = True
    cuts: bool = False


Task: TypeAlias = Search | Leaf | Model


@dataclass(eq=False)
class Progress:
    """What came of working on a task. `unsettled` says why a part of it can never be proved."""

    remaining: list[Task]
    suspects: list[Array] = field(default_factory=list)
    unsettled: str | None = None
    solved: tuple[Encoding, Answer] | None = None
    visited: int = 0
    seconds: dict[str, float] = field(default_factory=dict)
    phase: str = "splitting"


def work(task: Task, options: Options, solve: Solve, seconds: float) -> Progress:
    """Advance a search by one slice of time, or solve a model to the end."""
    clock, progress = Clock(seconds), Progress([task])
    with suppress(OutOfTime):
        progress = (
            _search(task, clock)
            if isinstance(task, Search)
            else _solve(task, options, solve, clock)
        )
    progress.seconds, progress.phase = clock.spent, clock.current
    return progress


def _search(search: Search, clock: Clock) -> Progress:
    stop = time.monotonic() + min(clock.remaining, SLICE_SECONDS)
    search.leaves, search.suspects, search.visited = [], [], 0
    with clock.phase("splitting"):
        while search.stack and time.monotonic() < stop and not (search.suspects or search.leaves):
            search.step()
    remaining: list[Task] = [*search.leaves, *([search] if search.stack else [])]
    return Progress(remaining, search.suspects, visited=search.visited)


def _solve(task: Leaf | Model, options: Options, solve: Solve, clock: Clock) -> Progress:
    model = Model(task.as_query(), None, -math.inf) if isinstance(task, Leaf) else task
    query, formulation = model.query, Formulation.named(options.formulation)
    with clock.phase("bounds"):
        bounds = model.bounds or formulation.bound(query.margins, query.input_set, clock)
    if query.still_open(bounds.lower[-1]) == FALSE:
        return Progress([])
    with clock.phase("encoding"):
        encoding = formulation.encode(query, bounds, False, clock)
    if isinstance(task, Leaf) and _duals_close(encoding, clock):
        return Progress([])
    if model.cuts:
        options = replace(options, profile="default")
    answer = solve_encoding(encoding, options, solve, clock, model.stop_at_violation)
    progress = Progress([], solved=(encoding, answer))
    if answer.parameters is not None:
        point = answer.parameters
        progress.suspects.append(task.goal.box.at(point) if isinstance(task, Leaf) else point)
    if answer.stopped:
        bound = task.bound if isinstance(task, Leaf) else np.fmax(task.bound, answer.bound)
        progress.remaining.append(replace(task, bound=float(bound)))
    elif answer.solution.status == Status.TARGET and isinstance(task, Model):
        progress.remaining.append(replace(task, stop_at_violation=False))
    elif not answer.proved:
        progress.unsettled = why_unsettled(encoding, answer)
    return progress


def _duals_close(encoding: Encoding, clock: Clock) -> bool:
    """A leaf's margins already allow for the clearance, so any certified bound above zero does."""
    from encoders.relaxation import certified_bound  # Imports HiGHS.

    with clock.phase("splitting"):
        return not encoding.distrust and certified_bound(encoding.milp, clock) > 0
