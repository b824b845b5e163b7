"""`baseline`: replace the records that the gate holds runs to."""

import sys
from pathlib import Path

import click

from bench.commands.options import FOLDER, gate_suite_option, jobs_option


@click.command()
@gate_suite_option
@click.option("--out", type=FOLDER, default="results/baseline", show_default=True)
@jobs_option
def command(source: str, out: Path, jobs: int | None) -> None:
    """Run the regression suite, and make that run the baseline."""
    from bench.analysis.labels import printable
    from bench.gate.baseline import UnfitBaselineError, update_baseline
    from bench.store import RECORDS
    from bench.suites import load_suite

    try:
        result = update_baseline(load_suite(source), out, jobs)
    except UnfitBaselineError as error:
        click.echo(printable(f"error: the baseline is unchanged: {error}"), err=True)
        sys.exit(1)
    if result:
        accepted = [f"Accepted: {finding}" for finding in result.failures]
        for line in accepted or ["Nothing is worse than in the old baseline."]:
            click.echo(printable(line))
    click.echo(f"Wrote {out / RECORDS}. Commit it with the change that moved it.")
