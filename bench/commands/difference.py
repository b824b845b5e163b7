"""`difference`: how far two models can differ on the same input."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bench.commands.options import FILE
from bench.commands.question_options import (
    expect_option,
    outward,
    print_json,
    report,
    shared_options,
    show_inputs,
)
from bench.configuration import Configuration
from networks.errors import InputError

if TYPE_CHECKING:
    from networks.features import Features
    from networks.network import Network


@click.command("difference", context_settings={"show_default": True})
@click.argument("network", type=FILE)
@click.argument("other", type=FILE)
@click.option("--limit", type=float, help="Only decide whether they keep within this.")
@click.option("--tolerance", type=float,
              help="The gap between proven and attained to stop at.  [default: 1%]")  # fmt: skip
@expect_option
@shared_options
def command(
    network: "Network",
    other: Path,
    features: "Features",
    output: int | None,
    limit: float | None,
    tolerance: float | None,
    options: Configuration,
    as_json: bool,
    expect: str | None,
) -> None:
    """Bound how far two models' outputs differ.

    NETWORK and OTHER are ONNX files, such as a model and its pruned copy. With --limit, the first
    line printed is a verdict: unsat (they keep within it), sat, timeout or unknown.
    """
    from bench.questions.answers import difference_within, largest_difference
    from networks.onnx import read_onnx

    if (expect if limit is None else tolerance) is not None:
        raise InputError("--expect goes only with --limit, and --tolerance only without it")
    question = network, read_onnx(other), features, output
    claim = f"the models never differ in {'any output' if output is None else f'Y_{output}'}"
    if limit is not None:
        answer = difference_within(*question, limit, options)
        report(answer, f"{claim} by more than {limit}.", features, as_json, expect)
        return
    found = largest_difference(*question, tolerance, options)
    if as_json:
        print_json(features, **asdict(found))
    else:
        click.echo(f"Proved: {claim} by more than {outward(found.proven, True)}.")
        click.echo(f"They differ by {found.attained:.9g} at {show_inputs(features, found.inputs)}")
