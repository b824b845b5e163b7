"""Mistakes in configurations, found before a run starts and not hours into it."""

import numpy as np
from scipy import sparse

from bench.configuration import Configuration
from bench.running import environment
from bench.running.messages import Setup
from bench.running.programs import program_digest
from bench.solvers import get_solver
from bench.solvers.checked import CheckedSolver
from bench.solvers.protocol import Request, Status
from bench.suites.suite import Suite
from encoders.milp import Milp
from networks.errors import InputError


def checked_setup(suite: Suite, jobs: int | None, is_local: bool) -> Setup:
    ours = [each for each in suite.configurations if not each.entrant]
    solvers = {each.axes.build: (each.solver, each.program) for each in ours}
    adapters = {build: _as_built_now(*arguments) for build, arguments in solvers.items()}
    versions = {build: adapter.version() for build, adapter in adapters.items()}
    builds = {build: adapter.fingerprint() for build, adapter in adapters.items()}
    for each in {(c.axes.build, c.axes.parameters): c for c in ours if c.parameters}.values():
        _try_parameters(each)
    for each in suite.configurations:
        if each.entrant:
            versions[each.solver] = each.entrant.version
            builds[each.solver] = program_digest(each.solver, each.entrant, must_exist=is_local)
    jobs = jobs or environment.cores()
    return Setup(environment.code(), versions, builds, solvers, suite.memory_mb, jobs)


def refuse_rebuilt(setup: Setup) -> None:
    for build, (solver, program) in setup.solvers.items():
        if program and _as_built_now(solver, program).fingerprint() != setup.builds[build]:
            raise InputError(f"{program} was rebuilt during the run; run it again with --fresh")


def _as_built_now(solver: str, program: str | None) -> CheckedSolver:
    return get_solver.__wrapped__(solver, program) if program else get_solver(solver, None)


def _try_parameters(chosen: Configuration) -> None:
    name, parameters = chosen.solver, chosen.parameters
    zero, one = np.zeros(1), np.ones(1)
    milp = Milp(sparse.csr_array([[1.0]]), zero, one, zero, one, np.ones(1, bool), one)
    solution = get_solver(name, chosen.program).solve(
        milp, Request(seconds=10, parameters=parameters)
    )
    if solution.status is Status.ERROR:
        raise InputError(f"{name} refuses the parameters {parameters}: {solution.message}")
