"""Work and time: paired ratios, which fail only when significantly above a tolerance."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from bench.analysis.labels import number
from bench.gate.findings import Finding, Pair, cell, grouped, method
from bench.records import DECIDED, Record

SIGNIFICANCE = 0.001
LEAST_PAIRS = 3
# The least spread of log ratios that is believed: a few repeats can agree by luck.
LEAST_SPREAD = 0.05
# One instance is a small sample, and its search can change wholly for a trivial reason.
ONE_INSTANCE_TOLERANCE = 2.0


@dataclass(frozen=True)
class Measure:
    """`shift` is added to both sides, so that tiny values give no large ratios."""

    name: str
    field: str
    shift: float


NODES = Measure("nodes", "nodes", 10)
ITERATIONS = Measure("LP iterations", "lp_iterations", 100)
SECONDS = Measure("seconds", "seconds", 0.005)
CPU_SECONDS = Measure("CPU seconds", "cpu_seconds", 0.005)

WORK_TOLERANCE = 1.1
INTERLEAVED_TOLERANCE = 1.05
# Between runs taken apart, a machine's load and clock speed drift.
APART_TOLERANCE = 2.0


def check_work(pairs: list[Pair]) -> Iterator[Finding]:
    decided = [pair for pair in pairs if all(record.verdict in DECIDED for record in pair)]
    for measure in (NODES, ITERATIONS):
        for name, group in grouped(decided, _pool).items():
            yield from _compare(name, group, measure, WORK_TOLERANCE, is_summary=True)
        for name, group in grouped(decided, cell).items():
            if len(group) >= LEAST_PAIRS:
                yield from _compare(name, group, measure, ONE_INSTANCE_TOLERANCE, is_summary=False)


def deadlines(pairs: list[Pair], interleaved: bool) -> Iterator[Finding]:
    """Interleaved, either clock can fail. Apart, both must, since load slows only the wall's."""
    tolerance = INTERLEAVED_TOLERANCE if interleaved else APART_TOLERANCE
    for name, group in grouped(_timed(pairs), _pool).items():
        clocks = [
            finding
            for measure in (SECONDS, CPU_SECONDS)
            for finding in _compare(name, group, measure, tolerance, is_summary=True)
        ]
        passed = [finding for finding in clocks if not finding.failed]
        yield from clocks if interleaved or not passed else passed


def _timed(pairs: list[Pair]) -> list[Pair]:
    """A time-out counts at its limit, unless both sides have one: that says nothing of either."""
    return [
        pair
        for pair in pairs
        if all(record.verdict in (*DECIDED, "timeout") for record in pair)
        and any(record.verdict in DECIDED for record in pair)
    ]


def _pool(record: Record) -> str:
    if record.formulation is None and record.strategy == "milp":
        return f"{method(record)} on models"
    words = [word for word in method(record).split() if word != record.formulation]
    return f"{' '.join(words)} on networks"


def _compare(
    name: str, pairs: list[Pair], measure: Measure, tolerance: float, is_summary: bool
) -> Iterator[Finding]:
    pairs = [pair for pair in pairs if getattr(pair.baseline, measure.field) is not None]
    values = np.array([[getattr(record, measure.field) for record in p] for p in pairs], float)
    if np.nansum(values) == 0:
        return
    # A counter that is no longer read would otherwise pass for an improvement.
    was_large = len(values) >= LEAST_PAIRS and np.median(values[:, 0]) > measure.shift
    if is_summary and was_large and not np.nansum(values[:, 1]):
        yield Finding(name, measure.name, True, number(values[:, 0].mean()), change="not recorded")
        return
    logs = np.log(values[~np.isnan(values[:, 1])].clip(0) + measure.shift)
    if not len(logs):
        return
    ratios = logs[:, 1] - logs[:, 0]
    chance = p_value(ratios, tolerance)
    before, after = (number(mean) for mean in np.exp(logs.mean(axis=0)) - measure.shift)
    change = f"{math.exp(ratios.mean()):.2f}x" + (f", p={chance:.1g}" if chance < 0.05 else "")
    worst = pairs[np.nanargmax(np.diff(np.log(values.clip(0) + measure.shift)))].candidate.key
    failed = chance < SIGNIFICANCE
    yield Finding(name, measure.name, failed, before, after, change, is_summary, worst)


def p_value(log_ratios: np.ndarray, tolerance: float) -> float:
    """A one-sided paired t-test that the true ratio is above the tolerance."""
    pairs = len(log_ratios)
    if pairs < LEAST_PAIRS:
        return 1.0
    error = max(log_ratios.std(ddof=1), LEAST_SPREAD) / math.sqrt(pairs)
    return float(stdtr(pairs - 1, (math.log(tolerance) - log_ratios.mean()) / error))
