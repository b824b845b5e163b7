import math

import numpy as np
import pytest

from bench.tuning.search import Gain, Search, split
from bench.tuning.stopwatch import Time
from networks.errors import InputError

SPACE = {"good": [1], "slow": [1], "idle": [1, 2], "cheat": [1]}
NAMES = [f"instance {number}" for number in range(20)]
TRAINING, HELD_OUT = split(NAMES)


class World:
    """A solver with known times, and a clock that only its solves move."""

    def __init__(self, seconds=2000, caught_on=NAMES):
        self.seconds, self.elapsed, self.caught_on, self.calls = seconds, 0.0, caught_on, []

    def measure(self, settings, limits):
        factors = {"good": 0.25, "slow": 50, "idle": 1, "cheat": 0.01}
        times = {}
        for name, limit in limits.items():
            seconds = (1 + NAMES.index(name) / 4) * math.prod(factors[each] for each in settings)
            wrong = "cheat" in settings and name in self.caught_on
            times[name] = Time(min(seconds, limit), seconds < limit, "a false optimum" * wrong)
            self.elapsed += min(seconds, limit)
            self.calls.append((settings, name, limit))
        return times

    def search(self, space=SPACE, guesses=()):
        search = Search(self.measure, dict.fromkeys(NAMES, 100.0), 0.1, self)
        return search, search.run(space, guesses)


def test_finds_the_setting_that_helps_and_throws_out_the_one_that_cheats():
    search, gain = World().search()
    assert search.best.keys() - {"idle"} == {"good"}
    assert gain.low <= gain.ratio <= gain.high
    assert gain.ratio == pytest.approx(4, rel=0.03)
    assert search.thrown_out
    assert all("cheat" in settings for settings, _ in search.thrown_out)


def test_only_the_winner_sees_the_held_out_instances():
    world = World()
    search, gain = world.search()
    assert sorted(TRAINING + HELD_OUT) == sorted(NAMES)
    assert gain.instances == HELD_OUT
    first = next(at for at, (_, name, _) in enumerate(world.calls) if name in HELD_OUT)
    assert all(settings in ({}, search.best) for settings, _, _ in world.calls[first:])


def test_a_hopeless_setting_is_capped_and_stopped():
    world = World()
    search, gain = world.search({"slow": [1]})
    [limit] = [limit for settings, _, limit in world.calls if settings]
    assert limit < 20
    assert (search.best, gain) == ({}, None)


def test_a_winner_that_is_wrong_on_a_held_out_instance_is_thrown_out():
    search, gain = World(caught_on=HELD_OUT[-1:]).search({"cheat": [1]})
    assert (search.best, gain, len(search.thrown_out)) == ({}, None, 1)


def test_keeps_to_its_budget():
    world = World(seconds=60)
    search, gain = world.search(guesses=[{"good": 1}])
    assert world.elapsed < 70
    assert 3 <= len(search.times) < len(TRAINING)
    assert gain.ratio > 3


def test_the_smallest_budget_still_tries_the_shipped_profile():
    search, gain = World(seconds=1).search(guesses=[{}, {"good": 1}])
    assert (search.best, len(gain.instances)) == ({"good": 1}, 3)


def test_the_interval_covers_no_gain_under_noise():
    random = np.random.default_rng(0)
    gains = [Gain.of(dict(enumerate(random.lognormal(size=(30, 2)))), 0.1) for _ in range(100)]
    assert 85 <= sum(gain.low < 1 < gain.high for gain in gains) < 100


def test_too_few_instances_are_refused():
    with pytest.raises(InputError, match="at least 6"):
        Search(None, dict.fromkeys(NAMES[:5], 1), 0.1, None).run(SPACE)
