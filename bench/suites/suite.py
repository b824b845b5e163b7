"""What a suite holds: instances, sweeps of generated instances, and configurations."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bench.configuration import SETTINGS, Configuration, plural
from bench.suites.files import File

if TYPE_CHECKING:
    from networks.families import Spec
    from networks.property import Property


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


def _with_every_axis(cls: type) -> type:
    for name in map(plural, SETTINGS):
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
    sweep_seed: int = 0  # Added to each sweep's seed.


@dataclass(frozen=True)
class Suite:
    """`source` is the file that it was read from, and `lists` the CSV files that it drew on."""

    name: str
    configurations: list[Configuration]
    timeout: float
    instances: list[Instance] = field(default_factory=list)
    ladders: list[Ladder] = field(default_factory=list)
    memory_mb: float | None = None
    root_bound: bool = False
    source: Path | None = None
    lists: list[Path] = field(default_factory=list)
    overrides: Overrides = field(default_factory=Overrides)

    @property
    def files(self) -> set[Path]:
        """All that it reads, which no output may replace."""
        parts = (part for each in self.instances for part in (each.file, each.property))
        paths = {part.path for part in parts if isinstance(part, File)}
        paths |= {path for ladder in self.ladders for path in ladder.rungs[0][0].source.files}
        paths |= {Path(each.program) for each in self.configurations if each.program}
        return {*paths, *filter(None, [self.source, *self.lists])}
