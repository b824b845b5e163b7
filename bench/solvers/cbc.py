"""CBC: cbcbox's program, with the command line that PuLP gives it.

PuLP's own `solve` rounds the model to 13 digits and the solution to 8, and leaves CBC and its
files behind when Python is killed. So the files and the process are handled here.
"""

import functools
import math
import re
import tempfile
from dataclasses import replace
from importlib import metadata
from typing import IO

import cbcbox
import numpy as np
import pulp

from bench.solvers.cbc_log import read_log, read_progress
from bench.solvers.checked import objective_at
from bench.solvers.child_process import run_child
from bench.solvers.clock import Clock
from bench.solvers.protocol import Request, Solution, Status
from bench.solvers.settings import ABSOLUTE_GAP, Dialect, Settings, Value
from encoders.files import mps_lines
from encoders.milp import Milp
from networks.arrays import Array

PROFILES: dict[str, Settings] = {
    "default": {},
    "tuned": {"heuristicsOnOff": "off", "cutsOnOff": "off"},
}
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
    "localTreeSearch slpValue",
    no_presolve={"presolve": "off", "preprocess": "off", "preRootLPStrenghtening": "off"},  # Sic.
    no_cuts={"cutsOnOff": "off"},
    seconds="seconds",
    nodes="maxNodes",
    seed="randomCbcSeed",
)


def version() -> str:
    return f"cbcbox {metadata.version('cbcbox')} (PuLP {metadata.version('pulp')})"


def binaries() -> list[str]:
    return [_program()]


def solve(milp: Milp, request: Request) -> Solution:
    clock = Clock(request.seconds)
    for name, value in request.parameters.items():
        _check_parameter(name, value)
    with tempfile.TemporaryFile("w+") as model:  # Nameless, so nothing can be left behind.
        for lines in mps_lines(replace(milp, offset=0.0)):
            model.write(lines)
            if not clock.remaining:
                break
        clock.loaded()
        return clock.stamp(_search(milp, model, request, clock))


def _search(milp: Milp, model: IO[str], request: Request, clock: Clock) -> Solution:
    """CBC has no target, but can stop at its first solution. Up to three runs make one of that."""
    run = functools.partial(_run, milp, model, request, clock)
    if request.target is None or not milp.binaries:
        return run(Solution(Status.TIME_LIMIT), request.cutoff, first_only=False)
    answer = run(Solution(Status.TIME_LIMIT), request.cutoff, first_only=True)
    if answer.status is not Status.TARGET or _reaches(answer, request.target):
        return answer
    answer = run(answer, request.target + ABSOLUTE_GAP, first_only=True)
    if answer.status in (Status.TIME_LIMIT, Status.NODE_LIMIT) or _reaches(answer, request.target):
        return answer
    return run(answer, request.cutoff, first_only=False)


def _reaches(answer: Solution, target: float) -> bool:
    return answer.objective is not None and answer.objective <= target


def _run(
    milp: Milp,
    model: IO[str],
    request: Request,
    clock: Clock,
    earlier: Solution,
    cutoff: float | None,
    first_only: bool,
) -> Solution:
    """One run of the program, added to what `earlier` runs found."""
    if not clock.remaining:
        return replace(earlier, status=Status.TIME_LIMIT)
    options = _options(request, earlier.nodes, clock.remaining)
    if cutoff is not None:
        options += ["-cutoff", repr(cutoff - milp.offset)]
    if first_only:
        options += ["-maxSolutions", "1"]
    started = clock.solve_seconds
    log, values = _call(model, options, clock.remaining)
    answer = read_log(log, out_of_time=not clock.remaining)
    clock.trace += [(started + at, bound + milp.offset) for at, bound in read_progress(log)]
    found = answer.status is Status.OPTIMAL or answer.objective is not None
    point = _column_values(values, milp) if found else None
    objective = None if point is None else objective_at(milp, point)
    bound = answer.bound + milp.offset
    if answer.status is Status.OPTIMAL and objective is not None:
        as_printed = math.isclose(answer.bound, objective - milp.offset, rel_tol=2e-5)
        if as_printed or "within gap" not in log:
            bound = objective - ABSOLUTE_GAP
    return replace(
        answer,
        bound=max(earlier.bound, min(bound, math.inf if cutoff is None else cutoff)),
        incumbent=earlier.incumbent if point is None else point,
        objective=earlier.objective if point is None else objective,
        nodes=earlier.nodes + answer.nodes,
        lp_iterations=earlier.lp_iterations + answer.lp_iterations,
    )


def _options(request: Request, nodes_used: int, seconds: float) -> list[str]:
    nodes = None if request.node_limit is None else max(0, request.node_limit - nodes_used)
    seed = request.seed + 1  # Zero would mean the time of day.
    settings = DIALECT.settings(replace(request, node_limit=nodes, seed=seed))
    # Under a cutoff, preprocessing can lose every solution and so give a false proof.
    last = {} if request.cutoff is None else {"preprocess": "off"}
    return _words({"seconds": seconds, "randomSeed": seed, **settings}) + _words(last)


def _words(settings: Settings) -> list[str]:
    words = []
    for name, value in settings.items():
        words += [f"-{name}", ("on" if value else "off") if isinstance(value, bool) else str(value)]
    return words


def _call(model: IO[str], options: list[str], seconds: float) -> tuple[str, bytes]:
    """The log, and the solution in CBC's binary format."""
    model.seek(0)
    with tempfile.TemporaryFile() as values:
        files = model.fileno(), values.fileno()
        source, sink = (f"/dev/fd/{file}" for file in files)
        arguments = [_program(), "-import", source, *options, "-solve", "-saveSolution", sink]
        _, log = run_child(arguments, seconds, files)
        values.seek(0)
        return log, values.read()


def _column_values(saved: bytes, milp: Milp) -> Array | None:
    """Two counts and the objective, then two doubles a row, the values and the reduced costs."""
    if len(saved) < 16:
        return None
    rows, columns = np.frombuffer(saved, np.int32, 2).tolist()
    if columns != milp.columns or len(saved) != 16 * (1 + rows + columns):
        return None
    return np.frombuffer(saved, float, columns, offset=16 * (1 + rows)).copy()


@functools.lru_cache(maxsize=None, typed=True)
def _check_parameter(name: str, value: Value) -> None:
    """CBC takes abbreviations and actions where a parameter goes, so names must be in full."""
    DIALECT.check(name, value)
    _, described = run_child([_program(), f"-{name}??"], 10)
    match = re.search(rf"Match for `{name}': (\S+)", described)
    in_full = match is not None and re.sub(r"[()]", "", match[1]).lower() == name.lower()
    takes_value = in_full and re.search("Range of values|Possible options", described)
    if not takes_value or run_child([_program(), *_words({name: value}), "-quit"], 10)[0]:
        raise DIALECT.bad_parameter(name, value)


@functools.cache
def _program() -> str:
    return cbcbox.cbc_bin_path()
