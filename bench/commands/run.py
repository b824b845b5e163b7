"""`run`: measure a suite's jobs, then summarise and plot them."""

import re
import sys
from pathlib import Path
from typing import Any

import click

from bench.commands.options import FOLDER, LOCAL_RESULTS, SEED, axis_options, jobs_option
from networks.errors import InputError

MEGABYTES = {"": 1, "m": 1, "g": 2**10, "t": 2**20}


def megabytes(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    size = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([mgt])i?b?)?", text.strip().lower())
    if not size or not float(size[1]):
        raise click.BadParameter(f"{text!r} is not a size such as 500M or 4G")
    return float(size[1]) * MEGABYTES[size[2] or ""]


@click.command()
@click.option(
    "--suite",
    "source",
    required=True,
    metavar="NAME|FILE",
    help="A shipped suite (smoke, scaling...), a TOML file or a VNN-COMP instances.csv.",
)
@click.option(
    "--out",
    type=FOLDER,
    help="The run's folder, resumed if it exists.  [default: results/local/SUITE]",
)
@axis_options
@click.option("--sweep-seed", type=SEED, default=0, help="Add this to each sweep's seed.")
@click.option("--timeout", type=float, metavar="SECONDS", help="A job's limit, for all instances.")
@click.option(
    "--memory",
    "memory_mb",
    callback=megabytes,
    metavar="SIZE",
    help="A job's limit, such as 500M or 4G.  [default: an equal share of 80%]",
)
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--retry", is_flag=True, help="Run again the jobs recorded as error or memout.")
@click.option("--fresh", is_flag=True, help="Run every job again, whatever the folder holds.")
@click.option("--mix", is_flag=True, help="Keep records from other code, versions or machines.")
@click.option("--logs", is_flag=True, help="Keep each job's solver log, as logs/KEY.log.")
@click.option("--dry-run", is_flag=True, help="List the jobs and the worst-case time; run nothing.")
@click.option("--print-suite", is_flag=True, help="Print the suite's file, to copy and edit.")
@click.option("--plots/--no-plots", default=True, help="Draw plots at the end.  [default: plots]")
def command(
    source: str,
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
    retry: bool,
    fresh: bool,
    mix: bool,
    logs: bool,
    dry_run: bool,
    print_suite: bool,
    plots: bool,
    **overrides: Any,
) -> None:
    """Run a suite's jobs under limits, then summarise and plot them."""
    from bench.running.dry_run import describe_run
    from bench.running.messages import BAD_INPUT
    from bench.running.progress import say
    from bench.running.run import Settings, run_suite
    from bench.suites import Overrides, load_suite, suite_file

    if print_suite:
        click.echo(suite_file(source).read_bytes(), nl=False)
        return
    suite = load_suite(source, Overrides(**overrides))
    folder = out or LOCAL_RESULTS / suite.name
    settings = Settings(jobs, scheduler, mix, retry, fresh, logs)
    if dry_run:
        click.echo("\n".join(describe_run(suite, folder, settings)))
        return
    finished = run_suite(suite, folder, settings)
    try:
        _present(folder, plots)
    finally:
        if finished.conflicts:
            say("\n  ".join(["WRONG OR CONFLICTING VERDICTS", *finished.conflicts]), "bold red")
    if finished.conflicts:
        sys.exit(1)
    if unusable := [record for record in finished.records if record.phase == BAD_INPUT]:
        first = unusable[0]
        raise InputError(f"{first.instance}: {first.reason} (jobs not run: {len(unusable)})")


def _present(folder: Path, plots: bool) -> None:
    from bench.analysis.summary import print_summary
    from bench.store import RECORDS

    print_summary(folder)
    click.echo(f"Records: {folder / RECORDS}")
    if plots:
        from bench.plots import draw_plots

        if drawn := draw_plots(folder):
            click.echo(f"Plots: {drawn[0].parent}")
