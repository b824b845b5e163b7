"""`reproduce`: one recorded job again, with its log."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from bench.commands.options import FOLDER
from networks.errors import InputError


@click.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
@click.argument("key")
@click.option("--out", type=FOLDER, help="Write the MPS file, the settings and run.sh here.")
@click.option("--executable", metavar="PATH", help="Try this build of the job's solver.")
@click.option("--suite", "source", metavar="NAME|FILE", help="The job's suite, if that has moved.")
def command(
    folder: Path, key: str, out: Path | None, executable: str | None, source: str | None
) -> None:
    """Run one recorded job again, with its log.

    KEY is the key of a record in DIR, or its start. The exit status is 1 if the verdict or a
    counter differs from the record's.
    """
    from bench.analysis.labels import printable
    from bench.running import reproduce

    old = reproduce.find_record(folder, key)
    if old.verdict == "skipped":
        raise InputError(f"job {old.key} was skipped, so there is nothing to reproduce")
    suite, job = reproduce.find_job(folder, old, source)
    if executable:
        own = replace(job.configuration, executable=executable, folder=Path.cwd())
        job = replace(job, configuration=own)
    click.echo(printable(f"{old.name or old.axes} on {old.instance}, recorded as {old.verdict}"))
    new = reproduce.run_again(suite, job, old, out)
    if job.key != old.key:
        click.echo("Note: the instance's files or the limits may have changed since the run.")
    for change in reproduce.differences(old, new, reproduce.SET_UP):
        click.echo(f"Note: another {change}")
    click.echo(f"Seconds: {old.seconds:.3g} -> {new.seconds:.3g}")
    names = reproduce.compared(old)
    if changes := reproduce.differences(old, new, names):
        click.echo("\n  ".join(["DIFFERS from the record:", *changes]))
        sys.exit(1)
    same = (f"{name} {value}" for name in names if (value := getattr(new, name)) is not None)
    click.echo(f"Matches the record: {', '.join(same)}.")
