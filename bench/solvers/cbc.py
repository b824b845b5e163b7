"""CBC: cbcbox's program or a user's build, with the command line that PuLP gives it.

PuLP's own `solve` rounds the model to 13 digits and the solution to 8, and leaves CBC and its
files behind when Python is killed. So the files and the process are handled here.
"""

import functools
import math
import re
from dataclasses import replace
from importlib import metadata

import cbcbox
import numpy as np
import pulp

from bench.solvers.cbc_log import read_log, read_progress
from bench.solvers.checked import objective_at
from bench.solvers.child_process import Workspace, run_child
from bench.solvers.clock import Clock
from bench.solvers.program import MODEL, SOLUTION, Call, Program
from bench.solvers.protocol import Request, Solution, Status
from bench.solvers.settings import ABSOLUTE_GAP, Dialect, Settings, Value
from encoders.milp import Milp
from networks.arrays import Array

PROFILES: dict[str, Settings] = {
    "default": {},
    "tuned": {"heuristicsOnOff": "off", "cutsOnOff": "off"},
}
RESTART = "restarting root node"
DIALECT = Dialect(
    name="CBC",
    profiles=PROFILES,
    always={
        **dict(option.split() for option in pulp.COIN_CMD(path="cbc").getOptions()),
        "increment": ABSOLUTE_GAP,  # By default CBC ignores improvements below 1e-4.
    },
    gaps=("ratioGap", "allowableGap"),
    tolerances=dict.fromkeys(("integerTolerance", "primalTolerance", "dualTolerance"), 1e-6),
    # Among them are the limits on LPs: CBC can take one that was cut short as infeasible.
    reserved="cutoff maxSolutions direction threads *logLevel lpseconds maxIterations maxMemory "
    "*nifs *Tolerance *Scale *options experiment fixOnDj tightenFactor fakeBound dualBound "
    "localTreeSearch slpValue strategy",
    no_presolve={"presolve": "off", "preprocess": "off", "preRootLPStrenghtening": "off"},  # Sic.
    no_cuts={"cutsOnOff": "off"},
    seconds="seconds",
    nodes="maxNodes",
    seed="randomCbcSeed",
)


