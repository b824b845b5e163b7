"""The `[[configuration]]` and `[[entrant]]` blocks, and the command line's changes to them."""

import itertools
import math
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench import choices
from bench.suites.suite import EXTERNAL, Configuration, Entrant
from bench.suites.table import NUMBER, TABLE, TEXT, WHOLE, Kind, Table, one_of, unknown
from prover.options import default_profile

CONFIGURATION_KEYS = (
    "solvers", "formulations", "strategies", "profiles", "parameters", "seeds", "permutations",
    "only",
)  # fmt: skip
ENTRANT_KEYS = ("name", "command", "version")
PLACEHOLDERS = ("python", "onnx", "vnnlib", "result", "timeout")
PLACEHOLDER = re.compile(r"\{(\w+)\}")
ARGUMENT = Kind("text in quotes", lambda value: isinstance(value, str))
MAX_CONFIGURATIONS = 100_000


@dataclass(frozen=True)
class Overrides:
    """What replaces a suite's own values. Empty or None leaves them."""

    solvers: Sequence[str] = ()
    formulations: Sequence[str] = ()
    strategies: Sequence[str] = ()
    profiles: Sequence[str] = ()
    seeds: Sequence[int] = ()
    timeout: float | None = None
    memory_mb: float | None = None


def read_configurations(suite: Table, folder: Path, overrides: Overrides) -> list[Configuration]:
    entrants: dict[str, Configuration] = {}
    for table in suite.tables("entrant", ENTRANT_KEYS):
        name = table.one("name", TEXT)
        if name in entrants or name in choices.OPEN_SOLVERS:
            raise table.error(f"the name {name!r} is taken")
        entrants[name] = Configuration(name, None, EXTERNAL, entrant=_entrant(table, folder))
    solvers = [name for name in overrides.solvers if name not in entrants]
    blocks = suite.tables("configuration", CONFIGURATION_KEYS)
    if not blocks and (solvers or not entrants):
        blocks = [Table({}, suite.place, ())]
    if overrides.solvers and not solvers:
        blocks = []
    chosen = [each for block in blocks for each in _grid(block, solvers, overrides)]
    chosen += [entrants[name] for name in overrides.solvers or entrants if name in entrants]
    if not chosen:
        raise suite.error(f"its parameters are for other solvers than {', '.join(solvers)}")
    return list(dict.fromkeys(chosen))


def _grid(block: Table, solvers: list[str], overrides: Overrides) -> Iterator[Configuration]:
    own_solvers = block.many("solvers", TEXT, list(choices.OPEN_SOLVERS))
    formulations = block.many(
        "formulations", one_of(choices.FORMULATIONS), [choices.DEFAULT_FORMULATION]
    )
    strategies = block.many("strategies", one_of(choices.STRATEGIES), ["milp"])
    profiles = block.many("profiles", one_of(choices.PROFILES), [None])
    seeds = block.many("seeds", WHOLE, [0])
    only = block.one("only", one_of(("networks", "models")), None)
    axes: tuple[Sequence[Any], ...] = (
        overrides.formulations or formulations,
        overrides.strategies or strategies,
        solvers or own_solvers,
        overrides.profiles or profiles,
        [tuple(sorted(_flat(block, each))) for each in block.many("parameters", TABLE, [{}])],
        overrides.seeds or seeds,
        block.many("permutations", WHOLE, [0]),
    )
    if math.prod(map(len, axes)) > MAX_CONFIGURATIONS:
        raise block.error(f"more than {MAX_CONFIGURATIONS:,} configurations")
    for formulation, strategy, solver, profile, parameters, *repeat in itertools.product(*axes):
        # One solver's parameters mean nothing to another.
        if not parameters or solver in own_solvers:
            profile = profile or default_profile(strategy)
            chosen = Configuration(solver, formulation, strategy, profile, parameters, *repeat)
            yield replace(chosen, only=only)


def _flat(block: Table, parameters: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in parameters.items():
        if not isinstance(value, str | bool) and not NUMBER.accepts(value):
            raise block.error(f"parameter {name} must be a finite number, text, true or false")
        yield name, value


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
