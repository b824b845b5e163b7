"""The tables that close a run in the terminal."""

from pathlib import Path

from bench.analysis import tables, wall_tables
from bench.analysis.run import NOTHING_MEASURED, Run
from bench.analysis.terminal import print_table


def print_summary(folder: Path) -> None:
    """Print the summary, and the walls if the run is a sweep."""
    run = Run.read(folder)
    if run.ran.empty:
        print(NOTHING_MEASURED)
        return
    for table in (tables.summary(run), wall_tables.walls(run)):
        if table.rows:
            print_table(table)
