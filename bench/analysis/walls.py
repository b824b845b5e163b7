"""The wall: the last width before the first at which fewer than half the instances are decided."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from bench.analysis.frame import decided_by_bounds
from bench.analysis.labels import MISSING, count
from bench.analysis.statistics import interval, resampled_means

Unit: TypeAlias = Literal["width", "relus", "binaries", "network_parameters"]
LADDER = ["family", "radius_fraction", "depth"]
ORDINARY_PARAMETERS = 1e7
# Shares are sums of fractions, and exactly half must pass.
HALF = 0.5 - 1e-9


@dataclass(frozen=True)
class Reach:
    """How many widths were cleared. With `at_least`, no width is known to have failed."""

    cleared: int
    at_least: bool


@dataclass(frozen=True, eq=False)
class Wall:
    """One configuration at one depth. `sizes` lists each unit's values, narrowest width first."""

    family: str
    radius_fraction: float
    depth: int
    configuration: str
    sizes: dict[str, list[float]]
    reach: Reach
    low: Reach
    high: Reach
    solver_alone: Reach
    bounds_share: float

    def size(self, unit: Unit, reach: Reach | None = None) -> float:
        """Zero where no width was cleared."""
        cleared = (reach or self.reach).cleared
        return self.sizes[unit][cleared - 1] if cleared else 0.0

    def text(self, unit: Unit, reach: Reach | None = None) -> str:
        reach = reach or self.reach
        size = count(self.sizes[unit][max(reach.cleared - 1, 0)])
        if size == MISSING or reach == Reach(0, at_least=True):
            return MISSING
        if not reach.cleared:
            return f"< {size}"
        return f"≥ {size}" if reach.at_least else size

    def text_with_interval(self, unit: Unit) -> str:
        if self.low == self.high or self.text(unit) == MISSING:
            return self.text(unit)
        return f"{self.text(unit)} ({self.text(unit, self.low)} to {self.text(unit, self.high)})"


def furthest(walls: list[Wall]) -> Wall:
    return max(walls, key=lambda wall: wall.size("network_parameters"))


def proof_jobs(jobs: pd.DataFrame) -> pd.DataFrame:
    """The jobs of a sweep whose instance needs a proof, whichever of its records says so."""
    needing = jobs.instance[jobs.needs_proof.eq(True)].unique()
    placed = jobs[jobs.instance.isin(needing)].dropna(subset=["family", "width", "depth"])
    # A family without a radius is still one sweep.
    return placed.fillna({"radius_fraction": 0.0})


def find_walls(proofs: pd.DataFrame) -> list[Wall]:
    """The walls of `proof_jobs`, by family, radius fraction, depth and configuration."""
    ran = proofs.measured
    solver_had_its_chance = proofs.loading_seconds + proofs.solver_seconds >= proofs.timeout / 2
    starved = (proofs.verdict == "timeout") & (proofs.strategy != "external")
    starved &= ~solver_had_its_chance
    scored = proofs.assign(
        score=proofs.decided.astype(float).where(ran),
        solver_score=proofs.decided.astype(float).where(ran & ~starved),
        by_bounds=decided_by_bounds(proofs),
    )
    return [wall for _, ladder in scored.groupby(LADDER) for wall in _ladder_walls(ladder)]


def _ladder_walls(ladder: pd.DataFrame) -> Iterator[Wall]:
    names = list(ladder.configuration.unique())
    scores = _scores_by_width(ladder, "score", names)
    reach = _climb([_share_range(cell).mean(axis=0) for cell in scores])
    solver_scores = _scores_by_width(ladder, "solver_score", names)
    solver_alone = _climb([_share_range(cell).mean(axis=0) for cell in solver_scores])
    low, high = interval(
        _climb([resampled_means(_share_range(cell), seed) for seed, cell in enumerate(scores)])
    )

    networks = ladder.groupby("width")[["relus", "network_parameters"]].median().reset_index()
    sizes = {str(unit): values for unit, values in networks.to_dict("list").items()}
    cells = ladder.groupby(["width", "configuration"])
    binaries = cells.binaries.median().unstack()
    decided, by_bounds = (cells[column].sum().unstack() for column in ("decided", "by_bounds"))
    first = ladder.iloc[0]
    for column, name in enumerate(names):
        cleared = _reach(reach[column]).cleared
        total = decided[name].iloc[:cleared].sum()
        yield Wall(
            family=first.family,
            radius_fraction=first.radius_fraction,
            depth=int(first.depth),
            configuration=name,
            sizes={**sizes, "binaries": binaries[name].tolist()},
            reach=_reach(reach[column]),
            low=_reach(low[column]),
            high=_reach(high[column]),
            solver_alone=_reach(solver_alone[column]),
            bounds_share=by_bounds[name].iloc[:cleared].sum() / total if total else np.nan,
        )


def _scores_by_width(ladder: pd.DataFrame, score: str, names: list[str]) -> list[np.ndarray]:
    """For each width, instances x configurations: the share of repeats decided, NaN if untried."""
    table = ladder.groupby(["width", "instance", "configuration"])[score].mean().unstack()
    return [cell.to_numpy() for _, cell in table[names].groupby("width")]


def _share_range(scores: np.ndarray) -> np.ndarray:
    """Untried instances taken as all undecided, and beside that as all decided."""
    return np.hstack([np.nan_to_num(scores, nan=0.0), np.nan_to_num(scores, nan=1.0)])


def _climb(share_ranges: list[np.ndarray]) -> np.ndarray:
    """Twice the widths cleared, plus one for "at least": a code that sorts as walls do."""
    least, most = np.split(np.stack(share_ranges), 2, axis=-1)
    cleared = np.logical_and.accumulate(least >= HALF).sum(axis=0)
    failed = np.concatenate([most < HALF, np.zeros_like(most[:1], dtype=bool)])
    return 2 * cleared + ~np.take_along_axis(failed, cleared[None], axis=0)[0]


def _reach(code: int) -> Reach:
    return Reach(cleared=int(code) // 2, at_least=bool(code % 2))
