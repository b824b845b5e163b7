"""The moment at which work must stop."""

import math
import time


class OutOfTime(Exception):
    """A deadline has passed."""


class Deadline:
    """Starts when it is made. It stays valid in any process on the same machine."""

    def __init__(self, seconds: float = math.inf) -> None:
        self.seconds = seconds
        self._start = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def remaining(self) -> float:
        return max(0.0, self.seconds - self.elapsed)

    def check(self) -> None:
        if not self.remaining:
            raise OutOfTime


NEVER = Deadline()
