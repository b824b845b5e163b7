"""What a suite holds: instances, sweeps of generated instances, and configurations."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bench.options import Options
from bench.suites.files import File

if TYPE_CHECKING:
    from networks.families import Spec
    from networks.property import Property

EXTERNAL = "external"


@dataclass(frozen=True)
class Instance:
    """A network and a property, or, with no property, a MILP in an MPS or LP file.

    `timeout` replaces the suite's. `facts` are fields for its records, such as `expected`.
    """

    name: str
    file: File
    property: "File | Property | None" = None
    timeout: float | None = None
    facts: dict[str, Any] = field(default_factory=dict)

    def packed(self) -> "Instance":
        property = self.property.packed() if isinstance(self.property, File) else self.property
        return replace(self, file=self.file.packed(), property=property)


@dataclass(frozen=True)
class Ladder:
    """Generated instances of one depth: a rung for each width, narrowest first."""

    rungs: list[list["Spec"]]
    climbs_all: bool = False


@dataclass(frozen=True)
class Entrant:
    """An outside verifier's command template, run in `folder`."""

    command: tuple[str, ...]
    version: str
    folder: Path = field(repr=False)


@dataclass(frozen=True)
class Configuration:
    """`only` keeps it to `networks` or to `models`, the MILPs in files."""

    solver: str
    formulation: str | None
    strategy: str
    profile: str = "default"
    parameters: tuple[tuple[str, bool | int | float | str], ...] = ()
    seed: int = 0
    permutation: int = 0
    entrant: Entrant | None = field(default=None, compare=False, repr=False)
    only: str | None = field(default=None, repr=False)

    def options(self, timeout: float) -> Options:
        assert self.formulation is not None
        return Options(
            strategy=self.strategy,
            solver=self.solver,
            formulation=self.formulation,
            timeout=timeout,
            seed=self.seed,
            permutation=self.permutation,
            profile=self.profile,
            parameters=dict(self.parameters),
        )

    def __str__(self) -> str:
        words = [self.solver, self.formulation, self.strategy]
        words += [self.profile] if self.profile != "default" else []
        words += [f"{name}={value}" for name, value in self.parameters]
        words += [f"seed {self.seed}"] if self.seed else []
        words += [f"permutation {self.permutation}"] if self.permutation else []
        return " ".join(filter(None, words))


@dataclass(frozen=True)
class Suite:
    """`source` is the file that it was read from."""

    name: str
    configurations: list[Configuration]
    timeout: float
    instances: list[Instance] = field(default_factory=list)
    ladders: list[Ladder] = field(default_factory=list)
    memory_mb: float | None = None
    root_bound: bool = False
    source: Path | None = None
