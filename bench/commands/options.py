"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Any

import click

from bench.configuration import MAX_WHOLE, SETTINGS, plural
from encoders.rows import ROWS
from prover.bounds import BOUNDS
from prover.formulations import DEFAULT_FORMULATION, PRESETS
from prover.options import ARITHMETICS, PROFILES, STRATEGIES

LOCAL_RESULTS = Path("results/local")
FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
SEED = click.IntRange(0, MAX_WHOLE)
# For help only: a configuration checks its own values, and plug-ins add more.
CHOICES = {
    "formulation": [*PRESETS, "BOUNDS+ROWS"],
    "bounds": BOUNDS,
    "rows": ROWS,
    "strategy": STRATEGIES,
    "arithmetic": ARITHMETICS,
    "profile": PROFILES,
    "solver": ["any that `solvers` lists", "an entrant"],
    "executable": ["the path of your own SCIP, HiGHS or CBC"],
}

formulation_option = click.option(
    "--formulation",
    default=DEFAULT_FORMULATION,
    show_default=True,
    help=f"Which MILP to build: {', '.join(CHOICES['formulation'])}.",
)
bounds_option, rows_option = (
    click.option(f"--{half}", help=f"In place of the formulation's: {', '.join(CHOICES[half])}.")
    for half in ("bounds", "rows")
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
    for name, kind in reversed(SETTINGS.items()):
        flag = f"--{name}/--no-{name}" if kind is bool else f"--{name}"
        listed = f" ({', '.join(CHOICES[name])})" if name in CHOICES else ""
        if name != "parameters":
            kind = {int: SEED, bool: bool}.get(kind, str)
            command = axis(flag, plural(name), kind, f"{name.title()}{listed}")(command)
    return command
