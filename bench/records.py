"""One line of `records.jsonl`: a finished job."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from bench.configuration import AXES, DEFAULTS, MOOT, Axes
from prover.formulations import JOINER, PRESETS, Formulation

FORMAT_VERSION = 1
DECIDED = ("sat", "unsat", "optimal", "infeasible")  # The last two are for MILP files.
VERDICTS = (*DECIDED, "timeout", "unknown", "error", "memout", "skipped")
Class = TypeVar("Class", bound=type)


def _with_every_axis(cls: Class) -> Class:
    for name in AXES:
        if name not in (*cls.__annotations__, "parameters"):
            cls.__annotations__[name] = AXES[name]
            setattr(cls, name, (DEFAULTS | MOOT)[name])
    return cls


@dataclass(frozen=True, kw_only=True)
@_with_every_axis
class Record:
    """The fields are described in docs/running.md. A new axis adds its own."""

    format: int = FORMAT_VERSION
    key: str
    suite: str
    finished: str

    instance: str
    # Facts about it, up to `solver`. A generated instance supplies its attributes of these names.
    expected: str | None = None
    expected_optimum: float | None = None
    family: str | None = None
    width: int | None = None
    depth: int | None = None
    radius: float | None = None
    radius_fraction: float | None = None
    accuracy: float | None = None
    needs_proof: bool | None = None
    network: str | None = None
    training: str | None = None
    data: str | None = None
    nonzero_parameters: int | None = None
    grade: str | None = None
    relus: int | None = None
    network_parameters: int | None = None

    solver: str
    formulation: str | None
    bounds_kind: str | None = None
    rows_kind: str | None = None
    strategy: str
    profile: str = "default"
    solver_parameters: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    permutation: int = 0
    arithmetic: str = "real"
    arithmetic_asked: str | None = None  # Where the query's own declaration overruled it.
    name: str | None = None
    reference: bool = False
    timeout: float
    memory_limit_mb: float | None = None

    verdict: str
    phase: str | None = None
    reason: str = ""
    bound: float | None = None
    best: float | None = None
    margin: float | None = None
    rounding: str | None = None
    allowance: float | None = None
    root_bound: float | None = None

    seconds: float
    phase_seconds: dict[str, float] = field(default_factory=dict)
    cpu_seconds: float | None = None
    peak_memory_mb: float | None = None
    nodes: int | None = None
    lp_iterations: int | None = None
    trace: list[tuple[float, float]] = field(default_factory=list)

    rows: int | None = None
    columns: int | None = None
    nonzeros: int | None = None
    binaries: int | None = None
    unstable: int | None = None
    big_m: float | None = None
    milp_hash: str | None = None

    solver_version: str
    solver_build: str | None = None
    code: str
    machine: str

    def __post_init__(self) -> None:
        if self.formulation and not self.bounds_kind:
            bounds, _, rows = self.formulation.partition(JOINER)
            halves = PRESETS.get(self.formulation) or Formulation(bounds, rows)
            vars(self).update(bounds_kind=halves.bounds, rows_kind=halves.rows)

    @property
    def axes(self) -> Axes:
        """Those of the configuration that the job was given."""
        asked = self.arithmetic_asked or self.arithmetic
        return Axes.of(vars(self) | {"parameters": self.solver_parameters, "arithmetic": asked})


_NAMES = list(Record.__annotations__)
FACTS = _NAMES[_NAMES.index("instance") + 1 : _NAMES.index("solver")]


def facts_of(instance: object) -> dict[str, Any]:
    """Whichever of a record's facts about its instance the object has as attributes."""
    return {name: getattr(instance, name) for name in FACTS if hasattr(instance, name)}
