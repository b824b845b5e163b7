"""Size against time for a handful of methods: the figure for a newcomer."""

import textwrap
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bench.analysis.labels import number, percent, printable
from bench.analysis.run import Run
from bench.analysis.wall_tables import marked
from bench.analysis.walls import ORDINARY_PARAMETERS, Wall
from bench.plots import canvas, marks
from bench.plots.canvas import Plot
from networks.errors import InputError

CHOICE = "overview.toml"
COLOURS = ("#882255", "#d55e00", "#999933", "#0072b2", "#009e73", "#332288")
HANDFUL = 5
CAPTION = (
    "Median time to a proof against the network's size. A line ends at its wall, the ring, where "
    "half the proofs run out of time; the bar above it is the wall's 95% interval."
)


class Line(msgspec.Struct, forbid_unknown_fields=True):
    """A wall of the run in the folder `run`. `sweep` may be left out where there is only one."""

    label: str
    run: str
    configuration: str
    depth: int
    sweep: str | None = None


class Choice(msgspec.Struct, forbid_unknown_fields=True):
    title: str
    line: list[Line]


def of_run(run: Run) -> Iterator[Plot]:
    """One solver's methods, from weakest to strongest, on each series at its least depth."""
    walls = [wall for series in run.main_sweeps for wall in run.walls_of(series)]
    walls = [wall for wall in walls if wall.cells.network_parameters.nunique() > 1]
    depth = min((wall.depth for wall in walls), default=0)
    firsts = run.configurations.reset_index().drop_duplicates("method").configuration
    shown = set(firsts if len(firsts) > 1 else run.configurations.index)
    walls = [wall for wall in walls if wall.depth == depth and wall.configuration in shown]
    lines = []
    for index in canvas.spread(len(walls), HANDFUL if len(walls) > len(COLOURS) else len(walls)):
        wall = walls[index]
        sweep = f" on {wall.sweep}" if len(run.main_sweeps) > 1 else ""
        lines.append((wall.configuration + sweep, wall, run))
    if lines:
        yield _plot("size-time", f"Time to a proof against size, at depth {depth}", lines)


def of_tree(tree: Path) -> Iterator[Plot]:
    path, read = tree / CHOICE, cache(Run.read)
    if not path.is_file():
        return
    try:
        choice = msgspec.toml.decode(path.read_text("utf-8-sig"), type=Choice)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if not 0 < len(choice.line) <= len(COLOURS):
        raise InputError(f"{path}: give 1 to {len(COLOURS)} lines")
    lines = []
    for line in choice.line:
        run = read(tree / line.run)
        walls = [
            wall
            for wall in run.walls
            if (wall.configuration, wall.depth) == (line.configuration, line.depth)
            and line.sweep in (None, wall.sweep)
        ]
        if len(walls) != 1 or not walls[0].size("network_parameters") > 0:
            raise InputError(f"{path}: {line.label!r} must name one row of its run's walls.csv")
        lines.append((line.label, walls[0], run))
    yield _plot("overview", choice.title, lines)


def _plot(name: str, title: str, lines: list[tuple[str, Wall, Run]]) -> Plot:
    figure, grid = canvas.panels(title, 1, 1, 3.2)
    axes, keys = grid[0, 0], {}
    for index, (label, wall, run) in enumerate(lines):
        style: dict = {"color": COLOURS[index], "marker": marks.MARKERS[index], "linewidth": 2}
        # Each interval has its own height above the limit, so that none hides another.
        _line(axes, wall, _medians(run, wall), wall.limit * 1.18 ** (2 + index), style)
        accuracy = wall.mean("accuracy")
        facts = f"{wall.text('network_parameters')} parameters in {number(wall.limit)} s"
        facts += f", {percent(accuracy)} accurate" if accuracy >= 0 else ""
        keys[f"{textwrap.fill(printable(label), 32)}\n{marked(facts, wall)}"] = marks.key(**style)
    for limit in {wall.limit for _, wall, _ in lines}:
        axes.axhline(limit, **marks.LIMIT)
        right: dict = {"xycoords": ("axes fraction", "data"), "ha": "right", "va": "bottom"}
        axes.annotate(f"{number(limit)} s limit", (1, limit), color=marks.LIMIT["color"], **right)
    axes.axvline(ORDINARY_PARAMETERS, **marks.ORDINARY)
    top: dict = {"xycoords": ("data", "axes fraction"), "ha": "center", "va": "bottom"}
    axes.annotate("an ordinary network", (ORDINARY_PARAMETERS, 1), **top)
    axes.set(xscale="log", yscale="log")
    axes.set(xlabel="network size (parameters)", ylabel="median time to a proof (s)")
    axes.set_xlim(right=max(12 * ORDINARY_PARAMETERS, axes.get_xlim()[1]))
    canvas.log_axis(axes, "x", most_ticks=10)
    canvas.log_axis(axes, "y", most_ticks=8)
    look: dict = {"labelspacing": 1.2, "fontsize": 8.5, "handlelength": 1.5}
    figure.legend(list(keys.values()), list(keys), loc="outside right center", **look)
    return Plot(name, CAPTION, figure)


def _medians(run: Run, wall: Wall) -> pd.Series:
    """By width, up to the wall. A median that is the limit is no time, and is left out."""
    jobs = run.proofs[run.proofs.configuration == wall.configuration]
    jobs = jobs[(jobs.sweep == wall.sweep) & (jobs.depth == wall.depth)]
    medians = jobs.groupby("width").charged_seconds.median().clip(lower=marks.SHORTEST_SECONDS)
    # A width that only the first network scouted would make the line jump about.
    well_tried = wall.cells.instances >= wall.cells.instances.max() / 3
    medians = medians[wall.cells.index[well_tried]]
    return medians[(medians < wall.limit) & (medians.index <= wall.width)]


def _line(axes: Axes, wall: Wall, medians: pd.Series, bar_height: float, style: dict) -> None:
    # Pruning can leave a wider network with fewer parameters.
    medians = medians.rename(lambda width: wall.size("network_parameters", width)).sort_index()
    sizes = list(medians.index)
    if wall.status == "at least":
        axes.plot(sizes, medians, **style)
        return
    size, colour = wall.size("network_parameters"), style["color"]
    axes.plot([*sizes, size], [*medians, wall.limit], **style)
    ends = np.array([wall.size("network_parameters", end) for end in (wall.low, wall.high)])
    if wall.estimate:
        axes.plot(ends, [bar_height] * 2, color=colour, linewidth=2.5, alpha=0.6)
    axes.plot(size, wall.limit, "o", color=colour, markersize=8, markeredgewidth=2, mfc="white")
