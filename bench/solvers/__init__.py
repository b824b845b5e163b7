"""Solvers by name. A solver's library is imported only when it is asked for."""

import functools
from typing import TYPE_CHECKING

from networks.errors import InputError
from networks.registry import Registry

if TYPE_CHECKING:
    from bench.solvers.checked import CheckedSolver
    from bench.solvers.program import Program

OPEN_SOLVERS = ("scip", "highs", "cbc")
DEFAULT_SOLVER = "scip"
BUILT_IN = (*OPEN_SOLVERS, "gurobi", "cplex", "mosek")
SOLVERS = Registry("solver", "relubench.solvers", {n: f"{__name__}.{n}" for n in BUILT_IN})
solver_names = SOLVERS.names  # Whether or not their libraries are installed.


@functools.cache
def get_solver(name: str, executable: str | None = None) -> "CheckedSolver":
    """The named adapter, with its answers checked. InputError if it is unknown or unavailable.

    With `executable`, it is that build of the solver, in place of the installed one.
    """
    from bench.solvers.checked import CheckedSolver

    if executable is None:
        return CheckedSolver(SOLVERS.load(name), name, SOLVERS.locate(name).partition(":")[0])
    program = get_program(name, executable)
    program.version()
    return CheckedSolver(program, name)


def get_program(name: str, executable: str | None = None) -> "Program":
    """The solver as a command-line program, by default under its usual name."""
    import pkgutil

    if name not in OPEN_SOLVERS:
        raise InputError(f"only {', '.join(OPEN_SOLVERS)} can be run as programs, not {name}")
    module = "cbc" if name == "cbc" else f"{name}_program"
    return pkgutil.resolve_name(f"{__name__}.{module}:{name.title()}Program")(executable)
