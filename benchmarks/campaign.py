"""What the hunts for false proofs share: configurations, the worker pool, the table, the exit."""

import itertools
import multiprocessing
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

import relubench
from bench.solvers import OPEN_SOLVERS
from prover.formulations import PRESETS
from prover.options import ONE_THREAD, STRATEGIES

CONFIGURATIONS = [
    {"solver": solver, "formulation": formulation, "strategy": strategy}
    for solver, formulation, strategy in itertools.product(OPEN_SOLVERS, PRESETS, STRATEGIES)
]
VERDICTS = ("sat", "unknown", "timeout", "refused", "unsat")


@dataclass(frozen=True)
class Result:
    """The verdict on a violated property, and on a `control` that holds by a wide margin."""

    verdict: str
    labels: dict[str, str]
    control: str | None = None

    def __str__(self) -> str:
        return ", ".join(self.labels.values())


def configuration(number: int) -> dict[str, Any]:
    return CONFIGURATIONS[number % len(CONFIGURATIONS)] | {"seed": number}


def read(model: bytes) -> relubench.Network:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "network.onnx")).write_bytes(model)
        return relubench.read_onnx(path)


def trial_options(count: int, timeout: float) -> Callable[[Callable], Callable]:
    options = [
        click.option("--count", type=click.IntRange(1), default=count, show_default=True),
        click.option(
            "--first", type=click.IntRange(0), default=0, help="The first trial's number."
        ),
        click.option("--jobs", type=click.IntRange(1), default=1, show_default=True),
        click.option("--timeout", default=timeout, show_default=True, help="Seconds a property."),
    ]

    def decorate(command: Callable) -> Callable:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def hunt(trial: Callable[[int], Result], count: int, first: int, jobs: int) -> None:
    """Run the numbered trials, print what came of them, and exit with 1 on a false proof."""
    os.environ.update(ONE_THREAD)
    numbers = range(first, first + count)
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        results = list(pool.map(trial, numbers))
    print_counts(results)
    for number, result in zip(numbers, results, strict=True):
        if result.control not in (None, "unsat"):
            print(f"The control of trial {number} gave {result.control}: {result}")
        if result.verdict == "unsat":
            print(f"False proof in trial {number}: {result}")
    wrong = sum(result.verdict == "unsat" for result in results)
    print(f"{wrong} false proofs in {count} trials.")
    sys.exit(bool(wrong))


def print_counts(results: Sequence[Result]) -> None:
    groups = {"all": results}
    for key in results[0].labels:
        for value in sorted({result.labels[key] for result in results}):
            groups[f"{key} {value}"] = [result for result in results if result.labels[key] == value]
    controlled = results[0].control is not None
    heading = "".join(f"{verdict:>9}" for verdict in VERDICTS)
    print(f"{'':32}{heading}" + "  controls proved" * controlled)
    for name, members in groups.items():
        counts = Counter(result.verdict for result in members)
        proved = sum(result.control == "unsat" for result in members) / len(members)
        row = "".join(f"{counts[verdict]:9}" for verdict in VERDICTS)
        print(f"{name:32}{row}" + f"{proved:17.1%}" * controlled)
