"""Which of a ladder's jobs are worth running."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from bench.configuration import REPEATS, Axes
from bench.records import DECIDED, Record
from bench.running.jobs import Job
from bench.suites.suite import Ladder


def climb(
    ladder: Ladder, rungs: list[list[Job]], records: Mapping[str, Record]
) -> Iterator[list[Job]]:
    """Batches of jobs to run, each job at most once.

    By the time that the next batch is asked for, `records` holds the last one's, by key.
    Configurations climb in step, so that an instance is generated and encoded only once.
    """
    stopped: set[Axes] = set()
    for rung in rungs:
        batch = [job for job in rung if _climber(job) not in stopped]
        yield batch
        results = defaultdict(list)
        for job in batch:
            results[_climber(job)].append(records[job.key])
        if not ladder.climbs_all:
            stopped |= {climber for climber in results if not _mostly_decided(results[climber])}


def skipped(
    rungs: list[list[Job]], left: Collection[str], records: Mapping[str, Record]
) -> Iterator[tuple[Job, str]]:
    """Those to record as skipped, with the reason, of the jobs whose keys `climb` left out."""
    last: dict[Axes, dict[int, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for height, rung in enumerate(rungs):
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


def _mostly_decided(records: list[Record]) -> bool:
    """An error is no evidence either way."""
    records = [record for record in records if record.verdict != "error"]
    counted = [record for record in records if record.needs_proof] or records
    return 2 * sum(record.verdict in DECIDED for record in counted) >= max(1, len(counted))
