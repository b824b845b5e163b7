"""The models behind the times: unstable ReLUs, big-M, the root gap and tightening."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.patches import Patch

from bench.analysis.causes import STEP_MEASURES, model_strength, solver_jobs, tightening_steps
from bench.analysis.labels import number
from bench.analysis.run import Run, limit_text
from bench.plots import canvas, marks
from bench.plots.canvas import Plot
from prover.formulations import PRESETS

MOST_POINTS = 250
GREYS = ("#000000", "#636363", "#54278f", "#807dba")
FORMULATION_MARKS = {
    name: {"color": colour, "marker": marker, "linestyle": dashes, "markerfacecolor": "none"}
    for name, colour, marker, dashes in zip(
        PRESETS, cycle(GREYS), cycle("xDv+<>p"), cycle(marks.DASHES)
    )
}
SIDES = {"before": "#bdbdbd", "after": "#54278f"}


def time_against_unstable(run: Run) -> Iterator[Plot]:
    jobs = solver_jobs(run)
    if jobs.unstable.nunique() < 3:
        return
    solvers = jobs.groupby("solver", sort=False)
    title = "Solver time against unstable ReLUs, all formulations together"
    figure, grid = canvas.wrapped_panels(title, len(solvers), "unstable ReLUs", "solver time (s)")
    for axes, (solver, own) in zip(grid, solvers, strict=True):
        mark: dict = marks.solver_marks(run)[str(solver)] | {
            "markersize": 3.5,
            "markeredgewidth": 0.7,
        }
        sample = own.iloc[canvas.spread(len(own), MOST_POINTS)]
        for decided, points in sample.groupby("decided"):
            style: dict = {"linestyle": "none", "alpha": 0.7} if decided else marks.HOLLOW
            seconds = points.solver_seconds.clip(lower=marks.SHORTEST_SECONDS)
            axes.plot(points.unstable, seconds, **mark, **style)
        axes.axhline(jobs.timeout.max(), **marks.LIMIT)
        axes.set_title(canvas.shorten(str(solver), 24))
    canvas.log_axis(grid[0], "x")
    canvas.log_axis(grid[0], "y")
    limit_key = {f"limit, {limit_text(jobs)}": marks.key(**marks.LIMIT)}
    canvas.add_legend(figure, marks.undecided_key() | limit_key)
    yield Plot("time-unstable", "Each job that reached a solver, by its unstable ReLUs.", figure)


def relaxation_against_depth(run: Run) -> Iterator[Plot]:
    for family, sweep in run.main_sweeps.items():
        models = model_strength(sweep)
        if models.empty:
            continue
        measures = {"big_m": "largest big-M", "gap": "root gap: root bound's distance below 0"}
        measures = {name: text for name, text in measures.items() if models[name].gt(0).any()}
        width, name = models.width.max(), run.sweep_name(family)
        title = f"Model strength against depth, medians at width {width:g} ({name})"
        figure, grid = canvas.panels(title, 1, len(measures), 2.8, sharey=False)
        keys: dict[str, Artist] = {}
        for axes, (measure, label) in zip(grid[0], measures.items(), strict=True):
            for formulation, own in models.groupby("formulation", sort=False):
                style = FORMULATION_MARKS.get(str(formulation), {})
                keys[str(formulation)] = axes.plot(own.depth, own[measure], **style)[0]
            # A gap of zero is a proof, and must stay in view.
            axes.set_yscale("symlog", linthresh=1, linscale=0.5)
            axes.set_ylim(-0.1, max(10, 2 * axes.get_ylim()[1]))
            canvas.plain_ticks(axes.yaxis)
            axes.set(title=label, xlabel="depth (hidden layers)", xticks=models.depth.unique())
        canvas.add_legend(figure, keys)
        caption = "Big-M, and the gap that the search must close to reach a proof, against depth."
        yield Plot(canvas.family_name("relaxation", family, len(run.main_sweeps)), caption, figure)


def tightening(run: Run) -> Iterator[Plot]:
    steps = tightening_steps(run)
    if steps.empty:
        return
    title = "What each tightening buys and costs: means over the jobs run with both"
    figure, grid = canvas.panels(title, 1, len(STEP_MEASURES), 0.5 * len(steps), sharex=False)
    rows = np.arange(len(steps))
    for axes, (measure, label) in zip(grid[0], STEP_MEASURES.items(), strict=True):
        for offset, (side, colour) in zip((-0.19, 0.19), SIDES.items(), strict=True):
            values = steps[f"{measure}_{side}"]
            bars = axes.barh(rows + offset, values.fillna(0), height=0.36, color=colour)
            axes.bar_label(bars, [number(value) for value in values], padding=2, fontsize=8)
        axes.set(title=label, xticks=[], xlim=(0, 1.5 * abs(axes.get_xlim()[1])))
        axes.spines["bottom"].set_visible(False)
        axes.grid(False)
    grid[0, 0].set_yticks(rows, steps.index)
    grid[0, 0].invert_yaxis()
    canvas.add_legend(figure, {side: Patch(color=colour) for side, colour in SIDES.items()})
    yield Plot("tightening", "Each formulation against the one that it tightens.", figure)
