"""Where the time of one verification went."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from networks.deadline import Deadline


class Clock(Deadline):
    """A deadline that also keeps the time `spent` in each phase, and the `current` one."""

    # These tell a supervisor that may have to kill this process its phase, and its proven bound.
    on_phase: ClassVar[Callable[[str], None] | None] = None
    on_bound: ClassVar[Callable[[float], None] | None] = None

    def __init__(self, seconds: float, already_spent: dict[str, float] | None = None) -> None:
        self.spent = dict(already_spent or {})
        self.current = "bounds"
        super().__init__(seconds - sum(self.spent.values()))

    def charge(self, name: str, seconds: float) -> None:
        self.spent[name] = self.spent.get(name, 0.0) + seconds

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Charge the block to `name`, except what is charged to other phases within it."""
        self.enter(name)
        outer_total, start = sum(self.spent.values()), time.monotonic()
        try:
            yield
        finally:
            inner = sum(self.spent.values()) - outer_total
            self.charge(name, max(0.0, time.monotonic() - start - inner))

    def enter(self, name: str) -> None:
        """Name the phase that a time-out is blamed on."""
        self.current = name
        if Clock.on_phase:
            Clock.on_phase(name)
