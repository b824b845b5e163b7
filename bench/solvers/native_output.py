"""Catch what compiled code prints, which Python's own redirection does not see."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

STDOUT, STDERR = 1, 2


@contextmanager
def redirected(stream: int, into: IO[str]) -> Iterator[None]:
    original = os.dup(stream)
    os.dup2(into.fileno(), stream)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(original, stream)
        os.close(original)
