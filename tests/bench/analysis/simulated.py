"""Sweeps whose true walls are known, climbed by the harness's own rule."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from bench.configuration import Configuration
from bench.running.climbing import climb
from bench.running.jobs import Job
from tests.bench.analysis.synthetic import rung

LIMIT = 10.0
WIDTHS = tuple(round(4 * 2 ** (step / 2)) for step in range(17))


@dataclass(frozen=True)
class World:
    """Log time is `power` times the log of width over wall, plus luck whose median is zero.

    The luck of a network and of an image is the same for every solver. `bend` curves the line, and
    with `lumpy` half the images are far easier than a normal distribution would make them.
    """

    walls: tuple[tuple[str, float], ...] = (("scip", 70.0), ("cbc", 55.0))
    power: float = 2.2
    network: float = 0.5
    image: float = 1.5
    job: float = 0.6
    bend: float = 0.0
    lumpy: bool = False

    def seconds(self, rng, width, images):
        """For one network, by solver and image. `images` are standard normal."""
        shared = rng.normal(0, self.network) + self.image * images
        times = {}
        for solver, wall in self.walls:
            luck = shared + rng.normal(0, self.job, len(images))
            luck = np.where(luck < -1, luck - 3, luck) if self.lumpy else luck
            x = np.log(width / wall)
            times[solver] = LIMIT * np.exp(self.power * x + self.bend * x * min(abs(x), 2) + luck)
        return times


def simulate(world, seed, networks=6, images=4, widths=WIDTHS):
    """The records of one run. With one network a width, all widths have the same images."""
    rng, records, rungs, times = np.random.default_rng(seed), {}, [], {}
    configurations = {solver: Configuration(solver=solver) for solver, _ in world.walls}
    luck = rng.normal(size=images)
    for width in widths:
        rungs.append([])
        for network in range(networks):
            luck = rng.normal(size=images) if networks > 1 else luck
            for solver, drawn in world.seconds(rng, width, luck).items():
                for index, seconds in enumerate(drawn):
                    spec = SimpleNamespace(width=width, number=network, index=index)
                    job = Job(f"{solver} {spec}", spec, configurations[solver], LIMIT)
                    rungs[-1].append(job)
                    times[job.key] = seconds
    for batch in climb(SimpleNamespace(climbs_all=False), rungs, records):
        records |= {job.key: _record(job, times[job.key]) for job in batch}
    return list(records.values())


def _record(job, seconds):
    spec, verdict = job.source, "unsat" if seconds < LIMIT else "timeout"
    index = f"n{spec.number}-i{spec.index}-r0.9"
    return rung(spec.width, index, verdict, min(seconds, LIMIT), solver=job.configuration.solver)
