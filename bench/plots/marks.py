"""One colour and one marker a solver, and the other marks that figures share."""

from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.lines import Line2D

from bench.analysis.run import Run

# Okabe and Ito's palette for colour-blind readers, then Tol's.
SOLVERS = {
    "scip": ("#0072b2", "o"),
    "highs": ("#e69f00", "s"),
    "cbc": ("#009e73", "^"),
    "gurobi": ("#d55e00", "D"),
    "cplex": ("#cc79a7", "v"),
}
OTHER_COLOURS = ("#882255", "#56b4e9", "#999933", "#332288", "#cc6677", "#663300")
# Those easiest to tell apart in greyscale come first.
MARKERS = "os^Dv*<PX"
DASHES = ("-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)), (0, (8, 3)))
LIMIT: dict[str, Any] = {"color": "#555555", "linestyle": "--", "linewidth": 0.8}
ORDINARY: dict[str, Any] = {"color": "black", "linewidth": 1.0}
HOLLOW: dict[str, Any] = {"markerfacecolor": "white", "linestyle": "none"}
# Logarithmic axes have no zero.
SHORTEST_SECONDS = 1e-3


def solver_marks(run: Run) -> dict[str, dict[str, Any]]:
    """Keyword arguments of `plot` for each solver of the run."""
    solvers = run.configurations.solver.unique()
    taken = {SOLVERS[name][1] for name in solvers if name in SOLVERS}
    spare = zip(cycle(OTHER_COLOURS), cycle(each for each in MARKERS if each not in taken))
    marks = SOLVERS | dict(zip(sorted(set(solvers) - set(SOLVERS)), spare, strict=False))
    return {name: {"color": marks[name][0], "marker": marks[name][1]} for name in solvers}


def key(**style: Any) -> Line2D:
    return Line2D([], [], **style)


def solver_keys(run: Run, jobs: pd.DataFrame) -> dict[str, Artist]:
    marks = solver_marks(run)
    return {solver: key(**marks[solver]) for solver in jobs.solver.unique()}


def undecided_key(label: str = "timed out or undecided") -> dict[str, Artist]:
    return {label: key(color="black", marker="o", **HOLLOW)}
