"""The time limit of one verification, and where the time went."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar


class OutOfTime(Exception):
    """The limit passed. `Clock.current` names the phase."""


class Clock:
    # Lets a supervisor that may have to kill this process know which phase it is in.
    on_phase: ClassVar[Callable[[str], None] | None] = None

    def __init__(self, limit: float, already_spent: dict[str, float] | None = None) -> None:
        self.seconds = dict(already_spent or {})
        self.deadline = time.monotonic() + limit - sum(self.seconds.values())
        self.current = "bounds"

    @property
    def remaining(self) -> float:
        return self.deadline - time.monotonic()

    def check(self) -> None:
        if self.remaining <= 0:
            raise OutOfTime

    def charge(self, name: str, seconds: float) -> None:
        self.seconds[name] = self.seconds.get(name, 0.0) + seconds

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Charge the block to `name`, except what is charged to other phases within it."""
        self.enter(name)
        outer_total, start = sum(self.seconds.values()), time.monotonic()
        try:
            yield
        finally:
            inner = sum(self.seconds.values()) - outer_total
            self.charge(name, max(0.0, time.monotonic() - start - inner))

    def enter(self, name: str) -> None:
        """Name the phase that a time-out is blamed on."""
        self.current = name
        if Clock.on_phase:
            Clock.on_phase(name)
