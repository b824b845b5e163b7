"""The `[[sweep]]` block: ladders of generated instances."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from bench.suites.suite import Ladder
from bench.suites.table import COUNT, FLAG, NOT_NEGATIVE, POSITIVE, TEXT, WHOLE, Table, one_of
from networks.errors import InputError

# Settings that a Spec takes as they are.
SETTINGS = {
    "seed": WHOLE,
    "zero_below": NOT_NEGATIVE,
    "training_radius": POSITIVE,
    "steps": COUNT,
    "radius": POSITIVE,
    "unproved_by": one_of(("interval", "symbolic", "lp")),
}
CALIBRATING = ("radius_fractions", "violated", "violated_fraction")
SWEEP_KEYS = (
    "family", "widths", "depths", "networks", "instances", "data", "label_column", "training",
    "stop_at_wall", *CALIBRATING, *SETTINGS,
)  # fmt: skip
MAX_CELL = 1000


def read_sweeps(suite: Table, folder: Path) -> list[Ladder]:
    """`folder` is the suite's, to which its paths are relative."""
    sweeps = suite.tables("sweep", SWEEP_KEYS)
    return [ladder for sweep in sweeps for ladder in _ladders(sweep, folder)]


def _ladders(table: Table, folder: Path) -> Iterator[Ladder]:
    from networks.datasets.source import NAMED, Source
    from networks.families import FAMILIES, TRAININGS, Spec, check_installed, default_family

    data, label_column = table.one("data", TEXT, "digits"), table.one("label_column", TEXT, None)
    trainings = list(dict.fromkeys(table.many("training", one_of(TRAININGS), ["ordinary"])))
    family = table.one("family", one_of(FAMILIES.names()), default_family(data, trainings))
    widths, depths = (sorted(set(table.many(key, COUNT))) for key in ("widths", "depths"))
    shared = {key: table.one(key, kind) for key, kind in SETTINGS.items() if key in table.values}
    cells, climbs_all = _cells(table), not table.one("stop_at_wall", FLAG, True)
    try:
        check_installed(family)
        source = Source.at(
            data if data in NAMED else folder / Path(data).expanduser(), label_column
        )
        for training, cell, depth in product(trainings, cells, depths):
            settings: dict[str, Any] = shared | {"source": source, "training": training}
            rungs = [
                [Spec(family, width, depth, **settings, **own) for own in cell] for width in widths
            ]
            yield Ladder(rungs, climbs_all)
    except InputError as error:
        raise table.error(str(error)) from None


def _cells(table: Table) -> list[list[dict[str, Any]]]:
    """For each radius fraction, what tells the instances of one size apart."""
    count, violated = table.one("instances", COUNT, 3), table.one("violated", WHOLE, 0)
    networks = table.one("networks", COUNT, 0)
    if count * max(networks, 1) + violated > MAX_CELL:
        raise table.error(f"more than {MAX_CELL} instances a cell")
    beyond = table.one("violated_fraction", POSITIVE, 1.1)
    if beyond <= 1:
        raise table.error(f"violated_fraction must be above 1, not {beyond}")
    for key in CALIBRATING:
        if key in table.values and "radius" in table.values:
            raise table.error(f"{key} makes no sense with a fixed radius")
    numbers = range(1, networks + 1) or [0]
    cells = [
        [(number, index, fraction) for number in numbers for index in range(count)]
        for fraction in dict.fromkeys(table.many("radius_fractions", POSITIVE, [0.9]))
    ]
    cells[0] += [(numbers[0], index, beyond) for index in range(violated)]
    names = "number", "index", "radius_fraction"
    return [[dict(zip(names, each, strict=True)) for each in cell] for cell in cells]
