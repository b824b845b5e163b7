"""Counterexample-guided training: verify, learn from the violations, and verify again."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from autograd import grad

from bench.options import Options
from bench.robustness.classifier import Classifier
from bench.robustness.survey import Accuracy, Survey
from networks.datasets import Dataset
from networks.deformations import Deformation
from networks.training import Trainer, Weights, random_batch

STEPS_A_ROUND = 4000
STEP_SIZE = 0.006
ASCENT_STEPS = 3
# Wider balls around noisy centres carry over better to samples that training never saw.
OVERSHOOT, NOISE = 1.5, 3.0  # As multiples of the radius.
MOST_NOISE = 0.15  # As a share of the valid range.


@dataclass(frozen=True)
class Round:
    """Round 0 is the network as it was given."""

    number: int
    network: Path
    training: Accuracy
    held_out: Accuracy


@dataclass
class Hardened:
    rounds: list[Round] = field(default_factory=list)
    ending: Literal["proved", "rounds", "time"] = "rounds"

    @property
    def best(self) -> Round:
        """By the training samples alone, so that the held-out figures stay a fair estimate."""
        return max(self.rounds, key=lambda each: (each.training.certified, each.training.clean))


class Learner:
    """Trains on the samples together with every violation found so far."""

    def __init__(
        self, classifier: Classifier, data: Dataset, how: Deformation, radius: float, seed: int
    ) -> None:
        self.trainer = Trainer(classifier.model())
        self.data, self.how, self.radius = data, how, radius
        self.violations = data[:0]
        self.rng = np.random.default_rng(seed)

    def learn(self, survey: Survey) -> None:
        """From a survey whose first samples are the training ones."""
        for row, bracket in enumerate(survey.brackets[: len(self.data)]):
            if bracket.broken <= self.radius:
                point = bracket.counterexample
                point = self.data.inputs[row] if point is None else point
                self.violations += Dataset(point[None], self.data.labels[[row]])
        self.trainer.fit(self._batch, STEPS_A_ROUND, STEP_SIZE)
        self.trainer.fit(self._batch, STEPS_A_ROUND // 4, STEP_SIZE / 10)

    def _batch(self, weights: Weights) -> Dataset:
        batch = random_batch(self.data, self.rng)
        if self.how.kind == "linf":
            batch += self._worst_nearby(weights, batch)
        if len(self.violations):
            batch += random_batch(self.violations, self.rng)
        return batch

    def _worst_nearby(self, weights: Weights, batch: Dataset) -> Dataset:
        """Near-violations by gradient ascent. They cost far less than the verifier's."""
        reach = OVERSHOOT * self.radius
        low, high = self.how.low, self.how.high
        noise = min(NOISE * self.radius, MOST_NOISE * (high - low))
        centres = self.rng.normal(batch.inputs, noise).clip(low, high)
        lower, upper = np.maximum(centres - reach, low), np.minimum(centres + reach, high)
        points = self.rng.uniform(lower, upper)
        for _ in range(ASCENT_STEPS):
            slope = grad(self.trainer.loss, 1)(weights, points, batch.labels)
            points = (points + reach * np.sign(slope)).clip(lower, upper)
        return Dataset(points, batch.labels)


def harden(
    classifier: Classifier,
    training: Dataset,
    held_out: Dataset,
    deformation: Deformation,
    radius: float,
    options: Options,
    folder: Path,
    *,
    rounds: int,
    seconds: float,
    on_round: Callable[[Round], None] = lambda _: None,
) -> Hardened:
    """Until every training sample is proved safe, or the rounds or the seconds run out.

    Each round's network and jobs stay in `folder`. Call it from the main thread.
    """
    learner = Learner(classifier, training, deformation, radius, options.seed)
    result = Hardened()
    try:
        with _time_limit(seconds):
            for number in range(rounds + 1):
                run = folder / f"round-{number}"
                run.mkdir(parents=True, exist_ok=True)
                path = run / "network.onnx"
                path.write_bytes(learner.trainer.model().SerializeToString())
                current = Classifier.read(path)
                survey = Survey(current, training + held_out, deformation, options, run)
                survey.settle([radius])
                parts = survey.brackets[: len(training)], survey.brackets[len(training) :]
                done = Round(number, path, *(Accuracy.of(part, radius) for part in parts))
                result.rounds.append(done)
                on_round(done)
                if done.training.certified == len(training):
                    result.ending = "proved"
                    break
                if number < rounds:
                    learner.learn(survey)
    except _OutOfTime:
        result.ending = "time"
    return result


class _OutOfTime(BaseException):
    """Like Ctrl-C, it passes through whatever is running, and the harness clears up after it."""


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise _OutOfTime

    previous = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
