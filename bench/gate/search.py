"""The `auto` strategy's own work. It repeats, so one job is enough to show a regression."""

from collections.abc import Iterator

from bench.gate.effort import NODES, ONE_INSTANCE_TOLERANCE
from bench.gate.findings import Finding, Pair, cell
from bench.records import Record

# Another processor's rounding moves a count of parts far less than it does a solver's search.
PARTS_TOLERANCE = 1.25
# Nearer to its limit, `auto` plans by the time that is left.
UNHURRIED_SHARE = 0.1


def check_searches(pairs: list[Pair]) -> Iterator[Finding]:
    for old, new in pairs:
        if old.strategy == "auto" and _repeats(old) and new.verdict == old.verdict:
            yield from _compare(cell(old), old, new)


def _repeats(record: Record) -> bool:
    """Once a search has begun, the attack runs beside it on a share of the time."""
    is_raced = record.verdict == "sat" and record.nodes != 0
    is_unhurried = record.seconds < UNHURRIED_SHARE * record.timeout
    return record.verdict in ("sat", "unsat") and is_unhurried and not is_raced


def _compare(name: str, old: Record, new: Record) -> Iterator[Finding]:
    before, after = old.nodes or 0, new.nodes or 0
    if not before and not old.lp_iterations:
        searched = bool(after or new.lp_iterations)
        change = "now needs a search" if searched else ""
        yield Finding(name, "phase", searched, str(old.phase), str(new.phase), change, job=new.key)
        return
    ratio = (after + NODES.shift) / (before + NODES.shift)
    failed = ratio > (ONE_INSTANCE_TOLERANCE if old.lp_iterations else PARTS_TOLERANCE)
    yield Finding(name, "nodes", failed, f"{before:,}", f"{after:,}", f"{ratio:.2f}x", job=new.key)
