"""List the solvers, or test one's adapter."""

import sys

import click

from bench.solvers import get_solver, solver_names
from networks.errors import InputError


@click.command("solvers")
@click.option("--check", "name", metavar="SOLVER", help="Run the conformance suite on this solver.")
@click.option("--executable", metavar="PATH", help="With --check: your own build of that solver.")
def command(name: str | None, executable: str | None) -> None:
    """List the solvers that are available, with their versions."""
    if executable and not name:
        raise click.UsageError("--executable needs --check SOLVER")
    if name is None:
        names = solver_names()
        for known in names:
            click.echo(f"{known:<{max(map(len, names))}}  {_describe(known)}")
    elif not _conforms(name, executable):
        sys.exit(1)


def _describe(name: str) -> str:
    from bench.solvers.conformance.models import small_model
    from bench.solvers.protocol import Request

    try:
        solver = get_solver(name)
        # Only a solve shows whether there is a licence.
        answer = solver.solve(small_model([[1]], (0, 1), 1), Request(seconds=10))
    except InputError as error:
        return f"unavailable  {error}"
    if answer.incumbent is None:
        return f"unavailable  a trivial model ended in {answer.status}: {answer.message}"
    return f"available    {solver.version()}"


def _conforms(name: str, executable: str | None) -> bool:
    from bench.solvers.conformance.checks import CHECKS, Nonconforming

    solver, passed = get_solver(name, executable), 0
    for title, check in CHECKS.items():
        try:
            check(solver)
        except Nonconforming as error:
            click.echo(f"FAIL  {title.replace('_', ' ')}: {error}")
        else:
            click.echo(f"ok    {title.replace('_', ' ')}")
            passed += 1
    click.echo(f"{name} passed {passed} of {len(CHECKS)} checks")
    return passed == len(CHECKS)
