"""Why a wall stands where it does: growth, and what each tightening buys and costs."""

import numpy as np
import pandas as pd

from bench.analysis.run import Run
from bench.analysis.walls import ORDINARY_PARAMETERS

# Narrower networks measure fixed overheads, not growth.
FITTED_WIDTHS = 3
STEPS = (
    ("constant", "interval"),
    ("interval", "symbolic"),
    ("symbolic", "lp"),
    ("lp", "partition"),
    ("lp", "ideal"),
    ("lp", "branched"),
)
STEP_MEASURES = {
    "binaries": "Binaries",
    "preparing": "Bounds and encoding (s)",
    "solving": "Solver (s)",
    "decided": "Decided (%)",
}


def growth(run: Run) -> pd.DataFrame:
    """Power laws of median time against parameters, over the last widths up to each wall."""
    rows = []
    for sweep in run.main_sweeps.values():
        medians = sweep.groupby(["configuration", "depth", "width"]).charged_seconds.median()
        seconds = medians.to_dict()
        for wall in run.walls_of(sweep):
            last = wall.reach.cleared + (not wall.reach.at_least)
            sizes = list(zip(wall.sizes["width"], wall.sizes["network_parameters"], strict=True))
            points = np.array(
                [(size, seconds[wall.configuration, wall.depth, w]) for w, size in sizes[:last]]
            )[-FITTED_WIDTHS:]
            if len(points) < FITTED_WIDTHS or not (points > 0).all() or not np.ptp(points[:, 0]):
                continue
            exponent, intercept = np.polyfit(np.log(points[:, 0]), np.log(points[:, 1]), deg=1)
            with np.errstate(over="ignore"):
                extrapolated = np.exp(intercept + exponent * np.log(ORDINARY_PARAMETERS))
            rows.append(
                {
                    "family": wall.family,
                    "configuration": wall.configuration,
                    "depth": wall.depth,
                    "largest": points[-1, 0],
                    "exponent": exponent,
                    "censored": not wall.reach.at_least,
                    "extrapolated": extrapolated,
                }
            )
    return pd.DataFrame(rows)


def tightening_steps(run: Run) -> pd.DataFrame:
    """Means of STEP_MEASURES `_before` and `_after` each step, on the jobs run with both."""
    jobs = run.ran[run.ran.strategy == "milp"]
    measures = pd.DataFrame(
        {
            "binaries": jobs.binaries.mask(jobs.decided & (jobs.phase == "bounds"), 0),
            "preparing": jobs.bounds_seconds + jobs.encoding_seconds,
            "solving": jobs.loading_seconds + jobs.solver_seconds,
            "decided": 100.0 * jobs.decided,
        }
    )
    means = measures.groupby([jobs.formulation, jobs.instance, jobs.solver, jobs.profile]).mean()
    present = set(means.index.unique(0))
    rows = {}
    for before, after in _steps_among(present):
        old, new = means.loc[before].align(means.loc[after], join="inner")
        if len(old):
            rows[f"{before} to {after}"] = {
                "pairs": len(old),
                **old.where(new.notna()).mean().add_suffix("_before"),
                **new.where(old.notna()).mean().add_suffix("_after"),
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def _steps_among(formulations: set[str]) -> list[tuple[str, str]]:
    """A formulation that the run left out is stepped over."""
    parents = {after: before for before, after in STEPS}
    steps = []
    for after in parents:
        before = parents[after]
        while before not in formulations and before in parents:
            before = parents[before]
        if {before, after} <= formulations:
            steps.append((before, after))
    return steps
