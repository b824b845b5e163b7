"""The suite that `tune` writes: the user's instances, under the defaults and the winner."""

import os
import textwrap
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from bench.configuration import DEFAULTS, Configuration
from bench.solvers.settings import Settings
from bench.suites.configurations import AXIS_KEYS
from bench.suites.suite import Suite
from bench.suites.vnncomp import read_text

NOT_PATHS = ("name", "match", "expected", "family", "grade", "training", "label_column")


def tuned_suite(
    suite: Suite, bases: list[Configuration], best: Settings, notes: list[str], out: Path
) -> str:
    assert suite.source is not None
    table: dict[str, Any] = {"benchmark": [{"instances": suite.source.name}]}
    if suite.source.suffix.lower() != ".csv":
        table = tomllib.loads(read_text(suite.source))
    dropped = ("name", "configuration", "entrant", "reference", *AXIS_KEYS)
    kept = {key: value for key, value in table.items() if key not in dropped}
    kept = _moved(kept, suite.source.resolve().parent, out.resolve().parent)
    blocks = [
        _block(base, settings) for base in bases for settings in ([{}, best] if best else [{}])
    ]
    lines = [line for note in notes for line in textwrap.wrap(note, 98, break_on_hyphens=False)]
    heading = "".join(f"# {''.join(filter(str.isprintable, line))}\n" for line in lines)
    return f"{heading}\n{tomli_w.dumps({'configuration': blocks, **kept})}"


def _block(base: Configuration, settings: Settings) -> dict[str, Any]:
    values = {axis: getattr(base, axis) for axis in DEFAULTS}
    stated = {axis: value for axis, value in values.items() if value != DEFAULTS[axis]}
    block: dict[str, Any] = (
        {"name": "tuned"} if settings else {"name": "defaults", "reference": True}
    )
    block |= {**stated, "solver": base.solver, "strategy": base.strategy, "only": base.only}
    block["executable"] = base.program
    block["parameters"] = {**base.parameters, **settings} or None
    return {key: value for key, value in block.items() if value is not None}


def _moved(value: Any, old: Path, new: Path) -> Any:
    """With its paths, which are relative to the suite's folder, as they are from another."""
    if isinstance(value, dict):
        return {k: v if k in NOT_PATHS else _moved(v, old, new) for k, v in value.items()}
    if isinstance(value, list):
        return [_moved(each, old, new) for each in value]
    if isinstance(value, str) and any(os.path.exists(old / (value + end)) for end in ("", ".gz")):
        path = old / value
        return str(path.relative_to(new) if path.is_relative_to(new) else path)
    return value
