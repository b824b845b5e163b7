"""SCIP, through PySCIPOpt."""

import math
import os

import numpy as np
import pyscipopt
from pyscipopt import SCIP_EVENTTYPE, SCIP_PARAMSETTING, Model

from bench.solvers.clock import Clock
from bench.solvers.native_output import STDERR, redirected
from bench.solvers.protocol import Request, Solution, Status
from bench.solvers.settings import Dialect, Settings, Value
from encoders.interrupts import run_interruptibly
from encoders.milp import Milp

PROFILES: dict[str, Settings] = {
    "default": {},
    "tuned": {"heuristics": "off", "separating": "off"},
}
DIALECT = Dialect(
    name="SCIP",
    profiles=PROFILES,
    always={"lp/threads": 1, "misc/catchctrlc": False},
    gaps=("limits/gap", "limits/absgap"),
    tolerances={
        "numerics/feastol": 1e-6,
        "numerics/dualfeastol": 1e-7,
        "numerics/epsilon": 1e-9,
        "numerics/sumepsilon": 1e-6,
        "numerics/lpfeastolfactor": 1.0,
        "numerics/checkfeastolfac": 1.0,
    },
    reserved="limits/dual numerics/infinity numerics/hugeval numerics/barrierconvtol lp/check* "
    "*/checkrelmaxabs constraints/countsols/* *benders* reoptimization/* exact/*",
    no_presolve={"presolving": "off", "presolving/maxrounds": 0},
    no_cuts={"separating": "off", "separating/maxrounds": 0, "separating/maxroundsroot": 0},
    seconds="limits/time",
    nodes="limits/totalnodes",
    seed="randomization/randomseedshift",
    target="limits/primal",
)
# Whole groups of parameters, as in SCIP's shell. They take default, aggressive, fast or off.
GROUPS = {
    "heuristics": Model.setHeuristics,
    "presolving": Model.setPresolve,
    "separating": Model.setSeparating,
}
STATUSES = {
    "optimal": Status.OPTIMAL,
    "gaplimit": Status.OPTIMAL,
    "infeasible": Status.INFEASIBLE,  # Also when nothing beats the objective limit.
    "unbounded": Status.UNBOUNDED,
    "primallimit": Status.TARGET,
    "timelimit": Status.TIME_LIMIT,
    "nodelimit": Status.NODE_LIMIT,
    "totalnodelimit": Status.NODE_LIMIT,
    "stallnodelimit": Status.NODE_LIMIT,
}


def version() -> str:
    model = Model()
    release = f"{model.getMajorVersion()}.{model.getMinorVersion()}.{model.getTechVersion()}"
    return f"{release} (PySCIPOpt {pyscipopt.__version__})"


def binaries() -> list[str]:
    return [pyscipopt.scip.__file__]


def solve(milp: Milp, request: Request) -> Solution:
    clock = Clock(request.seconds)
    model = Model()
    model.hideOutput()
    if request.log:
        model.setLogfile(str(request.log))
    try:
        _configure(model, request)
        columns = _load(model, milp, clock)
        clock.loaded()
        if not clock.remaining:
            return Solution(Status.TIME_LIMIT, load_seconds=clock.load_seconds)
        answer = _optimise(model, columns, request, clock)
        if request.log and answer.status is not Status.ERROR:
            model.printStatistics()
        return answer
    finally:
        model.free()  # The event handler and the model refer to each other.


def _configure(model: Model, request: Request) -> None:
    settings = DIALECT.settings(request, request.target)
    for name in sorted(settings, key=lambda name: name not in GROUPS):
        if name in request.parameters:  # SCIP prints its own complaints, whatever its verbosity.
            with open(os.devnull, "w") as nowhere, redirected(STDERR, nowhere):
                _set(model, name, settings[name])
        else:
            _set(model, name, settings[name])


def _set(model: Model, name: str, value: Value) -> None:
    try:
        if name in GROUPS:
            GROUPS[name](model, getattr(SCIP_PARAMSETTING, str(value).upper()))
            return
        if isinstance(value, float) and isinstance(model.getParam(name), int) and value % 1:
            raise ValueError  # PySCIPOpt would truncate it.
        model.setParam(name, value)
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        raise DIALECT.bad_parameter(name, value) from None


def _load(model: Model, milp: Milp, clock: Clock) -> list[pyscipopt.Variable]:
    """Fill empty rows a coefficient at a time, which is far quicker than building expressions."""
    binary = milp.integral & (milp.column_lower == 0) & (milp.column_upper == 1)
    kinds = np.select([binary, milp.integral], ["B", "I"], "C")
    table = (kinds, milp.column_lower, milp.column_upper, milp.objective)
    columns = [
        model.addVar(vtype=kind, lb=lower, ub=upper, obj=cost)
        for kind, lower, upper, cost in zip(*(part.tolist() for part in table), strict=True)
    ]
    model.addObjoffset(milp.offset)
    lower, upper = (
        np.clip(side, -model.infinity(), model.infinity()).tolist()
        for side in (milp.row_lower, milp.row_upper)
    )
    matrix, add, nothing = milp.matrix, model.addCoefLinear, pyscipopt.Expr()
    for row in range(milp.rows):
        if not clock.remaining:
            break
        constraint = model.addCons(pyscipopt.ExprCons(nothing, lower[row], upper[row]))
        span = slice(matrix.indptr[row], matrix.indptr[row + 1])
        for column, value in zip(
            matrix.indices[span].tolist(), matrix.data[span].tolist(), strict=True
        ):
            add(constraint, columns[column], value)
    return columns


def _optimise(
    model: Model, columns: list[pyscipopt.Variable], request: Request, clock: Clock
) -> Solution:
    if request.cutoff is not None:
        model.setObjlimit(request.cutoff)
    model.attachEventHandlerCallback(
        lambda *_: clock.note_bound(_bound(model)), [SCIP_EVENTTYPE.DUALBOUNDIMPROVED]
    )
    model.setParam(DIALECT.seconds, clock.remaining)
    try:
        run_interruptibly(model.optimizeNogil, model.interruptSolve)
    except Exception as error:
        if type(error) is not Exception:  # PySCIPOpt has no class of its own for SCIP's failures.
            raise
        return clock.stamp(Solution(Status.ERROR, message=str(error)))
    incumbent = None
    if model.getNSols():
        best = model.getBestSol()
        incumbent = np.array([model.getSolVal(best, column) for column in columns])
    status = STATUSES.get(model.getStatus(), Status.ERROR)
    searched = model.getStage() >= pyscipopt.SCIP_STAGE.SOLVING
    return clock.stamp(
        Solution(
            status,
            _bound(model),
            incumbent,
            nodes=model.getNTotalNodes(),
            lp_iterations=model.getNLPIterations() if searched else 0,
            message=model.getStatus(),
        )
    )


def _bound(model: Model) -> float:
    bound = model.getDualbound()
    return math.copysign(math.inf, bound) if model.isInfinity(abs(bound)) else bound
