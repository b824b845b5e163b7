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

from bench.solvers.cbc_log import read_log
from bench.solvers.checked import objective_at
from bench.solvers.child_process import run_child
from bench.solvers.clock import Clock
from bench.solvers.protocol import Request, Solution, Status
from bench.solvers.settings import ABSOLUTE_GAP, Settings, Value, bad_parameter, chosen_settings
from encoders.files import mps_lines
from encoders.milp import Milp
from networks.arrays import Array

PROFILES: dict[str, Settings] = {
    "default": {},
    "tuned": {"heuristicsOnOff": "off", "cutsOnOff": "off"},
}
RESERVED = ("seconds", "cutoff", "increment", "maxSolutions", "direction", "threads")


def version() -> str:
    return f"cbcbox {metadata.version('cbcbox')} (PuLP {metadata.version('pulp')})"


def solve(milp: Milp, request: Request) -> Solution:
    clock = Clock(request.seconds)
    with tempfile.TemporaryFile("w+") as model:  # Nameless, so nothing can be left behind.
        model.writelines(mps_lines(replace(milp, offset=0.0)))
        model.flush()
        clock.loaded()
        return clock.stamp(_run(milp, model, request, clock))


def _run(milp: Milp, model: IO[str], request: Request, clock: Clock) -> Solution:
    with tempfile.TemporaryFile() as values, tempfile.TemporaryFile("w+") as report:
        files = [file.fileno() for file in (model, values, report)]
        paths = [f"/dev/fd/{file}" for file in files]
        arguments = [
            cbcbox.cbc_bin_path(),
            "-import",
            paths[0],
            "-increment",
            "1e-9",
            "-ratio",
            "0",
            "-allow",
            "1e-9",
            "-sec",
            str(clock.remaining),
        ]
        if request.cutoff is not None:
            arguments += ["-cutoff", repr(request.cutoff - milp.offset)]
        arguments += ["-solve", "-solution", paths[2], "-saveSolution", paths[1]]
        _, log = run_child(arguments, clock.remaining, files)
        answer = read_log(log, not clock.remaining)
        if answer.status is Status.OPTIMAL:
            point = np.frombuffer(values.read(), float, offset=16)[
                -2 * milp.columns : -milp.columns
            ]
            return replace(answer, incumbent=point, bound=objective_at(milp, point) - ABSOLUTE_GAP)
        return replace(answer, bound=answer.bound + milp.offset)
