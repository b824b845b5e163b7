"""Mistakes in configurations, found before a run starts and not hours into it."""

import numpy as np
from scipy import sparse

from bench.running import environment
from bench.running.messages import Setup
from bench.running.programs import program_digest
from bench.solvers import get_solver
from bench.solvers.protocol import Request, Status
from bench.suites.suite import Suite
from encoders.milp import Milp
from networks.errors import InputError


def checked_setup(suite: Suite, jobs: int | None, is_local: bool) -> Setup:
    ours = [each for each in suite.configurations if not each.entrant]
    adapters = {each.solver: get_solver(each.solver) for each in ours}
    versions = {name: adapter.version() for name, adapter in adapters.items()}
    builds = {name: adapter.fingerprint() for name, adapter in adapters.items()}
    for name, parameters in {(each.solver, each.axes.parameters) for each in ours}:
        if parameters:
            _try_parameters(name, dict(parameters))
    for each in suite.configurations:
        if each.entrant:
            versions[each.solver] = each.entrant.version
            builds[each.solver] = program_digest(each.solver, each.entrant, must_exist=is_local)
    jobs = jobs or environment.cores()
    return Setup(environment.code(), versions, builds, tuple(adapters), suite.memory_mb, jobs)


def _try_parameters(name: str, parameters: dict) -> None:
    zero, one = np.zeros(1), np.ones(1)
    milp = Milp(sparse.csr_array([[1.0]]), zero, one, zero, one, np.ones(1, bool), one)
    solution = get_solver(name).solve(milp, Request(seconds=10, parameters=parameters))
    if solution.status is Status.ERROR:
        raise InputError(f"{name} refuses the parameters {parameters}: {solution.message}")
