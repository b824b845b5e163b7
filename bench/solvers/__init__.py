"""Solvers by name. A solver's library is imported only when it is asked for."""

import functools
import importlib
from typing import TYPE_CHECKING

from networks.errors import InputError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

    from bench.solvers.checked import CheckedSolver

OPEN_SOLVERS = ("scip", "highs", "cbc")
DEFAULT_SOLVER = "scip"
BUILT_IN = (*OPEN_SOLVERS, "gurobi", "cplex", "mosek")
ENTRY_POINT_GROUP = "relubench.solvers"


def solver_names() -> tuple[str, ...]:
    """Every solver that has an adapter, whether or not its library is installed."""
    return (*BUILT_IN, *sorted(_entry_points().names - set(BUILT_IN)))


@functools.cache
def get_solver(name: str) -> "CheckedSolver":
    """The named adapter, with its answers checked. InputError if it is unknown or unavailable."""
    from bench.solvers.checked import CheckedSolver

    try:
        if name in BUILT_IN:
            return CheckedSolver(importlib.import_module(f"bench.solvers.{name}"))
        if name not in solver_names():
            raise InputError(f"unknown solver {name!r}; choose from {', '.join(solver_names())}")
        return CheckedSolver(_entry_points()[name].load(), _entry_points()[name].module)
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise InputError(f"solver {name} needs a missing package: pip install {package}") from None
    except (ImportError, AttributeError, OSError) as error:
        raise InputError(f"solver {name} cannot be loaded: {error}") from None


def _entry_points() -> "EntryPoints":
    from importlib.metadata import entry_points

    return entry_points(group=ENTRY_POINT_GROUP)
