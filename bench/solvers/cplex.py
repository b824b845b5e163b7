"""CPLEX, through IBM's cplex package."""

import functools
import math
from typing import IO

import cplex
import numpy as np
from cplex.exceptions import error_codes

from bench.solvers.commercial import Session, solve_with
from bench.solvers.protocol import Solution, Status
from bench.solvers.settings import Dialect, Settings, Value
from networks.fingerprint import code_files

PROFILES: dict[str, Settings] = {
    "default": {},
    "tuned": {"mip.strategy.heuristicfreq": -1, "mip.limits.cutpasses": -1},
}
_CODES = cplex.SolutionInterface.status
STATUSES = {
    _CODES.optimal: Status.OPTIMAL,
    _CODES.MIP_optimal: Status.OPTIMAL,
    _CODES.optimal_tolerance: Status.OPTIMAL,
    _CODES.infeasible: Status.INFEASIBLE,
    _CODES.MIP_infeasible: Status.INFEASIBLE,
    _CODES.unbounded: Status.UNBOUNDED,
    _CODES.MIP_unbounded: Status.UNBOUNDED,
    _CODES.MIP_abort_feasible: Status.TARGET,
    _CODES.abort_time_limit: Status.TIME_LIMIT,
    _CODES.MIP_time_limit_feasible: Status.TIME_LIMIT,
    _CODES.MIP_time_limit_infeasible: Status.TIME_LIMIT,
    _CODES.node_limit_feasible: Status.NODE_LIMIT,
    _CODES.node_limit_infeasible: Status.NODE_LIMIT,
}


class CplexSession(Session):
    error = cplex.exceptions.CplexError
    dialect = Dialect(
        name="CPLEX",
        profiles=PROFILES,
        always={"threads": 1},
        gaps=("mip.tolerances.mipgap", "mip.tolerances.absmipgap"),
        tolerances={
            "simplex.tolerances.feasibility": 1e-6,
            "simplex.tolerances.optimality": 1e-6,
            "mip.tolerances.integrality": 1e-5,
        },
        no_cuts={"mip.limits.cutpasses": -1},
        no_presolve={"preprocessing.presolve": 0},
        seconds="timelimit",
        nodes="mip.limits.nodes",
        seed="randomseed",
        target="mip.limits.lowerobjstop",
        reserved="*.tolerances.* *.convergetol *obj *objstop *.objrange optimalitytarget",
    )

    def __init__(self, path: str, target: float | None) -> None:
        self.target = -math.inf if target is None else target
        self.model = cplex.Cplex()
        for stream in ("log", "results", "warning", "error"):
            getattr(self.model, f"set_{stream}_stream")(None)
        self.model.read(path)
        self.aborter = self.model.use_aborter(cplex.Aborter())

    def set(self, name: str, value: Value) -> None:
        functools.reduce(getattr, name.split("."), self.model.parameters).set(value)

    def log_to(self, log: IO[str]) -> None:
        self.model.set_results_stream(log)
        self.model.set_log_stream(log)

    def optimise(self) -> None:
        self.model.solve()

    def stop(self) -> None:
        self.aborter.abort()

    def solution(self) -> Solution:
        found = self.model.solution
        status = STATUSES.get(found.get_status(), Status.ERROR)
        is_mip = self.model.get_problem_type() == self.model.problem_type.MILP
        bound = -math.inf
        if is_mip and abs(found.MIP.get_best_objective()) < cplex.infinity:
            bound = found.MIP.get_best_objective()
        elif status is Status.OPTIMAL:
            bound = found.get_objective_value()
        aborted = found.get_status() in (_CODES.abort_user, _CODES.MIP_abort_infeasible)
        if aborted or (status is Status.TARGET and found.get_objective_value() > self.target):
            raise KeyboardInterrupt  # CPLEX catches Ctrl-C, and reports it as it does the target.
        return Solution(
            status,
            bound,
            np.array(found.get_values()) if found.is_primal_feasible() else None,
            nodes=found.progress.get_num_nodes_processed() if is_mip else 0,
            lp_iterations=found.progress.get_num_iterations(),
            message=found.get_status_string(),
        )

    def close(self) -> None:
        self.model.end()

    @staticmethod
    def is_about_licence(error: Exception) -> bool:
        return error_codes.CPXERR_RESTRICTED_VERSION in error.args


def version() -> str:
    return cplex.__version__


binaries = functools.partial(code_files, "cplex")
solve = functools.partial(solve_with, CplexSession)
