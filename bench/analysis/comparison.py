"""Configurations against each other: counts, means, ratios and seed noise."""

import numpy as np
import pandas as pd

from bench.analysis.run import Run
from bench.analysis.statistics import interval, resampled_means, shifted_geometric_mean

VIRTUAL_BEST = "virtual best"
OUTCOMES = ("unsat", "sat", "optimal", "infeasible", "wrong", "unknown", "timeout", "memout",
            "error", "skipped")  # fmt: skip


def outcome_counts(run: Run) -> pd.DataFrame:
    """Configurations x outcomes, in jobs. A wrong verdict counts as `wrong` alone."""
    outcomes = run.jobs.verdict.mask(run.jobs.wrong, "wrong")
    counts = outcomes.groupby(run.jobs.configuration).value_counts().unstack(fill_value=0)
    return counts.loc[run.configurations.index, [name for name in OUTCOMES if name in counts]]


def standings(run: Run) -> pd.DataFrame:
    """Instances `tried` and `decided`, and `mean` seconds on those that all configurations ran."""
    seconds, decided = run.seconds, run.decided_seconds.notna()
    if seconds.shape[1] > 1:
        seconds = seconds.assign(**{VIRTUAL_BEST: seconds.min(axis=1)})
        decided = decided.assign(**{VIRTUAL_BEST: decided.any(axis=1)})
    means = shifted_geometric_mean(seconds.dropna(), run.shift)
    counts = pd.DataFrame({"tried": seconds.count(), "decided": decided.sum()})
    names = run.configurations.index.union(counts.index, sort=False)
    return counts.reindex(names, fill_value=0).assign(mean=means)


def leader(run: Run) -> str:
    """The configuration that decided most instances; among equals, the quickest."""
    table = standings(run).loc[run.seconds.columns]
    return table.sort_values(["decided", "mean"], ascending=[False, True]).index[0]


def ratios(run: Run, reference: str) -> pd.DataFrame:
    """Each configuration's mean time over the reference's, on the instances that both ran."""
    logs = np.log1p(run.seconds / run.shift).dropna(subset=[reference])
    own = logs.drop(columns=reference).dropna(axis=1, how="all")
    paired = own.notna().to_numpy()
    sides = np.hstack([paired, own.fillna(0), paired * logs[[reference]].to_numpy()])

    def ratio(means: np.ndarray) -> np.ndarray:
        weight, mine, theirs = np.split(means, 3, axis=-1)
        # A resample may hold no instance that both ran.
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.expm1(mine / weight) / np.expm1(theirs / weight)

    if own.empty:
        return pd.DataFrame(columns=["instances", "ratio", "low", "high"])
    low, high = interval(ratio(resampled_means(sides)))
    table = pd.DataFrame(
        {"instances": own.count(), "ratio": ratio(sides.mean(axis=0)), "low": low, "high": high}
    )
    table.loc[table.instances < 2, ["low", "high"]] = np.nan
    return table


def seed_noise(run: Run) -> pd.DataFrame:
    """For each method, the spread of time between `repeats` and between `solvers`, as factors.

    `noise_share` is the part of the variance between solvers that repeats alone would produce.
    """
    logs = np.log(run.ran.charged_seconds + run.shift)
    cells = logs.groupby([run.ran.method, run.ran.instance, run.ran.solver], sort=False)
    repeated = cells.agg(["mean", "var", "count"]).dropna()
    repeated["error"] = repeated["var"] / repeated["count"]
    instances = repeated.groupby(["method", "instance"], sort=False).agg(
        within=("var", "mean"), error=("error", "mean"), between=("mean", "var")
    )
    # Time-outs all round have no spread, and would hide that of the rest.
    methods = instances[instances.between > 1e-12].groupby("method", sort=False)
    variances = methods.mean()
    return pd.DataFrame(
        {
            "instances": methods.size(),
            "repeats": np.exp(np.sqrt(variances.within)),
            "solvers": np.exp(np.sqrt(variances.between)),
            "noise_share": (variances.error / variances.between).clip(upper=1),
        }
    )
