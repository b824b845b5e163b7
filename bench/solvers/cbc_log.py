"""Read CBC's log, the only place that gives its status, bound and counts."""

import re

from bench.solvers.logs import NUMBER, field, last_words, round_down
from bench.solvers.protocol import Solution, Status

# The first phrase found decides.
STATUSES = {
    "Result - Stopped on time": Status.TIME_LIMIT,
    "Result - User ctrl-c": Status.TIME_LIMIT,  # Sent by us, when CBC overruns its limit.
    "Result - Stopped on node": Status.NODE_LIMIT,
    "Result - Stopped on solution": Status.TARGET,
    "Result - Optimal": Status.OPTIMAL,
    "Result - Problem proven infeasible": Status.INFEASIBLE,
    "Result - Linear relaxation infeasible": Status.INFEASIBLE,
    "Result - Linear relaxation unbounded": Status.UNBOUNDED,
    "Problem is infeasible": Status.INFEASIBLE,
    "Problem is unbounded": Status.UNBOUNDED,
    "Pre-processing says infeasible": Status.INFEASIBLE,
    "infeasibility proved": Status.INFEASIBLE,
    "Result - ": Status.ERROR,
    # A model without integers has no line of results. The first three are from CBC 2.10.
    "Optimal objective": Status.OPTIMAL,
    "PrimalInfeasible objective": Status.INFEASIBLE,
    "DualInfeasible objective": Status.UNBOUNDED,
    "✔ Optimal — Obj": Status.OPTIMAL,
    "✔ Infeasible — Obj": Status.INFEASIBLE,
    "✔ Unbounded — Obj": Status.UNBOUNDED,
}
BOUND_DIGITS = 6
_PROGRESS = re.compile(rf"^[ ★]+\d+ +\d+ +\d+ .* ({NUMBER}) +\S+ +(\d+\.\d+) *$", re.MULTILINE)


def read_log(log: str, out_of_time: bool) -> Solution:
    """All but the incumbent. The bound is missing where CBC finished its search."""
    status = next((status for phrase, status in STATUSES.items() if phrase in log), Status.ERROR)
    if out_of_time and status in (Status.INFEASIBLE, Status.UNBOUNDED, Status.ERROR):
        # CBC also says "infeasible" when the clock stops its preprocessing or its first LP.
        return Solution(Status.TIME_LIMIT)
    if out_of_time and status is Status.OPTIMAL:  # So it may also have dropped unsolved nodes.
        status = Status.TIME_LIMIT
    bound = field(log, "Lower bound")
    objective = field(log, "Objective value")
    return Solution(
        status,
        round_down(bound, BOUND_DIGITS),
        objective=float(objective) if objective else None,
        nodes=int(field(log, "Enumerated nodes") or 0),
        lp_iterations=int(field(log, "Total iterations") or 0),
        message=last_words(log) if status is Status.ERROR else "",
    )


def read_progress(log: str) -> list[tuple[float, float]]:
    """(seconds, bound) for each line of the table of the search."""
    table = log.partition("Branch and bound")[2].partition("Cut generators")[0]
    return [
        (float(seconds), round_down(bound, BOUND_DIGITS))
        for bound, seconds in _PROGRESS.findall(table)
    ]
