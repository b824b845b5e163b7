"""`verify`: one network, one property, one verdict."""

import json
import os
import threading
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bench.commands.options import FILE, SEED, formulation_option
from bench.configuration import Configuration, verify
from bench.result_file import write_result
from bench.startup import defer_unused_numpy
from networks.deadline import Deadline
from networks.files import refuse_overwriting
from prover.options import ARITHMETICS, PROFILES, STRATEGIES

if TYPE_CHECKING:
    from prover.outcome import Outcome

# How long a library call may run past the limit before the process gives up on it.
GRACE_SECONDS = 0.5


@click.command()
@click.argument("network", type=FILE)
@click.argument("prop", metavar="PROPERTY", type=FILE)
@click.option(
    "--solver",
    default=Configuration.solver,
    show_default=True,
    help="As `relubench solvers` lists.",
)
@formulation_option
@click.option(
    "--strategy",
    type=click.Choice(STRATEGIES),
    default="auto",
    show_default=True,
    help="auto uses all that helps; milp gives the solver one model.",
)
@click.option(
    "--arithmetic",
    type=click.Choice(ARITHMETICS),
    default="model",
    show_default=True,
    help="What unsat speaks of: the model as it runs, or over the real numbers.",
)
@click.option("--profile", type=click.Choice(PROFILES), help="The solver's settings.")
@click.option("--timeout", default=300.0, show_default=True, help="Seconds, for all phases.")
@click.option("--jobs", default=1, show_default=True, help="Processes for the auto strategy.")
@click.option("--seed", type=SEED, default=0, show_default=True, help="For the attack and solver.")
@click.option("--minimise", is_flag=True, help="Find the least z with one MILP, not only its sign.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--result-file", type=FILE, help="Also write a VNN-COMP result file.")
def command(
    network: Path, prop: Path, as_json: bool, result_file: Path | None, **chosen: object
) -> None:
    """Prove a property, or find a counterexample.

    NETWORK is an ONNX file, and PROPERTY a VNN-LIB file. The first line printed is the verdict:
    unsat (it holds), sat (it is violated), timeout or unknown.
    """
    refuse_overwriting([result_file], [network, prop])
    if result_file:
        write_result(result_file, "error")  # Stands if the input is bad, and replaces a stale one.
    options = Configuration(**chosen)  # type: ignore[arg-type]
    deadline = Deadline(options.timeout)
    defer_unused_numpy()
    from networks.onnx import read_onnx
    from networks.property import Tensor
    from networks.vnnlib import read_vnnlib
    from prover.clock import Clock
    from prover.outcome import Outcome

    phases = ["reading"]
    Clock.on_phase = phases.append
    reporting = threading.Lock()

    def report(outcome: Outcome, tensors: tuple[Tensor, ...] = ()) -> None:
        reporting.acquire()  # Never released: there is one verdict.
        click.echo(_as_json(outcome) if as_json else _as_text(outcome, options.minimise))
        if result_file:
            write_result(
                result_file, outcome.verdict, outcome.counterexample, outcome.outputs, tensors
            )

    def give_up() -> None:
        try:
            report(Outcome("timeout", phases[-1], f"Time ran out in the {phases[-1]} phase."))
        finally:
            os._exit(0)

    watchdog = threading.Timer(
        min(deadline.remaining + GRACE_SECONDS, threading.TIMEOUT_MAX), give_up
    )
    watchdog.daemon = True  # It waits for ever if it wakes while a verdict is being printed.
    watchdog.start()
    try:
        model, question = read_onnx(network), read_vnnlib(prop)
        options = replace(options, timeout=max(1e-9, deadline.remaining))
        report(verify(model, question, options), question.tensors)
    finally:
        watchdog.cancel()


def _as_json(outcome: "Outcome") -> str:
    fields = asdict(outcome)
    del fields["parameters"], fields["trace"]
    return json.dumps(fields, default=lambda array: array.tolist())


def _as_text(outcome: "Outcome", minimised: bool) -> str:
    lines = [outcome.verdict, outcome.reason]
    if minimised or outcome.verdict != "sat":
        if outcome.bound is not None:
            lines.append(f"Proven: z >= {outcome.bound:.6g}. The property holds if z > 0.")
        if outcome.best is not None:
            lines.append(f"Least z found: {outcome.best:.6g}.")
        if outcome.arithmetic:
            lines.append(_arithmetic(outcome))
    for name, values in (("X", outcome.counterexample), ("Y", outcome.outputs)):
        if values is not None:
            lines += [f"{name}_{index} = {value!r}" for index, value in enumerate(values.tolist())]
    return "\n".join(lines)


def _arithmetic(outcome: "Outcome") -> str:
    line = f"Arithmetic: {outcome.arithmetic}."
    if outcome.allowance is not None:
        line += f" Rounding moves z by at most {outcome.allowance:.3g}"
        line += f" ({outcome.rounding} bound)." if outcome.rounding else "."
    return line
