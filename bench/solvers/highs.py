"""HiGHS, through highspy."""

import math
import threading
from typing import Any

import highspy
import numpy as np
from highspy import HighsModelStatus

from bench.solvers.clock import Clock
from bench.solvers.interrupts import run_interruptibly
from bench.solvers.protocol import Request, Solution, Status
from bench.solvers.settings import ABSOLUTE_GAP, Settings, Value, bad_parameter, chosen_settings
from encoders.highs_model import load_highs
from encoders.milp import Milp

PROFILES: dict[str, Settings] = {
    "default": {},
    "tuned": {
        "mip_heuristic_effort": 0.0,
        "mip_heuristic_run_feasibility_jump": False,
        "mip_heuristic_run_rins": False,
        "mip_heuristic_run_rens": False,
        "mip_heuristic_run_root_reduced_cost": False,
        "mip_allow_restart": False,
    },
}
RESERVED = ("time_limit", "objective_bound", "objective_target", "threads", "solve_relaxation")
STATUSES = {
    HighsModelStatus.kOptimal: Status.OPTIMAL,
    HighsModelStatus.kInfeasible: Status.INFEASIBLE,
    HighsModelStatus.kUnbounded: Status.UNBOUNDED,
    HighsModelStatus.kObjectiveTarget: Status.TARGET,
    HighsModelStatus.kTimeLimit: Status.TIME_LIMIT,
    HighsModelStatus.kSolutionLimit: Status.NODE_LIMIT,
}


def version() -> str:
    return highspy.Highs().version()


def solve(milp: Milp, request: Request) -> Solution:
    clock = Clock(request.seconds)
    highs = load_highs(milp)
    for name, value in _settings(milp, request).items():
        _set(highs, name, value)
    if request.cutoff is not None:
        # The option objective_bound is ignored by some releases, and gives false optima in others.
        used = np.flatnonzero(milp.objective)
        highs.addRow(-math.inf, request.cutoff - milp.offset, used.size, used, milp.objective[used])
    clock.loaded()
    _run(highs, milp, clock)
    return clock.stamp(_read(highs, milp))


def _settings(milp: Milp, request: Request) -> dict[str, Value]:
    settings: dict[str, Value] = {
        "mip_rel_gap": 0.0,
        "mip_abs_gap": ABSOLUTE_GAP,
        "random_seed": request.seed,
        **chosen_settings(request, PROFILES, RESERVED),
    }
    if not request.presolve:
        settings["presolve"] = "off"
    if request.node_limit is not None:
        settings["mip_max_nodes"] = min(request.node_limit, highspy.kHighsIInf)
    if request.target is not None and milp.binaries:
        settings["objective_target"] = math.nextafter(request.target, math.inf)  # HiGHS tests <.
    return settings


def _set(highs: highspy.Highs, name: str, value: Value) -> None:
    # As text, since HiGHS then converts to the option's own type.
    if highs.setOptionValue(name, str(value)) == highspy.HighsStatus.kError:
        raise bad_parameter("HiGHS", name, value)


def _run(highs: highspy.Highs, milp: Milp, clock: Clock) -> None:
    stopping = threading.Event()

    def poll(event: Any) -> None:
        if milp.binaries:
            clock.note_bound(event.data_out.mip_dual_bound)
        if stopping.is_set():
            event.interrupt()

    (highs.cbMipInterrupt if milp.binaries else highs.cbSimplexInterrupt).subscribe(poll)
    highs.setOptionValue("time_limit", clock.remaining)
    run_interruptibly(highs.run, stopping.set)
    highs.clearCallbacks()


def _read(highs: highspy.Highs, milp: Milp) -> Solution:
    info, reported = highs.getInfo(), highs.getModelStatus()
    status = STATUSES.get(reported, Status.ERROR)
    feasible = info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
    if milp.binaries and info.mip_node_count >= 0:
        bound = info.mip_dual_bound
    else:
        bound = info.objective_function_value if status is Status.OPTIMAL else -math.inf
    return Solution(
        status,
        bound,
        np.array(highs.getSolution().col_value) if feasible else None,
        nodes=max(0, info.mip_node_count),
        lp_iterations=max(0, info.simplex_iteration_count),
        message=highs.modelStatusToString(reported),
    )
