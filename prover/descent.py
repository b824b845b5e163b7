"""From attempts at ever weaker questions to one verdict on the question that was asked."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from prover.arithmetic import Ladder
from prover.evidence import Evidence
from prover.outcome import CONTRADICTION, Outcome
from prover.rounding_witness import hunt


def descend(evidence: Evidence, questions: Ladder, attempt: Callable[[Ladder], Outcome]) -> Outcome:
    """`attempt` takes the first of the questions, or a later one, and asks it of the evidence."""
    while True:
        outcome = evidence.conclude(partial(attempt, questions))
        if outcome.verdict in ("sat", "timeout"):
            return outcome
        errors = evidence.query.errors
        if outcome.verdict == "unsat" or outcome.phase == CONTRADICTION or errors is None:
            break
        questions = questions[questions.index(errors) + 1 :]
    is_certain = evidence.arithmetic == "real" or (errors and not errors.probabilistic)
    if outcome.verdict != "unsat" or is_certain:
        return outcome

    with evidence.clock.phase("replay"):
        evidence.witness = hunt(evidence.replayer, evidence.point, evidence.clock, not errors)
    if evidence.witness:
        violated = evidence.violated("replay")
        reason = f"{violated.reason} It holds over the real numbers, so rounding is the cause."
        return replace(violated, reason=reason)
    if errors:
        return replace(outcome, seconds=dict(evidence.clock.spent))
    return evidence.unsettled(_rounding_in_the_way(evidence), outcome.phase)


def _rounding_in_the_way(evidence: Evidence) -> str:
    network = evidence.network
    effect = f"rounding in {network.dtype.__name__} could move z by {evidence.allowance:.3g}"
    if evidence.allowance == math.inf:
        effect = f"a value may overflow {network.dtype.__name__}"
    head = f", and the final {network.head} is only approximate" if network.head else ""
    return f"the property holds over the real numbers, but {effect}{head}"
