"""The names that users choose among. Imports nothing heavy, so that `--help` stays quick."""

import encoders

STRATEGIES = ("auto", "milp")
FORMULATIONS = encoders.FORMULATIONS
PROFILES = ("default", "tuned")
OPEN_SOLVERS = ("scip", "highs", "cbc")
DEFAULT_SOLVER = "scip"
DEFAULT_FORMULATION = encoders.DEFAULT_FORMULATION


def default_profile(strategy: str) -> str:
    return "tuned" if strategy == "auto" else "default"
