"""The tables that close a run in the terminal."""

from pathlib import Path

from bench.analysis import tables, wall_tables
from bench.analysis.run import NOTHING_MEASURED, Run
from bench.analysis.terminal import print_table


def print_summary(folder: Path) -> None:
    """Print the summary, then the walls and effects of a sweep, or else the time ratios."""
    run = Run.read(folder)
    if run.ran.empty:
        print(NOTHING_MEASURED)
        return
    sweep = [wall_tables.walls, wall_tables.axis_effects]
    others = [tables.ratios if run.references else tables.pairs]
    for build in (tables.summary, *(sweep if run.walls else others)):
        if (table := build(run)).rows:
            print_table(table)
