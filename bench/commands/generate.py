"""`generate`: write instances of a seeded family as a VNN-COMP folder."""

from functools import partial
from itertools import product
from pathlib import Path

import click

from bench.commands.options import FOLDER
from networks.datasets.source import Source
from networks.families import FAMILIES, TRAININGS, Spec, default_family, generate

COUNT = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.argument("family", type=click.Choice(FAMILIES.names()), required=False)
@click.option("--out", type=FOLDER, required=True,
              help="A new or empty folder.")  # fmt: skip
@click.option("--width", "widths", type=COUNT, multiple=True, default=[16],
              help="Neurons a hidden layer, or channels for conv. Repeatable.")  # fmt: skip
@click.option("--depth", "depths", type=COUNT, multiple=True, default=[2],
              help="Hidden layers. Repeatable.")  # fmt: skip
@click.option("--instances", type=COUNT, default=3, help="Properties for each network and radius.")
@click.option("--radius-fraction", "fractions", type=float, multiple=True, default=[0.9],
              help="Of the radius at which the attack succeeds. Repeatable.")  # fmt: skip
@click.option("--data", default="digits",
              help="For dense: fashion-mnist, or .npz, CSV or IDX files.")  # fmt: skip
@click.option("--label-column", metavar="HEADING|first|last", help="A CSV file's labels.")
@click.option("--training", type=click.Choice(TRAININGS), default=Spec.training, help="For dense.")
@click.option("--steps", type=COUNT, default=Spec.steps, help="Of training, for dense.")
@click.option("--seed", type=int, default=0, help="Decides the weights and the attack.")
@click.option("--zero-below", type=float, default=0.0, help="Set smaller weights to zero.")
@click.option("--timeout", type=click.FloatRange(min=0, min_open=True), default=60.0,
              help="The limit in seconds to list in instances.csv.")  # fmt: skip
def command(
    family: str | None,
    out: Path,
    widths: tuple[int, ...],
    depths: tuple[int, ...],
    instances: int,
    fractions: tuple[float, ...],
    data: str,
    label_column: str | None,
    training: str,
    steps: int,
    seed: int,
    zero_below: float,
    timeout: float,
) -> None:
    """Write seeded networks and properties as a VNN-COMP folder.

    The family is digits by default, or dense with --data or --training.
    """
    from rich.console import Console
    from rich.progress import track

    from networks.families.folder import INSTANCES, check_unused, write_folder

    cells = dict.fromkeys(product(depths, widths, fractions, range(instances)))
    family, source = family or default_family(data, [training]), Source.at(data, label_column)
    trained = partial(Spec, family, source=source, training=training, steps=steps)
    specs = [trained(w, d, index, seed, f, zero_below) for d, w, f, index in cells]
    check_unused(out)
    console = Console(stderr=True)
    progress = track(
        specs, "Generating", console=console, transient=True, disable=not console.is_terminal
    )
    generated = [generate(spec) for spec in progress]
    write_folder(generated, out, timeout)
    for each in generated:
        accuracy = "" if each.accuracy is None else f", held-out accuracy {each.accuracy:.1%}"
        radius = "" if each.radius is None else f": radius {each.radius:.4g}"
        click.echo(f"{each.name}{radius}{accuracy}")
    click.echo(f"Wrote {out / INSTANCES}")
