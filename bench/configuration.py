"""What a job is configured with. Imports nothing heavy, so that `--help` stays quick.

A field of `Configuration`, its own or the prover's, is an axis: suite keys, options of `run`, job
keys, record fields and labels are all derived from `AXES`.
"""

import hashlib
import os
from collections import namedtuple
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_origin

from bench.solvers import DEFAULT_SOLVER, OPEN_SOLVERS, get_solver
from networks.errors import InputError
from prover.options import Options, default_profile

if TYPE_CHECKING:
    from encoders.milp import Milp
    from networks.network import Network
    from networks.property import Property
    from prover.outcome import Outcome
    from prover.solver import Request, Solution

EXTERNAL = "external"
MAX_WHOLE = 2**31 - 1
REPEATS = ("seed", "permutation")
# These apply to a MILP from a file too, and jobs that differ only in them share an encoding.
SOLVER_AXES = ("solver", "executable", "profile", "parameters", *REPEATS)
# In place of the default, for a record that is older than the axis or to which it does not apply.
MOOT = {"formulation": None, "strategy": "milp", "profile": "default", "arithmetic": "real"}
_NO_AXIS = {"axis": False}


@dataclass(frozen=True)
class Entrant:
    """An outside verifier's command template, run in `folder`."""

    command: tuple[str, ...]
    version: str
    folder: Path


@dataclass(frozen=True, kw_only=True)
class Configuration(Options):
    """`executable` is a build of the solver, at a path relative to `folder`.

    `only` keeps it to `networks` or to `models`, the MILPs in files, and `match` to instances whose
    name contains that. Its label is its `name`, then its words for the `varied` axes. Each solve
    is announced to `on_solve`, and appends to `log`. A suite has its own time limits, and gives
    each job one core.
    """

    solver: str = DEFAULT_SOLVER
    executable: str | None = None
    timeout: float = field(default=300.0, metadata=_NO_AXIS)
    jobs: int = field(default=1, metadata=_NO_AXIS)
    entrant: Entrant | None = field(default=None, metadata=_NO_AXIS)
    only: str | None = field(default=None, metadata=_NO_AXIS)
    match: str = field(default="", metadata=_NO_AXIS)
    name: str | None = field(default=None, metadata=_NO_AXIS)
    varied: tuple = field(default=(), metadata=_NO_AXIS)
    reference: bool = field(default=False, metadata=_NO_AXIS)
    folder: Path = field(default=Path(), metadata=_NO_AXIS)
    log: Path | None = field(default=None, metadata=_NO_AXIS)
    on_solve: Callable | None = field(default=None, metadata=_NO_AXIS)

    def __post_init__(self) -> None:
        check_fields(self)
        super().__post_init__()
        if not self.timeout > 0:
            raise InputError(f"the timeout must be above zero, not {self.timeout}")
        if self.jobs < 1:
            raise InputError(f"jobs must be 1 or more, not {self.jobs}")

    @cached_property
    def axes(self) -> "Axes":
        values = {name: getattr(self, name) for name in AXES}
        values["profile"] = self.profile or default_profile(self.strategy)
        if self.executable and os.path.isabs(self.executable):  # Records name no folder.
            place = hashlib.sha256(os.fsencode(self.executable)).hexdigest()[:6]
            values["executable"] = f"{Path(self.executable).name}#{place}"
        if self.entrant:
            values = {"solver": self.solver, "strategy": EXTERNAL}
        elif self.only == "models":
            values = {name: values[name] for name in SOLVER_AXES}
        return Axes.of(DEFAULTS | MOOT | values)

    @cached_property
    def label(self) -> str | None:
        words = (word for axis, word in self.axes.words().items() if word and axis in self.varied)
        return self.name and " ".join([self.name, *words])

    @property
    def program(self) -> str | None:
        return self.executable and str(self.folder.absolute() / os.path.expanduser(self.executable))

    def solve(self, milp: "Milp", request: "Request") -> "Solution":
        if self.on_solve:
            self.on_solve(milp, request)
        return get_solver(self.solver, self.program).solve(milp, replace(request, log=self.log))

    def __str__(self) -> str:
        repeat = (word for axis, word in self.axes.words().items() if word and axis in REPEATS)
        return " ".join([self.label, *repeat]) if self.label else str(self.axes)


