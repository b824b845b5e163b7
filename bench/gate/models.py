"""The encoder's models: none may grow or weaken. Frozen models may not change at all."""

from collections.abc import Iterator
from dataclasses import replace

from bench.analysis.labels import MISSING
from bench.gate.findings import Finding, Pair, grouped
from bench.records import DECIDED, Record

SIZES = ("rows", "columns", "nonzeros", "binaries", "unstable")
# Tightening and cuts come from LPs, whose last digits and ties vary with the processor and HiGHS.
SIZE_TOLERANCE = 0.05
BOUND_TOLERANCE = 0.02
ABSOLUTE_BOUND_TOLERANCE = 1e-5


def check_models(pairs: list[Pair]) -> Iterator[Finding]:
    single = [p for p in pairs if p.baseline.strategy == "milp" and all(map(_was_encoded, p))]
    for name, repeats in grouped(single, _model).items():
        found: dict[str, Finding] = {}
        for pair in repeats:
            compare = _encoded if pair.baseline.formulation else _frozen
            for finding in compare(name, *pair):
                if finding.failed or finding.measure not in found:
                    found[finding.measure] = replace(finding, job=pair.candidate.key)
        yield from found.values()


def _was_encoded(record: Record) -> bool:
    """Whether the job got far enough to have a model, or to need none."""
    return record.rows is not None or record.verdict in DECIDED


def _model(record: Record) -> str:
    return f"{record.formulation} on {record.instance}" if record.formulation else record.instance


def _frozen(name: str, old: Record, new: Record) -> Iterator[Finding]:
    differs = old.milp_hash != new.milp_hash
    change = "another model" if differs else ""
    yield Finding(name, "hash", differs, str(old.milp_hash), str(new.milp_hash), change)


def _encoded(name: str, old: Record, new: Record) -> Iterator[Finding]:
    if new.rows is None and new.phase == "bounds":  # Bounds decided, so no model was needed.
        if old.rows is None and old.bound is not None:
            yield _bound(name, "bound", old.bound, new.bound)
        return
    if old.rows is None and new.rows is not None:
        yield Finding(name, "rows", True, MISSING, f"{new.rows:,}", "bounds no longer decide")
        return
    for measure in SIZES:
        if (before := getattr(old, measure)) is not None:
            yield _size(name, measure, before, getattr(new, measure))
    if old.root_bound is not None:
        yield _bound(name, "root bound", old.root_bound, new.root_bound)


def _size(name: str, measure: str, before: int, after: int | None) -> Finding:
    if after is None:
        return Finding(name, measure, True, f"{before:,}", change="not recorded")
    grew = after > before * (1 + SIZE_TOLERANCE)
    change = f"{after / before - 1:+.0%}" if before else f"{after:+}"
    return Finding(name, measure, grew, f"{before:,}", f"{after:,}", change)


def _bound(name: str, measure: str, before: float, after: float | None) -> Finding:
    if after is None:
        return Finding(name, measure, True, f"{before:.4g}", change="not recorded")
    weaker = after < before - BOUND_TOLERANCE * abs(before) - ABSOLUTE_BOUND_TOLERANCE
    change = f"{after - before:+.3g}"
    return Finding(name, measure, weaker, f"{before:.4g}", f"{after:.4g}", change)
