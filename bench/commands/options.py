"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Any

import click

from bench.configuration import AXES, MAX_WHOLE, plural
from prover.formulations import DEFAULT_FORMULATION, PRESETS
from prover.options import ARITHMETICS, PROFILES, STRATEGIES

LOCAL_RESULTS = Path("results/local")
FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
SEED = click.IntRange(0, MAX_WHOLE)
CHOICES = {
    "formulation": PRESETS,
    "strategy": STRATEGIES,
    "arithmetic": ARITHMETICS,
    "profile": PROFILES,
}

formulation_option = click.option(
    "--formulation",
    type=click.Choice(PRESETS),
    default=DEFAULT_FORMULATION,
    show_default=True,
    help="Which MILP to build.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1), help="Jobs at once.  [default: the cores available]"
)
gate_suite_option = click.option(
    "--suite", "source", default="regression", show_default=True, metavar="NAME|FILE"
)
markdown_option = click.option("--markdown", type=FILE, help="Also write a job summary here.")
junit_option = click.option("--junit", type=FILE, help="Also write JUnit XML here.")
tree_argument = click.argument("folder", default="results", type=click.Path(path_type=Path))
tree_out_option = click.option(
    "--out", type=FOLDER, help="Write here, not beside each run's records."
)


def axis(flag: str, name: str, kind: Any, what: str) -> Any:
    text = f"{what}, in place of the suite's. Repeat it for several."
    return click.option(flag, name, type=kind, multiple=True, help=text)


def axis_options(command: Any) -> Any:
    """An option for each axis but the solver's parameters, named as in `Overrides`."""
    for name, kind in reversed(AXES.items()):
        flag = f"--{name}/--no-{name}" if kind is bool else f"--{name}"
        kind = click.Choice(CHOICES[name]) if name in CHOICES else {int: SEED, bool: bool}.get(kind)
        if name != "parameters":
            command = axis(flag, plural(name), kind, f"The {name} setting")(command)
    return command
