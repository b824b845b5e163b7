"""`range`: the least and the greatest value of a model's outputs."""

from typing import TYPE_CHECKING

import click

from bench.commands.options import FILE
from bench.commands.question_options import outward, print_json, shared_options, show_inputs
from bench.configuration import Configuration

if TYPE_CHECKING:
    from networks.features import Features
    from networks.network import Network


@click.command("range", context_settings={"show_default": True})
@click.argument("network", type=FILE)
@click.option("--tolerance", type=float,
              help="The gap to stop at.  [default: 1% of the range]")  # fmt: skip
@shared_options
def command(
    network: "Network",
    features: "Features",
    output: int | None,
    tolerance: float | None,
    options: Configuration,
    as_json: bool,
) -> None:
    """Bound a model's outputs over ranges of its inputs.

    NETWORK is an ONNX file. Each output gets proven bounds, and inputs that come close to them.
    """
    from bench.questions.answers import ranges

    found = ranges(network, features, output, tolerance, options)
    if as_json:
        print_json(features, ranges=found)
        return
    for each in found:
        low, high = outward(each.least.proven, False), outward(each.greatest.proven, True)
        click.echo(f"Y_{each.output} is proved to lie from {low} to {high}.")
        for side in (each.least, each.greatest):
            click.echo(f"  It is {side.attained:.9g} at {show_inputs(features, side.inputs)}")
            if (gap := abs(side.proven - side.attained)) > each.tolerance:
                click.echo(f"  Time or rounding left a gap of {gap:.3g}, above {each.tolerance:g}.")
