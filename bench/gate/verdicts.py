"""Missing jobs, and wrong or lost verdicts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from bench.analysis.conflicts import answer, find_conflicts, is_wrong
from bench.analysis.labels import counted
from bench.gate.effort import APART_TOLERANCE
from bench.gate.findings import Finding, Pair, cell, grouped, method
from bench.records import DECIDED, Record

CRASHED = ("error", "memout")
OUT_OF_TIME = ("timeout", "skipped")


def check_coverage(baseline: list[Record], pairs: list[Pair]) -> Iterator[Finding]:
    present = Counter(method(pair.baseline) for pair in pairs)
    for name, wanted in sorted(Counter(map(method, baseline)).items()):
        missing = wanted - present[name]
        change = f"{missing} missing" if missing else ""
        yield Finding(name, "jobs", missing > 0, str(wanted), str(present[name]), change)


def check_verdicts(pairs: list[Pair], candidate: list[Record]) -> Iterator[Finding]:
    reported = set()
    for name, repeats in grouped(pairs, cell).items():
        faults = [(fault, pair) for pair in repeats if (fault := _fault(*pair))]
        fault, (old, new) = faults[0] if faults else ("", repeats[0])
        share = f" in {len(faults)} of {counted(len(repeats), 'job')}" if faults else ""
        if fault == "wrong":
            reported.add(new.instance)
        yield Finding(
            name, "verdict", bool(faults), _said(old), _said(new), fault + share, job=new.key
        )
    # Jobs that the baseline lacks can be wrong too, or disagree with each other.
    for conflict in find_conflicts(candidate):
        if conflict.instance not in reported:
            answers = ", ".join(dict.fromkeys(map(_said, conflict.records)))
            finding = Finding(conflict.instance, "agreement", True, candidate=answers)
            yield replace(
                finding, baseline=conflict.expected or finding.baseline, change=conflict.kind
            )


def _fault(old: Record, new: Record) -> str | None:
    is_known = old.verdict in DECIDED and not is_wrong(old)
    held_to_old = replace(new, expected=old.verdict, expected_optimum=old.best)
    if is_wrong(new) or (is_known and is_wrong(held_to_old)):
        return "wrong"
    # Chance alone can cost a verdict that came near the limit. Its time still counts.
    was_close = new.verdict in OUT_OF_TIME and APART_TOLERANCE * old.seconds > old.timeout
    if is_known and new.verdict not in DECIDED and not was_close:
        return "lost"
    if new.verdict in CRASHED and old.verdict not in (*CRASHED, "skipped"):
        return "crashed"
    return None


def _said(record: Record) -> str:
    return answer(record.verdict, record.best)
