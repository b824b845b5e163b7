"""How to verify. Imports nothing heavy, so that `--help` stays quick."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from networks.errors import InputError
from prover.formulations import DEFAULT_FORMULATION, Formulation

STRATEGIES = ("auto", "milp")
ARITHMETICS = ("model", "real")
PROFILES = ("default", "tuned")
# One thread a job. Numeric libraries read these once, on import.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def default_profile(strategy: str) -> str:
    return "tuned" if strategy == "auto" else "default"


@dataclass(frozen=True, kw_only=True)
class Options:
    """`minimise` asks for the least z, not only for its sign.

    `bounds` and `rows` replace a half of `formulation`, which then holds the pair's label.
    Without a `profile`, `auto` takes the tuned one and `milp` the solver's defaults.
    """

    strategy: str = "auto"
    formulation: str = DEFAULT_FORMULATION
    bounds: str | None = field(default=None, metadata={"folded": True})
    rows: str | None = field(default=None, metadata={"folded": True})
    arithmetic: str = "model"
    seed: int = 0
    permutation: int = 0
    profile: str | None = None
    parameters: Mapping[str, bool | int | float | str] = field(default_factory=dict)
    minimise: bool = False

    def __post_init__(self) -> None:
        label = Formulation.named(self.formulation, self.bounds, self.rows).label
        # One spelling for each pair, so that equal options compare equal.
        vars(self).update(formulation=label, bounds=None, rows=None)
        for name, value, known in (
            ("strategy", self.strategy, STRATEGIES),
            ("arithmetic", self.arithmetic, ARITHMETICS),
            ("profile", self.profile or "default", PROFILES),
        ):
            if value not in known:
                raise InputError(f"unknown {name} {value!r}; choose from {', '.join(known)}")
