"""Mistakes in configurations, found before a run starts and not hours into it."""

import shutil
import sys

import numpy as np
from scipy import sparse

from bench.solvers import get_solver
from bench.solvers.protocol import Request, Status
from bench.suites.suite import Configuration, Entrant
from encoders.milp import Milp
from networks.errors import InputError


def check_solvers(configurations: list[Configuration], is_local: bool) -> dict[str, str]:
    """The version of each solver that the configurations use."""
    ours = [each for each in configurations if not each.entrant]
    names = dict.fromkeys(each.solver for each in ours)
    versions = {name: get_solver(name).version() for name in names}
    for name, parameters in {(each.solver, each.parameters) for each in ours if each.parameters}:
        _try_parameters(name, dict(parameters))
    for each in configurations:
        if each.entrant and is_local:
            _find_program(each.solver, each.entrant)
    return versions


def _find_program(name: str, entrant: Entrant) -> None:
    program = entrant.command[0].replace("{python}", sys.executable)
    if not shutil.which(entrant.folder / program if "/" in program else program):
        raise InputError(f"entrant {name}: {program} is not an executable program")


def _try_parameters(name: str, parameters: dict) -> None:
    zero, one = np.zeros(1), np.ones(1)
    milp = Milp(sparse.csr_array([[1.0]]), zero, one, zero, one, np.ones(1, bool), one)
    solution = get_solver(name).solve(milp, Request(seconds=10, parameters=parameters))
    if solution.status is Status.ERROR:
        raise InputError(f"{name} refuses the parameters {parameters}: {solution.message}")
