"""The walls against an ordinary network's size, and on maps of width and depth."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.markers import CARETRIGHTBASE
from matplotlib.patches import Patch

from bench.analysis.labels import count
from bench.analysis.run import Run, limit_text
from bench.analysis.walls import ORDINARY_PARAMETERS, Unit, Wall, furthest
from bench.plots import canvas, marks
from bench.plots.canvas import Plot

PARAMETERS: Unit = "network_parameters"
SHARES = {"none decided": 0, "under half": 1e-6, "half or more": 0.4999, "all": 0.9999}
SHARE_COLOURS = colormaps["Purples"]([0.18, 0.36, 0.6, 0.8])
WALL_COLOUR = "black"
FURTHER: dict = {"marker": CARETRIGHTBASE, "markersize": 7, "linestyle": "none"}


def headlines(run: Run) -> Iterator[Plot]:
    for family, sweep in _climbs(run):
        walls: dict[str, list[Wall]] = {name: [] for name in sweep.configuration.unique()}
        for wall in run.walls_of(sweep):
            if wall.size(PARAMETERS) > 0:
                walls[wall.configuration].append(wall)
        if any(walls.values()):
            title = f"Where proofs stop, given {limit_text(sweep)} each ({run.sweep_name(family)})"
            yield Plot(
                canvas.family_name("walls", family, len(run.main_sweeps)),
                "Each configuration's furthest wall over the depths, in parameters, against the "
                "size of an ordinary network.",
                _headline(run, walls, title),
            )


def _climbs(run: Run) -> list[tuple[str, pd.DataFrame]]:
    return [(name, jobs) for name, jobs in run.main_sweeps.items() if jobs.width.nunique() > 1]


def _headline(run: Run, walls: dict[str, list[Wall]], title: str) -> Figure:
    figure, grid = canvas.panels(title, 1, 1, 0.6 + 0.23 * len(walls))
    axes = grid[0, 0]
    configurations = run.configurations.loc[list(walls)]
    # A gap sets each method's solvers apart.
    rows = np.arange(len(walls)) + 0.5 * pd.factorize(configurations.method)[0]
    sizes = [wall.size(PARAMETERS) for found in walls.values() for wall in found]
    left = 10 ** np.floor(np.log10(min(sizes) / 1.5))
    solvers = marks.solver_marks(run)
    for row, (name, solver) in zip(rows, configurations.solver.items(), strict=True):
        _headline_row(axes, row, walls[name], left, solvers[solver])
    axes.axvline(ORDINARY_PARAMETERS, color="black")
    axes.annotate(
        "an ordinary network",
        (ORDINARY_PARAMETERS, 1),
        xycoords=("data", "axes fraction"),
        ha="center",
        va="bottom",
    )
    axes.set(xlim=(left, 2 * max(ORDINARY_PARAMETERS, *sizes)), ylim=(rows[-1] + 0.8, -0.8))
    canvas.log_axis(axes, "x", most_ticks=10)
    axes.set_xlabel("parameters at the wall")
    axes.set_yticks(rows, [canvas.shorten(name) for name in walls])
    axes.grid(False, axis="y")
    keys = {
        "furthest wall (width x depth)": marks.key(color="black", marker="o", linestyle="none"),
        "95% interval": marks.key(color="black"),
    }
    if any(len(found) > 1 for found in walls.values()):
        keys["other depths"] = marks.key(color="black", marker="|", linestyle="none")
    if any(furthest(found).high.at_least for found in walls.values() if found):
        keys["or further"] = marks.key(color="black", **FURTHER)
    canvas.add_legend(figure, dict(keys))
    return figure


def _headline_row(axes: Axes, row: float, walls: list[Wall], left: float, mark: dict) -> None:
    label = "no width cleared"
    if walls:
        best = furthest(walls)
        size, colour = best.size(PARAMETERS), mark["color"]
        ends = [max(best.size(PARAMETERS, end), left) for end in (best.low, best.high)]
        others = [wall.size(PARAMETERS) for wall in walls if wall is not best]
        axes.barh(row, size - left, left=left, height=0.7, color=colour, alpha=0.25)
        axes.plot(others, [row] * len(others), "|", color=colour, markersize=8)
        axes.plot(ends, [row, row], color=colour)
        if best.high.at_least:
            axes.plot(ends[1], row, color=colour, **FURTHER)
        axes.plot(size, row, **mark, markersize=6.5)
        label = f"{best.text(PARAMETERS)} ({count(best.size('width'))} x {best.depth})"
    axes.annotate(label, (1.02, row), xycoords=("axes fraction", "data"), va="center")


def wall_maps(run: Run) -> Iterator[Plot]:
    for family, sweep in _climbs(run):
        walls = run.walls_of(sweep)
        widths = sorted({width for wall in walls for width in wall.sizes["width"]})
        depths = sorted({wall.depth for wall in walls})
        title = (
            f"Instances proved within {limit_text(sweep)}, and the wall ({run.sweep_name(family)})"
        )
        figure, places = _map_panels(run, sweep, title, len(depths))
        shares = sweep.groupby(["configuration", "depth", "width"]).decided.mean()
        for name, axes in places.items():
            _shade(axes, shares[name].unstack().reindex(index=depths, columns=widths))
            for wall in walls:
                if wall.configuration == name:
                    edge = widths.index(wall.size("width")) + 1 if wall.reach.cleared else 0
                    _mark_wall(axes, edge, depths.index(wall.depth), wall.reach.at_least)
        keys = {name: Patch(color=c) for name, c in zip(SHARES, SHARE_COLOURS, strict=True)}
        canvas.add_legend(
            figure,
            {
                **keys,
                "not run": Patch(facecolor="white", edgecolor="grey"),
                "wall": marks.key(color=WALL_COLOUR, linewidth=3),
                "at least": marks.key(color=WALL_COLOUR, marker=">", linestyle="none"),
            },
        )
        name = canvas.family_name("wall-map", family, len(run.main_sweeps))
        yield Plot(name, "The share of jobs decided at each width and depth.", figure)


def _map_panels(
    run: Run, sweep: pd.DataFrame, title: str, depths: int
) -> tuple[Figure, dict[str, Axes]]:
    """Three panels a row; a method starts a new row, so that solvers line up in columns."""
    configurations = run.configurations.loc[sweep.configuration.unique()]
    groups = [list(group.index) for _, group in configurations.groupby("method", sort=False)]
    if all(len(group) == 1 for group in groups):
        groups = [list(configurations.index)]
    rows = [group[start : start + 3] for group in groups for start in range(0, len(group), 3)]
    figure, grid = canvas.panels(title, len(rows), max(map(len, rows)), 0.5 + 0.18 * depths)
    places = {}
    for names, row in zip(rows, grid, strict=True):
        row[0].set_ylabel("depth")
        for name, axes in zip(names, row, strict=False):
            axes.set_title(canvas.shorten(name))
            places[name] = axes
        for spare in row[len(names) :]:
            spare.remove()
    for column in grid.T:
        lowest = [axes for axes in column if axes in places.values()][-1]
        lowest.set_xlabel("width")
        lowest.tick_params(labelbottom=True)
    return figure, places


def _shade(axes: Axes, shares: pd.DataFrame) -> None:
    levels = BoundaryNorm([*SHARES.values(), 2], len(SHARES))
    colours = ListedColormap(SHARE_COLOURS)
    axes.grid(False)
    axes.pcolormesh(shares.to_numpy(), cmap=colours, norm=levels, edgecolor="white", linewidth=0.5)
    for axis, values in ((axes.xaxis, shares.columns), (axes.yaxis, shares.index)):
        shown = np.arange(0, len(values), -(-len(values) // 6))
        axis.set_ticks(shown + 0.5, [f"{value:g}" for value in values[shown]])
    axes.tick_params(left=False, bottom=False)


def _mark_wall(axes: Axes, edge: int, row: int, at_least: bool) -> None:
    style: dict = {"color": WALL_COLOUR, "clip_on": False, "scalex": False, "scaley": False}
    if at_least:
        axes.plot([edge], [row + 0.5], ">", **style)
    else:
        axes.plot([edge, edge], [row, row + 1], linewidth=3, solid_capstyle="butt", **style)
