"""Solvers' logs: keeping them, and reading numbers from them."""

import math
import re
from contextlib import AbstractContextManager, nullcontext
from decimal import Decimal
from pathlib import Path
from typing import IO

from networks.errors import InputError

NUMBER = r"[-+]?\d+\.?\d*(?:e[-+]?\d+)?"


def open_log(path: Path | None) -> AbstractContextManager[IO[str] | None]:
    """Appends a line at a time, so that a killed job keeps what it had written."""
    try:
        return nullcontext() if path is None else open(path, "a", buffering=1, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def field(log: str, label: str) -> str | None:
    """The number after a label, which is a pattern, at the start of a line."""
    found = re.search(rf"^ *{label}[ :]+({NUMBER})", log, re.MULTILINE)
    return found[1] if found else None


def round_down(printed: str | None, digits: int) -> float:
    """A number no larger than any that is printed like this, to so many significant digits."""
    if printed is None or abs(value := Decimal(printed)) >= 1e20:
        return -math.inf
    return float(value - Decimal(1).scaleb(value.adjusted() + 1 - digits)) if value else 0.0


def last_words(log: str) -> str:
    return " ".join(log.split()[-40:])
