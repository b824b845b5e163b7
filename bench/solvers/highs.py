"""HiGHS, through highspy."""

import math
import threading
from typing import Any

import highspy
import numpy as np
from highspy import HighsModelStatus

from bench.solvers.clock import Clock
from bench.solvers.logs import open_log
from bench.solvers.protocol import Request, Solution, Status
from bench.solvers.settings import Dialect, Settings, Value, with_cutoff_row
from encoders.highs_model import follow_log, load_highs, run_highs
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
        "mip_allow_cut_separation_at_nodes": False,
        "mip_pscost_minreliable": 2,
        "mip_pool_soft_limit": 1,
    },
}
DIALECT = Dialect(
    name="HiGHS",
    profiles=PROFILES,
    always={"threads": 1, "small_matrix_value": 1e-12},
    gaps=("mip_rel_gap", "mip_abs_gap"),
    tolerances={
        "mip_feasibility_tolerance": 1e-6,
        "primal_feasibility_tolerance": 1e-7,
        "dual_feasibility_tolerance": 1e-7,
    },
    reserved="*tolerance objective_bound solve_relaxation infinite_* user_*_scale *_file "
    "write_solution_style",
    no_presolve={"presolve": "off"},
    no_cuts={},  # It has no such setting.
    seconds="time_limit",
    nodes="mip_max_nodes",
    seed="random_seed",
    target="objective_target",
)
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


def binaries() -> list[str]:
    return [highspy._core.__file__]


def solve(milp: Milp, request: Request) -> Solution:
    clock = Clock(request.seconds)
    # The option objective_bound is ignored by some releases, and gives false optima in others.
    highs = load_highs(with_cutoff_row(milp, request.cutoff))
    for name, value in settings(milp, request).items():
        # As text, since HiGHS then converts to the option's own type. Older releases lack some
        # of a profile's options.
        failed = highs.setOptionValue(name, str(value)) == highspy.HighsStatus.kError
        if failed and name not in PROFILES[request.profile].keys() - request.parameters.keys():
            raise DIALECT.bad_parameter(name, value)
    clock.loaded()
    with open_log(request.log) as log:
        if log:
            follow_log(highs, log.write)
        _run(highs, milp, clock)
    return clock.stamp(_read(highs, milp))


def settings(milp: Milp, request: Request) -> dict[str, Value]:
    if request.target is None or not milp.binaries:
        return DIALECT.settings(request)
    return DIALECT.settings(request, math.nextafter(request.target, math.inf))  # HiGHS tests <.


def _run(highs: highspy.Highs, milp: Milp, clock: Clock) -> None:
    stopping = threading.Event()

    def poll(event: Any) -> None:
        if milp.binaries:
            clock.note_bound(event.data_out.mip_dual_bound)
        if stopping.is_set():
            event.interrupt()

    (highs.cbMipInterrupt if milp.binaries else highs.cbSimplexInterrupt).subscribe(poll)
    highs.setOptionValue(DIALECT.seconds, clock.remaining)
    run_highs(highs, stopping.set)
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
