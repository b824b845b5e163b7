"""`report`: a page and exported tables for each run."""

from pathlib import Path

import click

from bench.commands.options import tree_argument, tree_out_option


@click.command()
@tree_argument
@tree_out_option
def command(folder: Path, out: Path | None) -> None:
    """Write an HTML report, and tables for papers.

    Each run in or under FOLDER (default: results) gets report.html, tables.md, tables.tex,
    walls.csv and records.csv.
    """
    from bench.analysis.frame import runs_and_targets
    from bench.report import write_report

    for run, target in runs_and_targets(folder, out):
        for path in write_report(run, target):
            click.echo(path)
