"""Suites: which instances to run, under which configurations. See docs/running.md."""

import tomllib
from collections import Counter
from dataclasses import replace
from pathlib import Path

from bench.suites.configurations import AXIS_KEYS, read_configurations
from bench.suites.instances import benchmark_lists, read_listed
from bench.suites.suite import Overrides, Suite
from bench.suites.sweeps import read_sweeps
from bench.suites.table import FLAG, POSITIVE, SECONDS, TABLE, TEXT, WHOLE, Table, unknown
from bench.suites.vnncomp import read_instances, read_text
from networks.errors import InputError

__all__ = ["Overrides", "Suite", "load_suite", "shipped_suites", "suite_file"]

SUITE_KEYS = (
    "name", "timeout", "memory", "root_bound",
    "sweep", "instance", "benchmark", "model", "configuration", "entrant",
)  # fmt: skip
DEFAULT_TIMEOUT = 60.0


def shipped_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def suite_file(name: Path | str) -> Path:
    """The file of a shipped suite, a TOML or CSV file, or a folder's `instances.csv`."""
    shipped, path = shipped_suites(), Path(name)
    if name in shipped:
        return shipped[str(name)]
    path = path / "instances.csv" if path.is_dir() else path
    if path.is_file():
        return path
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"{path}: no such file")
    raise InputError(unknown("suite", str(name), shipped))


def load_suite(
    name: Path | str, overrides: Overrides | None = None, folder: Path | None = None
) -> Suite:
    """Its paths are relative to `folder`, which is its own unless it is a copy."""
    path, overrides = suite_file(name), overrides or Overrides()
    folder = folder or path.absolute().parent
    if path.suffix.lower() == ".csv":
        table, instances, lists = (
            Table({}, str(path), ()),
            read_instances(path, folder=folder),
            [path],
        )
    else:
        table = Table(_toml(path), str(path), (*SUITE_KEYS, *AXIS_KEYS))
        instances, lists = list(read_listed(table, folder)), benchmark_lists(table, folder)
    given = Table({"--timeout": overrides.timeout}, "the command line", ["--timeout"])
    timeout = table.one("timeout", SECONDS, DEFAULT_TIMEOUT)
    if overrides.timeout is not None:
        timeout = given.one("--timeout", SECONDS)
        instances = [replace(instance, timeout=None) for instance in instances]
    for sweep in table.many("sweep", TABLE, []) if overrides.sweep_seed else ():
        if WHOLE.accepts(seed := sweep.get("seed", 0)):
            sweep["seed"] = seed + overrides.sweep_seed
    suite = Suite(
        name=table.one(
            "name", TEXT, folder.resolve().name if path.stem == "instances" else path.stem
        ),
        configurations=read_configurations(table, folder, overrides),
        timeout=timeout,
        instances=instances,
        ladders=read_sweeps(table, folder),
        memory_mb=overrides.memory_mb or table.one("memory", POSITIVE, None),
        root_bound=table.one("root_bound", FLAG, False),
        source=path,
        overrides=overrides,
        lists=[*lists, *(each.with_name("expected.csv") for each in lists)],
    )
    _check(suite, table)
    return suite


def _toml(path: Path) -> dict:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _check(suite: Suite, table: Table) -> None:
    if Path(suite.name).name != suite.name or suite.name == "..":
        raise table.error(f"name must be usable as a folder's name, not {suite.name!r}")
    names = Counter(instance.name for instance in suite.instances)
    names.update(spec.name for ladder in suite.ladders for rung in ladder.rungs for spec in rung)
    if not names:
        raise table.error("no instances; add a [[sweep]], [[instance]], [[benchmark]] or [[model]]")
    has_models = any(instance.property is None for instance in suite.instances)
    has_networks = bool(suite.ladders) or any(each.property for each in suite.instances)
    for kind, other, is_present in (
        ("models", "networks", has_models),
        ("networks", "models", has_networks),
    ):
        if is_present and all(each.only == other for each in suite.configurations):
            raise table.error(f"it lists {kind}, but every configuration is only for {other}")
    for match in {each.match for each in suite.configurations}:
        if not any(match in name for name in names):
            raise table.error(f"no instance's name contains {match!r}, which a configuration wants")
    [(name, count)] = names.most_common(1)
    if count > 1:
        raise table.error(f"the instance {name} is listed {count} times")
