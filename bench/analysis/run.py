"""A run's records, and the views of them that tables and figures share."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from bench.analysis.frame import load_records, to_frame
from bench.analysis.growth import Growth, growth_fits
from bench.analysis.labels import number
from bench.analysis.statistics import shift_for
from bench.analysis.walls import Wall, find_walls, proof_jobs
from bench.records import Record

NOTHING_MEASURED = "Every job was skipped or ended in an error."


class Run:
    """`jobs` has a row for every record, and `ran` for those that measure something."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.jobs = to_frame(records)
        self.ran = self.jobs[self.jobs.measured]
        self.shift = shift_for(self.jobs.timeout)
        firsts = self.jobs.drop_duplicates("configuration").set_index("configuration")
        self.configurations = firsts[["solver", "method"]]

    @classmethod
    def read(cls, folder: Path) -> "Run":
        return cls(load_records(folder))

    @cached_property
    def proofs(self) -> pd.DataFrame:
        return proof_jobs(self.jobs)

    @cached_property
    def walls(self) -> list[Wall]:
        return find_walls(self.proofs)

    @cached_property
    def main_sweeps(self) -> dict[str, pd.DataFrame]:
        """For each family, the proof jobs that ran at its most measured radius fraction."""
        ran = self.proofs[self.proofs.measured]
        return {
            str(family): jobs[jobs.radius_fraction == jobs.radius_fraction.mode().max()]
            for family, jobs in ran.groupby("family")
        }

    @cached_property
    def growth(self) -> list[Growth]:
        return [
            fit
            for family, sweep in self.main_sweeps.items()
            for fit in growth_fits(sweep, self.sweep_name(family))
        ]

    def sweep_name(self, family: str) -> str:
        """The name of a main sweep. It gives the radius fraction where the run has others."""
        if self.proofs.radius_fraction[self.proofs.family == family].nunique() == 1:
            return family
        return f"{family}, radius fraction {self.main_sweeps[family].radius_fraction.iloc[0]:g}"

    def walls_of(self, sweep: pd.DataFrame) -> list[Wall]:
        key = (sweep.family.iloc[0], sweep.radius_fraction.iloc[0])
        return [wall for wall in self.walls if (wall.family, wall.radius_fraction) == key]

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

    def _per_instance(self, values: pd.Series) -> pd.DataFrame:
        table = values.groupby([self.ran.instance, self.ran.configuration]).mean().unstack()
        return table[self.ran.configuration.unique()]


def limit_text(jobs: pd.DataFrame) -> str:
    least, most = jobs.timeout.min(), jobs.timeout.max()
    return f"{number(most)} s" if least == most else f"{number(least)} to {number(most)} s"
