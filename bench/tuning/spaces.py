"""The parameters that `tune` varies, each with the values to try besides the solver's default."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from bench.configuration import Configuration
from bench.solvers.conformance.models import small_model
from bench.solvers.protocol import Request, Status
from bench.solvers.settings import Settings, Value
from networks.errors import InputError

Space: TypeAlias = Mapping[str, Sequence[Value]]

SPACES: dict[str, Space] = {
    "scip": {
        "heuristics": ("off", "fast"),
        "separating": ("off", "fast"),
        "presolving": ("off", "fast"),
    },
    "highs": {
        "mip_heuristic_effort": (0.0,),
    },
    "cbc": {
        "heuristicsOnOff": ("off",),
    },
    "gurobi": {
        "Heuristics": (0.0,),
        "Cuts": (0, 1),
        "MIPFocus": (2, 3),
        "Presolve": (0, 1, 2),
        "VarBranch": (0, 1, 3),
    },
    "cplex": {
        "mip.strategy.heuristicfreq": (-1,),
        "mip.limits.cutpasses": (-1, 1, 5),
        "emphasis.mip": (2, 3),
        "mip.strategy.probe": (-1, 2),
        "mip.strategy.variableselect": (2, 3, 4),
    },
    "mosek": {
        "MSK_IPAR_MIO_HEURISTIC_LEVEL": (0, 1),
        "MSK_IPAR_MIO_MAX_NUM_ROOT_CUT_ROUNDS": (0, 1, 5),
        "MSK_IPAR_MIO_MAX_NUM_RESTARTS": (0,),
        "MSK_IPAR_MIO_MIN_REL": (1, 10),
    },
}


def usable_space(base: Configuration, adapter: object) -> Space:
    """Without what the suite fixes, what this build lacks, and what a proof relies on."""
    listed = SPACES.get(base.solver) or getattr(adapter, "SPACE", {})
    space = {
        name: taken
        for name, values in listed.items()
        if name not in base.parameters
        and (taken := [value for value in values if _takes(base, {name: value})])
    }
    if not space:
        raise InputError(f"{base.solver} has no parameters to tune; a plug-in lists them in SPACE")
    return space


def _takes(base: Configuration, parameters: Settings) -> bool:
    request = Request(seconds=10, parameters=parameters)
    try:
        return base.solve(small_model([[1]], (0, 1), 1), request).status is not Status.ERROR
    except InputError:
        return False
