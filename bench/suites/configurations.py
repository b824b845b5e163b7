"""The `[[configuration]]` and `[[entrant]]` blocks, and the command line's changes to them."""

import itertools
import math
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.configuration import AXES, REPEATS, SETTINGS, SOLVER_AXES, Configuration, Entrant, plural
from bench.solvers import OPEN_SOLVERS
from bench.suites.suite import Overrides
from bench.suites.table import FLAG, NUMBER, TABLE, TEXT, WHOLE, Kind, Table, one_of, unknown
from networks.errors import InputError

AXIS_KEYS = {key: axis for axis in SETTINGS for key in (plural(axis), axis)}
KINDS = {bool: FLAG, int: WHOLE, float: NUMBER, SETTINGS["parameters"]: TABLE}
# A suite measures solvers, so its defaults are not those of a single verification.
SUITE_DEFAULTS: dict[str, Sequence[Any]] = {"solver": OPEN_SOLVERS, "strategy": ["milp"]}
BLOCK_KEYS = (*AXIS_KEYS, "only", "match", "name", "reference")
ENTRANT_KEYS = ("name", "command", "version", "reference")
PLACEHOLDERS = ("python", "onnx", "vnnlib", "result", "timeout")
PLACEHOLDER = re.compile(r"\{(\w+)\}")
ARGUMENT = Kind("text in quotes", lambda value: isinstance(value, str))
MAX_CONFIGURATIONS = 100_000
_GRID_ORDER = sorted(SETTINGS, key=SOLVER_AXES.__contains__)


def read_configurations(suite: Table, folder: Path, overrides: Overrides) -> list[Configuration]:
    entrants: dict[str, Configuration] = {}
    for table in suite.tables("entrant", ENTRANT_KEYS):
        name = table.one("name", TEXT)
        if name in entrants or name in OPEN_SOLVERS:
            raise table.error(f"the name {name!r} is taken")
        entrants[name] = Configuration(
            solver=name,
            entrant=_entrant(table, folder),
            reference=table.one("reference", FLAG, False),
        )
    solvers = [name for name in overrides.solvers if name not in entrants]
    blocks = suite.tables("configuration", BLOCK_KEYS)
    if not blocks and (solvers or not entrants):
        blocks = [Table({}, suite.place, ())]
    if overrides.solvers and not solvers:
        blocks = []
    shared, overrides_here = SUITE_DEFAULTS | _listed(suite), replace(overrides, solvers=solvers)
    chosen = [each for block in blocks for each in _grid(block, shared, overrides_here, folder)]
    chosen += [entrants[name] for name in overrides.solvers or entrants if name in entrants]
    if not chosen:
        raise suite.error(
            f"its parameters or executables are for other solvers than {', '.join(solvers)}"
        )
    distinct: dict[tuple, Configuration] = {}
    for each in chosen:
        twin = distinct.get(place := (each.axes, each.only, each.match), each)
        if twin.label and each.label and twin.label != each.label:
            raise suite.error(f"{twin.label} and {each.label} are the same, even in their seeds")
        distinct[place] = max(twin, each, key=lambda c: (c.reference, bool(c.name)))
    _check_names(suite, list(distinct.values()))
    return list(distinct.values())


def _check_names(suite: Table, configurations: list[Configuration]) -> None:
    named: dict[tuple, Configuration] = {}
    for each in filter(lambda each: each.label, configurations):
        first = named.setdefault((each.label, each.only), each)
        if first.axes.without(REPEATS) != each.axes.without(REPEATS):
            raise suite.error(f"two configurations are called {each.label}")
    if len({c.label or c.axes.without(REPEATS) for c in configurations if c.reference}) > 1:
        raise suite.error("only one configuration can be the reference")


def _listed(table: Table) -> dict[str, Sequence[Any]]:
    """The values that a table lists, by axis."""
    listed: dict[str, Sequence[Any]] = {}
    for key in filter(AXIS_KEYS.__contains__, table.values):
        if (axis := AXIS_KEYS[key]) in listed:
            raise table.error(f"give {axis} or {plural(axis)}, not both")
        listed[axis] = table.many(key, KINDS.get(SETTINGS[axis], TEXT))
    for name, value in (item for each in listed.get("parameters", ()) for item in each.items()):
        if not isinstance(value, str | bool) and not NUMBER.accepts(value):
            raise table.error(f"parameter {name} must be a finite number, text, true or false")
    return listed


def _grid(
    block: Table, shared: dict[str, Sequence[Any]], overrides: Overrides, folder: Path
) -> Iterator[Configuration]:
    own = shared | _listed(block)
    given = {axis: values for axis in SETTINGS if (values := getattr(overrides, plural(axis)))}
    # A whole formulation replaces the suite's halves too.
    kept = {a: v for a, v in own.items() if a in AXES or "formulation" not in given}
    axes = dict(sorted((kept | given).items(), key=lambda item: _GRID_ORDER.index(item[0])))
    if math.prod(map(len, axes.values())) > MAX_CONFIGURATIONS:
        raise block.error(f"more than {MAX_CONFIGURATIONS:,} configurations")
    builds_for = axes["solver"] if "executable" in given else own["solver"]
    if "executable" in axes and len(set(builds_for)) > 1:
        raise block.error(
            "an executable is a build of one solver: say which, as solver or --solver"
        )
    changed = (a for a in axes if len(axes[a]) > 1 or list(axes[a]) != list(own.get(a, ())))
    varied = {axis if axis in AXES else "formulation" for axis in changed} - set(REPEATS)
    fixed = {
        "only": block.one("only", one_of(("networks", "models")), None),
        "match": block.one("match", TEXT, ""),
        "name": block.one("name", TEXT, None),
        "varied": tuple(varied),
        "folder": Path.cwd() if "executable" in given else folder,
    }
    is_reference, first = block.one("reference", FLAG, False), None
    if is_reference and any(len(own[axis]) > 1 for axis in own if axis not in (*REPEATS, *given)):
        raise block.error("the reference must be one configuration, apart from its repeats")
    for values in itertools.product(*axes.values()):
        try:
            chosen = Configuration(**dict(zip(axes, values, strict=True)), **fixed)
        except InputError as error:
            raise block.error(str(error)) from None
        # One solver's parameters and builds mean nothing to another.
        is_bound = chosen.parameters or (chosen.executable and "executable" not in given)
        if not is_bound or chosen.solver in own["solver"]:
            first = first or chosen.axes.without(REPEATS)
            leads = is_reference and chosen.axes.without(REPEATS) == first
            yield replace(chosen, reference=True) if leads else chosen


def _entrant(table: Table, folder: Path) -> Entrant:
    command = table.many("command", ARGUMENT)
    if isinstance(table.values["command"], str):
        try:
            command = shlex.split(command[0])
        except ValueError as error:
            raise table.error(f"command: {str(error).lower()}") from None
    used = PLACEHOLDER.findall(" ".join(command))
    for name in used:
        if name not in PLACEHOLDERS:
            raise table.error(unknown("placeholder", name, PLACEHOLDERS))
    if "result" not in used:
        raise table.error("command must write its verdict to {result}")
    return Entrant(tuple(command), table.one("version", TEXT, "unknown"), folder)
