"""The names that users choose among. Imports nothing heavy, so that `--help` stays quick."""

from prover import formulations, options

STRATEGIES = options.STRATEGIES
FORMULATIONS = tuple(formulations.PRESETS)
PROFILES = options.PROFILES
OPEN_SOLVERS = ("scip", "highs", "cbc")
DEFAULT_SOLVER = "scip"
DEFAULT_FORMULATION = formulations.DEFAULT_FORMULATION
