"""The `[[configuration]]` and `[[entrant]]` blocks, and the command line's changes to them."""

import itertools
import math
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.configuration import AXES, SOLVER_AXES, Configuration, Entrant, plural
from bench.solvers import OPEN_SOLVERS
from bench.suites.table import FLAG, NUMBER, TABLE, TEXT, WHOLE, Kind, Table, one_of, unknown
from networks.errors import InputError

AXIS_KEYS = {key: axis for axis in AXES for key in (plural(axis), axis)}
KINDS = {bool: FLAG, int: WHOLE, float: NUMBER, AXES["parameters"]: TABLE}
# A suite measures solvers, so its defaults are not those of a single verification.
SUITE_DEFAULTS: dict[str, Sequence[Any]] = {"solver": OPEN_SOLVERS, "strategy": ["milp"]}
ENTRANT_KEYS = ("name", "command", "version")
PLACEHOLDERS = ("python", "onnx", "vnnlib", "result", "timeout")
PLACEHOLDER = re.compile(r"\{(\w+)\}")
ARGUMENT = Kind("text in quotes", lambda value: isinstance(value, str))
MAX_CONFIGURATIONS = 100_000


def _with_every_axis(cls: type) -> type:
    for name in map(plural, AXES):
        cls.__annotations__[name] = Sequence
        setattr(cls, name, ())
    return cls


@dataclass(frozen=True)
@_with_every_axis
class Overrides:
    """What replaces a suite's own values, with a list for each axis. Empty or None leaves them."""

    solvers: Sequence[str] = ()
    seeds: Sequence[int] = ()
    timeout: float | None = None
    memory_mb: float | None = None


def read_configurations(suite: Table, folder: Path, overrides: Overrides) -> list[Configuration]:
    entrants: dict[str, Configuration] = {}
    for table in suite.tables("entrant", ENTRANT_KEYS):
        name = table.one("name", TEXT)
        if name in entrants or name in OPEN_SOLVERS:
            raise table.error(f"the name {name!r} is taken")
        entrants[name] = Configuration(solver=name, entrant=_entrant(table, folder))
    solvers = [name for name in overrides.solvers if name not in entrants]
    blocks = suite.tables("configuration", (*AXIS_KEYS, "only"))
    if not blocks and (solvers or not entrants):
        blocks = [Table({}, suite.place, ())]
    if overrides.solvers and not solvers:
        blocks = []
    shared, overrides_here = SUITE_DEFAULTS | _listed(suite), replace(overrides, solvers=solvers)
    chosen = [each for block in blocks for each in _grid(block, shared, overrides_here)]
    chosen += [entrants[name] for name in overrides.solvers or entrants if name in entrants]
    if not chosen:
        raise suite.error(f"its parameters are for other solvers than {', '.join(solvers)}")
    return list({(each.axes, each.only): each for each in chosen}.values())


def _listed(table: Table) -> dict[str, Sequence[Any]]:
    """The values that a table lists, by axis."""
    listed: dict[str, Sequence[Any]] = {}
    for key in filter(AXIS_KEYS.__contains__, table.values):
        if (axis := AXIS_KEYS[key]) in listed:
            raise table.error(f"give {axis} or {plural(axis)}, not both")
        listed[axis] = table.many(key, KINDS.get(AXES[axis], TEXT))
    for name, value in (item for each in listed.get("parameters", ()) for item in each.items()):
        if not isinstance(value, str | bool) and not NUMBER.accepts(value):
            raise table.error(f"parameter {name} must be a finite number, text, true or false")
    return listed


def _grid(
    block: Table, shared: dict[str, Sequence[Any]], overrides: Overrides
) -> Iterator[Configuration]:
    own = shared | _listed(block)
    only = block.one("only", one_of(("networks", "models")), None)
    axes = {
        axis: values
        for axis in sorted(AXES, key=SOLVER_AXES.__contains__)
        if (values := getattr(overrides, plural(axis)) or own.get(axis))
    }
    if math.prod(map(len, axes.values())) > MAX_CONFIGURATIONS:
        raise block.error(f"more than {MAX_CONFIGURATIONS:,} configurations")
    for values in itertools.product(*axes.values()):
        try:
            chosen = Configuration(**dict(zip(axes, values, strict=True)), only=only)
        except InputError as error:
            raise block.error(str(error)) from None
        # One solver's parameters mean nothing to another.
        if not chosen.parameters or chosen.solver in own["solver"]:
            yield chosen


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