class CbcProgram(Program):
    dialect = DIALECT
    asks_version, says_version = "-quit", r"(?:CBC MILP Solver\s+Version:|CBC) (\S+)(?<!MILP)\s"

    def __init__(self, path: str | None) -> None:
        super().__init__(path or cbcbox.cbc_bin_path())

    def model(self, milp: Milp, request: Request) -> Milp:
        return replace(milp, offset=0.0)

    def solve(self, milp: Milp, request: Request) -> Solution:
        for name, value in request.parameters.items():
            _check_parameter(self.path, name, value)
        return super().solve(milp, request)

    def call(self, milp: Milp, request: Request) -> Call:
        seed = request.seed + 1  # Zero would mean the time of day.
        settings = DIALECT.settings(replace(request, seed=seed))
        words = _words({"seconds": request.seconds, "randomSeed": seed, **settings})
        if request.cutoff is not None:
            # Under a cutoff, preprocessing can lose every solution and so give a false proof.
            words += _words({"preprocess": "off", "cutoff": request.cutoff - milp.offset})
            if settings.get("cutsOnOff") == "off":
                # So can a restart, which only this preset turns off. It goes first, since it resets
                # other settings, and it is unsafe with cuts, since it loosens them.
                words = _words({"strategy": "easy"}) + words
        if request.target is not None and milp.binaries:
            words += _words({"maxSolutions": 1})
        return Call(["-import", MODEL, *words, "-solve", "-saveSolution", SOLUTION])

    def read(self, milp: Milp, log: str, saved: bytes, out_of_time: bool) -> Solution:
        answer = read_log(log, out_of_time)
        found = answer.status is Status.OPTIMAL or answer.objective is not None
        point = _column_values(saved, milp) if found else None
        objective = None if point is None else objective_at(milp, point)
        bound = answer.bound + milp.offset
        if answer.status is Status.OPTIMAL and objective is not None:
            as_printed = math.isclose(answer.bound, objective - milp.offset, rel_tol=2e-5)
            if as_printed or "within gap" not in log:
                bound = objective - ABSOLUTE_GAP
        trace = tuple((seconds, bound + milp.offset) for seconds, bound in read_progress(log))
        if RESTART in log and answer.status in (Status.INFEASIBLE, Status.OPTIMAL):
            answer = replace(answer, message=RESTART)
        return replace(answer, bound=bound, incumbent=point, objective=objective, trace=trace)

    def search(self, place: Workspace, milp: Milp, request: Request, clock: Clock) -> Solution:
        """CBC has no target, but can stop at its first solution. Up to three runs make one."""
        run = functools.partial(self._add_run, place, milp, clock)
        answer, target = run(request, Solution(Status.TIME_LIMIT)), request.target
        if target is None or answer.status is not Status.TARGET or _reaches(answer, target):
            return answer
        answer = run(replace(request, cutoff=target + ABSOLUTE_GAP), answer)
        if answer.status in (Status.TIME_LIMIT, Status.NODE_LIMIT) or _reaches(answer, target):
            return answer
        return run(replace(request, target=None), answer)

    def _add_run(
        self, place: Workspace, milp: Milp, clock: Clock, request: Request, earlier: Solution
    ) -> Solution:
        if request.node_limit is not None:
            request = replace(request, node_limit=max(0, request.node_limit - earlier.nodes))
        answer = super().search(place, milp, request, clock)
        if answer.message == RESTART and request.cutoff is not None and request.cuts:
            spent = replace(
                earlier,
                nodes=earlier.nodes + answer.nodes,
                lp_iterations=earlier.lp_iterations + answer.lp_iterations,
            )
            return self._add_run(place, milp, clock, replace(request, cuts=False), spent)
        best = earlier if answer.incumbent is None else answer
        cutoff = math.inf if request.cutoff is None else request.cutoff
        return replace(
            answer,
            bound=max(earlier.bound, min(answer.bound, cutoff)),
            incumbent=best.incumbent,
            objective=best.objective,
            nodes=earlier.nodes + answer.nodes,
            lp_iterations=earlier.lp_iterations + answer.lp_iterations,
        )


_INSTALLED = CbcProgram(None)
binaries = _INSTALLED.binaries
solve = _INSTALLED.solve


def version() -> str:
    return f"cbcbox {metadata.version('cbcbox')} (PuLP {metadata.version('pulp')})"


def _reaches(answer: Solution, target: float) -> bool:
    return answer.objective is not None and answer.objective <= target


def _words(settings: Settings) -> list[str]:
    words = []
    for name, value in settings.items():
        words += [f"-{name}", ("on" if value else "off") if isinstance(value, bool) else str(value)]
    return words


def _column_values(saved: bytes, milp: Milp) -> Array | None:
    """Two counts and the objective, then two doubles a row, the values and the reduced costs."""
    if len(saved) < 16:
        return None
    rows, columns = np.frombuffer(saved, np.int32, 2).tolist()
    if columns != milp.columns or len(saved) != 16 * (1 + rows + columns):
        return None
    return np.frombuffer(saved, float, columns, offset=16 * (1 + rows)).copy()


@functools.lru_cache(maxsize=None, typed=True)
def _check_parameter(program: str, name: str, value: Value) -> None:
    """CBC takes abbreviations and actions where a parameter goes, so names must be in full."""
    DIALECT.check(name, value)
    _, described = run_child([program, f"-{name}??"], 10)
    match = re.search(rf"Match for `{name}': (\S+)", described)
    in_full = match is not None and re.sub(r"[()]", "", match[1]).lower() == name.lower()
    takes_value = in_full and re.search("Range of values|Possible options", described)
    if not takes_value or run_child([program, *_words({name: value}), "-quit"], 10)[0]:
        raise DIALECT.bad_parameter(name, value)
