"""A stacked bar for each configuration: its outcomes, and where its time went."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from bench.analysis.comparison import outcome_counts
from bench.analysis.frame import PHASES
from bench.analysis.run import Run, limit_text
from bench.plots import canvas
from bench.plots.canvas import Plot

ROOT, TREE = "solver, ended at the root", "solver, went into a tree"
# Purples and greys, since hues stand for solvers; hatches tell the parts apart in greyscale.
FILLS = {
    "reading": ("#f0f0f0", "..."),
    "attack": ("#bdbdbd", "xxx"),
    "bounds": ("#bcbddc", ""),
    "splitting": ("#9e9ac8", "///"),
    "encoding": ("#ffffff", "\\\\\\"),
    "loading": ("#969696", "|||"),
    ROOT: ("#807dba", ""),
    TREE: ("#3f007d", ""),
    "replay": ("#d9d9d9", "---"),
    "other": ("#ffffff", ""),
    "unsat": ("#54278f", ""),
    "sat": ("#bcbddc", ""),
    "optimal": ("#756bb1", "..."),
    "infeasible": ("#dadaeb", "..."),
    "wrong": ("#e31a1c", "xxx"),
    "unknown": ("#bdbdbd", "\\\\\\"),
    "timeout": ("#ffffff", "///"),
    "memout": ("#d9d9d9", "|||"),
    "error": ("#969696", "---"),
    "skipped": ("#ffffff", ""),
}
VISIBLE_SHARE = 0.002


def outcomes(run: Run) -> Iterator[Plot]:
    """A sweep shows its outcomes on the wall maps."""
    if not run.main_sweeps:
        figure = _stacked(outcome_counts(run), f"Outcomes within {limit_text(run.ran)}", "jobs")
        figure.axes[0].xaxis.set_major_locator(MaxNLocator(integer=True))
        yield Plot("outcomes", "Jobs by outcome.", figure)


def phases(run: Run) -> Iterator[Plot]:
    columns = [f"{phase}_seconds" for phase in PHASES]
    jobs = run.ran[[*columns, "seconds"]].set_axis([*PHASES, "seconds"], axis=1)
    in_tree = run.ran.nodes > 1
    jobs.insert(PHASES.index("solver") + 1, TREE, jobs.solver * in_tree)
    jobs = jobs.assign(solver=jobs.solver * ~in_tree).rename(columns={"solver": ROOT})
    means = jobs.groupby(run.ran.configuration, sort=False).mean()
    parts = means.drop(columns="seconds")
    parts = parts[parts.sum(axis=1) > 0]
    if parts.empty:
        return
    parts = parts.assign(other=(means.seconds - parts.sum(axis=1)).clip(lower=0))
    parts = parts.loc[:, parts.max() > VISIBLE_SHARE * parts.sum(axis=1).max()]
    title = f"Where the time goes (limit {limit_text(run.ran)})"
    figure = _stacked(parts, title, "mean time a job, time-outs included (s)")
    caption = "Time by phase, over the jobs that each configuration ran, which differ in a sweep."
    yield Plot("phases", caption, figure)


def _stacked(parts: pd.DataFrame, title: str, xlabel: str) -> Figure:
    figure, grid = canvas.panels(title, 1, 1, 0.4 + 0.23 * len(parts))
    axes = grid[0, 0]
    starts = parts.cumsum(axis=1) - parts
    keys: dict[str, Artist] = {}
    for part in parts:
        colour, hatch = FILLS[part]
        style: dict = {"facecolor": colour, "hatch": hatch, "edgecolor": "#333333", "lw": 0.4}
        axes.barh(range(len(parts)), parts[part], left=starts[part], height=0.7, **style)
        keys[part] = Patch(**style)
    axes.set_yticks(range(len(parts)), [canvas.shorten(name) for name in parts.index])
    axes.set(xlabel=xlabel, xlim=(0, 1.02 * parts.sum(axis=1).max()), ylim=(len(parts) - 0.4, -0.6))
    axes.grid(False, axis="y")
    canvas.add_legend(figure, keys)
    return figure
