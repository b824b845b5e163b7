"""Race settings that Optuna proposes against the best so far, then test the winner apart."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

import numpy as np
import optuna

from bench.analysis.statistics import ratio_of_means
from bench.solvers.settings import Settings
from bench.tuning.spaces import Space
from bench.tuning.stopwatch import Time
from networks.deadline import Deadline
from networks.errors import InputError

# The shares of the budget by which the defaults have been timed, and the search has ended.
DEFAULTS_END, SEARCH_END = 0.15, 0.7
LEAST_INSTANCES = 3  # On each side.
CAP = 3.0  # Times the best setting's time on an instance.
HOPELESS = 0.4  # A lag in log time, summed over n instances and divided by sqrt(n).
NEIGHBOURS = 0.8  # The share of proposals that change one parameter of the best setting.
MOST_REPEATS = 100  # Proposals in a row that were tried before.
WORST = 100.0  # A score that no real time reaches.


@dataclass(frozen=True)
class Gain:
    """Shifted geometric means on held-out instances. `ratio` is theirs, with its interval."""

    instances: list[str]
    default_seconds: float
    tuned_seconds: float
    ratio: float
    low: float
    high: float

    @classmethod
    def of(cls, pairs: Mapping[str, tuple[float, float]], shift: float) -> "Gain":
        seconds = np.array(list(pairs.values()))
        default, tuned = np.exp(np.log(seconds + shift).mean(0)) - shift
        ratio = ratio_of_means(seconds, shift)
        return cls(list(pairs), default, tuned, ratio.value, *ratio.interval)

    def __str__(self) -> str:
        return (
            f"{self.default_seconds:.3g} s with the defaults and {self.tuned_seconds:.3g} s tuned, "
            f"on {len(self.instances)} held-out instances: {self.ratio:.2f} times as fast "
            f"(95% interval {self.low:.2f} to {self.high:.2f})"
        )


def split(names: Iterable[str], seed: int = 0) -> tuple[list[str], list[str]]:
    """Those to tune on and those to hold out, each in a random order.

    A name keeps its side in any suite, unless that would leave one side short.
    """
    ranked = sorted((hashlib.sha256(f"{seed} {name}".encode()).digest(), name) for name in names)
    least = max(LEAST_INSTANCES, len(ranked) // 4)
    cut = min(max(sum(digest[0] < 128 for digest, _ in ranked), least), len(ranked) - least)
    return [name for _, name in ranked[:cut]], [name for _, name in ranked[cut:]]


@dataclass
class Search:
    """`measure` times one setting on some instances, each under its own limit."""

    measure: Callable[[Settings, Mapping[str, float]], dict[str, Time]]
    limits: Mapping[str, float]
    shift: float
    deadline: Deadline
    jobs: int = 1
    seed: int = 0
    say: Callable[[str], None] = lambda message: None
    best: Settings = field(default_factory=dict)
    times: dict[str, Time] = field(default_factory=dict)  # The best setting's.
    scores: dict[frozenset, float] = field(default_factory=dict)
    thrown_out: list[tuple[Settings, str]] = field(default_factory=list)

    def run(self, space: Space, guesses: Sequence[Settings] = ()) -> Gain | None:
        """Leaves the winner in `best`. There is no gain to report if that is the defaults."""
        training, held_out = split(self.limits, self.seed)
        if len(self.limits) < 2 * LEAST_INSTANCES:
            raise InputError(f"tuning needs at least {2 * LEAST_INSTANCES} instances")
        for batch in self._batches(training, DEFAULTS_END):
            self.times |= self._checked({}, {name: self.limits[name] for name in batch})
        self._optimise(space, guesses)
        return self._test(held_out) if self.best else None

    def _optimise(self, space: Space, guesses: Sequence[Settings]) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(seed=self.seed, n_startup_trials=2)
        study, repeats = optuna.create_study(sampler=sampler), 0
        options = {name: [None, *values] for name, values in space.items()}
        random = Random(self.seed)
        waiting: list[Mapping] = [{}, *guesses]
        self.scores[frozenset()] = self._score(self.times)
        self.say(f"defaults: {self._seconds(self.times):.3g} s on {len(self.times)} instances")
        while not self._is_spent() and repeats < MOST_REPEATS:
            if not waiting and random.random() < NEIGHBOURS:
                changed = random.choice(list(space))
                waiting.append({**self.best, changed: random.choice(options[changed])})
            if waiting:
                guess = waiting.pop(0)
                study.enqueue_trial(
                    {k: guess[k] if guess.get(k) in space[k] else None for k in space}
                )
            trial = study.ask()
            chosen = {name: trial.suggest_categorical(name, options[name]) for name in space}
            settings = {name: value for name, value in chosen.items() if value is not None}
            key = frozenset(settings.items())
            repeats = repeats + 1 if key in self.scores else 0
            if not repeats:
                self.scores[key] = self._race(settings)
            study.tell(trial, self.scores[key])

    def _race(self, settings: Settings) -> float:
        """The setting's score, estimated from the instances that it ran if it is stopped early."""
        times: dict[str, Time] = {}
        names = Random(self.seed + len(self.scores)).sample(list(self.times), len(self.times))
        caps = {n: min(self.limits[n], CAP * (self.times[n].seconds + self.shift)) for n in names}
        for start in range(0, len(names), self.jobs):
            times |= self._checked(settings, {n: caps[n] for n in names[start : start + self.jobs]})
            lag = self._score(times) - self._score({name: self.times[name] for name in times})
            if any(time.wrong for time in times.values()):
                return WORST
            if lag * math.sqrt(len(times)) > HOPELESS or self._is_spent():
                return self._score(self.times) + max(lag, 0.0)
        capped = [name for name in names if not times[name].decided]
        if lag < 0 and (again := {n: self.limits[n] for n in capped if caps[n] < self.limits[n]}):
            times |= self._checked(settings, again)  # A winner's times must be real ones.
        if any(time.wrong for time in times.values()):
            return WORST
        if self._score(times) < self._score(self.times):
            self.best, self.times = settings, times
            self.say(f"setting {len(self.scores)}: {self._seconds(times):.3g} s with {settings}")
        return self._score(times)

    def _test(self, held_out: list[str]) -> Gain | None:
        pairs: dict[str, tuple[float, float]] = {}
        for batch in self._batches(held_out, 1.0):
            limits = {name: self.limits[name] for name in batch}
            default, tuned = (self._checked(settings, limits) for settings in ({}, self.best))
            if any(time.wrong for time in tuned.values()):
                self.best = {}
                return None
            pairs |= {name: (default[name].seconds, tuned[name].seconds) for name in batch}
        return Gain.of(pairs, self.shift)

    def _batches(self, names: list[str], share: float) -> Iterator[list[str]]:
        for start in range(0, len(names), self.jobs):
            if start < LEAST_INSTANCES or not self._is_past(share):
                yield names[start : start + self.jobs]

    def _checked(self, settings: Settings, limits: Mapping[str, float]) -> dict[str, Time]:
        times = self.measure(settings, limits)
        self.thrown_out += [(settings, time.wrong) for time in times.values() if time.wrong]
        return times

    def _is_spent(self) -> bool:
        """However small the budget, one setting besides the defaults gets its whole race."""
        return len(self.scores) > 1 and self._is_past(SEARCH_END)

    def _is_past(self, share: float) -> bool:
        return self.deadline.elapsed >= share * self.deadline.seconds

    def _score(self, times: Mapping[str, Time]) -> float:
        return float(np.mean([math.log(time.seconds + self.shift) for time in times.values()]))

    def _seconds(self, times: Mapping[str, Time]) -> float:
        return math.exp(self._score(times)) - self.shift
