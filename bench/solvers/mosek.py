"""MOSEK, through its Optimizer API. It has no target setting, so a callback stops it."""

import functools
import math
from typing import IO

import mosek
import numpy as np

from bench.solvers.commercial import Session, solve_with
from bench.solvers.protocol import Solution, Status
from bench.solvers.settings import Dialect, Settings, Value
from networks.fingerprint import code_files

PROFILES: dict[str, Settings] = {"default": {}, "tuned": {"MSK_IPAR_MIO_HEURISTIC_LEVEL": 0}}
STOPS = {
    mosek.rescode.trm_max_time: Status.TIME_LIMIT,
    mosek.rescode.trm_mio_num_branches: Status.NODE_LIMIT,
    mosek.rescode.trm_mio_num_relaxs: Status.NODE_LIMIT,
    mosek.rescode.trm_user_callback: Status.TARGET,
}
PROBLEM_STATUSES = {
    mosek.prosta.prim_infeas: Status.INFEASIBLE,
    mosek.prosta.prim_and_dual_infeas: Status.INFEASIBLE,
    mosek.prosta.dual_infeas: Status.UNBOUNDED,
}
OPTIMAL = (mosek.solsta.optimal, mosek.solsta.integer_optimal)


class MosekSession(Session):
    error = mosek.MosekException
    dialect = Dialect(
        name="MOSEK",
        profiles=PROFILES,
        always={"MSK_IPAR_NUM_THREADS": 1},
        gaps=("MSK_DPAR_MIO_TOL_REL_GAP", "MSK_DPAR_MIO_TOL_ABS_GAP"),
        tolerances={"MSK_DPAR_MIO_TOL_FEAS": 1e-6, "MSK_DPAR_MIO_TOL_ABS_RELAX_INT": 1e-5},
        no_cuts={"MSK_IPAR_MIO_MAX_NUM_ROOT_CUT_ROUNDS": 0},
        no_presolve={"MSK_IPAR_PRESOLVE_USE": 0},
        seconds="MSK_DPAR_OPTIMIZER_MAX_TIME",
        nodes="MSK_IPAR_MIO_MAX_NUM_BRANCHES",
        seed="MSK_IPAR_MIO_SEED",
        reserved="*_TOL_* *_OBJ_CUT* *_MAX_TIME *_MIO_MODE *_MIO_REL_GAP_CONST",
    )

    def __init__(self, path: str, target: float | None) -> None:
        self.target = -math.inf if target is None else target
        self.stopping = False
        self.task = mosek.Task()
        self.task.readdata(path)
        self.task.set_InfoCallback(self._should_stop)

    def _should_stop(self, caller: int, reals: list[float], *counts: list[int]) -> int:
        if caller == mosek.callbackcode.new_int_mio:
            self.stopping |= reals[mosek.dinfitem.mio_obj_int] <= self.target
        return int(self.stopping)

    def set(self, name: str, value: Value) -> None:
        self.task.putparam(name, str(value))

    def log_to(self, log: IO[str]) -> None:
        self.task.set_Stream(mosek.streamtype.log, log.write)

    def optimise(self) -> None:
        self.termination = self.task.optimize()

    def stop(self) -> None:
        self.stopping = True

    def solution(self) -> Solution:
        task, is_mip = self.task, self.task.getnumintvar() > 0
        kind = mosek.soltype.itg if is_mip else mosek.soltype.bas
        optimal = task.getsolsta(kind) in OPTIMAL
        settled = Status.OPTIMAL if optimal else PROBLEM_STATUSES.get(task.getprosta(kind))
        bound = task.getprimalobj(kind) if optimal else -math.inf
        if is_mip and task.getintinf(mosek.iinfitem.mio_obj_bound_defined):
            bound = task.getdouinf(mosek.dinfitem.mio_obj_bound)
        feasible = optimal or task.getsolsta(kind) == mosek.solsta.prim_feas
        if self.termination != mosek.rescode.ok:  # A stall or a limit settles nothing.
            settled = STOPS.get(self.termination)
        return Solution(
            settled or Status.ERROR,
            bound,
            np.array(task.getxx(kind)) if feasible else None,
            nodes=task.getintinf(mosek.iinfitem.mio_num_solved_nodes),
            lp_iterations=task.getlintinf(mosek.liinfitem.mio_simplex_iter),
            message=str(self.termination),
        )

    def close(self) -> None:
        self.task.__exit__(None, None, None)

    @staticmethod
    def is_about_licence(error: Exception) -> bool:
        return "licens" in str(getattr(error, "errno", ""))


def version() -> str:
    return ".".join(map(str, mosek.Env.getversion()))


binaries = functools.partial(code_files, "mosek")
solve = functools.partial(solve_with, MosekSession)
