"""Wrong verdicts, disagreements, and bounds that a known point contradicts."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from bench.analysis.labels import printable
from bench.records import DECIDED, Record
from prover.outcome import CONTRADICTION

# Ten times the relative gap at which solvers call a MILP optimal.
OBJECTIVE_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Conflict:
    """`records` holds the wrong answers, or every answer where none is known to be right."""

    instance: str
    kind: Literal["wrong verdict", "disagreement", "contradiction"]
    expected: str | None
    records: tuple[Record, ...]

    def __str__(self) -> str:
        answers = dict.fromkeys(map(_describe, self.records))
        expected = f"expected {self.expected}, but " if self.expected else ""
        return printable(f"{self.kind} on {self.instance}: {expected}{'; '.join(answers)}")


def find_conflicts(records: Iterable[Record]) -> list[Conflict]:
    """At most one conflict an instance, in order of name."""
    answers = defaultdict(list)
    for record in records:
        if record.verdict in DECIDED or record.phase == CONTRADICTION:
            answers[record.instance].append(record)
    found = (_conflict(instance, answers[instance]) for instance in sorted(answers))
    return [conflict for conflict in found if conflict]


def is_wrong(record: Record) -> bool:
    """Whether the record contradicts itself, or its instance's known verdict or optimum."""
    answers = {record.verdict, record.expected}.intersection(DECIDED)
    if len(answers) > 1 or record.phase == CONTRADICTION:
        return True
    return record.verdict == "optimal" and _differ([record.best, record.expected_optimum])


def _conflict(instance: str, answers: list[Record]) -> Conflict | None:
    if contradicted := tuple(r for r in answers if r.phase == CONTRADICTION):
        return Conflict(instance, "contradiction", None, contradicted)
    if wrong := tuple(filter(is_wrong, answers)):
        expected = answer(wrong[0].expected or "optimal", wrong[0].expected_optimum)
        return Conflict(instance, "wrong verdict", expected, wrong)
    # Rounding can violate a property that holds over the reals.
    if all(r.arithmetic == "model" for r in answers if r.verdict == "sat"):
        answers = [r for r in answers if (r.verdict, r.arithmetic) != ("unsat", "real")]
    verdicts = {record.verdict for record in answers}
    if len(verdicts) > 1 or (verdicts == {"optimal"} and _differ([r.best for r in answers])):
        return Conflict(instance, "disagreement", None, tuple(answers))
    return None


def _differ(optima: list[float | None]) -> bool:
    known = [value for value in optima if value is not None]
    return bool(known) and not math.isclose(
        min(known), max(known), rel_tol=OBJECTIVE_TOLERANCE, abs_tol=OBJECTIVE_TOLERANCE
    )


def _describe(record: Record) -> str:
    strategy = "auto" if record.strategy == "auto" else None
    who = " ".join(filter(None, (record.solver, strategy, record.formulation)))
    reason = f" ({record.reason})" if record.phase == CONTRADICTION else ""
    return f"{who} says {answer(record.verdict, record.best)}{reason}"


def answer(verdict: str, optimum: float | None) -> str:
    return f"optimal at {optimum:g}" if verdict == "optimal" and optimum is not None else verdict
