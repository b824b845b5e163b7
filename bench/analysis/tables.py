"""A run's named tables. One that the records do not support has no rows, and is left out."""

from os import PathLike
from pathlib import Path

from bench.analysis import cause_tables, comparison, wall_tables
from bench.analysis.labels import MISSING, count, counted, number, percent
from bench.analysis.run import Run, limit_text
from bench.analysis.table import Table

RATIOS = (
    "Ratios of shifted geometric means on the instances that both ran, with paired intervals; "
    "above 1 is slower. Time-outs count as the limit, so they understate a ratio."
)
RATIO_HEADER = ["Instances", "Ratio", "95% interval", "Quicker"]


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
            "an undecided job counts as its limit, and an error not at all."
        )
    else:
        note += "There is no mean, since no instance ran under every configuration."
    if len(run.offered_to_all) < len(run.seconds):
        note += " Each ran near its own wall, so the counts are not comparable."
    return Table("Summary", note, ["Configuration", "Decided", "Mean (s)", *outcomes], rows)


def benchmarks(run: Run) -> Table:
    jobs = run.ran.drop_duplicates("instance").set_index("instance")
    benchmark = jobs.series.where(jobs.family.notna(), jobs.suite)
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
    rows = [[each.name, *_compared(each)] for each in comparison.against_reference(run)]
    title = f"Time relative to {comparison.reference(run)}"
    return Table(title, RATIOS, ["Configuration", *RATIO_HEADER], rows)


def pairs(run: Run) -> Table:
    rows = [[e.name, e.other, *_compared(e)] for e in comparison.time_ratios(run, run.pairs)]
    return Table("Time, pair by pair", RATIOS, ["Configuration", "Against", *RATIO_HEADER], rows, 2)


def repeats(run: Run) -> Table:
    rows = [
        [each.name, *_compared(each)[:-1], each.ratio.ranked("differ", "differ")]
        for each in comparison.against_itself(run)
    ]
    note = "Half of a configuration's repeats against the others. By chance, 1 row in 20 differs."
    header = ["Configuration", *RATIO_HEADER[:-1], "Halves"]
    return Table("Each configuration against itself", note, header, rows)


def _compared(each: comparison.Compared) -> list[str]:
    quicker = each.ratio.ranked(each.other, each.name)
    return [count(each.instances), number(each.ratio.value), each.ratio.interval_text(), quicker]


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


TABLES = {
    "summary": summary,
    "walls": wall_tables.walls,
    "walls-detail": wall_tables.walls_in_detail,
    "effects": wall_tables.axis_effects,
    "training": wall_tables.training,
    "limits": wall_tables.limits,
    "wall-ratios": wall_tables.wall_ratios,
    "benchmarks": benchmarks,
    "ratios": ratios,
    "pairs": pairs,
    "repeats": repeats,
    "seed-noise": seed_noise,
    "unstable": cause_tables.unstable,
    "relaxation": cause_tables.relaxation,
    "tightening": cause_tables.tightening,
    "stages": cause_tables.stages,
}
