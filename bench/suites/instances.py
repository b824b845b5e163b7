"""The `[[sweep]]`, `[[instance]]`, `[[benchmark]]` and `[[model]]` blocks."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench.suites.files import File
from bench.suites.suite import Instance, Ladder
from bench.suites.table import (
    COUNT,
    FLAG,
    NOT_NEGATIVE,
    NUMBER,
    POSITIVE,
    SECONDS,
    TEXT,
    WHOLE,
    Table,
    one_of,
)
from bench.suites.vnncomp import instance_name, read_instances
from networks.errors import InputError

SWEEP_KEYS = (
    "family", "widths", "depths", "instances", "seed", "radius_fractions", "zero_below",
    "violated", "violated_fraction", "stop_at_wall",
)  # fmt: skip
INSTANCE_KEYS = ("network", "property", "name", "expected", "timeout")
BENCHMARK_KEYS = ("instances", "name", "match", "sample", "seed", "timeout")
MODEL_KEYS = ("file", "name", "optimum", "expected", "timeout")
MAX_CELL = 1000


def read_ladders(table: Table) -> Iterator[Ladder]:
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


def read_listed(suite: Table, folder: Path) -> Iterator[Instance]:
    for table in suite.tables("instance", INSTANCE_KEYS):
        facts = {"expected": table.one("expected", one_of(("sat", "unsat")), None)}
        yield _listed(table, folder, ("network", "property"), facts)
    for table in suite.tables("benchmark", BENCHMARK_KEYS):
        yield from _benchmark(table, folder)
    for table in suite.tables("model", MODEL_KEYS):
        optimum = table.one("optimum", NUMBER, None)
        kinds = ("optimal", "infeasible") if optimum is None else ("optimal",)
        expected = table.one("expected", one_of(kinds), None if optimum is None else "optimal")
        yield _listed(table, folder, ("file",), {"expected": expected, "expected_optimum": optimum})


def _listed(table: Table, folder: Path, keys: tuple[str, ...], facts: dict) -> Instance:
    paths = [table.one(key, TEXT) for key in keys]
    try:
        first, *rest = (File.at(folder / Path(path).expanduser()) for path in paths)
    except InputError as error:
        raise table.error(str(error)) from None
    name = table.one("name", TEXT, instance_name(*paths))
    timeout = table.one("timeout", SECONDS, None)
    return Instance(name, first, rest[0] if rest else None, timeout, facts)


def _benchmark(table: Table, folder: Path) -> list[Instance]:
    path = folder / Path(table.one("instances", TEXT)).expanduser()
    path = path / "instances.csv" if path.is_dir() else path
    if not path.is_file():
        raise table.error(f"{path}: no such file")
    prefix = table.one("name", TEXT, path.resolve().parent.name) + "/"
    match = table.one("match", TEXT, "")
    found = [instance for instance in read_instances(path, prefix) if match in instance.name]
    if not found:
        raise table.error(f"no instance's name contains {match!r}")
    # Ranked by a hash, so that a larger sample contains the smaller one.
    seed = table.one("seed", WHOLE, 0)
    names = sorted(
        (instance.name for instance in found),
        key=lambda name: hashlib.sha256(f"{seed} {name.removeprefix(prefix)}".encode()).digest(),
    )
    sample = set(names[: table.one("sample", COUNT, None)])
    timeout = table.one("timeout", SECONDS, None)
    return [replace(each, timeout=timeout or each.timeout) for each in found if each.name in sample]
