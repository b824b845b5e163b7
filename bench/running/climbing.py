"""Which of a ladder's jobs are worth running."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from statistics import fmean, geometric_mean
from typing import cast

from bench.configuration import REPEATS, Axes
from bench.records import DECIDED, Record
from bench.running.jobs import Job
from bench.suites.suite import Ladder
from networks.families import Spec

# A further network runs from this far below the wall, where jobs are cheap, to this far above it.
BELOW, ABOVE = 4.0, 2.0
# Solvers whose walls are within this factor run the same widths, which pairs them.
ALIKE = 2.0
Outcomes = dict[int, list[bool]]  # Whether each job was decided, by width.


def climb(
    ladder: Ladder, rungs: list[list[Job]], records: Mapping[str, Record]
) -> Iterator[list[Job]]:
    """Batches of jobs to run, each job at most once.

    Each width's first network scouts upwards until it fails. Each further one runs near the wall
    that those before it show. When the next batch is asked for, `records` holds the last one's,
    and nothing else has a say, so a resumed run retraces its steps.
    """
    if ladder.climbs_all:
        yield from rungs
        return
    seen: dict[Axes, Outcomes] = defaultdict(dict)

    def learn(batch: list[Job]) -> None:
        cells = defaultdict(list)
        for job in batch:
            cells[_climber(job), _spec(job).width].append(records[job.key])
        for (climber, width), cell in cells.items():
            if outcomes := _outcomes(cell):
                seen[climber].setdefault(width, []).extend(outcomes)

    networks, stopped = _by_network(rungs), set()
    # In step, so that an instance is generated and encoded only once.
    for rung in networks[0]:
        batch = [job for job in rung if _climber(job) not in stopped]
        yield batch
        learn(batch)
        for job in batch:
            if fmean(seen[_climber(job)].get(_spec(job).width, [False])) < 0.5:
                stopped.add(_climber(job))
    widths = [_spec(rung[0]).width for rung in rungs if rung]
    for network in networks[1:]:
        near = _near_the_walls(seen, widths)
        batch = [j for rung in network for j in rung if _spec(j).width in near.get(_climber(j), ())]
        yield batch
        learn(batch)


def skipped(
    rungs: list[list[Job]], left: Collection[str], records: Mapping[str, Record]
) -> Iterator[tuple[Job, str]]:
    """The scouts among the jobs that `climb` left out, to record as skipped, with the reason."""
    last: dict[Axes, dict[int, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for height, rung in enumerate(_by_network(rungs)[0]):
        for job in rung:
            ran = last[_climber(job)]
            if job.key not in left:
                ran[height].append(records[job.key])
            elif ran and all(record.verdict == "error" for record in ran[max(ran)]):
                yield job, "every job at a smaller width ended in an error"
            else:
                yield job, "it stopped solving at a smaller width"


def _climber(job: Job) -> Axes:
    """Seeds and permutations are repeats of one configuration, and climb together."""
    return job.configuration.axes.without(REPEATS)


def _spec(job: Job) -> Spec:
    return cast(Spec, job.source)


def _by_network(rungs: list[list[Job]]) -> list[list[list[Job]]]:
    """The ladder of each width's first network, then that of its second, and so on."""
    ladders: dict[int, list[list[Job]]] = defaultdict(lambda: [[] for _ in rungs])
    for height, rung in enumerate(rungs):
        for job in rung:
            ladders[_spec(job).number][height].append(job)
    return [ladders[number] for number in sorted(ladders)] or [rungs]


def _outcomes(records: list[Record]) -> list[bool]:
    """An error is no evidence either way."""
    records = [record for record in records if record.verdict != "error"]
    counted = [record for record in records if record.needs_proof] or records
    return [record.verdict in DECIDED for record in counted]


def _near_the_walls(seen: dict[Axes, Outcomes], widths: list[int]) -> dict[Axes, list[int]]:
    walls = {climber: _wall(outcomes) for climber, outcomes in seen.items() if outcomes}
    near = {}
    for climber, own in walls.items():
        centre = geometric_mean(
            wall
            for other, wall in walls.items()
            if other._replace(solver=climber.solver) == climber and 1 / ALIKE <= wall / own <= ALIKE
        )
        # The next width up is always in, or a sparse ladder could never move its wall outwards.
        top = max(centre * ABOVE, min((w for w in widths if w > 1.001 * centre), default=0))
        near[climber] = [width for width in widths if centre / BELOW <= width <= top]
    return near


def _wall(outcomes: Outcomes) -> float:
    from bench.analysis.shares import crossing  # Imports SciPy, which most runs do without here.

    widths = sorted(outcomes)
    cells = [outcomes[width] for width in widths]
    found = crossing(widths, list(map(fmean, cells)), list(map(len, cells)))
    return min(max(found, widths[0]), widths[-1])
