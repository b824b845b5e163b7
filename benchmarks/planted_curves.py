"""Hunt for false proofs about smooth models: `python -m benchmarks.planted_curves --jobs 2`.

A narrow peak stands on layers of smooth functions and products. The limit is what onnxruntime gives
at its top, so a relaxation that cuts off the true value there yields a false `unsat`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import click
import numpy as np
from numpy.random import Generator

import relubench as rb
from benchmarks.campaign import Result, configuration, hunt, read, trial_options
from benchmarks.exact_graph import Graph, Tensor, run
from benchmarks.planted_violations import corner, sliver
from benchmarks.rounding_networks import pick

TIMEOUT = 2.0
OPSET = 20
MARGINS = (0, 0, 1e-5, 1e-3)
WIDTH = 2


def apply(operator: str, a: Tensor, *others: Tensor, **attributes: Any) -> Tensor:
    """onnxruntime is the judge here, so the real values only keep the shape."""
    return a.then(operator, a.real, *others, **attributes)


def positive(a: Tensor) -> Tensor:
    return a.relu() + 0.25


Layer = Callable[[Tensor, Tensor], Tensor]
LAYERS: dict[str, Layer] = {
    **{
        name: lambda a, _, name=name: apply(name, a)
        for name in ("Sigmoid", "Tanh", "Erf", "Softplus", "Gelu", "Elu", "Selu", "Celu", "Mish",
                     "HardSwish", "Softsign", "Softmax", "LogSoftmax")
    },
    **{name: lambda a, _, name=name: apply(name, positive(a)) for name in ("Log", "Sqrt")},
    "Gelu, tanh": lambda a, _: apply("Gelu", a, approximate="tanh"),
    "Exp": lambda a, _: apply("Exp", a.clip(-20, 4)),
    "SiLU": lambda a, _: apply("Mul", a, apply("Sigmoid", a)),
    "Pow 2": lambda a, _: apply("Pow", a, a.graph.constant(2)),
    "Pow 3": lambda a, _: apply("Pow", a, a.graph.constant(3)),
    "Pow -1.5": lambda a, _: apply("Pow", positive(a), a.graph.constant(-1.5)),
    "Mul": lambda a, b: apply("Mul", a, b),
    "Div": lambda a, b: apply("Div", a, positive(b)),
    "gate": lambda a, b: apply("Mul", apply("Tanh", a), apply("Sigmoid", b)),
}  # fmt: skip


def ground(x: Tensor, names: list[str], gain: float, random: Generator) -> Tensor:
    def dense(v: Tensor, gain: float) -> Tensor:
        weights = random.normal(size=(v.width, WIDTH)) * gain / np.sqrt(v.width)
        return v.gemm(weights, random.normal(size=WIDTH) * gain / 2)

    for name in names:
        x, gain = LAYERS[name](dense(x, gain), dense(x, gain)), 1.0
    return x @ random.normal(size=(WIDTH, 1))


def trial(number: int, timeout: float = TIMEOUT) -> Result:
    """Everything about a trial follows from its number and from how this processor rounds."""
    random = np.random.default_rng(number)
    plant, gain, margin = (pick(random, each) for each in ((corner, sliver), (0.3, 2, 8), MARGINS))
    names = [pick(random, list(LAYERS)) for _ in range(pick(random, [1, 1, 2]))]
    ((first, first_bias), (second, second_bias)), point = plant(random)
    graph = Graph([point])
    level = ground(graph.input, names, gain, random)
    seen = run(graph.model(level, OPSET), random.uniform(-1, 1, (32, point.size)))
    spread = np.ptp(seen) + 0.01 * abs(seen).max() + 1e-3
    peak = graph.input.gemm(first.T, first_bias).relu().gemm(second.T, second_bias).relu()
    model = graph.model(level / (4 * spread) + peak, OPSET)
    top = run(model, point[None]).item()

    box, options = rb.InputSet(-np.ones(point.size), np.ones(point.size)), configuration(number)
    prop = rb.Property(box, rb.at_most(margin - top, outputs={0: -1}))
    labels = {"layer": names[0], "plant": plant.__name__, "gain": f"{gain:g}"}
    labels |= {name: options[name] for name in ("solver", "formulation")}
    try:
        outcome = rb.verify(read(model), prop, timeout=timeout, **options)
    except rb.InputError:
        return Result("refused", labels | {"ended in": "a refusal"})
    return Result(outcome.verdict, labels | {"ended in": f"{options['strategy']}, {outcome.phase}"})


@click.command(help=__doc__)
@trial_options(count=1000, timeout=TIMEOUT)
def main(count: int, first: int, jobs: int, timeout: float) -> None:
    hunt(partial(trial, timeout=timeout), count, first, jobs)


if __name__ == "__main__":
    main()
