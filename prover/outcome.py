"""A verdict, with its evidence and its cost."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from networks.arrays import Array

Verdict: TypeAlias = Literal["sat", "unsat", "timeout", "unknown"]
CONTRADICTION = "contradiction"  # The phase of an outcome in which a real input beat a bound.


class Contradiction(Exception):
    """A real point beats a proven bound."""


@dataclass(frozen=True)
class ModelSize:
    """`unstable` counts ReLUs whose sign the bounds left open; `big_m` is their largest bound."""

    rows: int
    columns: int
    nonzeros: int
    binaries: int
    unstable: int
    big_m: float
    hash: str


@dataclass(frozen=True, eq=False)
class Outcome:
    """What became of one property.

    `phase` is what decided (attack, bounds, splitting, solver) or what ran out of time (those, or
    encoding). `seconds` maps attack, bounds, splitting, encoding, loading, solver and replay to
    the time spent in them. `bound` is a proven lower bound on z, and `best` the least z seen.
    `parameters` is the counterexample's point in the input set, before any deformation.
    `arithmetic` is the question that was answered, `model` or `real`. For a proof about the model,
    `rounding` names the bound on its errors, `worst-case` or `probabilistic`. `allowance` is how
    far they can move z.
    """

    verdict: Verdict
    phase: str
    reason: str
    counterexample: Array | None = None
    outputs: Array | None = None
    parameters: Array | None = None
    bound: float | None = None
    best: float | None = None
    margin: float | None = None
    arithmetic: str | None = None
    rounding: str | None = None
    allowance: float | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    model: ModelSize | None = None
    nodes: int = 0
    lp_iterations: int = 0
    trace: tuple[tuple[float, float], ...] = ()

    def __bool__(self) -> bool:
        raise TypeError("an outcome is neither true nor false; compare its verdict with 'unsat'")
