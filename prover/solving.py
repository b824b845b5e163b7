"""Ask a solver for the sign of an encoding's minimum, and weigh its answer.

See docs/method.md, "The solver's margin".
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from encoders.encode import Encoding
from encoders.milp import Milp
from networks.arrays import Array
from networks.query import Query
from prover.clock import Clock
from prover.options import Options, default_profile
from prover.outcome import Contradiction
from prover.solver import Request, Solution, Solve, Status

# HiGHS refuses larger coefficients, and from 1e20 up every solver reads a number as infinite.
LARGEST_NUMBER = 1e15
ROUNDS = 40  # Of refining the enclosures of curves.
_STOPPED = (Status.TIME_LIMIT, Status.NODE_LIMIT)


@dataclass(frozen=True, eq=False)
class Answer:
    """In the units of z. `parameters` is the solver's best point, which nothing has checked."""

    solution: Solution
    proved: bool
    bound: float
    parameters: Array | None

    @property
    def stopped(self) -> bool:
        return self.solution.status in _STOPPED


def solve_encoding(
    encoding: Encoding,
    options: Options,
    solve: Solve,
    clock: Clock,
    stop_at_violation: bool = True,
    node_limit: int | None = None,
) -> Answer:
    """Minimise z, up to the cutoff unless the exact minimum is wanted."""
    unit, model = encoding.unit, encoding.milp
    scaled = replace(model, objective=model.objective / unit, offset=model.offset / unit)
    milp = scaled.permuted(options.permutation)
    numbers = milp.matrix.data, milp.objective, milp.column_lower, milp.column_upper
    if not all((abs(part) < LARGEST_NUMBER).all() for part in numbers):
        return _rejected(Solution(Status.ERROR), "the model's numbers are too large for it")
    request = Request(
        cutoff=None if options.minimise else encoding.close_call / unit,
        target=-encoding.cutoff / unit if stop_at_violation and not options.minimise else None,
        node_limit=node_limit,
        seed=options.seed,
        profile=options.profile or default_profile(options.strategy),
        parameters=options.parameters,
    )

    def run(milp: Milp, request: Request) -> Solution:
        clock.check()
        with clock.phase("solver"):
            limited = replace(request, seconds=clock.remaining)
            solution = solve(milp, limited)
            clock.charge("loading", solution.load_seconds)
        return solution

    def proves(solution: Solution) -> bool:
        finished = solution.status in (Status.OPTIMAL, Status.CUTOFF)
        return finished and solution.bound * unit >= encoding.cutoff

    def is_close_call(solution: Solution) -> bool:
        reached = solution.status == Status.OPTIMAL and proves(solution)
        return reached and solution.bound * unit < encoding.close_call

    solution = run(milp, request)
    # Presolve is where solvers are known to lose feasible points. A proof by presolve alone, or
    # an answer that a feasible model cannot have, must be repeated without it.
    impossible = solution.status in (Status.INFEASIBLE, Status.UNBOUNDED, Status.ERROR)
    if impossible or (proves(solution) and not solution.lp_iterations):
        solution = run(milp, replace(request, presolve=False))
    if is_close_call(solution):
        # Confirm it without cuts, where the solver allows that. The cutoff is twice the margin,
        # so that a solver's own tolerance on it cannot eat into the margin.
        cutoff = None if options.minimise else 2 * encoding.cutoff / unit
        careful = replace(
            request, cutoff=cutoff, presolve=False, cuts=False, profile="tuned", parameters={}
        )
        first, solution = solution, run(milp, careful)
        solution = replace(
            solution,
            nodes=first.nodes + solution.nodes,
            lp_iterations=first.lp_iterations + solution.lp_iterations,
        )
    if options.minimise and proves(solution):
        # The adapters' guards against false proofs apply under a cutoff, so the sign is asked too.
        sign = solve_encoding(encoding, replace(options, minimise=False), solve, clock)
        if not sign.proved:
            return sign
    if proves(solution) and not solution.lp_iterations:
        # A bare "infeasible" counts only from a solver that can tell a feasible model.
        control = run(_with_known_switches(scaled, encoding.known), Request(seed=options.seed))
        if control.incumbent is None:
            return _rejected(control, "it finds no solution where one is known")
    trusted = not encoding.distrust and solution.status != Status.INFEASIBLE
    if (
        trusted
        and solution.bound * unit
        > model.objective @ encoding.known + model.offset + encoding.cutoff
    ):
        raise Contradiction("a known input beats the solver's bound")
    trace = tuple((seconds, encoding.bound_on_z(bound * unit)) for seconds, bound in solution.trace)
    return Answer(
        replace(solution, trace=trace),
        proved=trusted and proves(solution),
        bound=encoding.bound_on_z(solution.bound * unit) if trusted else -math.inf,
        parameters=None if solution.incumbent is None else milp.parameters(solution.incumbent),
    )


def why_unsettled(encoding: Encoding, answer: Answer) -> str:
    """The reason that a solver's finished search is no verdict."""
    if encoding.distrust:
        return encoding.distrust
    if answer.parameters is None or answer.solution.status == Status.GAP_LIMIT:
        return f"the solver failed ({answer.solution.message or answer.solution.status})"
    if answer.bound < -encoding.cutoff:
        return "the solver's violation does not replay in onnxruntime"
    return f"the least z is within the proof margin, {encoding.cutoff:.3g}, of zero"


def refocused(query: Query, encoding: Encoding, answer: Answer, minimise: bool) -> Query | None:
    """The query with closer enclosures at the solver's point, if their slack is what it found."""
    point = answer.parameters
    if point is None or answer.stopped or not query.margins.is_curved or len(query.focus) == ROUNDS:
        return None
    z = query.z(query.margins(point.clip(query.input_set.lower, query.input_set.upper)))
    is_spurious = z > (answer.bound + 2 * encoding.close_call if minimise else encoding.cutoff)
    return replace(query, focus=(*query.focus, point)) if is_spurious else None


def _rejected(solution: Solution, why: str) -> Answer:
    return Answer(replace(solution, message=why, trace=()), False, -math.inf, None)


def _with_known_switches(milp: Milp, known: Array) -> Milp:
    """Only a question of feasibility, with the integer columns fixed as in a known solution."""
    lower, upper = (
        np.where(milp.integral, known, b) for b in (milp.column_lower, milp.column_upper)
    )
    return replace(milp, column_lower=lower, column_upper=upper, objective=0 * known, offset=0.0)
