"""Gurobi, through gurobipy."""

import functools
import math
from typing import IO

import gurobipy
import numpy as np
from gurobipy import GRB

from bench.solvers.commercial import Session, solve_with
from bench.solvers.protocol import Solution, Status
from bench.solvers.settings import Dialect, Settings, Value
from networks.fingerprint import code_files

PROFILES: dict[str, Settings] = {"default": {}, "tuned": {"Heuristics": 0.0, "Cuts": 0}}
STATUSES = {
    GRB.OPTIMAL: Status.OPTIMAL,
    GRB.INFEASIBLE: Status.INFEASIBLE,
    GRB.UNBOUNDED: Status.UNBOUNDED,
    GRB.USER_OBJ_LIMIT: Status.TARGET,
    GRB.TIME_LIMIT: Status.TIME_LIMIT,
    GRB.NODE_LIMIT: Status.NODE_LIMIT,
}


class GurobiSession(Session):
    error = gurobipy.GurobiError
    dialect = Dialect(
        name="Gurobi",
        profiles=PROFILES,
        always={"Threads": 1},
        gaps=("MIPGap", "MIPGapAbs"),
        tolerances={"FeasibilityTol": 1e-6, "OptimalityTol": 1e-6, "IntFeasTol": 1e-5},
        no_cuts={"Cuts": 0},
        no_presolve={"Presolve": 0},
        seconds="TimeLimit",
        nodes="NodeLimit",
        seed="Seed",
        target="BestObjStop",
        reserved="Cutoff BestBdStop *Tol ObjScale SolutionTarget OptimalityTarget Pool*",
    )

    def __init__(self, path: str, target: float | None) -> None:
        self.environment = gurobipy.Env(params={"OutputFlag": 0})
        self.model = gurobipy.read(path, self.environment)

    def set(self, name: str, value: Value) -> None:
        # Gurobi itself only warns of an unknown name, and clips a value that is out of range.
        described = self.model.getParamInfo(name)
        if described is None:
            raise ValueError(name)
        self.model.setParam(name, value)
        if self.model.getParamInfo(name)[2] != value:
            raise ValueError(value)

    def log_to(self, log: IO[str]) -> None:
        self.model.setParam("LogToConsole", 0)
        self.model.setParam("LogFile", log.name)
        self.model.setParam("OutputFlag", 1)

    def optimise(self) -> None:
        self.model.optimize()

    def stop(self) -> None:
        self.model.terminate()

    def solution(self) -> Solution:
        model = self.model
        if model.Status == GRB.INTERRUPTED:  # Gurobi catches Ctrl-C itself.
            raise KeyboardInterrupt
        status = STATUSES.get(model.Status, Status.ERROR)
        has_bound = model.IsMIP or status is Status.OPTIMAL
        return Solution(
            status,
            getattr(model, "ObjBound", -math.inf) if has_bound else -math.inf,
            np.array(model.getAttr("X", model.getVars())) if model.SolCount else None,
            nodes=int(model.NodeCount),
            lp_iterations=int(model.IterCount),
            message=f"status {model.Status}",
        )

    def close(self) -> None:
        self.model.dispose()
        self.environment.dispose()

    @staticmethod
    def is_about_licence(error: Exception) -> bool:
        return getattr(error, "errno", 0) in (GRB.Error.NO_LICENSE, GRB.Error.SIZE_LIMIT_EXCEEDED)


def version() -> str:
    return ".".join(map(str, gurobipy.gurobi.version()))


binaries = functools.partial(code_files, "gurobipy")
solve = functools.partial(solve_with, GurobiSession)