_FIELDS = {each.name: each for each in fields(Configuration) if each.metadata != _NO_AXIS}
_LEADING = ("solver", "formulation", "strategy")
# By name, with their types, in the order of a label's words.
SETTINGS: dict[str, Any] = {
    name: _FIELDS[name].type for name in sorted([*_LEADING, *_FIELDS], key=REPEATS.__contains__)
}
# A folded setting is chosen like an axis, but lives on as a part of another.
AXES = {name: kind for name, kind in SETTINGS.items() if "folded" not in _FIELDS[name].metadata}
DEFAULTS: dict[str, Any] = {
    name: {} if f.default is MISSING else f.default for name, f in _FIELDS.items()
}
_AxesTuple: Any = cast(Any, namedtuple("Axes", AXES))


class Axes(_AxesTuple):
    """A value for each axis: what tells configurations apart, in a suite or in records."""

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Axes":
        parameters = tuple(sorted(values["parameters"].items()))
        return cls(*(parameters if name == "parameters" else values[name] for name in AXES))

    @property
    def build(self) -> str:
        """The solver, and which build of it."""
        return f"{self.solver} {self.executable}" if self.executable else self.solver

    def without(self, names: tuple[str, ...]) -> "Axes":
        """With these axes at their defaults. `without(REPEATS)` is what repeats have in common."""
        return self._replace(**{name: getattr(_UNSET, name) for name in names})

    def words(self) -> dict[str, str]:
        """How a label names each axis: not at all at its default, apart from the leading ones."""
        shown = self if self.formulation else self.without(("arithmetic",))
        return {
            name: _word(name, value) if name in _LEADING or value != unset else ""
            for name, value, unset in zip(AXES, shown, _UNSET, strict=True)
        }

    def __str__(self) -> str:
        return " ".join(filter(None, self.words().values()))


_UNSET = Axes.of(DEFAULTS | {"profile": "default"})


def _word(name: str, value: Any) -> str:
    if isinstance(value, tuple):
        return " ".join(f"{key}={setting}" for key, setting in value)
    if value is None or isinstance(value, str):
        return value or ""
    return name if value is True else f"{name} {value}"


def plural(axis: str) -> str:
    """The name of a list of the axis's values."""
    if SETTINGS[axis] is bool or axis.endswith("s"):
        return axis
    return f"{axis[:-1]}ies" if axis.endswith("y") else f"{axis}s"


def check_fields(settings: Any) -> None:
    """Refuse a value of another type than its field in a dataclass declares."""
    for each in fields(settings):
        value, declared = getattr(settings, each.name), each.type
        kind = Mapping if get_origin(declared) is Mapping else declared
        if not isinstance(value, _NUMBERS.get(kind, kind)) or value != value:
            raise InputError(f"{each.name} cannot be {value!r}")
        if (
            isinstance(value, Integral)
            and kind in (int, int | None)
            and not 0 <= int(value) <= MAX_WHOLE
        ):
            raise InputError(f"{each.name} must be from 0 to {MAX_WHOLE}, not {value}")


_NUMBERS: dict[Any, Any] = {
    int: Integral,
    float: Real,
    int | None: Integral | None,
    float | None: Real | None,
}


def verify(network: "Network", prop: "Property", chosen: Configuration) -> "Outcome":
    from prover import strategies

    if chosen.executable or chosen.solver not in OPEN_SOLVERS:
        get_solver(chosen.solver, chosen.program)  # Refuse it even if no solver is needed.
    return strategies.verify(network, prop, chosen, chosen.solve, chosen.timeout, chosen.jobs)
