"""Pieces of a proof that can be worked on apart, in this process or another."""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from encoders.bounds import Bounds
from encoders.encode import Encoding
from networks.arrays import Array
from networks.deadline import OutOfTime
from networks.query import Query
from prover.arithmetic import with_allowance, with_cutoff_raised
from prover.clock import Clock
from prover.formulations import Formulation
from prover.options import Options
from prover.search.leaf import Leaf
from prover.search.loop import BATCH_WORK, cost_of_a_part
from prover.search.proof import Proof
from prover.solver import Solve, Status
from prover.solving import Answer, refocused, solve_encoding, why_unsettled

# In the units of `cost_of_a_part`: a turn of a search, and a small MILP.
SLICE_WORK, MODEL_WORK = 1e8, 2e7
NODE_WORK, ENTRY_WORK = 1e5, 200  # A solver's node: in all, and for each nonzero.


@dataclass(frozen=True, eq=False)
class Model:
    """A whole case for the solver, with bounds on its neurons and a `bound` on z.

    With `cuts`, the solver's default profile replaces the tuned one. With a limit on its `work`, it
    is a try beside a search.
    """

    query: Query
    bounds: Bounds
    bound: float
    stop_at_violation: bool = True
    cuts: bool = False
    work: float = math.inf


Task: TypeAlias = Proof | Leaf | Model


@dataclass(eq=False)
class Progress:
    """What came of working on a task. `unsettled` says why a part of it can never be proved."""

    remaining: list[Task]
    suspects: list[Array] = field(default_factory=list)
    unsettled: str | None = None
    solved: tuple[Encoding, Answer] | None = None
    gave_up: bool = False
    visited: int = 0
    work: float = MODEL_WORK
    seconds: dict[str, float] = field(default_factory=dict)
    phase: str = "splitting"


def advance(task: Task, options: Options, solve: Solve, seconds: float) -> Progress:
    """Give a search one turn, or solve a model to the end."""
    clock, progress = Clock(seconds), Progress([task])
    with suppress(OutOfTime):
        if isinstance(task, Proof):
            progress = _search(task, clock)
        else:
            progress = _solve(task, options, solve, clock)
    progress.seconds, progress.phase = clock.spent, clock.current
    return progress


def _search(proof: Proof, clock: Clock) -> Progress:
    proof.leaves, proof.suspects, proof.visited, proof.batches = [], [], 0, 0
    cost, proof.splitting.extra_parts = cost_of_a_part(proof.goal.network), 0

    def work() -> float:
        return cost * (proof.visited + proof.splitting.extra_parts) + BATCH_WORK * proof.batches

    with clock.phase("splitting"), suppress(OutOfTime):
        proof.run(clock, lambda: work() >= SLICE_WORK or bool(proof.suspects or proof.leaves))
    remaining: list[Task] = [*proof.leaves, *([proof] if len(proof.fresh) else [])]
    return Progress(remaining, proof.suspects, visited=proof.visited, work=work())


def _solve(task: Leaf | Model, options: Options, solve: Solve, clock: Clock) -> Progress:
    with clock.phase("encoding"):
        encoding = task.encode() if isinstance(task, Leaf) else _encode(task, options, clock)
    if isinstance(task, Leaf):
        if _duals_close(encoding, clock):
            return Progress([])
        answer = solve_encoding(encoding, options, solve, clock)
    else:
        options = replace(options, profile="default") if task.cuts else options
        nodes = task.work / (NODE_WORK + ENTRY_WORK * encoding.milp.matrix.nnz)
        limit = math.ceil(nodes) if math.isfinite(nodes) else None
        answer = solve_encoding(encoding, options, solve, clock, task.stop_at_violation, limit)
    progress = Progress([], solved=(encoding, answer))
    if answer.parameters is not None:
        progress.suspects.append(answer.parameters)
    is_try = isinstance(task, Model) and task.work < math.inf
    if answer.stopped and is_try:
        progress.gave_up = True
    elif answer.stopped:
        bound = -math.inf if isinstance(task, Leaf) else min(answer.bound, encoding.omitted_bound)
        progress.remaining.append(replace(task, bound=max(task.bound, bound)))
    elif answer.proved:
        pass
    elif isinstance(task, Model) and (closer := refocused(task.query, encoding, answer, False)):
        progress.remaining.append(replace(task, query=closer))
    elif answer.solution.status == Status.TARGET and isinstance(task, Model):
        progress.remaining.append(replace(task, stop_at_violation=False))
    elif is_try:
        progress.gave_up = True
    else:
        progress.unsettled = why_unsettled(encoding, answer)
    return progress


def _encode(model: Model, options: Options, clock: Clock) -> Encoding:
    query = with_allowance(model.query, model.bounds, clock)
    encoding = Formulation.named(options.formulation).encode(query, model.bounds, False, clock)
    return with_cutoff_raised(encoding, query)


def _duals_close(encoding: Encoding, clock: Clock) -> bool:
    """A leaf's margins already allow for the clearance, so any certified bound above zero does."""
    from encoders.relaxation import certified_bound  # Imports HiGHS.

    with clock.phase("splitting"):
        return certified_bound(encoding.milp, clock) > 0
