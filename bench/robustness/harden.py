"""Counterexample-guided training: verify, learn from the violations, and verify again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np

from bench.configuration import Configuration
from bench.robustness.classifier import Classifier
from bench.robustness.survey import Accuracy, Survey
from networks.datasets import Dataset
from networks.deadline import Deadline, OutOfTime
from networks.deformations import Deformation
from networks.training import Trainer, random_batch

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

    @property
    def parts(self) -> dict[str, Accuracy]:
        return {"training": self.training, "held-out": self.held_out}


@dataclass
class Hardened:
    rounds: list[Round] = field(default_factory=list)
    ending: Literal["proved", "rounds", "time"] = "rounds"

    @property
    def best(self) -> Round:
        """By the training samples alone, so that the held-out figures stay a fair estimate."""
        return max(self.rounds, key=lambda each: (each.training.certified, each.training.clean))

    def losses(self) -> Iterator[str]:
        """Each count in which the best round is worse than the network as it was given."""
        for (part, after), name in product(self.best.parts.items(), ("clean", "certified")):
            before = self.rounds[0].parts[part]
            if (new := getattr(after, name)) < (old := getattr(before, name)):
                yield f"{name} accuracy fell from {old} to {new} of {after.samples} {part} samples"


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
        self.trainer.fit(lambda: self._batch(survey.deadline), STEPS_A_ROUND, STEP_SIZE)
        self.trainer.fit(lambda: self._batch(survey.deadline), STEPS_A_ROUND // 4, STEP_SIZE / 10)

    def _batch(self, deadline: Deadline) -> Dataset:
        deadline.check()
        batch = random_batch(self.data, self.rng)
        if self.how.kind == "linf":
            batch += self._worst_nearby(batch)
        if len(self.violations):
            batch += random_batch(self.violations, self.rng)
        return batch

    def _worst_nearby(self, batch: Dataset) -> Dataset:
        """Near-violations by gradient ascent. They cost far less than the verifier's."""
        reach = OVERSHOOT * self.radius
        low, high = self.how.low, self.how.high
        noise = min(NOISE * self.radius, MOST_NOISE * (high - low))
        centres = self.rng.normal(batch.inputs, noise).clip(low, high)
        lower, upper = np.maximum(centres - reach, low), np.minimum(centres + reach, high)
        points = self.rng.uniform(lower, upper)
        for _ in range(ASCENT_STEPS):
            slope = self.trainer.input_gradient(Dataset(points, batch.labels))
            points = (points + reach * np.sign(slope)).clip(lower, upper)
        return Dataset(points, batch.labels)


def harden(
    classifier: Classifier,
    training: Dataset,
    held_out: Dataset,
    deformation: Deformation,
    radius: float,
    options: Configuration,
    folder: Path,
    *,
    rounds: int,
    deadline: Deadline,
    on_round: Callable[[Round], None] = lambda _: None,
) -> Hardened:
    """Until every training sample is proved safe, or the rounds or the time run out.

    Each round's network and jobs stay in `folder`.
    """
    learner = Learner(classifier, training, deformation, radius, options.seed)
    result = Hardened()
    try:
        for number in range(rounds + 1):
            run = folder / f"round-{number}"
            run.mkdir(parents=True, exist_ok=True)
            path = run / "network.onnx"
            path.write_bytes(learner.trainer.model().SerializeToString())
            current = Classifier.read(path)
            survey = Survey(current, training + held_out, deformation, options, run, deadline)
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
    except OutOfTime:
        result.ending = "time"
    return result
