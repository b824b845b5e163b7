"""`plot`: redraw figures from records."""

from pathlib import Path

import click

tree_argument = click.argument("folder", default="results", type=click.Path(path_type=Path))
out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write here, not beside each run's records.",
)


@click.command()
@tree_argument
@out_option
def command(folder: Path, out: Path | None) -> None:
    """Draw the figures of each run in or under FOLDER (default: results)."""
    from bench.analysis.frame import runs_and_targets
    from bench.plots import draw_plots

    for run, target in runs_and_targets(folder, out):
        paths = draw_plots(run, target)
        click.echo(f"{target}: {len(paths)} pictures")
