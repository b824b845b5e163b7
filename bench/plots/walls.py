"""The walls against an ordinary network's size, and their fits against the shares decided."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bench.analysis.labels import percent
from bench.analysis.run import Run, limit_text
from bench.analysis.walls import NEAR_IN_WIDTH, ORDINARY_PARAMETERS, Unit, Wall
from bench.plots import canvas, marks
from bench.plots.canvas import Plot

PARAMETERS: Unit = "network_parameters"
BEYOND = {"at least": ">", "below": "<"}
MOST_DEPTHS = 4


def headlines(run: Run) -> Iterator[Plot]:
    for series, walls in _climbs(run):
        if sized := [wall for wall in walls if wall.size(PARAMETERS) > 0]:
            limit = limit_text(run.main_sweeps[series])
            title = f"Where proofs stop, given {limit} each ({run.sweep_name(series)})"
            yield Plot(
                canvas.family_name("walls", series, len(run.main_sweeps)),
                "Each wall in parameters, against the size of an ordinary network. Paired "
                "comparisons, which are sharper than these intervals, are in the tables.",
                _headline(run, sized, title),
            )


def _climbs(run: Run) -> Iterator[tuple[str, list[Wall]]]:
    """The walls of each series that has several widths, at a few of its depths."""
    for series, jobs in run.main_sweeps.items():
        depths = np.sort(jobs.depth.unique())
        shown = depths[canvas.spread(len(depths), MOST_DEPTHS)]
        if jobs.width.nunique() > 1:
            yield series, [wall for wall in run.walls_of(series) if wall.depth in shown]


def _configurations(run: Run, walls: list[Wall]) -> pd.DataFrame:
    return run.configurations[run.configurations.index.isin([w.configuration for w in walls])]


def _headline(run: Run, walls: list[Wall], title: str) -> Figure:
    configurations, depths = _configurations(run, walls), sorted({wall.depth for wall in walls})
    figure, grid = canvas.panels(title, 1, len(depths), 0.8 + 0.2 * len(configurations))
    # A gap sets each method's solvers apart.
    rows = np.arange(len(configurations)) + 0.5 * pd.factorize(configurations.method)[0]
    solvers = marks.solver_marks(run)
    sizes = [wall.size(PARAMETERS) for wall in walls]
    span = min(sizes) / 4, 2 * max(ORDINARY_PARAMETERS, *sizes)
    for wall in walls:
        axes = grid[0, depths.index(wall.depth)]
        row = rows[configurations.index.get_loc(wall.configuration)]
        mark = solvers[configurations.solver[wall.configuration]]
        _mark_wall(axes, wall, PARAMETERS, row, span, mark)
        if (accuracy := wall.mean("accuracy")) >= 0:
            place: dict = {"xycoords": ("axes fraction", "data"), "va": "center"}
            axes.annotate(percent(accuracy), (1, row), fontsize=8, color="#555555", **place)
    for axes, depth in zip(grid[0], depths, strict=True):
        axes.axvline(ORDINARY_PARAMETERS, **marks.ORDINARY)
        axes.set(title=f"depth {depth}", xlabel="parameters at the wall")
        axes.grid(False, axis="y")
    grid[0, 0].set(xlim=span, ylim=(rows[-1] + 0.8, -0.8))
    canvas.log_axis(grid[0, 0], "x", most_ticks=12 // len(depths) + 1)
    grid[0, 0].set_yticks(rows, [canvas.shorten(name) for name in configurations.index])
    keys = _wall_keys(walls) | {"an ordinary network": marks.key(**marks.ORDINARY)}
    if any(wall.mean("accuracy") >= 0 for wall in walls):
        keys["%: accuracy at the wall"] = marks.key(linestyle="none")
    canvas.add_legend(figure, keys)
    return figure


def _mark_wall(
    axes: Axes, wall: Wall, unit: Unit, height: float, span: tuple[float, float], mark: dict
) -> None:
    if wall.status in BEYOND:
        mark = mark | {"marker": BEYOND[wall.status]}
    else:
        ends = np.clip([wall.size(unit, end) for end in (wall.low, wall.high)], *span)
        axes.plot(ends, [height, height], color=mark["color"])
    axes.plot(wall.size(unit), height, **mark, **({} if wall.status == "good" else marks.HOLLOW))


def _wall_keys(walls: list[Wall]) -> dict[str, Artist]:
    keys: dict[str, Artist] = {"wall, 95% interval": marks.key(color="black", marker="o")}
    statuses = {wall.status for wall in walls}
    if statuses - {"good", *BEYOND}:
        keys |= marks.undecided_key("poor, extrapolated or no fit")
    for status, marker in BEYOND.items():
        if status in statuses:
            keys[status] = marks.key(color="black", marker=marker, **marks.HOLLOW)
    return keys


def wall_maps(run: Run) -> Iterator[Plot]:
    for series, walls in _climbs(run):
        jobs, configurations = run.main_sweeps[series], _configurations(run, walls)
        methods, depths = list(configurations.method.unique()), sorted({w.depth for w in walls})
        title = f"Instances proved within {limit_text(jobs)} ({run.sweep_name(series)})"
        figure, grid = canvas.panels(title, len(methods), len(depths), max(1.3, 3 / len(methods)))
        solvers = marks.solver_marks(run)
        span = jobs.width.min() / 1.3, jobs.width.max() * 1.3
        for wall in walls:
            solver, method = configurations.loc[wall.configuration]
            axes = grid[methods.index(method), depths.index(wall.depth)]
            _shares(axes, wall, solvers[solver])
            # Each solver has its own height above the shares, so that none hides another.
            height = 1.15 + 0.1 * list(solvers).index(solver)
            _mark_wall(axes, wall, "width", height, span, solvers[solver])
        for column, depth in zip(grid.T, depths, strict=True):
            column[0].set_title(f"depth {depth}")
            column[-1].set_xlabel("width")
        for axes, method in zip(grid[:, 0], methods, strict=True):
            axes.set_ylabel(canvas.shorten(method, 16))
        grid[0, 0].set(xlim=span, ylim=(-0.08, 1.15 + 0.1 * len(solvers)), yticks=[0, 0.5, 1])
        grid[0, 0].yaxis.set_major_formatter(PercentFormatter(1))
        canvas.sweep_axis(grid[0, 0], np.sort(jobs.width.unique()), 16 // len(depths))
        canvas.add_legend(figure, marks.solver_keys(run, jobs) | _wall_keys(walls))
        caption = (
            "The check of each fit: faint marks are the shares decided, larger for more "
            "instances, curves are the fitted shares, and the walls are above them."
        )
        yield Plot(canvas.family_name("wall-map", series, len(run.main_sweeps)), caption, figure)


def _shares(axes: Axes, wall: Wall, mark: dict) -> None:
    cells = wall.cells
    areas = 4 + 20 * cells.instances / cells.instances.max()
    axes.scatter(cells.index, cells.decided, areas, **mark, alpha=0.45, linewidths=0)
    if wall.line:
        widths = wall.width * NEAR_IN_WIDTH ** np.linspace(-1, 1, 25)
        axes.plot(widths, wall.line.share_below_zero(np.log(widths)), color=mark["color"])
