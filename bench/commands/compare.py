"""`compare`: run a suite in two environments, interleaved, and check one against the other."""

from pathlib import Path

import click

from bench.commands.check import judge, refuse_reports
from bench.commands.options import (
    FOLDER,
    LOCAL_RESULTS,
    SEED,
    axis,
    gate_suite_option,
    junit_option,
    markdown_option,
)
from networks.files import refuse_overwriting


@click.command()
@click.argument("baseline", metavar="BASELINE_ENV")
@click.argument("candidate", metavar="CANDIDATE_ENV")
@gate_suite_option
@axis("--solver", "solvers", str, "A solver or entrant")
@axis("--seed", "seeds", SEED, "A solver seed")
@click.option(
    "--out",
    type=FOLDER,
    default=LOCAL_RESULTS / "compare",
    show_default=True,
    help="Takes both runs, in place of an earlier comparison's.",
)
@click.option("--allow-same", is_flag=True, help="Run even if the two do not differ.")
@markdown_option
@junit_option
def command(
    baseline: str,
    candidate: str,
    source: str,
    solvers: tuple[str, ...],
    seeds: tuple[int, ...],
    out: Path,
    allow_same: bool,
    markdown: Path | None,
    junit: Path | None,
) -> None:
    """Time two environments interleaved; exit 1 on a regression.

    An environment is a Python interpreter, a virtual environment, or a folder to put first on this
    Python's path, such as a checkout or the target of `pip install --target`.
    """
    from bench.gate.both_sides import REPORT_FILES, draw_both
    from bench.gate.interleave import SIDES, interleave
    from bench.suites import Overrides, load_suite

    overrides = Overrides(solvers, seeds=seeds)
    inputs = [*load_suite(source, overrides).files, Path(baseline), Path(candidate)]
    refuse_reports(markdown, junit, [out / side for side in SIDES], inputs)
    refuse_overwriting([out / name for name in REPORT_FILES], [*inputs, markdown, junit])
    old, new = interleave((baseline, candidate), source, overrides, out, allow_same)
    click.echo(f"Records: {old} and {new}\nReport: {draw_both(old, new, out)}")
    judge(old, new, True, markdown, junit)
