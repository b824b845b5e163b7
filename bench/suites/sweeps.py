"""The `[[sweep]]` block: ladders of generated instances."""

from collections.abc import Iterator
from pathlib import Path

from bench.suites.suite import Ladder
from bench.suites.table import COUNT, FLAG, NOT_NEGATIVE, POSITIVE, WHOLE, Table, one_of
from networks.errors import InputError

SWEEP_KEYS = (
    "family", "widths", "depths", "instances", "seed", "radius_fractions", "zero_below",
    "violated", "violated_fraction", "stop_at_wall",
)  # fmt: skip
MAX_CELL = 1000


def read_sweeps(suite: Table, folder: Path) -> list[Ladder]:
    """`folder` is the suite's, to which its paths are relative."""
    return [each for sweep in suite.tables("sweep", SWEEP_KEYS) for each in _ladders(sweep)]


def _ladders(table: Table) -> Iterator[Ladder]:
    from networks.families import FAMILIES, Spec

    family = table.one("family", one_of(tuple(FAMILIES)), "digits")
    widths, depths = (sorted(set(table.many(key, COUNT))) for key in ("widths", "depths"))
    count, violated = table.one("instances", COUNT, 3), table.one("violated", WHOLE, 0)
    if count + violated > MAX_CELL:
        raise table.error(f"more than {MAX_CELL} instances a cell")
    seed, zero_below = table.one("seed", WHOLE, 0), table.one("zero_below", NOT_NEGATIVE, 0.0)
    beyond = table.one("violated_fraction", POSITIVE, 1.1)
    if beyond <= 1:
        raise table.error(f"violated_fraction must be above 1, not {beyond}")
    cells = [
        [(index, fraction) for index in range(count)]
        for fraction in dict.fromkeys(table.many("radius_fractions", POSITIVE, [0.9]))
    ]
    cells[0] += [(index, beyond) for index in range(violated)]
    climbs_all = not table.one("stop_at_wall", FLAG, True)
    for cell in cells:
        for depth in depths:
            try:
                rungs = [
                    [Spec(family, width, depth, i, seed, f, zero_below) for i, f in cell]
                    for width in widths
                ]
            except InputError as error:
                raise table.error(str(error)) from None
            yield Ladder(rungs, climbs_all)
