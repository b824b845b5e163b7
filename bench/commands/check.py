"""`check`: hold a run to a baseline."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from bench.commands.options import FOLDER, junit_option, markdown_option
from networks.files import refuse_overwriting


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
    refuse_reports(markdown, junit, [baseline, candidate])
    judge(baseline, candidate, not no_times, markdown, junit)


def refuse_reports(
    markdown: Path | None, junit: Path | None, runs: list[Path], inputs: Iterable[Path] = ()
) -> None:
    """A report may replace neither a run's records, nor another input, nor the other report."""
    from bench.gate.check import INTERLEAVED
    from bench.store import RECORDS

    kept = [run / name for run in runs for name in (RECORDS, INTERLEAVED)]
    refuse_overwriting([markdown, junit], [*kept, *inputs])
    refuse_overwriting([junit], [markdown])


def judge(
    baseline: Path, candidate: Path, times: bool, markdown: Path | None, junit: Path | None
) -> None:
    from bench.gate.check import check_folders
    from bench.gate.output import report

    result = check_folders(baseline, candidate, times)
    report(result, markdown, junit)
    if result.failures:
        sys.exit(1)
