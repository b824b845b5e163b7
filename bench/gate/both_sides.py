"""One report of a comparison, in which each side's configurations stand beside the other's."""

from dataclasses import replace
from pathlib import Path

from bench.gate.findings import method
from bench.report import write_report
from bench.store import read_records

REPORT_FILES = ("report.html", "tables.md", "tables.tex", "records.csv", "walls.csv")


def draw_both(baseline: Path, candidate: Path, out: Path) -> Path:
    records = [
        replace(
            record,
            key=f"{side.name}-{record.key}",
            name=f"{side.name} {method(record)}",
            reference=side == baseline,
        )
        for side in (baseline, candidate)
        for record in read_records(side)
    ]
    return write_report(out, out, records)[0]
