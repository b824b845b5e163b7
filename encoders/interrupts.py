"""Waiting for a solver without going deaf to Ctrl-C."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

POLL_SECONDS = 0.05


def run_interruptibly(solve: Callable[[], object], stop: Callable[[], object]) -> None:
    """Call `solve`, which releases the GIL, in a thread: Python sees signals only in this one."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(solve)
        try:
            while not running.done():  # A signal that lands on another thread wakes no wait.
                wait([running], timeout=POLL_SECONDS)
            running.result()
        finally:
            while not running.done():  # A solver that has not yet started forgets a stop.
                stop()
                wait([running], timeout=POLL_SECONDS)
