"""Names of configurations, and numbers as tables and figures print them."""

import math
import re
from collections.abc import Collection
from typing import NamedTuple

from bench import choices
from bench.records import Record

MISSING = "-"
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class Configuration(NamedTuple):
    """What is being compared. Seeds and permutations are repeats of one configuration."""

    solver: str
    formulation: str
    strategy: str
    profile: str
    parameters: str

    @classmethod
    def of(cls, record: Record) -> "Configuration":
        parameters = " ".join(f"{k}={v}" for k, v in sorted(record.solver_parameters.items()))
        return cls(
            record.solver, record.formulation or "", record.strategy, record.profile, parameters
        )

    def method(self, run: Collection["Configuration"]) -> str:
        """All but the solver, in as few words as tell this apart from the rest of its run."""
        alike = [other for other in run if other.strategy == self.strategy]
        words = [] if self.strategy in ("milp", "external") else [self.strategy]
        if self.strategy == "milp" or len({other.formulation for other in alike}) > 1:
            words.append(self.formulation)
        if self.profile != "default" and len({other.profile for other in alike}) > 1:
            words.append(self.profile)
        return printable(" ".join(filter(None, [*words, self.parameters])))

    def order(self) -> tuple:
        """Weakest method first, outside entrants last."""
        return (
            rank(self.strategy, ("milp", "auto")),
            rank(self.formulation, choices.FORMULATIONS),
            self.profile,
            self.parameters,
            rank(self.solver, choices.OPEN_SOLVERS),
        )


def rank(name: str, known: tuple[str, ...]) -> tuple[int, str]:
    return (known.index(name) if name in known else len(known), name)


def printable(text: str) -> str:
    """Control characters would steer a terminal, end a table's row or make an SVG invalid."""
    return UNPRINTABLE.sub(" ", text)


def count(value: float) -> str:
    return MISSING if math.isnan(value) else f"{value:,.0f}"


def number(value: float) -> str:
    """Three significant digits."""
    if math.isnan(value):
        return MISSING
    return count(value) if 999.5 <= abs(value) < 1e7 else f"{value:.3g}"


def percent(share: float) -> str:
    return MISSING if math.isnan(share) else f"{share:.0%}"


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"
