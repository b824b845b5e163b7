"""`verify`: one property, one verdict."""

import json
import os
import threading
from collections import deque
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bench.commands.options import FILE, SEED, bounds_option, formulation_option, rows_option
from bench.configuration import Configuration, verify
from bench.result_file import assignment, write_result
from bench.startup import defer_unused_numpy
from networks.deadline import Deadline
from networks.files import refuse_overwriting
from prover.options import ARITHMETICS, PROFILES, STRATEGIES

if TYPE_CHECKING:
    from networks.property import Tensor
    from prover.outcome import Outcome

# How long a library call may run past the limit before the process gives up on it.
GRACE_SECONDS = 0.5
VERDICTS = ("unsat", "sat", "timeout", "unknown")


@click.command()
@click.argument("files", metavar="[NETWORK] PROPERTY", type=FILE, nargs=-1)
@click.option(
    "--network",
    "named",
    metavar="NAME=FILE",
    multiple=True,
    help="The model for a network that a VNN-LIB 2.0 query declares, in place of NETWORK.",
)
@click.option(
    "--solver",
    default=Configuration.solver,
    show_default=True,
    help="As `relubench solvers` lists.",
)
@formulation_option
@bounds_option
@rows_option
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
@click.option("--expect", type=click.Choice(VERDICTS), help="Exit with 1 on any other verdict.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--result-file", type=FILE, help="Also write a VNN-COMP result file.")
def command(
    files: tuple[Path, ...],
    named: tuple[str, ...],
    expect: str | None,
    as_json: bool,
    result_file: Path | None,
    **chosen: object,
) -> None:
    """Prove a property, or find a counterexample.

    NETWORK is an ONNX file, and PROPERTY a VNN-LIB file. The first line printed is the verdict:
    unsat (it holds), sat (it is violated), timeout or unknown. With --network, the output is
    as VNN-LIB 2.0 defines it.
    """
    if len(files) != (1 if named else 2):
        raise click.UsageError("give NETWORK and PROPERTY, or PROPERTY and --network NAME=FILE")
    paths = _paths_by_name(named)
    refuse_overwriting([result_file], [*files, *paths.values()])
    if result_file:
        write_result(result_file, "error")  # Stands if the input is bad, and replaces a stale one.
    options = Configuration(**chosen)  # type: ignore[arg-type]
    deadline = Deadline(options.timeout)
    defer_unused_numpy()
    from networks.fitting import bind
    from networks.onnx import read_onnx
    from networks.vnnlib import read_vnnlib
    from prover.clock import Clock
    from prover.outcome import Outcome

    phases, bounds = ["reading"], deque[float | None]([None], 1)
    Clock.on_phase, Clock.on_bound = phases.append, bounds.append
    reporting = threading.Lock()

    def report(outcome: Outcome, tensors: tuple["Tensor", ...] = ()) -> int:
        reporting.acquire()  # Never released: there is one verdict.
        if as_json:
            click.echo(_as_json(outcome))
        elif named:
            click.echo(outcome.reason, err=True)
            click.echo(_as_standard(outcome, tensors), nl=False)
        else:
            click.echo(_as_text(outcome, options.minimise))
        if result_file:
            write_result(
                result_file, outcome.verdict, outcome.counterexample, outcome.outputs, tensors
            )
        return int(expect not in (None, outcome.verdict))

    def give_up() -> None:
        status = 2
        try:
            reason = f"Time ran out in the {phases[-1]} phase."
            status = report(Outcome("timeout", phases[-1], reason, bound=bounds[-1]))
        finally:
            os._exit(status)

    watchdog = threading.Timer(
        min(deadline.remaining + GRACE_SECONDS, threading.TIMEOUT_MAX), give_up
    )
    watchdog.daemon = True  # It waits for ever if it wakes while a verdict is being printed.
    watchdog.start()
    try:
        models = {name: read_onnx(path) for name, path in paths.items()}
        declared = read_vnnlib(files[-1])
        instance = bind(models, declared) if named else (read_onnx(files[0]), declared)
        options = replace(options, timeout=max(1e-9, deadline.remaining))
        status = report(verify(*instance, options), declared.tensors)
    finally:
        watchdog.cancel()
    click.get_current_context().exit(status)


def _paths_by_name(named: tuple[str, ...]) -> dict[str, Path]:
    paths = {}
    for entry in named:
        name, _, path = entry.partition("=")
        if not path or name in paths:
            raise click.UsageError(f"--network takes NAME=FILE, once for each name, not {entry!r}")
        paths[name] = Path(path)
    return paths


def _as_standard(outcome: "Outcome", tensors: tuple["Tensor", ...]) -> str:
    word = "timed-out" if outcome.verdict == "timeout" else outcome.verdict
    if outcome.counterexample is None:
        return f"{word}\n"
    return f"{word}\n{assignment(outcome.counterexample, outcome.outputs, tensors)}"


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
