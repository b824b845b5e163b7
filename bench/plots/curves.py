"""A step curve for each configuration: the cactus, the performance profile and bound traces."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bench.analysis.comparison import VIRTUAL_BEST
from bench.analysis.run import Run, limit_text
from bench.plots import canvas, marks
from bench.plots.canvas import Plot

MOST_CURVES_A_PANEL = 7
MOST_STEPS = 120
TRACED_INSTANCES = 3
BEST: dict[str, Any] = {"color": "#d4d4d4", "linewidth": 4, "drawstyle": "steps-post"}


def cactus(run: Run) -> Iterator[Plot]:
    seconds = run.decided_seconds.loc[run.offered_to_all].clip(lower=marks.SHORTEST_SECONDS)
    if seconds.empty:
        return
    limit = run.ran.timeout.max()
    span = (seconds.min(axis=None) / 1.5, max(limit, seconds.max(axis=None)))
    if np.isnan(span[0]):
        span = (limit / 100, limit)
    title = f"Instances decided within a given time, of {len(seconds):,}"
    curves = {name: _cumulative(seconds[name], span) for name in seconds}
    figure, grid, keys = _curve_panels(run, curves, title, "time (s)", "instances decided")
    best = _cumulative(seconds.min(axis=1), span)
    for axes in grid:
        axes.axvline(limit, **marks.LIMIT)
        if len(curves) > 1:
            keys[VIRTUAL_BEST] = axes.plot(*best, **BEST, zorder=1.9)[0]
    canvas.log_axis(grid[0], "x", most_ticks=5)
    grid[0].set_ylim(0, 1.05 * max(best[1][-1], 1))
    grid[0].yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5]))
    canvas.add_legend(figure, keys | {f"limit, {limit_text(run.ran)}": marks.key(**marks.LIMIT)})
    yield Plot("cactus", "Cactus plot: higher and further left is better.", figure)


def performance_profile(run: Run) -> Iterator[Plot]:
    seconds = run.decided_seconds.loc[run.offered_to_all].dropna(how="all")
    seconds = seconds.clip(lower=marks.SHORTEST_SECONDS)
    if min(seconds.shape) < 2:
        return
    factors = seconds.div(seconds.min(axis=1), axis=0)
    span = (1.0, max(10.0, 1.5 * factors.max(axis=None)))
    curves = {name: _cumulative(factors[name], span) for name in factors}
    limit = limit_text(run.ran)
    title = f"Performance profile, on the {len(factors):,} instances decided within {limit}"
    figure, grid, keys = _curve_panels(run, curves, title, "time / best time", "instances decided")
    canvas.log_axis(grid[0], "x", most_ticks=5)
    grid[0].set_yticks(np.linspace(0, len(factors), 5))
    grid[0].yaxis.set_major_formatter(PercentFormatter(len(factors), decimals=0))
    canvas.add_legend(figure, keys)
    caption = "The share of instances decided within a factor of the quickest configuration."
    yield Plot("profile", caption, figure)


def _cumulative(values: pd.Series, span: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """How many values are at most x, across `span`."""
    ordered = np.sort(values.dropna())
    x = np.array([span[0], *ordered[canvas.spread(len(ordered), MOST_STEPS)], span[1]])
    return x, np.searchsorted(ordered, x, side="right")


def _curve_panels(
    run: Run, curves: dict[str, tuple[np.ndarray, np.ndarray]], title: str, xlabel: str, ylabel: str
) -> tuple[Figure, Sequence[Axes], dict[str, Artist]]:
    """One panel if the curves are few, and otherwise one for each method."""
    if len(curves) <= MOST_CURVES_A_PANEL:
        figure, grid = canvas.wrapped_panels(title, 1, xlabel, ylabel)
        styles = _curve_styles(run, list(curves))
        keys = {name: grid[0].plot(*curves[name], **styles[name])[0] for name in curves}
        return figure, grid, dict(keys)
    methods = run.configurations.loc[list(curves)].groupby("method", sort=False)
    figure, grid = canvas.wrapped_panels(title, len(methods), xlabel, ylabel)
    for axes, (method, configurations) in zip(grid, methods, strict=True):
        axes.set_title(canvas.shorten(str(method), 24))
        for name, style in _curve_styles(run, list(configurations.index)).items():
            axes.plot(*curves[name], **style)
    return figure, grid, marks.solver_keys(run, run.ran)


def _curve_styles(run: Run, names: list[str]) -> dict[str, dict[str, Any]]:
    """The solver sets colour and marker, and the method the dashes."""
    configurations = run.configurations.loc[names]
    solvers = marks.solver_marks(run)
    dashes = dict(zip(configurations.method.unique(), cycle(marks.DASHES)))
    return {
        name: {
            **solvers[solver],
            "linestyle": dashes[method],
            "drawstyle": "steps-post",
            "markevery": (0.04 * index, 0.2),
        }
        for index, (name, solver, method) in enumerate(configurations.itertuples())
    }


def bound_traces(run: Run) -> Iterator[Plot]:
    """The solvers' progress on the instances that kept most of them searching longest."""
    jobs = run.ran[run.ran.trace.map(len) > 1].drop_duplicates(["instance", "configuration"])
    if jobs.empty:
        return
    interest = jobs.groupby(["instance", "method"]).agg(
        solvers=("solver", "size"), decided=("decided", "any"), seconds=("seconds", "sum")
    )
    ranked = interest.sort_values(list(interest.columns), ascending=False).index
    chosen = ranked[:TRACED_INSTANCES]
    title = f"Proven bound against solver time (limit {limit_text(jobs)})"
    figure, grid = canvas.panels(title, 1, len(chosen), 2.6, sharex=False, sharey=False)
    solvers = marks.solver_marks(run)
    for axes, (instance, method) in zip(grid[0], chosen, strict=True):
        axes.set_title(f"{canvas.shorten(instance, 26)}\n{canvas.shorten(method, 26)}".strip())
        axes.set_xlabel("solver time (s)")
        for job in jobs[(jobs.instance == instance) & (jobs.method == method)].itertuples():
            trace = np.array(job.trace, dtype=float)[canvas.spread(len(job.trace), MOST_STEPS)]
            end = {} if job.decided else {"markerfacecolor": "white"}
            axes.step(*trace.T, where="post", markevery=[-1], **solvers[job.solver], **end)
    grid[0, 0].set_ylabel("bound on the objective")
    canvas.add_legend(figure, marks.solver_keys(run, jobs) | marks.undecided_key())
    caption = "How the proven bound rose during the search. A property holds once it clears zero."
    yield Plot("traces", caption, figure)
