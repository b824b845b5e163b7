"""Configurations against each other: counts, means, ratios and seed noise."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from bench.analysis.run import Run
from bench.analysis.statistics import Estimate, ratio_of_means, shifted_geometric_mean
from bench.configuration import REPEATS

VIRTUAL_BEST = "virtual best"
OUTCOMES = ("unsat", "sat", "optimal", "infeasible", "wrong", "unknown", "timeout", "memout",
            "error", "skipped")  # fmt: skip


class Compared(NamedTuple):
    """`ratio` is the time of `name` over that of `other`."""

    name: str
    other: str
    instances: int
    ratio: Estimate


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


def reference(run: Run) -> str:
    """The one that the suite names, or else the one that decided most, and quickest."""
    named = [name for name in run.references if name in run.seconds]
    table = standings(run).loc[named or run.seconds.columns]
    return table.sort_values(["decided", "mean"], ascending=[False, True]).index[0]


def time_ratio(run: Run, own: pd.Series, other: pd.Series) -> tuple[int, Estimate] | None:
    """How many instances have a time on both sides, and the ratio of the shifted means there."""
    both = pd.concat([own, other], axis=1).dropna()
    if both.empty:
        return None
    return len(both), ratio_of_means(both.to_numpy(), run.shift, run.units[both.index].to_numpy())


def time_ratios(run: Run, pairs: Iterable[tuple[str, str]]) -> Iterator[Compared]:
    for other, name in pairs:
        both_ran = name != other and {name, other} <= set(run.seconds)
        if both_ran and (found := time_ratio(run, run.seconds[name], run.seconds[other])):
            yield Compared(name, other, *found)


def against_reference(run: Run) -> list[Compared]:
    return list(time_ratios(run, product([reference(run)], run.seconds)))


def against_itself(run: Run) -> Iterator[Compared]:
    """Every other repeat of a configuration against the rest: a control, whose ratio is 1."""
    for name, jobs in run.ran.groupby("configuration", sort=False):
        half = jobs.groupby(list(REPEATS)).ngroup() % 2
        logs = np.log1p(jobs.charged_seconds / run.shift).groupby([half, jobs.instance]).mean()
        seconds = np.expm1(logs) * run.shift
        if half.any() and (found := time_ratio(run, seconds[1], seconds[0])):
            yield Compared(str(name), str(name), *found)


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
