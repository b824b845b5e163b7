"""Why a wall stands where it does: unstable ReLUs, model strength, and each tightening."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bench.analysis.frame import PHASES, decided_by_bounds
from bench.analysis.run import Run

UNSTABLE_BANDS = {
    "1 to 10": 10, "11 to 30": 30, "31 to 100": 100, "101 to 300": 300, "over 300": np.inf,
}  # fmt: skip
STEP_MEASURES = {
    "binaries": "Binaries",
    "preparing": "Bounds and encoding (s)",
    "solving": "Solver (s)",
    "decided": "Decided (%)",
}


def decided_by_unstable(run: Run) -> pd.DataFrame:
    """The `mean` decided and the `size`, by `method` and `band` of unstable ReLUs."""
    jobs = solver_jobs(run)
    band = pd.cut(jobs.unstable, [0, *UNSTABLE_BANDS.values()], labels=list(UNSTABLE_BANDS))
    groups = jobs.decided.groupby([jobs.method, band.astype(str).rename("band")], sort=False)
    return groups.agg(["mean", "size"])


def solver_jobs(run: Run) -> pd.DataFrame:
    """The jobs in which a solver got one model with unstable ReLUs."""
    ran = run.ran
    return ran[(ran.strategy == "milp") & (ran.unstable > 0) & (ran.solver_seconds > 0)]


def model_strength(sweep: pd.DataFrame) -> pd.DataFrame:
    """Median `big_m` and root `gap` by formulation and depth. Empty with fewer than two depths.

    They are taken at the greatest width that has models for most formulations and depths.
    """
    jobs = sweep[sweep.strategy == "milp"]
    coverage = jobs[jobs.big_m > 0].groupby(["width", "formulation"]).depth.nunique()
    width = coverage.groupby("width").sum().iloc[::-1].idxmax() if len(coverage) else 0
    models = jobs[jobs.width == width].drop_duplicates(["instance", "formulation"])
    models = models.assign(
        gap=(-models.root_bound).clip(lower=0).mask(decided_by_bounds(models), 0)
    )
    groups = models.sort_values("depth", kind="stable").groupby(
        ["formulation", "depth"], sort=False
    )
    medians = groups[["width", "big_m", "gap"]].median().reset_index()
    return medians if medians.depth.nunique() > 1 else medians.iloc[:0]


def tightening_steps(run: Run) -> pd.DataFrame:
    """Means of STEP_MEASURES `_before` and `_after` each step, on the jobs run with both."""
    jobs = run.ran[run.ran.strategy == "milp"]
    measures = pd.DataFrame(
        {
            "binaries": jobs.binaries.mask(decided_by_bounds(jobs), 0),
            "preparing": jobs.bounds_seconds + jobs.encoding_seconds,
            "solving": jobs.loading_seconds + jobs.solver_seconds,
            "decided": 100.0 * jobs.decided,
        }
    )
    means = measures.groupby([jobs.formulation, jobs.instance, jobs.solver, jobs.profile]).mean()
    firsts = jobs.drop_duplicates("formulation").dropna(subset="formulation")
    present = {job.formulation: run.settings[job.configuration] for job in firsts.itertuples()}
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


def _steps_among(formulations: dict[str, dict[str, str]]) -> Iterator[tuple[str, str]]:
    """Each follows the first with its bounds, or else the last with its rows, or else the last."""
    names = list(formulations)
    for position, after in enumerate(names[1:], 1):
        bounds, rows = (
            [name for name in names[:position] if formulations[name][a] == formulations[after][a]]
            for a in ("bounds", "rows")
        )
        yield (bounds[:1] or rows or names[:position])[-1], after


def last_stage(jobs: pd.DataFrame) -> pd.Series:
    """Where each job ended: `bounds`, `root` or `tree`."""
    reached = jobs.loading_seconds + jobs.solver_seconds > 0
    return pd.Series(np.select([jobs.nodes > 1, reached], ["tree", "root"], "bounds"), jobs.index)


def stage_seconds(jobs: pd.DataFrame) -> pd.DataFrame:
    solving, in_tree = jobs.loading_seconds + jobs.solver_seconds, jobs.nodes > 1
    before = jobs[[f"{phase}_seconds" for phase in PHASES[: PHASES.index("loading")]]].sum(axis=1)
    return pd.DataFrame({"bounds": before, "root": solving * ~in_tree, "tree": solving * in_tree})
