"""A run's records, and the views of them that tables and figures share."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from bench.analysis.frame import load_records, to_frame
from bench.analysis.labels import number, settings
from bench.analysis.statistics import shift_for
from bench.analysis.sweeps import proof_jobs
from bench.analysis.walls import Wall, find_walls
from bench.configuration import REPEATS
from bench.records import Record

NOTHING_MEASURED = "Every job was skipped or ended in an error."
FEW = 6
Change = tuple[str, str, str]  # An axis, and its values before and after.


class Run:
    """`jobs` has a row for every record, and `ran` for those that measure something."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.jobs = to_frame(records)
        self.ran = self.jobs[self.jobs.measured]
        self.shift = shift_for(self.jobs.timeout)
        firsts = self.jobs.drop_duplicates("configuration").set_index("configuration")
        self.configurations = firsts[["solver", "method"]]
        self.formulations = firsts.formulation.to_dict()
        by_key = {record.key: record for record in records}
        self.settings = {
            name: settings(by_key[key].axes.without(REPEATS)) for name, key in firsts.key.items()
        }
        self.references = list(firsts.index[firsts.reference.eq(True)])

    @classmethod
    def read(cls, folder: Path) -> "Run":
        return cls(load_records(folder))

    @cached_property
    def pairs(self) -> dict[tuple[str, str], Change | None]:
        """The configurations worth comparing, with the one axis that changes if only one does.

        Bounds and rows count as one axis in a change from the run's first formulation.
        Where more change, they are a pair if one is the reference or the run has only a few.
        """
        pairs: dict[tuple[str, str], Change | None] = {}
        names = sorted(self.settings, key=lambda name: name not in self.references)
        first = next(iter(self.formulations.values()))
        # Names alone may tell configurations apart, as they do the two sides of a comparison.
        twins = {n: [o for o in names if self.settings[o] == self.settings[n]] for n in names}
        for before, after in combinations(names, 2):
            old, new = self.settings[before], self.settings[after]
            changes = [(axis, old[axis], new[axis]) for axis in old if old[axis] != new[axis]]
            start, end = self.formulations[before], self.formulations[after]
            if [axis for axis, *_ in changes] == ["bounds", "rows"] and start == first:
                changes = [("formulation", start, end)]
            if len(changes) == 1 and twins[before].index(before) == twins[after].index(after):
                pairs[before, after] = changes[0]
            elif not changes or self.references == [before] or len(names) <= FEW:
                pairs[before, after] = None
        return pairs

    @cached_property
    def proofs(self) -> pd.DataFrame:
        return proof_jobs(self.jobs)

    @cached_property
    def walls(self) -> list[Wall]:
        return find_walls(self.proofs)

    @cached_property
    def main_sweeps(self) -> dict[str, pd.DataFrame]:
        """For each series, the proof jobs that ran at its most measured radius."""
        ran = self.proofs[self.proofs.measured]
        return {
            str(series): jobs[jobs.sweep == jobs.sweep.mode().max()]
            for series, jobs in ran.groupby("series")
        }

    def sweep_name(self, series: str) -> str:
        return self.main_sweeps[series].sweep.iloc[0]

    def walls_of(self, series: str) -> list[Wall]:
        return [wall for wall in self.walls if wall.sweep == self.sweep_name(series)]

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Instances x configurations: the share of repeats decided, NaN where none ran."""
        return self._per_instance(self.ran.decided)

    @cached_property
    def seconds(self) -> pd.DataFrame:
        """Instances x configurations: the shifted geometric mean of the repeats' charged times."""
        logs = self._per_instance(np.log1p(self.ran.charged_seconds / self.shift))
        return np.expm1(logs) * self.shift

    @cached_property
    def decided_seconds(self) -> pd.DataFrame:
        """`seconds`, where at least half the repeats were decided."""
        return self.seconds.where(self.shares >= 0.5)

    @cached_property
    def offered_to_all(self) -> pd.Index:
        """The instances that ran, less those that a climb chose for some configurations only."""
        instances = self.jobs.groupby("instance")
        chosen = instances.replicated.any() & (
            instances.configuration.nunique() < len(self.configurations)
        )
        return self.seconds.index[~chosen[self.seconds.index]]

    @cached_property
    def units(self) -> pd.Series:
        """By instance, what is resampled together."""
        return self.jobs.groupby("instance").unit.first()

    def _per_instance(self, values: pd.Series) -> pd.DataFrame:
        table = values.groupby([self.ran.instance, self.ran.configuration]).mean().unstack()
        return table[self.ran.configuration.unique()]


def limit_text(jobs: pd.DataFrame) -> str:
    least, most = jobs.timeout.min(), jobs.timeout.max()
    return f"{number(most)} s" if least == most else f"{number(least)} to {number(most)} s"
