"""What the gate compares, and what it finds."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bench.analysis.labels import MISSING
from bench.configuration import EXTERNAL, REPEATS
from bench.records import Record


class Pair(NamedTuple):
    """One job on both sides."""

    baseline: Record
    candidate: Record


@dataclass(frozen=True)
class Finding:
    """One comparison. A summary is worth showing even when it passes.

    `job` is the key of the candidate's job that shows it best.
    """

    subject: str
    measure: str
    failed: bool
    baseline: str = MISSING
    candidate: str = MISSING
    change: str = ""
    is_summary: bool = False
    job: str = ""

    def __str__(self) -> str:
        change = f" ({self.change})" if self.change else ""
        return f"{self.subject}: {self.measure} {self.baseline} -> {self.candidate}{change}"


def method(record: Record) -> str:
    """The configuration, without its seed and permutation."""
    words = str(record.axes.without(REPEATS)).split()
    return " ".join(word for word in words if word not in ("milp", EXTERNAL))


def cell(record: Record) -> str:
    """What seeds and permutations are repeats of."""
    return f"{method(record)} on {record.instance}"


def grouped(pairs: Iterable[Pair], name: Callable[[Record], str]) -> dict[str, list[Pair]]:
    groups = defaultdict(list)
    for pair in pairs:
        groups[name(pair.baseline)].append(pair)
    return dict(sorted(groups.items()))
