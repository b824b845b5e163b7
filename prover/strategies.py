"""The entry to verification."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial

from encoders.bounds import Overflow
from networks.cases import pieces
from networks.deadline import OutOfTime
from networks.fitting import fit
from networks.formula import FALSE
from networks.network import Network
from networks.property import Property
from networks.query import Query
from prover import auto
from prover.arithmetic import Ladder, asked, ladder
from prover.clock import Clock
from prover.descent import descend
from prover.evidence import Evidence
from prover.options import Options
from prover.outcome import CONTRADICTION, Outcome
from prover.relaxation.back_substitution import BackSubstitution
from prover.relaxation.propagation import Propagation
from prover.single_model import decide, prepare
from prover.solver import Solve

PROOFS = ("bounds", "splitting", "solver")  # Each rests on more than the last.


def verify(
    network: Network, prop: Property, options: Options, solve: Solve, seconds: float, jobs: int = 1
) -> Outcome:
    """Prove the property, or find a counterexample that onnxruntime confirms."""
    if options.strategy == "milp" or options.minimise:
        return decide(prepare(network, prop, options, seconds), options, solve, seconds)
    clock, (network, prop) = Clock(seconds), fit(network, prop)
    evidence = Evidence(network, prop, asked(prop, options), clock)
    questions = ladder(network, prop, options)

    def settle(piece: Property) -> Outcome:
        attempt = partial(auto.attempt, evidence, piece, options, solve, jobs)
        return descend(evidence, questions, attempt)

    if len(parts := pieces(prop)) == 1:
        return settle(parts[0])
    # Bounds alone close most pieces, and those that they leave furthest open go first.
    bounds = [_open_bound(evidence, piece, questions) for piece in parts]
    left = sorted((bound, number) for number, bound in enumerate(bounds) if bound is not None)
    outcomes: list[Outcome] = []
    for bound, number in left or [(0.0, 0)]:
        outcomes.append(last := settle(parts[number]))
        if last.verdict in ("sat", "timeout") or last.phase == CONTRADICTION:
            least = bound if all(each.verdict == "unsat" for each in outcomes[:-1]) else left[0][0]
            return replace(last, bound=min(least, 0.0) if math.isfinite(least) else None)
    weakest = max(outcomes, key=_weakness)
    costs = {name: getattr(last, name) for name in ("seconds", "nodes", "lp_iterations", "model")}
    return replace(weakest, bound=0.0 if weakest.verdict == "unsat" else None, **costs)


def _open_bound(evidence: Evidence, piece: Property, questions: Ladder) -> float | None:
    """A bound on a piece's z, or None if that closes it."""
    clock, box = evidence.clock, piece.input_set
    with clock.phase("bounds"), suppress(Overflow, OutOfTime):
        clock.check()
        query, tighteners = (
            Query.of(evidence.network, piece, questions[0]),
            [BackSubstitution(0, clock)],
        )
        bounded = Propagation(
            query.margins, box.lower, box.upper, tighteners, errors=query.errors, deadline=clock
        )
        evidence.sampled |= bounded.drift.sampled
        lower = bounded.bounds.lower[-1]
        return None if query.still_open(lower) == FALSE else float(query.z(lower))
    return -math.inf


def _weakness(outcome: Outcome) -> tuple[bool, bool, int]:
    if outcome.verdict != "unsat":
        return True, False, 0
    return False, outcome.rounding == "probabilistic", PROOFS.index(outcome.phase)
