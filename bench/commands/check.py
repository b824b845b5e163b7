"""`check`: hold a run to a baseline."""

import sys
from pathlib import Path

import click

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, readable=False, path_type=Path)

markdown_option = click.option("--markdown", type=FILE, help="Also write a job summary here.")
junit_option = click.option("--junit", type=FILE, help="Also write JUnit XML here.")
suite_option = click.option(
    "--suite", "source", default="regression", show_default=True, metavar="NAME|FILE"
)


@click.command()
@click.argument("baseline", metavar="BASELINE_DIR", type=FOLDER)
@click.argument("candidate", metavar="CANDIDATE_DIR", type=FOLDER)
@click.option("--no-times", is_flag=True, help="Leave out times, even from one machine.")
@markdown_option
@junit_option
def command(
    baseline: Path, candidate: Path, no_times: bool, markdown: Path | None, junit: Path | None
) -> None:
    """Hold a run to a baseline; exit 1 on a regression."""
    judge(baseline, candidate, not no_times, markdown, junit)


def judge(
    baseline: Path, candidate: Path, times: bool, markdown: Path | None, junit: Path | None
) -> None:
    from bench.gate.check import check_folders
    from bench.gate.output import report

    result = check_folders(baseline, candidate, times)
    report(result, markdown, junit)
    if result.failures:
        sys.exit(1)
