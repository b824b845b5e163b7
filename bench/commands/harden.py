"""`harden`: retrain a classifier on its own counterexamples."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bench.commands.classifier_options import RADIUS_DEFAULTS, protect_inputs, shared_arguments
from bench.commands.options import FILE, SEED
from bench.configuration import Configuration
from networks.deadline import Deadline
from networks.errors import InputError

if TYPE_CHECKING:
    from bench.robustness.harden import Round

ENDINGS = {
    "proved": "Every training sample is proved safe.",
    "rounds": "The rounds ran out before every training sample was proved safe.",
    "time": "The time budget ran out before every training sample was proved safe.",
}


@click.command(context_settings={"show_default": True})
@click.option("--radius", type=float, help=f"[default: {RADIUS_DEFAULTS}]")
@click.option("--out", type=FILE,
              help="The new ONNX file.  [default: NETWORK-hardened.onnx, here]")  # fmt: skip
@click.option("--rounds", type=click.IntRange(1), default=10, help="The most rounds of training.")
@click.option("--budget", type=float, default=540.0, metavar="SECONDS", help="The most time.")
@click.option("--held-out", type=click.FloatRange(0, 1, True, True), default=0.2,
              help="The share of a file's samples that is never trained on.")  # fmt: skip
@click.option("--seed", type=SEED, default=0,
              help="Decides the split and the training.")  # fmt: skip
@shared_arguments
def command(
    radius: float | None,
    out: Path | None,
    rounds: int,
    budget: float,
    held_out: float,
    seed: int,
    options: Configuration,
    count: int | None,
    **reading: Any,
) -> None:
    """Retrain a classifier until its samples are proved safe.

    NETWORK is an ONNX file. DATA is `digits`, `fashion-mnist`, or .npz, CSV or IDX files.
    """
    from bench.robustness.figures import draw_rounds
    from bench.robustness.harden import harden
    from bench.robustness.tables import write_rounds
    from bench.robustness.task import Task
    from bench.running.progress import say

    if not budget > 0:
        raise InputError(f"the budget must be above zero, not {budget}")
    out = out or Path(f"{reading['network'].stem}-hardened.onnx")
    if out.exists():
        raise InputError(f"{out} exists, and harden overwrites nothing; choose another --out")
    folder = out.with_name(f"{out.stem}-rounds")
    protect_inputs(folder, ("rounds.*", "round-*/**/*"), reading)
    options = replace(options, seed=seed)
    task = Task.read(**reading)
    radius = task.radius(radius)
    training, others = task.samples.split(count, held_out, seed)
    result = harden(
        task.classifier, training, others, task.deformation, radius, options, folder,
        rounds=rounds, deadline=Deadline(budget), on_round=_print_round,
    )  # fmt: skip
    if not result.rounds:
        raise InputError("the budget ended before the first round; raise --budget or cut --samples")
    out.write_bytes(result.best.network.read_bytes())
    click.echo(ENDINGS[result.ending])
    unchanged = "" if result.best.number else ", with the weights unchanged"
    click.echo(f"Network (round {result.best.number}{unchanged}): {out}")
    title = f"Hardening {task.classifier.path.name}, {task.deformation.kind} radius {radius:g}"
    series = {part: [each.parts[part] for each in result.rounds] for part in result.best.parts}
    write_rounds(series, folder)
    click.echo(f"Plot: {draw_rounds(title, series, folder)}")
    for loss in result.losses():
        say(f"warning: {loss}; a smaller --radius or more samples may keep it", "yellow")


def _print_round(done: "Round") -> None:
    parts = (
        f"{name} {part.percent('clean'):5.1f}% clean, {part.percent('certified'):5.1f}% certified"
        + (f", {part.undecided} undecided" if part.undecided else "")
        for name, part in done.parts.items()
    )
    click.echo(f"Round {done.number}: {'; '.join(parts)}")
