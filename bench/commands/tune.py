"""`tune`: search a solver's parameters on a suite."""

import math
import sys
from importlib.util import find_spec
from pathlib import Path

import click

from bench.commands.options import FILE, SEED, jobs_option
from networks.errors import InputError


@click.command()
@click.option("--suite", "source", required=True, metavar="NAME|FILE", help="As for `run`.")
@click.option("--solver", required=True, help="The solver to tune.")
@click.option(
    "--budget",
    required=True,
    type=float,
    metavar="SECONDS",
    help="Time in all, with the test on held-out instances.",
)
@click.option("--out", required=True, type=FILE, metavar="FILE.toml", help="The suite to write.")
@click.option("--seed", type=SEED, default=0, help="For the split and the search.")
@jobs_option
def command(
    source: str, solver: str, budget: float, out: Path, seed: int, jobs: int | None
) -> None:
    """Search a solver's parameters, and test them on held-out instances."""
    from bench.suites import Overrides, load_suite

    if not 0 < budget < math.inf:
        raise click.BadParameter("it must be above zero, and finite", param_hint="--budget")
    if not (find_spec("optuna") and find_spec("tomli_w")):
        raise InputError("tune needs Optuna and tomli-w: pip install 'relubench[tune]'")
    from bench.tuning.tune import tune

    suite = load_suite(source, Overrides(solvers=[solver]))
    findings, defaults_are_right = tune(suite, budget, out, jobs, seed)
    click.echo("\n".join([*findings, f"Suite: {out}"]))
    if not defaults_are_right:
        sys.exit(1)
