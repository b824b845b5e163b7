"""The prover's options, with the solver and the limits that the harness supplies."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bench import choices
from bench.solvers import get_solver
from networks.errors import InputError
from prover import options

if TYPE_CHECKING:
    from encoders.milp import Milp
    from networks.network import Network
    from networks.property import Property
    from prover.outcome import Outcome
    from prover.solver import Request, Solution


@dataclass(frozen=True, kw_only=True)
class Options(options.Options):
    solver: str = choices.DEFAULT_SOLVER
    timeout: float = 300.0
    jobs: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.timeout > 0:
            raise InputError(f"the timeout must be above zero, not {self.timeout}")
        if self.jobs < 1:
            raise InputError(f"jobs must be 1 or more, not {self.jobs}")

    def solve(self, milp: "Milp", request: "Request") -> "Solution":
        return get_solver(self.solver).solve(milp, request)


def verify(network: "Network", prop: "Property", chosen: Options) -> "Outcome":
    from prover import strategies

    if chosen.solver not in choices.OPEN_SOLVERS:
        get_solver(chosen.solver)  # Refuse an unavailable one even if no solver is needed.
    return strategies.verify(network, prop, chosen, chosen.solve, chosen.timeout, chosen.jobs)
