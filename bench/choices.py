"""The names that users choose among. Imports nothing, so that `--help` stays quick."""

STRATEGIES = ("auto", "milp")
FORMULATIONS = ("constant", "interval", "symbolic", "lp", "partition", "ideal")
PROFILES = ("default", "tuned")
OPEN_SOLVERS = ("scip", "highs", "cbc")
DEFAULT_SOLVER = "scip"
DEFAULT_FORMULATION = "lp"
