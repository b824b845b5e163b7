"""How to verify."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bench import choices
from networks.errors import InputError


@dataclass(frozen=True)
class Options:
    """`timeout` covers every phase. `minimise` asks for the least z, not only for its sign.

    Without a `profile`, `auto` takes the tuned one and `milp` the solver's defaults.
    """

    strategy: str = "auto"
    solver: str = choices.DEFAULT_SOLVER
    formulation: str = choices.DEFAULT_FORMULATION
    timeout: float = 300.0
    jobs: int = 1
    seed: int = 0
    permutation: int = 0
    profile: str | None = None
    parameters: Mapping[str, bool | int | float | str] = field(default_factory=dict)
    minimise: bool = False

    def __post_init__(self) -> None:
        for name, value, known in (
            ("strategy", self.strategy, choices.STRATEGIES),
            ("formulation", self.formulation, choices.FORMULATIONS),
            ("profile", self.profile or "default", choices.PROFILES),
        ):
            if value not in known:
                raise InputError(f"unknown {name} {value!r}; choose from {', '.join(known)}")
        if not self.timeout > 0:
            raise InputError(f"the timeout must be above zero, not {self.timeout}")
        if self.jobs < 1:
            raise InputError(f"jobs must be 1 or more, not {self.jobs}")
