"""What is known of each sample's robustness, and the jobs that find out more.

A deformation's sets grow with the radius. So a proof covers every smaller radius, a counterexample
every larger one, and only radii between the two are worth a job.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.configuration import Configuration
from bench.records import Record
from bench.robustness.classifier import Classifier
from bench.running.messages import BAD_INPUT
from bench.running.resume import refuse_published
from bench.running.run import Settings, run_instances
from bench.running.witnesses import read_witness
from bench.suites.files import File
from bench.suites.suite import Instance
from networks.arrays import Array
from networks.datasets import Dataset
from networks.deadline import NEVER, Deadline
from networks.deformations import Deformation
from networks.errors import InputError

VALUES_AT_ONCE = 2_000_000  # Bounds the memory that waiting instances take.
SEARCH_SPAN = 2**16  # How far the search strays from its first radius, as a factor.


@dataclass
class Bracket:
    """Safe up to `proved`, broken from `broken` on. A misclassified sample is broken at 0."""

    proved: float = 0.0
    broken: float = math.inf
    undecided: set[float] = field(default_factory=set)
    counterexample: Array | None = None

    def is_certified(self, radius: float) -> bool:
        return radius <= self.proved < self.broken

    def is_open(self, radius: float) -> bool:
        return self.proved < radius < self.broken and radius not in self.undecided

    def next_of(self, radii: Sequence[float]) -> float | None:
        """The largest first, since a proof there settles all the others; then by bisection."""
        left = sorted(filter(self.is_open, radii))
        if not left:
            return None
        return left[-1] if left[-1] == max(radii) else left[len(left) // 2]

    def next_narrower(
        self, least: float, most: float, tolerance: float, discrete: bool
    ) -> float | None:
        """Double until something breaks, then bisect on both sides of what stayed undecided."""
        stuck = sorted(r for r in self.undecided if self.proved < r < self.broken)
        gaps = [(self.proved, stuck[0]), (stuck[-1], self.broken)] if stuck else []
        for low, high in gaps or [(self.proved, self.broken)]:
            middle = (low + high) // 2 if discrete else float(f"{(low + high) / 2:.9g}")
            radius = min(max(2 * low, least), most) if high == math.inf else middle
            is_tight = not discrete and high <= low * (1 + tolerance)
            if low < radius < high and radius >= least and not is_tight:
                return radius
        return None


@dataclass(frozen=True)
class Accuracy:
    """Counts of samples at one radius."""

    radius: float
    samples: int
    clean: int
    certified: int
    undecided: int

    @classmethod
    def of(cls, brackets: Sequence[Bracket], radius: float) -> "Accuracy":
        clean = sum(bracket.broken > 0 for bracket in brackets)
        certified = sum(bracket.is_certified(radius) for bracket in brackets)
        unbroken = sum(bracket.broken > radius for bracket in brackets)
        return cls(radius, len(brackets), clean, certified, unbroken - certified)

    @property
    def attacked(self) -> int:
        """The samples that withstood the search for a counterexample."""
        return self.certified + self.undecided

    def percent(self, name: str) -> float:
        return 100 * getattr(self, name) / self.samples


class Survey:
    """Jobs run through the harness, which keeps them in `folder` and resumes from there."""

    def __init__(
        self,
        classifier: Classifier,
        data: Dataset,
        deformation: Deformation,
        options: Configuration,
        folder: Path,
        deadline: Deadline = NEVER,
    ) -> None:
        self.classifier, self.data, self.deformation = classifier, data, deformation
        self.options, self.folder, self.deadline = options, folder, deadline
        self.brackets = [Bracket(broken=math.inf if ok else 0.0) for ok in classifier.correct(data)]
        self._file = File.at(classifier.path)
        refuse_published(folder)
        folder.mkdir(parents=True, exist_ok=True)

    def settle(self, radii: Sequence[float]) -> list[Accuracy]:
        """Decide every sample at each of the radii, as far as the time limit allows."""
        self._repeat(lambda bracket: bracket.next_of(radii))
        return [Accuracy.of(self.brackets, radius) for radius in radii]

    def narrow(self, start: float, tolerance: float) -> None:
        """Close in on each sample's smallest deformation, to within a relative tolerance."""
        discrete = self.deformation.discrete
        least = 1 if discrete else start / SEARCH_SPAN
        most = min(self.deformation.largest_radius(self.data.inputs.shape[1]), start * SEARCH_SPAN)
        self.settle([start])
        self._repeat(lambda bracket: bracket.next_narrower(least, most, tolerance, discrete))

    def _repeat(self, choose: Callable[[Bracket], float | None]) -> None:
        at_once = max(self.options.jobs, VALUES_AT_ONCE // self.data.inputs.shape[1])
        while jobs := [(row, r) for row, each in enumerate(self.brackets) if (r := choose(each))]:
            jobs = jobs[:at_once]
            instances = [self._instance(*job) for job in jobs]
            settings = Settings(jobs=self.options.jobs, deadline=self.deadline)
            records = run_instances(
                instances, self.options, self.folder, name="robustness", settings=settings
            )
            for (row, radius), record in zip(jobs, records, strict=True):
                self._learn(self.brackets[row], radius, record)

    def _instance(self, row: int, radius: float) -> Instance:
        input_set = self.deformation.around(self.data.inputs[row], float(radius))
        prop = self.classifier.keeps_class(input_set, int(self.data.labels[row]))
        name = f"{self.classifier.path.name}:sample-{row}:{self.deformation.kind}-{float(radius)}"
        return Instance(name, self._file, prop, facts={"radius": radius})

    def _learn(self, bracket: Bracket, radius: float, record: Record) -> None:
        if record.phase == BAD_INPUT:
            raise InputError(record.reason)
        if record.verdict == "unsat":
            bracket.proved = radius
        elif record.verdict == "sat":
            bracket.broken = radius
            bracket.counterexample = read_witness(self.folder, record.key)["inputs"]
        else:
            bracket.undecided.add(radius)
