"""The `[[instance]]`, `[[benchmark]]` and `[[model]]` blocks."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench.suites.files import File
from bench.suites.suite import Instance
from bench.suites.table import COUNT, NUMBER, SECONDS, TEXT, WHOLE, Table, one_of
from bench.suites.vnncomp import instance_name, read_instances
from networks.errors import InputError

INSTANCE_KEYS = ("network", "property", "name", "expected", "timeout")
BENCHMARK_KEYS = ("instances", "name", "match", "sample", "seed", "timeout")
MODEL_KEYS = ("file", "name", "optimum", "expected", "timeout", "family", "grade")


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
        facts = {key: table.one(key, TEXT, None) for key in ("family", "grade")}
        facts |= {"expected": expected, "expected_optimum": optimum}
        yield _listed(table, folder, ("file",), facts)


def _listed(table: Table, folder: Path, keys: tuple[str, ...], facts: dict) -> Instance:
    paths = [table.one(key, TEXT) for key in keys]
    try:
        first, *rest = (File.at(folder / Path(path).expanduser()) for path in paths)
    except InputError as error:
        raise table.error(str(error)) from None
    name = table.one("name", TEXT, instance_name(*paths))
    timeout = table.one("timeout", SECONDS, None)
    return Instance(name, first, rest[0] if rest else None, timeout, facts)


def benchmark_lists(suite: Table, folder: Path) -> list[Path]:
    return [_list(table, folder) for table in suite.tables("benchmark", BENCHMARK_KEYS)]


def _list(table: Table, folder: Path) -> Path:
    path = folder / Path(table.one("instances", TEXT)).expanduser()
    return path / "instances.csv" if path.is_dir() else path


def _benchmark(table: Table, folder: Path) -> list[Instance]:
    path = _list(table, folder)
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
