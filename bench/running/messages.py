"""What passes between the harness and a worker."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

BAD_INPUT = "input"


@dataclass(frozen=True)
class Setup:
    """The same for all of a run's tasks. `solvers` holds `get_solver`'s arguments for each to load.

    `versions` and `builds` identify those, and the entrants, by `Axes.build`.
    """

    code: str
    versions: dict[str, str] = field(default_factory=dict)
    builds: dict[str, str] = field(default_factory=dict)
    solvers: dict[str, tuple[str, str | None]] = field(default_factory=dict)
    memory_mb: float | None = None
    jobs: int = 1
    idle_seconds: float | None = None  # After which a worker ends of its own accord.


@dataclass(frozen=True)
class Task:
    """A call of `module:function`, with a `Meter` and then the arguments.

    The function goes by name so that the harness need not import what jobs import.
    """

    function: str
    arguments: tuple[Any, ...]
    setup: Setup
    log: Path | None = None


@dataclass(frozen=True)
class Usage:
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    peak_memory_mb: float = 0.0

    def __add__(self, later: "Usage") -> "Usage":
        return Usage(
            self.seconds + later.seconds,
            self.cpu_seconds + later.cpu_seconds,
            max(self.peak_memory_mb, later.peak_memory_mb),
        )


@dataclass(frozen=True)
class Report:
    """A task's value, or else its `failure`: timeout, memout or error, in `phase`."""

    machine: str
    value: Any = None
    failure: str | None = None
    phase: str | None = None
    bound: float | None = None  # On z, as far as it was proved before the failure.
    reason: str = ""
    usage: Usage = Usage()
    memory_limit_mb: float | None = None
    log: bytes = b""  # From a machine that cannot write to the run's folder.
