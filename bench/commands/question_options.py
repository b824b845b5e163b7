"""What `range`, `monotone` and `difference` share: the input ranges, and how they print."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import reduce, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bench.commands.options import FILE
from bench.configuration import Configuration
from networks.errors import InputError
from prover.options import ARITHMETICS

if TYPE_CHECKING:
    from bench.questions.answers import Comparison
    from networks.arrays import Array
    from networks.features import Features
    from networks.network import Network

SHOWN_INPUTS = 30
SHARED = (
    click.option("--features", "described", type=FILE,
                 help="A CSV file with a row for each input: name, low, high, type, group."),
    click.option("--data", type=FILE, help="Take each input's range from a CSV file of samples."),
    click.option("--range", "common", type=(float, float), metavar="LOW HIGH",
                 help="One range for every input."),
    click.option("--set", "changes", type=(str, float, float), multiple=True,
                 metavar="FEATURE LOW HIGH", help="The range of one input, by name or from 0."),
    click.option("--output", type=click.IntRange(0), help="Which output, counting from 0."),
    click.option("--solver", default=Configuration.solver, help="The MILP solver."),
    click.option("--arithmetic", type=click.Choice(ARITHMETICS), default=ARITHMETICS[0],
                 help="Prove it of the model as it runs, or over the real numbers."),
    click.option("--timeout", default=60.0, metavar="SECONDS", help="For the whole question."),
    click.option("--jobs", default=1, help="Processes."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
)  # fmt: skip
expect_option = click.option(
    "--expect", type=click.Choice(["sat", "unsat"]), help="Exit with 1 on any other verdict."
)


def shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets the `network` read, its `features` and the verifier's `options`."""

    @wraps(command)
    def prepared(network: Path, **given: Any) -> None:
        from networks.onnx import read_onnx

        chosen = {name: given.pop(name) for name in ("solver", "arithmetic", "timeout", "jobs")}
        options, model = Configuration(**chosen), read_onnx(network)
        sources = (given.pop(name) for name in ("described", "data", "common", "changes"))
        command(network=model, features=_features(model, *sources), options=options, **given)

    return reduce(lambda wrapped, decorate: decorate(wrapped), reversed(SHARED), prepared)


def _features(
    network: "Network",
    described: Path | None,
    data: Path | None,
    common: tuple[float, float] | None,
    changes: tuple[tuple[str, float, float], ...],
) -> "Features":
    from bench.robustness.features import features_of_data, input_sizes, read_features
    from networks.features import Feature, Features

    size, sources = network.input_size, sum(map(bool, (described, data, common)))
    if sources > 1 or not (sources or changes):
        raise InputError("give the inputs' ranges with one of --features, --data and --range")
    if described:
        features = read_features(described, network)
    elif data:
        features = features_of_data(data, network)
    else:
        names = [*sizes] if len(sizes := input_sizes(network)) == size else [""] * size
        low, high = common or (-math.inf, math.inf)
        features = Features([Feature(name, low, high) for name in names], size)
    each = list(features.each)
    for name, low, high in changes:
        index = features.index(name)
        each[index] = replace(each[index], low=low, high=high)
    return Features(each, size)


def print_json(features: "Features", **fields: Any) -> None:
    """JSON has no infinity, so a bound that is missing is null."""
    text = json.dumps(
        {**fields, "features": features.names},
        default=lambda value: value.tolist() if hasattr(value, "tolist") else asdict(value),
    )
    click.echo(json.dumps(json.loads(text, parse_constant=lambda _: None)))


def outward(bound: float, upper: bool) -> str:
    """Rounded so that what is printed is still proven."""
    rounded = Context(6, ROUND_CEILING if upper else ROUND_FLOOR).create_decimal(bound)
    return f"{float(rounded):.6g}"


def show_inputs(features: "Features", inputs: "Array") -> str:
    pairs = zip(features.names[:SHOWN_INPUTS], inputs, strict=False)
    more = ", ... (--json has all)" * (len(inputs) > SHOWN_INPUTS)
    return ", ".join(f"{name} = {value:.9g}" for name, value in pairs) + more


def report(
    answer: "Comparison", claim: str, features: "Features", as_json: bool, expect: str | None
) -> None:
    """Print the verdict on a claim, and exit with 1 if it is not the one expected."""
    if as_json:
        print_json(features, **asdict(answer), claim=claim)
    else:
        standing = {"unsat": "Proved", "sat": "False"}.get(answer.verdict, "Undecided")
        click.echo(f"{answer.verdict}\n{standing}: {claim}\n{answer.reason}")
        if answer.inputs is not None and answer.outputs is not None:
            for inputs, outputs in zip(answer.inputs, answer.outputs, strict=True):
                values = ", ".join(f"Y_{k} = {value:.9g}" for k, value in enumerate(outputs))
                click.echo(f"{values} at {show_inputs(features, inputs)}")
    if expect not in (None, answer.verdict):
        click.echo(f"expected {expect}, not {answer.verdict}", err=True)
        raise SystemExit(1)
