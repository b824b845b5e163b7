"""The wall: the width at which the median time reaches the limit. See docs/analysis.md."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from bench.analysis.censored import Line, censored_line
from bench.analysis.labels import MISSING, count, number
from bench.analysis.shares import crossing
from bench.analysis.statistics import Estimate
from bench.analysis.sweeps import LADDER

Unit: TypeAlias = Literal["width", "relus", "binaries", "network_parameters"]
Status: TypeAlias = Literal["good", "poor", "extrapolated", "no fit", "at least", "below"]
ORDINARY_PARAMETERS = 1e7
# Time is a power of the width only near the wall, so the fit looks no further than these factors.
NEAR_IN_WIDTH = 3.0
# In width and in time. The first pair that gives a fit is used.
REACHES = ((NEAR_IN_WIDTH, 4), (6, 4), (NEAR_IN_WIDTH, 32), (6, 32), (6, 1e6))
FURTHEST_EXTRAPOLATION = 2.0
LEAST_WIDTHS, LEAST_TIMES, LEAST_UNITS = 3, 4, 3
# A fit is poor if it misses a width's share by this much, and chance seldom would.
POOR_GAP, POOR_CHANCE = 0.2, 0.02


@dataclass(frozen=True, eq=False)
class Wall:
    """One configuration on one ladder. `cells` has a row for each width that it ran.

    Without a fit there is no `estimate`, and `low` and `high` come from the shares alone.
    """

    sweep: str
    depth: int
    configuration: str
    limit: float
    replicated: bool
    cells: pd.DataFrame
    status: Status
    width: float
    low: float
    high: float
    estimate: Estimate | None = None
    line: Line | None = None

    @property
    def place(self) -> tuple[str, str, str]:
        return self.sweep, str(self.depth), self.configuration

    def size(self, unit: Unit, width: float | None = None) -> float:
        """At the wall or another width, as a power of the width between those that were run."""
        width = self.width if width is None else width
        if unit == "width" or width in (0, np.inf):
            return width
        known = self.cells[unit][self.cells[unit] > 0]
        if len(known) < 2:
            return known.get(width, np.nan)
        x, y = np.log(known.index.to_numpy()), np.log(known.to_numpy())
        left = np.clip(np.searchsorted(x, np.log(width)) - 1, 0, len(x) - 2)
        slope = (y[left + 1] - y[left]) / (x[left + 1] - x[left])
        with np.errstate(over="ignore"):
            return float(np.exp(y[left] + slope * (np.log(width) - x[left])))

    def mean(self, column: Literal["accuracy", "by_bounds"]) -> float:
        """At the wall, between the neighbouring widths."""
        known = self.cells[column].dropna()
        if known.empty:
            return np.nan
        return float(np.interp(np.log(self.width), np.log(known.index), known))

    def text(self, unit: Unit = "width") -> str:
        size = _size_text(self.size(unit))
        sign = {"at least": "≥ ", "below": "< "}.get(self.status, "")
        return MISSING if size == MISSING else sign + size

    def text_with_interval(self, unit: Unit = "width") -> str:
        if self.status in ("at least", "below") or self.text(unit) == MISSING:
            return self.text(unit)
        ends = (_size_text(self.size(unit, end)) for end in (self.low, self.high))
        return f"{self.text(unit)} ({' to '.join(ends)})"


def _size_text(size: float) -> str:
    rounded = float(f"{size:.3g}")
    return count(rounded) if 1e3 <= rounded < 1e12 else number(rounded)


def find_walls(
    proofs: pd.DataFrame, limit: float = np.inf, solver_alone: bool = False
) -> list[Wall]:
    """The walls of `proof_jobs` at the run's limit or a lower one, by ladder and configuration."""
    jobs = proofs[proofs.measured]
    seconds = jobs.charged_seconds
    if solver_alone:
        spent = jobs.loading_seconds + jobs.solver_seconds
        seconds = spent.where(jobs.decided | (jobs.verdict == "timeout"), seconds)
    jobs = jobs.assign(
        time=seconds, by_bounds=(jobs.phase == "bounds").astype(float).where(jobs.decided)
    )
    columns = [*LADDER, "configuration", "instance", "width", "unit", "replicated", "timeout"]
    columns += ["time", "decided", "by_bounds", "accuracy", "relus", "binaries"]
    return [
        wall
        for _, ladder in jobs[[*columns, "network_parameters"]].groupby(LADDER)
        for _, own in ladder.groupby("configuration", sort=False)
        for wall in _wall(own, min(limit, own.timeout.max()))
    ]


