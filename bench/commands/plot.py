"""`plot`: redraw figures from records."""

from pathlib import Path

import click

from bench.commands.options import tree_argument, tree_out_option


@click.command()
@tree_argument
@tree_out_option
def command(folder: Path, out: Path | None) -> None:
    """Draw figures from records.

    FOLDER is a run or a tree of runs, and defaults to results.
    """
    from bench.analysis.frame import runs_and_targets
    from bench.plots import draw_overview, draw_plots

    for run, target in runs_and_targets(folder, out):
        paths = draw_plots(run, target)
        click.echo(f"{target}: {len(paths)} pictures")
    for path in draw_overview(folder, out):
        click.echo(path)
