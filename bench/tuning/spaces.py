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
        "separating/maxrounds": (0,),
        "separating/maxroundsroot": (3, 10),
        "presolving/maxrestarts": (0,),
        "propagating/maxrounds": (0, 1),
        "branching/relpscost/maxreliable": (1.0, 2.0),
        "branching/relpscost/sbiterquot": (0.1,),
        "branching/relpscost/maxlookahead": (4,),
    },
    "highs": {
        "mip_heuristic_effort": (0.0,),
        "mip_heuristic_run_feasibility_jump": (False,),
        "mip_heuristic_run_rins": (False,),
        "mip_heuristic_run_rens": (False,),
        "mip_heuristic_run_root_reduced_cost": (False,),
        "mip_allow_restart": (False,),
        "mip_allow_cut_separation_at_nodes": (False,),
        "mip_pscost_minreliable": (0, 1, 2, 4),
        "mip_pool_soft_limit": (1, 100),
        "mip_lp_age_limit": (2,),
    },
    "cbc": {
        "heuristicsOnOff": ("off",),
        "cutsOnOff": ("off", "root"),
        "passCuts": (1, 5),
        "strongBranching": (2, 10),
        "trustPseudocosts": (1, 3),
        "strongBoostRows": (0,),
        "strongBoostSize": (0,),
        "cgraph": ("off",),
        "scaling": ("off",),
        "nodeStrategy": ("hybrid", "depth"),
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