def _wall(jobs: pd.DataFrame, limit: float) -> Iterator[Wall]:
    # A job that was stopped early says too little about this limit.
    jobs = jobs[jobs.decided | (jobs.time >= limit / 2)]
    if jobs.empty:
        return
    jobs = jobs.assign(
        decided=jobs.decided & (jobs.time <= limit), time=jobs.time.clip(1e-6, limit) / limit
    )
    widths = jobs.groupby("width")
    cells = widths[["decided", "by_bounds", "accuracy"]].mean()
    cells = cells.join(widths[["relus", "binaries", "network_parameters"]].median())
    cells = cells.assign(instances=widths.instance.nunique())
    crossed = crossing(cells.index, cells.decided, cells.instances)
    width = float(np.clip(crossed, cells.index[0], cells.index[-1]))
    status: Status = "at least" if crossed == np.inf else "no fit" if crossed else "below"
    first = jobs.iloc[0]
    names = first.sweep, int(first.depth), first.configuration
    wall = Wall(*names, limit, first.replicated, cells, status, width, *_bracket(cells, width))
    yield next(filter(None, (_fitted(wall, jobs, span, 1 / t) for span, t in REACHES)), wall)


def _chances(cells: pd.DataFrame, share: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Of so few instances decided at each width, and of so many, were this the true share."""
    tried = cells.instances.to_numpy()
    decided = (cells.decided * tried).round().to_numpy(int)
    return bdtr(decided, tried, share), bdtrc(decided - 1, tried, share)


def _bracket(cells: pd.DataFrame, width: float) -> tuple[float, float]:
    """The nearest widths at which a sign test puts the share above a half, and below."""
    so_few, so_many = _chances(cells, 0.5)
    widths = cells.index.to_numpy(float)
    low = widths[(so_many < 0.025) & (widths <= width)].max(initial=0)
    return low, widths[(so_few < 0.025) & (widths >= width)].min(initial=np.inf)


def _fitted(wall: Wall, jobs: pd.DataFrame, span: float, quick: float) -> Wall | None:
    """A job that took under the share `quick` of the limit counts only as that quick."""
    distances = np.abs(np.log(wall.cells.index.to_numpy() / wall.width))
    reach = max(np.log(span), np.sort(distances)[: LEAST_WIDTHS + 1][-1])
    cells = wall.cells[distances <= reach + 1e-9]
    near = jobs[jobs.width.isin(cells.index)]
    side = np.where(near.decided, np.where(near.time < quick, -1, 0), 1)
    groups, units = pd.factorize(near.unit)
    timed = near.width[side == 0]
    if len(cells) < LEAST_WIDTHS or len(units) < LEAST_UNITS:
        return None
    if len(timed) < LEAST_TIMES or timed.nunique() < (LEAST_WIDTHS if (side < 0).any() else 2):
        return None
    x, y = np.log(near.width.to_numpy()), np.log(near.time.clip(lower=quick).to_numpy())
    line = censored_line(x, y, side)
    moves = pd.DataFrame(line.moves(groups), units)
    intercept, slope, _ = line.params
    if not slope > 2 * np.linalg.norm(moves[1]):
        return None
    log_width = -intercept / slope
    beyond = max(x.min() - log_width, log_width - x.max())
    if beyond > np.log(FURTHEST_EXTRAPOLATION):
        return None
    if not wall.replicated:
        # All that shows of the networks' own luck is how far each width lies off the line.
        groups, widths = pd.factorize(near.width)
        networks = [f"{wall.sweep} {width} x {wall.depth}" for width in widths]
        moves = pd.concat([moves, pd.DataFrame(line.pulls(groups), networks)])
    estimate = Estimate(log_width, moves @ np.array([1, log_width, 0]) / -slope)
    expected = line.share_below_zero(np.log(cells.index.to_numpy()))
    unlikely = 2 * np.minimum(*_chances(cells, expected)) < POOR_CHANCE / len(cells)
    is_poor = (unlikely & (abs(cells.decided - expected) > POOR_GAP)).any()
    status: Status = "poor" if is_poor else "extrapolated" if beyond > 0 else "good"
    low, high = estimate.interval
    return replace(
        wall, status=status, width=estimate.value, low=low, high=high, estimate=estimate, line=line
    )
