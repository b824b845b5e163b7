"""What is the same for every solver: trivial models, and checks of its answers."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.solvers import BUILT_IN, get_program
from bench.solvers.conformance.models import small_model
from bench.solvers.logs import open_log
from bench.solvers.protocol import Request, Solution, Solver, Status
from bench.solvers.settings import ABSOLUTE_GAP, Settings
from encoders.milp import Milp
from networks.arrays import Array
from networks.errors import InputError

# Solvers apply tolerances near 1e-6 to a model that they have rescaled, so this one is looser.
FEASIBILITY_TOLERANCE = 1e-4
RELATIVE_TOLERANCE = 1e-6  # Of the largest row, for models with large coefficients.
GAP_TOLERANCE = 1e-6  # Of the objective's terms.
SEEDS = 2_000_000_000  # The range that every solver takes.
_EXHAUSTED = (Status.INFEASIBLE, Status.CUTOFF)


class CheckedSolver:
    """Wraps an adapter, which then need only load the model and translate what the solver says."""

    def __init__(self, adapter: Solver, name: str = "", module: str = "") -> None:
        self.adapter, self.name = adapter, name
        self._plugin_module = "" if name in BUILT_IN else module
        self._fingerprint = ""
        self._trusted: list[Settings] = [{}]

    def version(self) -> str:
        return self.adapter.version()

    def fingerprint(self) -> str:
        """A digest of the solver's binaries and of a plug-in's code."""
        from networks.fingerprint import code_files, digest

        if not self._fingerprint:
            code = code_files(self._plugin_module) if self._plugin_module else ()
            self._fingerprint = digest([*getattr(self.adapter, "binaries", tuple)(), *code])
        return self._fingerprint

    def write_reproduction(self, milp: Milp, request: Request, folder: Path) -> list[str]:
        """Write the model, the settings and `run.sh`. Returns the command to run in `folder`."""
        program = get_program(self.name, getattr(self.adapter, "path", None))
        return program.write_reproduction(milp, _normalised(request), folder)

    def solve(self, milp: Milp, request: Request) -> Solution:
        if request.log is None:
            return self._solve(milp, request)
        asked = ", ".join(f"{k} {v}" for k, v in vars(request).items() if k != "log")
        _note(request.log, f"{self.name} on model {milp.hash}: {asked}")
        answer = self._solve(milp, request)
        shown = ("status", "bound", "objective", "nodes", "lp_iterations", "message")
        _note(request.log, ", ".join(f"{name} {getattr(answer, name)}" for name in shown))
        return answer

    def _solve(self, milp: Milp, request: Request) -> Solution:
        if request.seconds <= 0:
            return Solution(Status.TIME_LIMIT)
        if milp.columns == 0:
            answer = _solve_without_columns(milp)
        else:
            answer = self.adapter.solve(milp, _normalised(request))
        if answer.status in (*_EXHAUSTED, Status.OPTIMAL):
            self.try_parameters(request.parameters)
        return _check_gap(milp, _settle(_check_incumbent(milp, answer), request))

    def try_parameters(self, parameters: Settings) -> None:
        """Refuse bad ones. It is done once, so a caller can keep it out of a timed solve.

        A cutoff, sense or scale among them shows on a model whose minimum is large and known.
        """
        if parameters in self._trusted:
            return
        control = small_model([[1, 1]], (1, 2), [1e6, 2e6], offset=1e9)
        answer = self.adapter.solve(control, Request(seconds=10, parameters=parameters))
        if answer.status in _EXHAUSTED or 1e9 + 1.5e6 < answer.bound < math.inf:
            raise InputError(f"the parameters {dict(parameters)} make the solver's proofs false")
        self._trusted.append(dict(parameters))


def _note(path: Path, text: str) -> None:
    with open_log(path) as log:
        print(f"=== relubench: {text}", file=log)


def _normalised(request: Request) -> Request:
    return replace(
        request,
        seed=request.seed % SEEDS,
        cutoff=None if request.cutoff in (None, math.inf) else float(request.cutoff),
        target=None if request.target in (None, -math.inf) else float(request.target),
    )


def _solve_without_columns(milp: Milp) -> Solution:
    point = np.zeros(0)
    if milp.infeasibility(point) > 0:
        return Solution(Status.INFEASIBLE)
    return Solution(Status.OPTIMAL, milp.offset, point)


def objective_at(milp: Milp, point: Array) -> float:
    return float(milp.objective @ point + milp.offset)


def _check_incumbent(milp: Milp, answer: Solution) -> Solution:
    point = answer.incumbent
    if answer.status is Status.UNBOUNDED:
        return replace(answer, incumbent=None, objective=None)
    if point is None:
        if answer.status in (Status.OPTIMAL, Status.TARGET):
            return _failed(answer, f"the solver reported {answer.status} but gave no solution")
        return answer
    if point.shape != (milp.columns,):
        return _failed(answer, f"the solver gave {point.size} values for {milp.columns} columns")
    excess = milp.infeasibility(point)
    if not (excess <= FEASIBILITY_TOLERANCE or excess / _scale(milp, point) <= RELATIVE_TOLERANCE):
        return _failed(answer, f"the solver's solution breaks the model by {excess:.3g}")
    return replace(answer, objective=objective_at(milp, point))


def _check_gap(milp: Milp, answer: Solution) -> Solution:
    if answer.status is Status.OPTIMAL and answer.incumbent is not None:
        gap = objective_at(milp, answer.incumbent) - answer.bound
        size = max(1.0, float(np.abs(milp.objective) @ np.abs(answer.incumbent)))
        if gap > GAP_TOLERANCE * size + 4 * math.ulp(milp.offset):
            message = f"the solver stopped with a gap of {gap:.3g}"
            return replace(answer, status=Status.GAP_LIMIT, message=message)
    return answer


def _scale(milp: Milp, point: Array) -> float:
    return float((abs(milp.matrix) @ np.maximum(np.abs(point), 1)).max(initial=1.0))


def _failed(answer: Solution, message: str) -> Solution:
    return replace(answer, status=Status.ERROR, incumbent=None, objective=None, message=message)


def _settle(answer: Solution, request: Request) -> Solution:
    """Give the status and the bound their one meaning, whichever way the cutoff was imposed."""
    cutoff = math.inf if request.cutoff is None else request.cutoff
    best = math.inf if answer.objective is None else answer.objective
    if answer.status in (Status.ERROR, Status.UNBOUNDED):
        return replace(answer, bound=-math.inf, trace=())
    exhausted = answer.status in _EXHAUSTED
    if exhausted and best < cutoff - ABSOLUTE_GAP:
        message = "the solver found a solution below the cutoff, and then reported none"
        return replace(answer, status=Status.ERROR, bound=-math.inf, trace=(), message=message)
    optimum_cut_off = best >= cutoff and answer.bound >= cutoff - ABSOLUTE_GAP
    if exhausted or (answer.status is Status.OPTIMAL and optimum_cut_off):
        status = Status.INFEASIBLE if request.cutoff is None else Status.CUTOFF
        answer = replace(answer, status=status, bound=cutoff, incumbent=None, objective=None)
    elif answer.bound < math.inf:
        # Strictly below the cutoff: a search that was cut short must never read as a proof.
        answer = replace(answer, bound=min(answer.bound, best, math.nextafter(cutoff, -math.inf)))
    else:
        answer = replace(answer, bound=-math.inf)
    trace = tuple((seconds, min(bound, answer.bound)) for seconds, bound in answer.trace)
    return replace(answer, trace=tuple(point for point in trace if math.isfinite(point[1])))
