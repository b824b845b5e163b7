"""The `auto` strategy: attack, bounds, splitting and the solver, cheapest first."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from encoders.bounds import Overflow
from networks.formula import FALSE
from networks.property import Property
from networks.query import Query
from prover.arithmetic import Ladder, affordable_share, with_allowance
from prover.attacker import Attacker
from prover.bounds import symbolic
from prover.evidence import Concluded, Evidence
from prover.open_cases import OpenCases
from prover.options import Options
from prover.relaxation.back_substitution import BackSubstitution
from prover.relaxation.patched import image_shapes
from prover.solver import Solve

MOST_HALVINGS = 8  # Of a box whose loose bounds reach a pole.
HEAVY_ROUNDING = 0.02  # Of z, at one input. Less than this is seldom why bounds fail.


class TooWide(Exception):
    """Bounds reach a pole, perhaps only because they are loose. Each half of the box may not."""


@dataclass(frozen=True, eq=False)
class Piece:
    """A property on part of the input set, with a `bound` on its z, after some `halvings`."""

    prop: Property
    bound: float = -math.inf
    halvings: int = 0

    def halves(self) -> list["Piece"]:
        box = self.prop.input_set
        free = np.flatnonzero(box.upper > box.lower)
        is_side = np.arange(len(box.lower)) == free[self.halvings % len(free)]
        middle = (box.lower + box.upper) / 2
        boxes = (
            replace(box, upper=np.where(is_side, middle, box.upper)),
            replace(box, lower=np.where(is_side, middle, box.lower)),
        )
        return [
            Piece(replace(self.prop, input_set=b), self.bound, self.halvings + 1) for b in boxes
        ]


def attempt(
    evidence: Evidence,
    piece: Piece,
    options: Options,
    solve: Solve,
    jobs: int,
    questions: Ladder,
) -> NoReturn:
    """Ask the first of the questions. Ends by raising `Concluded`."""
    evidence.clock.check()
    with evidence.clock.phase("attack"):
        evidence.ask(Query.of(evidence.network, piece.prop, questions[0]))
    attacker = Attacker(evidence, options.seed, affordable_share(questions[1:]))
    cases = OpenCases(evidence)
    try:
        attacker.strike(cases.left)
        cases.bound([BackSubstitution(0, evidence.clock)])
        if cases.gap > evidence.best and evidence.allowance > HEAVY_ROUNDING * evidence.best:
            _prove_by_allowance(evidence, questions)
        from prover.rounds import Rounds  # Most questions end before they need its imports.

        Rounds(cases, attacker, options, solve, jobs).run()
    except Overflow:
        box = piece.prop.input_set
        can_halve = cases.few_inputs and not box.constraints and (box.upper > box.lower).any()
        if can_halve and evidence.network.is_curved and piece.halvings < MOST_HALVINGS:
            raise TooWide from None
        raise


def _prove_by_allowance(evidence: Evidence, questions: Ladder) -> None:
    """Conclude if real-valued bounds clear an allowance for rounding, as they may under `milp`.

    In wide layers, errors within the bounds open many signs, and each open sign loosens the rest.
    """
    query, clock = evidence.query, evidence.clock
    if not query.errors or image_shapes(query.margins):  # There a second pass costs too much.
        return
    with clock.phase("bounds"), suppress(Overflow):
        bounds = symbolic.bounds(query.margins, query.input_set, clock)
        least = bounds.lower[-1]
        if query.still_open(least) != FALSE:
            return
        for errors in filter(None, questions):
            allowed = with_allowance(replace(query, errors=errors), bounds, clock)
            if allowed.still_open(least) == FALSE:
                evidence.query, evidence.allowance = allowed, float(np.max(allowed.allowance))
                evidence.raise_bound(float(allowed.z(least - allowed.allowance)))
                raise Concluded(evidence.proved("bounds"))
