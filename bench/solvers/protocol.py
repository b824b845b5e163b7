"""What a solver's adapter must offer, and the types that it takes and returns."""

from typing import Protocol

from encoders.milp import Milp
from prover.solver import Request, Solution, Status

__all__ = ["Request", "Solution", "Solver", "Status"]


class Solver(Protocol):
    """A module or object that sends a `Milp` to one solver."""

    def version(self) -> str: ...

    def solve(self, milp: Milp, request: Request) -> Solution: ...
