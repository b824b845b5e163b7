"""The command-line arguments that `robustness` and `harden` share."""

from collections.abc import Callable
from functools import reduce, wraps
from pathlib import Path
from typing import Any

import click

from bench.commands.options import FILE
from bench.configuration import Configuration
from bench.solvers import DEFAULT_SOLVER
from networks.files import refuse_overwriting
from prover.options import ARITHMETICS

KINDS = (
    "linf", "l1", "brightness", "contrast", "brightness-contrast", "blur", "saturation", "patch",
    "pixels",
)  # fmt: skip
RADIUS_DEFAULTS = "linf 5% of the range, l1 the range, patch, pixels and --features 1, others 0.25"


SHARED = (
    click.argument("network", type=FILE),
    click.argument("data", default="digits"),
    click.option("--deformation", "kind", type=click.Choice(KINDS), default="linf",
                 help="How a sample may change."),
    click.option("--features", "described", type=FILE,
                 help="A CSV file with each input's own radius, range and type, in place of linf."),
    click.option("--at", "corner", type=(int, int), metavar="ROW COLUMN",
                 help="Fix the top left of a patch, counting from 0.  [default: anywhere]"),
    click.option("--range", "valid_range", type=(float, float), default=(0.0, 1.0),
                 metavar="LOW HIGH", help="The valid values of an input, perhaps -inf inf."),
    click.option("--divide-by", type=float, default=1.0, help="Scale DATA's values, as by 255."),
    click.option("--label-column", metavar="HEADING|first|last", help="A CSV file's labels."),
    click.option("--shape", metavar="HxW|CxHxW|HxWxC", help="How flat inputs form an image."),

    click.option("--solver", default=DEFAULT_SOLVER, help="The MILP solver."),
    click.option("--arithmetic", type=click.Choice(ARITHMETICS), default=ARITHMETICS[0],
                 help="Certify the model as it runs, or its weights over the real numbers."),
    click.option("--timeout", type=float, default=30.0, metavar="SECONDS",
                 help="The limit for one sample at one radius."),
    click.option("--jobs", type=click.IntRange(1),
                 help="Samples at once.  [default: the cores available]"),
    click.option("--samples", "count", type=click.IntRange(1), metavar="N",
                 help="Use only the first N samples.  [default: all]"),
)  # fmt: skip


def protect_inputs(folder: Path, written: tuple[str, ...], reading: dict[str, Any]) -> None:
    """Refuse a folder in which a file that matches one of the patterns is an input."""
    from networks.datasets.reading import data_files

    outputs = [path for pattern in written for path in folder.glob(pattern)]
    refuse_overwriting(
        outputs, [reading["network"], reading["described"], *data_files(reading["data"])]
    )


def shared_arguments(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets `options` for the verifier, `count`, and the arguments of `Task.read`."""

    @wraps(command)
    def with_options(
        solver: str, arithmetic: str, timeout: float, jobs: int | None, **others: Any
    ) -> None:
        from bench.running.environment import cores

        jobs = jobs or cores()
        options = Configuration(solver=solver, arithmetic=arithmetic, timeout=timeout, jobs=jobs)
        command(options=options, **others)

    return reduce(lambda wrapped, decorate: decorate(wrapped), reversed(SHARED), with_options)
