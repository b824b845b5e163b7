"""The time that one solve has used."""

import math
from dataclasses import replace

from bench.solvers.protocol import Solution
from networks.deadline import Deadline

TRACE_SPACING = 1.05  # Each point is this much later than the last, so long solves stay small.
LONGEST_SECONDS = 1e9  # Solvers take no infinite limit.


class Clock(Deadline):
    """Starts when loading does. Keeps the two phase times and the bound's trace."""

    def __init__(self, seconds: float) -> None:
        super().__init__(min(seconds, LONGEST_SECONDS))
        self.load_seconds = 0.0
        self.trace: list[tuple[float, float]] = []

    @property
    def solve_seconds(self) -> float:
        return self.elapsed - self.load_seconds

    def loaded(self) -> None:
        self.load_seconds = self.elapsed

    def note_bound(self, bound: float) -> None:
        last_seconds, last_bound = self.trace[-1] if self.trace else (0.0, -math.inf)
        if last_bound < bound < math.inf and self.solve_seconds >= last_seconds * TRACE_SPACING:
            self.trace.append((self.solve_seconds, bound))

    def stamp(self, solution: Solution) -> Solution:
        """The solution with its times and trace filled in."""
        return replace(
            solution,
            load_seconds=self.load_seconds,
            solve_seconds=self.solve_seconds,
            trace=(*self.trace, (self.solve_seconds, math.inf)),  # Clipped to the final bound.
        )
