"""One line of `records.jsonl`: a finished job."""

from dataclasses import dataclass, field
from typing import Any

FORMAT_VERSION = 1
DECIDED = ("sat", "unsat", "optimal", "infeasible")


@dataclass(frozen=True, kw_only=True)
class Record:
    """The fields are described in docs/results.md."""

    format: int = FORMAT_VERSION
    key: str
    suite: str
    finished: str

    instance: str
    expected: str | None = None
    expected_optimum: float | None = None
    family: str | None = None
    width: int | None = None
    depth: int | None = None
    radius: float | None = None
    radius_fraction: float | None = None
    accuracy: float | None = None
    needs_proof: bool | None = None
    relus: int | None = None
    network_parameters: int | None = None

    solver: str
    formulation: str | None
    strategy: str
    profile: str = "default"
    solver_parameters: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    permutation: int = 0
    timeout: float
    memory_limit_mb: float | None = None

    # sat, unsat, timeout, unknown, error, memout or skipped; optimal or infeasible for MPS files.
    verdict: str
    phase: str | None = None
    reason: str = ""
    bound: float | None = None
    best: float | None = None
    margin: float | None = None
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
    code: str
    machine: str
