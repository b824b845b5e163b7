"""Ask a solver for the sign of an encoding's minimum, and weigh its answer."""

import math
from dataclasses import dataclass, replace

from bench.solvers import get_solver
from bench.solvers.protocol import Request, Solution, Status
from bench.verify.clock import Clock
from bench.verify.options import Options
from encoders.encode import Encoding
from networks.arrays import Array

# Solvers' tolerances are absolute, so an objective outside this range is rescaled.
COMFORTABLE_SCALES = (1.0, 1e4)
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
    clock: Clock,
    stop_at_violation: bool = True,
    seconds: float = math.inf,
) -> Answer:
    """Minimise z, up to the cutoff unless the exact minimum is wanted."""
    low, high = COMFORTABLE_SCALES
    unit = 1.0 if low <= encoding.scale <= high else 2.0 ** (math.frexp(encoding.scale)[1] - 1)
    milp = encoding.milp.permuted(options.permutation)
    milp = replace(milp, objective=milp.objective / unit, offset=milp.offset / unit)
    # Twice the margin, so that a solver's own tolerance on the cutoff cannot eat into it.
    request = Request(
        cutoff=None if options.minimise else 2 * encoding.cutoff / unit,
        target=-encoding.cutoff / unit if stop_at_violation and not options.minimise else None,
        seed=options.seed,
        profile=options.profile or ("tuned" if options.strategy == "auto" else "default"),
        parameters=options.parameters,
    )

    def run(presolve: bool) -> Solution:
        clock.check()
        with clock.phase("solver"):
            limited = replace(request, seconds=min(seconds, clock.remaining), presolve=presolve)
            solution = get_solver(options.solver).solve(milp, limited)
            clock.charge("loading", solution.load_seconds)
        return solution

    def proves(solution: Solution) -> bool:
        finished = solution.status in (Status.OPTIMAL, Status.CUTOFF)
        return finished and solution.bound * unit >= encoding.cutoff

    solution = run(presolve=True)
    # Presolve is where solvers are known to lose feasible points. A proof by presolve alone, or
    # an answer that a feasible model cannot have, must be repeated without it.
    impossible = solution.status in (Status.INFEASIBLE, Status.UNBOUNDED, Status.ERROR)
    if impossible or (proves(solution) and not solution.lp_iterations):
        solution = run(presolve=False)
    trace = tuple((seconds, bound * unit) for seconds, bound in solution.trace)
    trusted = not encoding.distrust and solution.status != Status.INFEASIBLE
    return Answer(
        replace(solution, trace=trace),
        proved=trusted and proves(solution),
        bound=solution.bound * unit if trusted else -math.inf,
        parameters=None if solution.incumbent is None else milp.parameters(solution.incumbent),
    )
