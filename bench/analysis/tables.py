"""A run's named tables. One that the records do not support has no rows, and is left out."""

from collections import defaultdict
from collections.abc import Callable
from os import PathLike
from pathlib import Path

import numpy as np

from bench.analysis import causes, comparison
from bench.analysis.labels import MISSING, count, counted, number, percent
from bench.analysis.run import Run, limit_text
from bench.analysis.table import Table
from bench.analysis.walls import ORDINARY_PARAMETERS, Wall


def markdown_tables(folder: str | PathLike[str]) -> dict[str, str]:
    """The tables of a run, or of a tree of runs taken together, by their names in TABLES."""
    return {name: table.markdown() for name, table in all_tables(Run.read(Path(folder))).items()}


def all_tables(run: Run) -> dict[str, Table]:
    tables = {name: build(run) for name, build in TABLES.items()} if len(run.ran) else {}
    return {name: table for name, table in tables.items() if table.rows}


def summary(run: Run) -> Table:
    standings, outcomes = comparison.standings(run), comparison.outcome_counts(run)
    counts = {name: [count(n) for n in row] for name, row in outcomes.iterrows()}
    rows = [
        [
            name,
            f"{row.decided:,.0f}/{row.tried:,.0f}",
            number(row["mean"]),
            *counts.get(name, [MISSING] * outcomes.shape[1]),
        ]
        for name, row in standings.iterrows()
    ]
    note = f"Instances decided within {limit_text(run.ran)}, of those tried, then jobs by outcome. "
    if shared := len(run.seconds.dropna()):
        note += (
            f"The mean is geometric, shifted by {number(run.shift)} s, over the "
            f"{counted(shared, 'instance')} that every configuration ran; "
            "an undecided job counts as its limit."
        )
    else:
        note += "There is no mean, since no instance ran under every configuration."
    return Table("Summary", note, ["Configuration", "Decided", "Mean (s)", *outcomes], rows)


def walls(run: Run) -> Table:
    depths = sorted({wall.depth for wall in run.walls})
    sweeps = _sweep_names(run)
    cells: dict[tuple[str, ...], dict[int, str]] = defaultdict(dict)
    for wall in run.walls:
        cells[*sweeps(wall), wall.configuration][wall.depth] = wall.text("relus")
    rows = [[*key, *(row.get(d, MISSING) for d in depths)] for key, row in cells.items()]
    names = [*sweeps(None), "Configuration"]
    note = (
        "ReLUs at the last width before the first at which fewer than half the instances that "
        f"need a proof were decided within {limit_text(run.proofs)}. "
        "≥: the sweep did not reach the wall. <: the narrowest network already failed."
    )
    header = [*names, *(f"Depth {depth}" for depth in depths)]
    return Table("Walls, in ReLUs", note, header, rows, len(names))


def walls_in_detail(run: Run) -> Table:
    sweeps = _sweep_names(run)
    rows = [
        [
            *sweeps(wall),
            wall.configuration,
            str(wall.depth),
            wall.text_with_interval("width"),
            wall.text_with_interval("relus"),
            wall.text_with_interval("binaries"),
            wall.text_with_interval("network_parameters"),
            wall.text("width", wall.solver_alone),
            percent(wall.bounds_share),
        ]
        for wall in run.walls
    ]
    names = [*sweeps(None), "Configuration"]
    sizes = ["Depth", "Width", "ReLUs", "Binaries", "Parameters"]
    note = (
        "End to end, with 95% bootstrap intervals where resamples differ. For the solver alone, "
        "a time-out counts only if the solver had half the limit or more. The last column is the "
        "share of the jobs decided up to the wall that bounds settled without a solver."
    )
    header = [*names, *sizes, "Width, solver alone", "By bounds"]
    return Table("Walls in detail", note, header, rows, len(names))


def _sweep_names(run: Run) -> Callable[[Wall | None], list[str]]:
    """The cells that name a wall's sweep, or their heading; none if the run has one sweep."""
    if len({(wall.family, wall.radius_fraction) for wall in run.walls}) < 2:
        return lambda _: []
    return lambda wall: [f"{wall.family} at {wall.radius_fraction:g}" if wall else "Sweep"]


def benchmarks(run: Run) -> Table:
    jobs = run.ran.drop_duplicates("instance").set_index("instance")
    benchmark = jobs.family.where(jobs.family.notna(), jobs.suite)
    groups = run.seconds.groupby(benchmark)
    tried, total = groups.count(), groups.sum()
    decided = run.decided_seconds.groupby(benchmark).count()
    rows = [
        [name]
        + [
            f"{d:,}/{n:,} in {number(seconds)} s" if n else MISSING
            for d, n, seconds in zip(decided[name], tried[name], total[name], strict=True)
        ]
        for name in run.seconds
    ]
    note = "Instances decided, of those tried, and total time; undecided ones count as the limit."
    return Table("Benchmarks", note, ["Configuration", *tried.index], rows)


def ratios(run: Run) -> Table:
    reference = comparison.leader(run)
    rows = [
        [
            name,
            count(row.instances),
            number(row.ratio),
            MISSING if np.isnan(row.low) else f"{number(row.low)} to {number(row.high)}",
        ]
        for name, row in comparison.ratios(run, reference).iterrows()
    ]
    note = (
        "Ratios of shifted geometric means on the instances that both ran; above 1 is slower. "
        "Time-outs count as the limit, so they understate a ratio."
    )
    header = ["Configuration", "Instances", "Ratio", "95% interval"]
    return Table(f"Time relative to {reference}", note, header, rows)


def seed_noise(run: Run) -> Table:
    rows = [
        [
            method or MISSING,
            count(row.instances),
            number(row.repeats),
            number(row.solvers),
            percent(row.noise_share),
        ]
        for method, row in comparison.seed_noise(run).iterrows()
    ]
    note = (
        "Geometric standard deviations of shifted time on one instance, and the share of the "
        "variance between solvers that repeats alone would produce."
    )
    header = ["Method", "Instances", "Between repeats", "Between solvers", "Noise share"]
    return Table("Seed noise", note, header, rows)


def tightening(run: Run) -> Table:
    rows = [
        [step, count(row.pairs)]
        + [
            f"{number(row[f'{measure}_before'])} to {number(row[f'{measure}_after'])}"
            for measure in causes.STEP_MEASURES
        ]
        for step, row in causes.tightening_steps(run).iterrows()
    ]
    note = "Means before and after, over the pairs of instance and solver run with both."
    header = ["Step", "Pairs", *causes.STEP_MEASURES.values()]
    return Table("What each tightening buys and costs", note, header, rows)


def growth(run: Run) -> Table:
    rows = [
        [
            row.family,
            row.configuration,
            str(row.depth),
            count(row.largest),
            f"{'≥ ' if row.censored else ''}{row.exponent:.1f}",
            f"{row.extrapolated:.0e}",
        ]
        for row in causes.growth(run).itertuples()
    ]
    note = (
        f"Median time as a power of the parameter count, over the last {causes.FITTED_WIDTHS} "
        "widths. ≥: the widest timed out, so time grows faster. The last column is an "
        f"extrapolation to {count(ORDINARY_PARAMETERS)} parameters, not a measurement."
    )
    header = ["Family", "Configuration", "Depth", "Fitted up to", "Exponent", "Extrapolated (s)"]
    return Table("Growth", note, header, rows, names=2)


TABLES = {
    "summary": summary,
    "walls": walls,
    "walls-detail": walls_in_detail,
    "benchmarks": benchmarks,
    "ratios": ratios,
    "seed-noise": seed_noise,
    "tightening": tightening,
    "growth": growth,
}
