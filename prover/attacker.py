"""Attacks on the open cases, each harder than the last."""

from collections.abc import Sequence

import numpy as np

from networks.arrays import Array
from networks.attack import descend
from networks.cases import Case
from networks.twins import has_differences
from prover.arithmetic import allowance_at
from prover.evidence import Concluded, Evidence

# Multiply-adds that the first attack may spend on one step, and that later ones grow to.
FIRST_WORK, MOST_WORK = 5e5, 5e7
MOST_RESTARTS = 256
SAMPLES_A_RESTART = 32
# Two copies' difference is flat wherever their ReLUs agree, so its true gradient seldom points
# anywhere. Attacks on it take these blurs in turn.
BLURS = (0.0, 1.0, 0.3)


class Attacker:
    def __init__(self, evidence: Evidence, seed: int, affordable_share: float) -> None:
        self.evidence, self.affordable_share = evidence, affordable_share
        self.random = np.random.default_rng(seed)
        self.least: dict[Case, float] = {}
        self.blurs = BLURS if has_differences(evidence.network) else BLURS[:1]
        self.rounds = 0

    def strike(self, targets: Sequence[Case]) -> None:
        if not targets:
            return
        query, clock = self.evidence.query, self.evidence.clock
        work = min(FIRST_WORK * 3 ** min(self.rounds, 10), MOST_WORK)
        restarts = int(work / len(targets) / query.margins.parameter_count)
        restarts = min(
            max(restarts, 1 + self.rounds.bit_length()), max(2, MOST_RESTARTS // len(targets))
        )
        steps = min(10 + 10 * self.rounds, 100)
        # Random points find what lies in a narrow basin, as long as there are few dimensions.
        samples = SAMPLES_A_RESTART * restarts if query.margins.input_size <= 16 else 0
        hasty = not self.rounds and query.margins.parameter_count > FIRST_WORK
        blur = self.blurs[self.rounds % len(self.blurs)]
        self.rounds += 1
        with clock.phase("attack"):
            best = descend(
                query, targets, self.random, restarts, steps, samples, clock, hasty, blur
            )
            for case, value in zip(targets, best.values.tolist(), strict=True):
                self.least[case] = min(self.least.get(case, np.inf), value)
            self.judge(best.points[best.values.argmin()], "attack")

    def judge(self, point: Array, phase: str, tolerance: float = 0.0) -> None:
        """End the attempt if the point is a witness, or leaves no room for rounding."""
        evidence, before = self.evidence, self.evidence.best
        if evidence.consider(point, tolerance):
            raise Concluded(evidence.violated(phase))
        if evidence.query.errors and evidence.best < before:
            evidence.allowance = allowance_at(evidence.query, evidence.point)
            if evidence.allowance >= self.affordable_share * evidence.best:
                raise Concluded(evidence.unsettled("rounding could take z to zero", phase))
