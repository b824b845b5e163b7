"""Attacks on the open cases, each harder than the last."""

from collections.abc import Sequence

import numpy as np

from networks.attack import descend
from networks.cases import Case
from prover.evidence import Evidence

# Multiply-adds that the first attack may spend on one step, and that later ones grow to.
FIRST_WORK, MOST_WORK = 5e5, 5e7
MOST_RESTARTS = 256
SAMPLES_A_RESTART = 32


class Attacker:
    def __init__(self, evidence: Evidence, seed: int) -> None:
        self.evidence = evidence
        self.random = np.random.default_rng(seed)
        self.least: dict[Case, float] = {}
        self.rounds = 0

    def strike(self, targets: Sequence[Case]) -> bool:
        """Whether this round found a witness."""
        if not targets:
            return False
        query, clock = self.evidence.query, self.evidence.clock
        work = min(FIRST_WORK * 3 ** min(self.rounds, 10), MOST_WORK)
        restarts = int(work / len(targets) / query.margins.parameter_count)
        restarts = min(
            max(restarts, 1 + self.rounds.bit_length()), max(2, MOST_RESTARTS // len(targets))
        )
        steps = min(10 + 10 * self.rounds, 100)
        # Random points find what lies in a narrow basin, as long as there are few dimensions.
        samples = SAMPLES_A_RESTART * restarts if query.margins.input_size <= 16 else 0
        self.rounds += 1
        with clock.phase("attack"):
            best = descend(query, targets, self.random, restarts, steps, samples, clock)
            for case, value in zip(targets, best.values.tolist(), strict=True):
                self.least[case] = min(self.least.get(case, np.inf), value)
            return self.evidence.consider(best.points[best.values.argmin()])
