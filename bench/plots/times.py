"""Time against width, depth, radius and instance."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bench.analysis.run import Run, limit_text
from bench.plots import canvas, marks
from bench.plots.canvas import Plot

MOST_COLUMNS = 4
MOST_INSTANCES = 200
AXIS_LABELS = {
    "width": "width",
    "depth": "depth (hidden layers)",
    "radius_fraction": "radius / attack radius",
}
MEDIANS = (
    "Medians, with an undecided job counted as the limit. A hollow mark above the limit shows "
    "where any job was undecided."
)


def against_size(run: Run) -> Iterator[Plot]:
    for family, sweep in run.main_sweeps.items():
        for x, fixed in (("width", "depth"), ("depth", "width")):
            jobs = sweep[sweep.groupby(fixed)[x].transform("nunique") > 1]
            if len(jobs):
                title = f"Median time to a proof against {x} ({run.sweep_name(family)})"
                figure = _time_grid(run, jobs, x, [fixed], title)
                name = canvas.family_name(f"time-{x}", family, len(run.main_sweeps))
                yield Plot(name, f"Time against {x}. {MEDIANS}", figure)


def against_radius(run: Run) -> Iterator[Plot]:
    """Two fractions are an ordinary sweep with its violated share; three make a curve."""
    size = ["width", "depth"]
    placed = run.ran.dropna(subset=["family", *size, "radius_fraction"])
    swept = placed[placed.groupby(["series", *size]).radius_fraction.transform("nunique") > 2]
    for family, jobs in swept.groupby("series"):
        title = f"Median time against the radius ({family})"
        figure = _time_grid(run, jobs, "radius_fraction", size, title)
        name = canvas.family_name("time-radius", str(family), swept.series.nunique())
        yield Plot(name, f"Time against the radius. {MEDIANS}", figure)


def _time_grid(run: Run, jobs: pd.DataFrame, x: str, fixed: list[str], title: str) -> Figure:
    """A row for each method, and a column for each of a few values of `fixed`."""
    groups = list(jobs.groupby(fixed))
    groups = [groups[index] for index in canvas.spread(len(groups), MOST_COLUMNS)]
    methods = list(jobs.method.unique())
    height = max(1.2, 3.0 / len(methods))
    figure, grid = canvas.panels(title, len(methods), len(groups), height)
    limit = jobs.timeout.max()
    step = 10 ** (0.6 / height)  # About a marker's height.
    solvers = {s: mark for s, mark in marks.solver_marks(run).items() if s in set(jobs.solver)}
    for column, (values, group) in enumerate(groups):
        heading = ", ".join(f"{name} {v:g}" for name, v in zip(fixed, values, strict=True))
        grid[0, column].set_title(heading)
        grid[-1, column].set_xlabel(AXIS_LABELS[x])
        cells = group.groupby(["method", "solver", x]).agg(
            seconds=("charged_seconds", "median"), decided=("decided", "all")
        )
        for (method, solver), line in cells.groupby(["method", "solver"]):
            # Each solver has its own height above the limit, so that none hides another.
            undecided_at = limit * step ** (1 + list(solvers).index(solver))
            _time_line(grid[methods.index(method), column], line, undecided_at, solvers[solver])
    for axes in grid.flat:
        axes.axhline(limit, **marks.LIMIT)
    for axes, method in zip(grid[:, 0], methods, strict=True):
        axes.set_ylabel(f"{canvas.shorten(method, 16)}\ntime (s)".strip())
    canvas.log_axis(grid[0, 0], "y", most_ticks=7)
    # Heights above the limit are not times, and get no ticks.
    bottom = grid[0, 0].get_ylim()[0]
    ticks = [y for y in grid[0, 0].get_yticks() if bottom <= y <= limit]
    grid[0, 0].set_yticks(ticks if len(ticks) > 1 else sorted({*ticks, limit}))
    grid[0, 0].set_ylim(top=limit * step ** (len(solvers) + 1))
    if x == "radius_fraction":
        grid[0, 0].xaxis.set_major_locator(MaxNLocator(16 // len(groups), steps=[1, 2, 5]))
    else:
        canvas.sweep_axis(grid[0, 0], np.sort(jobs[x].unique()), 16 // len(groups))
    limit_key = {f"limit, {limit_text(jobs)}": marks.key(**marks.LIMIT)}
    canvas.add_legend(figure, marks.solver_keys(run, jobs) | marks.undecided_key() | limit_key)
    return figure


def _time_line(axes: Axes, cells: pd.DataFrame, undecided_at: float, mark: dict) -> None:
    x = cells.index.get_level_values(-1)
    axes.plot(x, cells.seconds.clip(lower=marks.SHORTEST_SECONDS), **mark)
    undecided = x[~cells.decided]
    axes.plot(undecided, np.full(len(undecided), undecided_at), **mark, **marks.HOLLOW)


def by_instance(run: Run) -> Iterator[Plot]:
    """Stands in for the sweep's figures where instances have no width or depth."""
    if run.main_sweeps or len(run.seconds) < 2:
        return
    order = run.seconds.mean(axis=1).sort_values(kind="stable").index
    positions = canvas.spread(len(order), MOST_INSTANCES)
    seconds = run.seconds.loc[order[positions]].clip(lower=marks.SHORTEST_SECONDS)
    decided = run.decided_seconds.loc[seconds.index].notna()
    methods = run.configurations.loc[seconds.columns].groupby("method", sort=False)
    title = f"Time on each instance (limit {limit_text(run.ran)})"
    figure, grid = canvas.wrapped_panels(title, len(methods), "instance, by mean time", "time (s)")
    solvers = marks.solver_marks(run)
    for axes, (method, configurations) in zip(grid, methods, strict=True):
        axes.set_title(canvas.shorten(str(method), 24))
        for name, solver in configurations.solver.items():
            # Each solver has its own height above the limit, so that none hides another.
            raised = seconds[name] * 1.3 ** (1 + list(solvers).index(solver))
            for heights, style in (
                (seconds[name].where(decided[name]), {"linestyle": "none"}),
                (raised.mask(decided[name]), marks.HOLLOW),
            ):
                axes.plot(positions + 1, heights, **solvers[solver], **style)
    canvas.log_axis(grid[0], "y")
    grid[0].xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    canvas.add_legend(figure, marks.solver_keys(run, run.ran) | marks.undecided_key())
    caption = "Time on each instance, easiest first. Undecided ones are hollow, above their limit."
    yield Plot("instances", caption, figure)
