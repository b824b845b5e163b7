"""`monotone`: whether an output only rises, or only falls, with one feature."""

from typing import TYPE_CHECKING

import click

from bench.commands.options import FILE
from bench.commands.question_options import expect_option, report, shared_options
from bench.configuration import Configuration

if TYPE_CHECKING:
    from networks.features import Features
    from networks.network import Network


@click.command("monotone", context_settings={"show_default": True})
@click.argument("network", type=FILE)
@click.argument("feature")
@click.option("--decreasing", is_flag=True, help="Ask whether the output falls with the feature.")
@click.option("--tolerance", type=float,
              help="The largest move the wrong way that does not count.  "
                   "[default: 1% of the output's spread]")  # fmt: skip
@expect_option
@shared_options
def command(
    network: "Network",
    feature: str,
    features: "Features",
    output: int | None,
    decreasing: bool,
    tolerance: float | None,
    options: Configuration,
    as_json: bool,
    expect: str | None,
) -> None:
    """Prove that an output rises with one feature.

    NETWORK is an ONNX file, and FEATURE an input's name or its position from 0. The first line
    printed is the verdict: unsat (it holds), sat (it is violated), timeout or unknown.
    """
    from bench.questions.answers import monotonicity

    answer = monotonicity(network, features, feature, output, decreasing, tolerance, options)
    claim = (
        f"raising {features.names[features.index(feature)]} alone, by any step, never "
        f"{'raises' if decreasing else 'lowers'} Y_{output or 0} by more than {answer.limit}."
    )
    report(answer, claim, features, as_json, expect)
