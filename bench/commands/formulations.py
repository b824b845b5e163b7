"""`formulations`: list the kinds of bounds and rows, or test a pair against enumeration."""

import sys

import click

from bench.solvers import get_solver
from encoders.rows import ROWS
from prover.bounds import BOUNDS
from prover.formulations import PRESETS, Formulation


@click.command()
@click.option("--check", "name", metavar="BOUNDS+ROWS", help="Test this pair, or a preset.")
@click.option("--instances", type=click.IntRange(1), default=10, show_default=True)
@click.option("--solver", default="highs", show_default=True, help="Solves the checks' models.")
def command(name: str | None, instances: int, solver: str) -> None:
    """List the kinds of bounds and rows, or test a pair."""
    if name is None:
        click.echo(
            f"Bounds: {', '.join(BOUNDS.names())}\nRows: {', '.join(ROWS.names())}\nPresets:"
        )
        for preset, pair in PRESETS.items():
            click.echo(f"  {preset:<10} {pair.bounds} bounds, {pair.rows} rows")
        return
    from prover.conformance.checks import CHECKS

    chosen, solve, passed = Formulation.named(name), get_solver(solver).solve, 0
    for check in CHECKS:
        faults = (f"instance {i}: {f}" for i in range(instances) for f in check(chosen, solve, i))
        title, fault = check.__name__.replace("_", " "), next(faults, None)
        click.echo(f"FAIL  {title}: {fault}" if fault else f"ok    {title}")
        passed += not fault
    click.echo(f"{name} passed {passed} of {len(CHECKS)} checks")
    sys.exit(int(passed < len(CHECKS)))
