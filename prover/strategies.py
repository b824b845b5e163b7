"""The entry to verification."""

import math
from dataclasses import replace
from functools import partial

from networks.cases import pieces
from networks.fitting import fit
from networks.network import Network
from networks.property import Property
from prover import auto
from prover.arithmetic import Ladder, asked, ladder
from prover.clock import Clock
from prover.descent import descend
from prover.evidence import Evidence
from prover.options import Options
from prover.outcome import CONTRADICTION, Outcome
from prover.solver import Solve

PROOFS = ("bounds", "splitting", "solver")  # Each rests on more than the last.


def verify(
    network: Network, prop: Property, options: Options, solve: Solve, seconds: float, jobs: int = 1
) -> Outcome:
    """Prove the property, or find a counterexample that onnxruntime confirms."""
    if options.strategy == "milp" or options.minimise:
        from prover.single_model import decide, prepare

        return decide(prepare(network, prop, options, seconds), options, solve, seconds)
    clock, (network, prop) = Clock(seconds), fit(network, prop)
    evidence = Evidence(network, prop, asked(prop, options), clock)
    questions = ladder(network, prop, options)

    waiting = _open_pieces(evidence, questions)
    outcomes: list[tuple[Outcome, float]] = []
    while waiting:
        piece, evidence.bound = waiting.pop(), -math.inf
        if piece.prop is not prop:
            # Just outside a piece's own box, z may be only just above zero.
            others = *(bound for _, bound in outcomes), *(each.bound for each in waiting)
            evidence.elsewhere = min((0.0, *others))
        attempt = partial(auto.attempt, evidence, piece, options, solve, jobs)
        try:
            last = descend(evidence, questions, attempt)
        except auto.TooWide:
            waiting += replace(piece, bound=max(piece.bound, evidence.bound)).halves()
            continue
        if piece.prop is prop:
            return last
        outcomes.append((last, max(piece.bound, evidence.bound)))
        if last.verdict in ("sat", "timeout") or last.phase == CONTRADICTION:
            weakest = last
            break
    else:
        weakest = max((outcome for outcome, _ in outcomes), key=_weakness)
    bound = min(evidence.elsewhere, outcomes[-1][1])
    costs = {name: getattr(last, name) for name in ("seconds", "nodes", "lp_iterations", "model")}
    is_known = math.isfinite(bound) and last.phase != CONTRADICTION
    return replace(weakest, bound=bound if is_known else None, **costs)


def _open_pieces(evidence: Evidence, questions: Ladder) -> list[auto.Piece]:
    """At least one. Bounds alone close most of a union, and the most open piece goes last."""
    if len(parts := pieces(evidence.prop)) == 1:
        return [auto.Piece(parts[0])]
    from prover.unions import open_pieces

    with evidence.clock.phase("bounds"):
        bounds = open_pieces(evidence.network, parts, questions[0], evidence.clock)
    left = [auto.Piece(parts[number], bound) for number, bound in bounds.items()]
    return sorted(left, key=lambda piece: -piece.bound) or [auto.Piece(parts[0], 0.0)]


def _weakness(outcome: Outcome) -> tuple[bool, bool, int]:
    if outcome.verdict != "unsat":
        return True, False, 0
    return False, outcome.rounding == "probabilistic", PROOFS.index(outcome.phase)
